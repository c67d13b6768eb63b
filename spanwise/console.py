"""Progress and warnings go to standard error; only results go to standard output."""

from __future__ import annotations

import sys


def say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: object) -> None:
    say(f"warning: {message}")
