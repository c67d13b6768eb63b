"""Tagged text for reading in a terminal: `[左膝 BODY 0.99]疼痛`, with a colour for each type."""

from __future__ import annotations

import os
import re
import sys
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Iterable, Mapping, Sequence

import click

from spanwise.formats.output import Writing
from spanwise.scoring.terminal import printable
from spanwise.text.document import Document

_HUES = ("cyan", "yellow", "magenta", "green", "red", "blue")
_COLOURS = (*_HUES, *(f"bright_{hue}" for hue in _HUES))
# Everything but a note's own layout and the joiners inside emoji, which harm no terminal.
_TO_CHECK = re.compile("[^\n\t\u00a0\u3000\u200c\u200d]+")


def write_coloured(
    documents: Iterable[Document], destination: Path | None, types: Sequence[str]
) -> None:
    """Writes to a file or (for None) standard output. Without colour, the brackets remain."""
    colours = dict(zip(types, cycle(_COLOURS))) if _wants_colour(destination) else {}
    with ExitStack() as pending, Writing(destination, "text", None, None, pending).open() as write:
        for document in documents:
            write(marked_text(document, colours) + "\n")


def marked_text(document: Document, colours: Mapping[str, str]) -> str:
    """The document's entities must not overlap, and a model's never do."""
    parts, position = [], 0
    for span in document.entities:
        score = "" if span.score is None else f" {span.score:.2f}"
        mention, label = f"[{_harmless(span.text)}", f" {printable(span.type)}{score}]"
        if span.type in colours:
            mention = click.style(mention, fg=colours[span.type], bold=True)
            label = click.style(label, fg=colours[span.type])
        parts += [_harmless(document.text[position : span.start]), mention, label]
        position = span.end
    return "".join([*parts, _harmless(document.text[position:])])


def _harmless(text: str) -> str:
    return _TO_CHECK.sub(lambda run: printable(run[0]), text.replace("\r\n", "\n"))


def _wants_colour(destination: Path | None) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (destination is None and sys.stdout.isatty())
