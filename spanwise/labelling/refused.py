"""How labelling says no."""

from __future__ import annotations

from typing import Any


class Refused(Exception):
    """Nothing was changed. A page acts on the `kind` and the `facts`."""

    def __init__(self, kind: str, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.kind, self.facts = kind, facts
