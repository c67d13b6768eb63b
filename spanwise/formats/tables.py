"""What column files and tables of notes share: separators, and columns named by the user."""

from __future__ import annotations

import re
from typing import Container, Sequence

from spanwise.formats.source import Source

MAX_TITLE_LINES = 5
DELIMITERS = ("\t", ",", ";", "|")
SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)  # Excel's optional first line.


def plain_name(cell: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.lower())


def find_named(header: Sequence[str], names: Container[str]) -> list[int]:
    return [index for index, cell in enumerate(header) if plain_name(cell) in names]


def find_chosen(header: Sequence[str], width: int, chosen: str, flag: str, source: Source) -> int:
    """The column that a flag gives by name, or by number from 1."""
    found = [index for index, cell in enumerate(header) if cell.strip() == chosen]
    found = found or find_named(header, {plain_name(chosen)})
    if len(found) == 1:
        return found[0]
    if not found and chosen in map(str, range(1, width + 1)):
        return int(chosen) - 1
    cause = f"{'more than one' if found else 'no'} column is named {chosen!r}"
    advice = f"Give {flag} a name from the header row, or a number from 1 to {width}."
    raise source.error(cause, advice)
