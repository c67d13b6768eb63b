"""Progress and warnings go to standard error; only results go to standard output."""

from __future__ import annotations

import io
import sys


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: object) -> None:
    say(f"warning: {message}")


def use_utf8() -> None:
    """Whatever the locale: type names and paths are often Chinese."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
