"""What all tables share: rows, separators, and the names of columns."""

from __future__ import annotations

import datetime
import json
import re
from decimal import Decimal
from typing import Any, Container, Iterable, Iterator, NamedTuple, Pattern, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import InputError, tr

MAX_TITLE_LINES = 5
DELIMITERS = ("\t", ",", ";", "|")
SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)  # Excel's optional first line.
NUMBER = re.compile(r"[\d.,]*\d([eE][-+]?\d+)?%?")

_TOTAL = re.compile("(grand|sub)?totals?|sum|[合总總小共][计計]|总数")
_BRACKETED = re.compile(r"[(（].{1,20}[)）]")
# As Excel, pandas and Java write a long number. R's 1e+05 and Java's 1.2345678E7 are exact.
_ROUNDED = re.compile(r"(?i)\d(\.\d+)?e\+0*([7-9]|[1-9]\d)|\d\.\d+e(1[6-9]|[2-9]\d)|\d{17,}\.0+")
_NO_DATA = Diagnostic(
    "no_data", "a row of totals or units was skipped", "Remove it, or correct it."
)


class Row(NamedTuple):
    line: int
    cells: list[str]


def data_rows(
    rows: Iterable[Row], sample: Sequence[list[str]], log: DiagnosticLog, path: str
) -> Iterator[Row]:
    """Leaves out totals, and units right below the header. `sample` starts as `rows` do."""
    width = max(map(len, sample), default=0)
    for index, row in enumerate(rows):
        if _is_total(row.cells, width) or (index == 0 and _are_units(row.cells, sample[1:])):
            log.add(_NO_DATA, path, row.line)
        else:
            yield row


def _is_total(cells: list[str], width: int) -> bool:
    """It has a gap where the text or the type would be, which a list's word `total` has not."""
    label, *numbers = list(filter(None, map(str.strip, cells))) or [""]
    is_bare = len(numbers) < width - 1 and all(map(NUMBER.fullmatch, numbers))
    return is_bare and bool(_TOTAL.fullmatch(plain_name(label)))


def _are_units(cells: list[str], below: Sequence[list[str]]) -> bool:
    """Words above columns of numbers, and nothing else but remarks in brackets."""
    filled = {index: cell.strip() for index, cell in enumerate(cells) if cell.strip()}
    units = [
        index
        for index, cell in filled.items()
        for column in [column_of(below, index)]
        if column and all(map(NUMBER.fullmatch, column)) and not any(map(str.isdigit, cell))
    ]
    return bool(units) and all(i in units or _BRACKETED.fullmatch(filled[i]) for i in filled)


def cell_text(value: Any, exact_below: int = 2**53) -> str:
    """A typed cell as a CSV file would have it. A float gets no digits that it does not hold."""
    if value is None or value != value:  # NaN stands for a gap.
        return ""
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if isinstance(value, float) and value.is_integer():
        value = int(value) if abs(value) < exact_below else f"{Decimal(repr(value)).normalize():E}"
    elif isinstance(value, Decimal):
        value = f"{value:f}"
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    elif isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    return str(value)


def require_whole_id(cell: str, name: str, path: str | None, line: int | None) -> None:
    """Two patients' ids may have been rounded to one."""
    if _ROUNDED.fullmatch(cell.strip()):
        cause = tr("the id under {!r} was stored as a number, and has lost its last digits", name)
        raise InputError(cause, "Export the ids again from their source, as text.", path, line)


def plain_name(cell: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.lower())


def find_named(header: Sequence[str], names: Container[str] | Pattern[str]) -> list[int]:
    fits = names.fullmatch if isinstance(names, re.Pattern) else names.__contains__
    return [index for index, cell in enumerate(header) if fits(plain_name(cell))]


def column_of(rows: Iterable[Sequence[str]], index: int) -> list[str]:
    """The cells that are not blank."""
    return [row[index].strip() for row in rows if index < len(row) and row[index].strip()]


def padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def find_chosen(header: Sequence[str], width: int, chosen: str, flag: str, path: str) -> int:
    """The column that a flag gives by name, or by number from 1."""
    found = [index for index, cell in enumerate(header) if cell.strip() == chosen]
    found = found or find_named(header, {plain_name(chosen)})
    if len(found) == 1:
        return found[0]
    if not found and chosen in map(str, range(1, width + 1)):
        return int(chosen) - 1
    cause = tr("more than one column is named {!r}" if found else "no column is named {!r}", chosen)
    advice = tr("Give {} a name from the header row, or a number from 1 to {}.", tr(flag), width)
    raise InputError(cause, advice, path)
