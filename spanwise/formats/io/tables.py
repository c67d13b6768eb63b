"""A table, be it CSV, a workbook or Parquet: where its header is, and its rows."""

from __future__ import annotations

import csv
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Iterator, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats.io import limits
from spanwise.formats.io.cells import (
    DELIMITERS,
    MAX_TITLE_LINES,
    SEPARATOR_HINT,
    Row,
    column_of,
    data_rows,
    find_chosen,
    find_named,
    padded,
    plain_name,
    require_whole_id,
)
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.source import Source
from spanwise.text.patients import patient_key
from spanwise.text.units import UNSPACED

# The likelier name wins where a table has several. A vague one may as well head remarks.
VAGUE_NAMES = ("note", "notes", "content", "内容")
TEXT_NAMES = ("text", "notetext", *VAGUE_NAMES[:3], "sentence", "文本", "内容", "正文", "texta")
PROSE_WORDS = 4  # In the average cell.

_UNQUOTED = ("\t", "|")  # Separators of files that often have no quoting.
_SAMPLE_ROWS = 400
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_][^\s{UNSPACED}]*")
_NO_NAME = re.compile(
    r"^[\W\d]+$|[。！？，；]|[.!?]$|^[\[{]|(^|\s)(O|[BI]-\w+|\w+-[BI])(\s|$)|.{60}"
)
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    titles: int  # How many rows that are not empty come before the header, or the data.
    header: list[str]  # Empty if there is none.
    names: list[str]  # One of its own for each column: from the header, or else its number.
    sample: list[list[str]]  # The first rows of data, with a cell for each column.
    ids: Sequence[int] = ()  # The columns that say whose each row is.

    def column(self, index: int) -> list[str]:
        return column_of(self.sample, index)

    def words(self, index: int) -> float:
        """How many words the average cell of a column has."""
        return sum(map(count_words, self.column(index))) / max(1, len(self.sample))

    def has_prose(self) -> bool:
        return any(self.words(index) >= PROSE_WORDS for index in range(len(self.names)))

    def find(self, chosen: str | None, flag: str, names: Sequence[str] = ()) -> int | None:
        """The column that a flag gives, or else the one with the first of `names` that is there."""
        if chosen:
            return find_chosen(self.names, len(self.names), chosen, flag, self.source.name)
        return next((index for name in names for index in find_named(self.header, {name})), None)

    def listed(self) -> str:
        return ", ".join(self.names)

    def rows(self, reading: Reading) -> Iterator[Row]:
        """The rows of data that are not empty. Give each to `cells`."""
        source = self.source
        rows = split_rows(source, self.delimiter, reading)
        above = islice(rows, self.titles)
        source.skip_titles(
            r for r in above if not SEPARATOR_HINT.match(self.delimiter.join(r.cells))
        )
        rows = islice(rows, bool(self.header), None)
        is_sheet = self.header and source.kind != "parquet"
        return data_rows(rows, self.sample, reading.log, source.name) if is_sheet else rows

    def cells(self, row: Row, needed: int = 0) -> list[str]:
        """A cell for each column. A line of text may leave out the last, after column `needed`."""
        if len(self.names) == 1 and not self.source.has_rows:  # There is nothing to separate.
            return [self.delimiter.join(_trimmed(row.cells))]
        cells = self.source.fitted(row, len(self.names), needed + 1)
        for cell in cells if self.source.has_rows else ():
            self.source.check(cell, row.line)
        for index in self.ids:
            require_whole_id(cells[index], self.names[index], self.source.name, row.line)
        return cells


def count_words(cell: str) -> int:
    """Two Chinese characters count as a word, and a number or a date as none."""
    return len(_WORD.findall(cell, 0, 500))


def find_table(source: Source, options: ReadOptions) -> Table:
    """The likeliest way to see the source as a table. A text is a table of one column."""
    chosen = {plain_name(name) for name in options.text_columns if not name.isdigit()}
    known = chosen or set(TEXT_NAMES)
    head = "".join(source.head())
    delimiters = [d for d in DELIMITERS if d == "\t" or (d in head and not source.has_rows)]
    samples = {delimiter: _sample(source, delimiter) for delimiter in delimiters}
    starts = [
        (delimiter, index)
        for delimiter, rows in samples.items()
        for index, row in enumerate(rows[: 1 if source.kind == "parquet" else MAX_TITLE_LINES + 1])
        if not SEPARATOR_HINT.match(delimiter.join(row))
    ]
    if not starts:
        return Table(source, "\t", 0, [], ["1"], [])
    # Above a header of one cell, only a blank line tells a title from the header itself.
    top = [line.strip(' \t,;"') for line in source.head()[: 2 * MAX_TITLE_LINES]]
    apart = {line for above, line in zip(top, top[1:]) if above[:1] in ("", "#")}
    delimiter, index = max(
        starts, key=lambda at: _rank(samples[at[0]], at[1], known, apart, at[0] == "\t")
    )
    for upper, lower in zip(samples[delimiter][index:], samples[delimiter][index + 1 :]):
        # The text's name may be merged over a header of several rows, whose last has every name.
        if not (source.kind == "xlsx" and find_named(list({*upper} & {*lower}), known)):
            break
        index += 1
    first, *below = rows = samples[delimiter][index:]
    has_header = source.kind == "parquet" or find_named(first, known) or _is_header(first, below)
    # In a line of text, one cell too many is likelier a stray separator than a nameless column.
    counted = rows if source.has_rows or not has_header else [first]
    widths = [len(_trimmed(row)) for row in counted]
    width = max(widths) if source.has_rows else max(sorted(widths, reverse=True), key=widths.count)
    header = padded(first, width) if has_header else []
    sample = [padded(row, width) for row in (below if has_header else rows)]
    names = _names(padded(header, width))
    keys = {plain_name(name) for name in (options.id_column or "id", patient_key(names)) if name}
    return Table(source, delimiter, index, header, names, sample, find_named(names, keys))


def _rank(
    rows: list[list[str]], index: int, known: set[str], apart: set[str], has_tabs: bool
) -> tuple[Any, ...]:
    """How well a row would start the table: a title is narrower than what follows it."""
    row, below = rows[index], rows[index + 1 :][:50]
    width = len(_trimmed(row))
    reaches = 2 * sum(len(other) >= width for other in below) >= len(below)
    fits = reaches and 2 * sum(len(_trimmed(other)) > width for other in below) <= len(below)
    is_known = bool(find_named(row, known))
    # A comma may be part of a note, but lines with no tab above lines with tabs are titles.
    is_top = all(has_tabs and len(_trimmed(above)) == 1 and below for above in rows[:index])
    is_wide = width > 1 and reaches and (_is_header(row, below) or (fits and is_top))
    if width > 1 and not is_known and _is_sentence(row, below):
        is_wide = fits = False
    is_apart = row[0].strip() in apart and _is_header(row, below)
    is_apart = is_apart and all(count_words(above[0]) <= PROSE_WORDS for above in rows[:index])
    likeness = is_known and width > 1, is_wide and fits, is_known, is_wide, is_apart and fits
    return (*likeness, -index, fits, len(row))


def _is_sentence(row: list[str], below: list[list[str]]) -> bool:
    """`rash, no fever` has a comma, and is one cell."""
    has_numbers = any(cell.strip().isdigit() for other in below[:1] for cell in other)
    return all(cell[:1] == " " for cell in _trimmed(row)[1:]) and not has_numbers


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """In any language, names are short and unlike the numbers or the prose below them."""
    if not below or any(_NO_NAME.search(cell.strip()) for cell in row):
        return False
    differs = False
    for index, name in enumerate(row):
        cells = column_of(below[:50], index)
        words = list(map(count_words, cells))
        if cells and all(map(_DIGIT.search, cells)) and max(words) < PROSE_WORDS:
            if re.sub(r"\d+", "0", name) == re.sub(r"\d+", "0", cells[0]):
                return False
            differs = True
        elif cells and name.strip() and sum(words) >= PROSE_WORDS * len(words):
            longer = sum(count >= 2 * count_words(name) for count in words)
            differs |= count_words(name) <= PROSE_WORDS and longer > 0.6 * len(words)
    return differs


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() if any(header) else str(number)
        while not name or name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _trimmed(cells: list[str]) -> list[str]:
    filled = (number for number in range(len(cells), 0, -1) if cells[number - 1].strip())
    return cells[: next(filled, 1)]


def _sample(source: Source, delimiter: str) -> list[list[str]]:
    if source.has_rows:
        width = max((len(row.cells) for row in source.first_rows), default=0)
        rows = [padded(row.cells, width) for row in source.first_rows[: 2 * _SAMPLE_ROWS]]
        return [row for row in rows if "".join(row).strip()]
    lines = (line.replace("\0", "") + "\n" for line in source.head())
    reader = csv.reader(lines, delimiter=delimiter, quoting=_quoting(source, delimiter))
    rows = []
    with suppress(csv.Error):
        rows.extend(islice((row for row in reader if "".join(row).strip()), _SAMPLE_ROWS))
    return rows


def split_rows(source: Source, delimiter: str, reading: Reading) -> Iterator[Row]:
    """Each row that is not empty, with its first line. In Parquet, even that is a record."""
    if source.has_rows:
        is_parquet = source.kind == "parquet"
        yield from (row for row in source.rows() if is_parquet or "".join(row.cells).strip())
        return
    unread = source.unchecked_lines()
    again: deque[tuple[int, str, str]] = deque()
    taken: list[tuple[int, str, str]] = []

    def lines() -> Iterator[str]:
        while True:
            line = again.popleft() if again else next(unread, None)
            if line is None:
                return
            taken.append(line)
            yield line[1].replace("\0", " ") + line[2]

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(
            lines(), delimiter=delimiter, strict=True, quoting=quoting, skipinitialspace=is_padded
        )

    first = next((line for line in source.head() if delimiter in line), "")
    # People type a space after every separator.
    is_padded = delimiter != "\t" and first.count(delimiter) == first.count(f"{delimiter} ") > 0
    quoting = _quoting(source, delimiter)
    reader = new_reader()
    while True:
        taken.clear()
        try:
            cells, fault = next(reader), ""
        except StopIteration:
            return
        except csv.Error as error:
            cells, fault = [], str(error)
            again.extendleft(reversed(taken[1:]))  # An open quote swallows the rows after it.
            del taken[1:]
            reader = new_reader()
            plain = taken[0][1].split(delimiter)
            if delimiter in _UNQUOTED and len(plain) - 1 == first.count(delimiter) > 0:
                cells, fault = plain, ""
        try:
            for number, line, _ in taken:
                source.check(line, number)
            if fault:
                advice = tr("Close each quoted cell, and double the quotes inside it.")
                raise source.error(tr("broken CSV ({})", tr(fault)), advice, taken[0][0])
        except InputError:
            with reading.record():  # Only now: entering it for every row is slow.
                raise
        else:
            if "".join(cells).strip():
                yield Row(taken[0][0], cells)


def list_rows(source: Source, delimiter: str, reading: Reading) -> Iterator[Row]:
    """The rows of a list that a person keeps, with no padding around their cells."""
    for line, cells in split_rows(source, delimiter, reading):
        if "".join(cells).strip() and not SEPARATOR_HINT.match(delimiter.join(cells)):
            yield Row(line, [cell.strip() for cell in cells])


def _quoting(source: Source, delimiter: str) -> Any:
    """A database's TSV has no quoting, and a note in it may start with a quotation."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines = [line for line in source.head() if line.strip()] if delimiter in _UNQUOTED else []
    try:
        list(csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error as error:
        # A quote that is still open may only show that the head stops early.
        if "end of data" not in str(error) or len({line.count(delimiter) for line in lines}) == 1:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL
