"""A CSV or TSV file with a note in each row. Its other columns become `meta`."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from itertools import islice
from typing import Iterator, Sequence

from spanwise.formats import limits
from spanwise.formats.corpus import Reading, ReadOptions
from spanwise.formats.notes import TITLE, Note
from spanwise.formats.source import Source
from spanwise.formats.tables import (
    DELIMITERS,
    MAX_TITLE_LINES,
    SEPARATOR_HINT,
    find_chosen,
    find_named,
    plain_name,
)
from spanwise.text.document import Document

# The likelier name wins where a table has several.
_TEXT_NAMES = ("text", "notetext", "note", "notes", "content", "sentence", "文本", "内容", "正文")
_LABEL_NAMES = ("label", "labels", "entities", "tags", "nertags")
_LABELS_UNREAD = Note(
    "labels_unread",
    "a column that may hold labels was kept as meta, and not read as entities",
    "Export labelled data as JSON, or as a token and a tag on each line.",
)


@dataclass(frozen=True)
class Header:
    delimiter: str
    cells: list[str]


def find_header(source: Source, options: ReadOptions) -> Header | None:
    """The first row that names the text's column, under the separator that gives most cells."""
    names = {plain_name(options.text_column)} if options.text_column else set(_TEXT_NAMES)
    lines = [line for line in source.head() if line.strip(' \t,;"')][: MAX_TITLE_LINES + 1]
    found = [header for header in (_widest(line, names) for line in lines) if header is not None]
    # A title such as "Notes" is not the header if a wider row follows.
    return max(found, key=lambda header: len(header.cells) > 1, default=None)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    options = reading.options
    header = find_header(source, options)
    if header is None:
        first = next((line for line in source.head() if line.strip()), "")
        header = _widest(first, None) or Header("\t", [])
        if not options.text_column:
            advice = "Name the column with --text_column, or pass --from=text for a text per line."
            raise source.error("no column is named text, and none holds tags", advice)
        # A column given by number: there is no header, so that no row is lost.
        names = [str(number + 1) for number in range(len(header.cells))]
        find_chosen([], len(names), options.text_column, "--text_column", source)
        rows = _rows(source, header.delimiter)
    else:
        rows = _rows(source, header.delimiter)
        names = _skip_to_header(rows, header, source, reading)
    text_column, id_column = _columns(names, source, reading)
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]) or len(cells) <= text_column:
            advice = "Put double quotes around a cell that holds the separator or a line break."
            raise source.error(f"the row has {len(cells)} cells, not {len(names)}", advice, number)
        values = dict(zip(names, cells + [""] * (len(names) - len(cells))))
        text = values.pop(names[text_column])
        record_id = "" if id_column is None else values.pop(names[id_column], text).strip()
        yield Document(text, id=record_id, meta=values, path=source.name, line=number)


def _widest(line: str, names: set[str] | None) -> Header | None:
    line = line[: csv.field_size_limit()]
    headers = [Header(d, next(csv.reader([line], delimiter=d), [])) for d in DELIMITERS]
    fitting = [header for header in headers if names is None or find_named(header.cells, names)]
    return max(fitting, key=lambda header: len(header.cells), default=None)


def _skip_to_header(
    rows: Iterator[tuple[int, list[str]]], header: Header, source: Source, reading: Reading
) -> list[str]:
    """Takes rows up to the header's, and gives each column a name of its own."""
    wanted = list(map(plain_name, header.cells))
    for number, cells in islice(rows, MAX_TITLE_LINES + 2):
        if list(map(plain_name, cells)) == wanted:
            while not cells[-1].strip() and len(cells) > 1:
                cells.pop()
            names: dict[str, None] = {}
            for index, cell in enumerate(cells, 1):
                name = cell.strip()
                while not name or name in names:
                    name = f"{name}_{index}"
                names[name] = None
            return list(names)
        if not SEPARATOR_HINT.match(header.delimiter.join(cells)):
            reading.log.add(TITLE, source.name, number)
    raise source.error("the header row cannot be read", "Start the file with its column names.")


def _columns(names: Sequence[str], source: Source, reading: Reading) -> tuple[int, int | None]:
    options = reading.options
    if all(find_named(names, {name}) for name in ("start", "end", "type", "score")):
        advice = "Read the corpus that it was made from."
        raise source.error("a table with a row per entity holds no documents", advice)
    text_name = options.text_column or next(n for n in _TEXT_NAMES if find_named(names, {n}))
    text_column = find_chosen(names, len(names), text_name, "--text_column", source)
    if find_named(names, _LABEL_NAMES):
        reading.log.add(_LABELS_UNREAD, source.name)
    if options.id_column:
        return text_column, find_chosen(names, len(names), options.id_column, "--id_column", source)
    return text_column, next(iter(find_named(names, {"id"})), None)


def _rows(source: Source, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    reader = csv.reader(
        (line for _, line in source.lines(keep_ends=True)),
        delimiter=delimiter,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if _uses_quotes(source, delimiter) else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t" and _pads_cells(source, delimiter),
    )
    number = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        advice = "Close each quoted cell, and double the quotes inside it."
        raise source.error(f"broken CSV ({error})", advice, number) from None


def _pads_cells(source: Source, delimiter: str) -> bool:
    """Whether the first row has a space after every separator, as people type it."""
    first = next((line for line in source.head() if delimiter in line), "")
    return first.count(delimiter) == first.count(f"{delimiter} ") > 0


def _uses_quotes(source: Source, delimiter: str) -> bool:
    """A database's TSV has no quoting, and a note in it may start with a quotation."""
    if delimiter != "\t":
        return True
    try:
        for _ in csv.reader(source.head(), delimiter=delimiter, strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error)  # The head may stop inside a cell.
    return True
