"""Progress and warnings go to standard error; only results go to standard output."""

from __future__ import annotations

import io
import sys

from spanwise.messages import tr, worded

LAYOUT = "\n\t\u00a0\u3000\u200c\u200d"  # With the joiners inside emoji. None harms a terminal.


def printable(text: str, keep: str = "") -> str:
    """`text` with escapes in place of what a terminal would obey, hide or fail to encode."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def say(message: object, *values: object) -> None:
    """In the locale's language. `values` fill it, as in `tr`."""
    print(printable(worded(tr(message, *values)), LAYOUT), file=sys.stderr, flush=True)


def warn(message: object, *values: object) -> None:
    say("warning: {}", tr(message, *values))


def use_utf8() -> None:
    """Type names and paths are often Chinese. Only a GBK terminal can show that as it is."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_gbk = stream.encoding.lower().startswith("gb") and stream.isatty()
            stream.reconfigure(encoding=None if is_gbk else "utf-8", errors="backslashreplace")
