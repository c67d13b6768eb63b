"""How much the server accepts, and how it says no."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator, Mapping

from spanwise.errors import tr

MOST_VARIABLES = 200  # Of a study. Each is tried on each mention.


@dataclass(frozen=True)
class Limits:
    """Each field is also a flag of `spanwise serve`."""

    max_body_bytes: int = 2_000_000  # Room for `max_characters`, even as escaped surrogate pairs.
    max_texts: int = 1_000
    max_characters: int = 100_000
    max_requests: int = 128
    max_upload_seconds: float = 30.0
    # For the files that the page uploads. Each is held in memory, with its results.
    max_file_bytes: int = 20_000_000
    max_file_texts: int = 50_000
    max_file_characters: int = 2_000_000
    max_files: int = 4


class Refusal(Exception):
    """Becomes the response `{"error": message}`. The message quotes no text."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.message = tr(message)
        self.headers = headers


class Places:
    """Counts what is in progress. Only the event loop's thread uses it, so it needs no lock."""

    def __init__(self, most: int, what: str) -> None:
        self._free = most
        self._refusal = tr("the limit of {:,} {} in progress is reached", most, tr(what))

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free:
            raise Refusal(429, self._refusal, {"Retry-After": "1"})
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1
