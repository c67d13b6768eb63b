"""How much the server accepts, and how it says no."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping


@dataclass(frozen=True)
class Limits:
    """Each field is also a flag of `spanwise serve`."""

    max_body_bytes: int = 2_000_000  # Room for `max_characters`, even as escaped surrogate pairs.
    max_texts: int = 1_000
    max_characters: int = 100_000
    max_requests: int = 128
    max_upload_seconds: float = 30.0


class Refusal(Exception):
    """Becomes the response `{"error": message}`. The message quotes nothing from the request."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.headers = headers
