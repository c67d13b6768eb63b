"""Progress and warnings go to standard error; only results go to standard output."""

from __future__ import annotations

import io
import re
import sys
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Iterator

# What a terminal would obey, or use to reorder a line. Messages quote names and tags from files.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


def without_controls(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def say(message: object) -> None:
    line, gathered = without_controls(str(message)), _gathered.get()
    if gathered is None:
        print(line, file=sys.stderr, flush=True)
    else:
        gathered.append(line)


@contextmanager
def gathering(lines: list[str]) -> Iterator[None]:
    """What this thread says goes into `lines`: a server tells its caller, and not its log."""
    before = _gathered.set(lines)
    try:
        yield
    finally:
        _gathered.reset(before)


def warn(message: object) -> None:
    say(f"warning: {message}")


def use_utf8() -> None:
    """Whatever the locale: type names and paths are often Chinese."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
