"""What all tables share: rows, separators, and the names of columns."""

from __future__ import annotations

import datetime
import json
import re
from typing import Any, Container, NamedTuple, Sequence

from spanwise.errors import InputError

MAX_TITLE_LINES = 5
DELIMITERS = ("\t", ",", ";", "|")
SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)  # Excel's optional first line.


class Row(NamedTuple):
    line: int
    cells: list[str]


def cell_text(value: Any) -> str:
    """A typed cell as a CSV file would have it."""
    if value is None or value != value:  # NaN stands for a gap.
        return ""
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    elif isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    return str(value)


def plain_name(cell: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.lower())


def find_named(header: Sequence[str], names: Container[str]) -> list[int]:
    return [index for index, cell in enumerate(header) if plain_name(cell) in names]


def find_chosen(header: Sequence[str], width: int, chosen: str, flag: str, path: str) -> int:
    """The column that a flag gives by name, or by number from 1."""
    found = [index for index, cell in enumerate(header) if cell.strip() == chosen]
    found = found or find_named(header, {plain_name(chosen)})
    if len(found) == 1:
        return found[0]
    if not found and chosen in map(str, range(1, width + 1)):
        return int(chosen) - 1
    cause = f"{'more than one' if found else 'no'} column is named {chosen!r}"
    advice = f"Give {flag} a name from the header row, or a number from 1 to {width}."
    raise InputError(cause, advice, path)
