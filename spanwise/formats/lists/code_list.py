"""Reads a code list: a table with a code and a name in each row. A code may have many rows."""

from __future__ import annotations

import re
import unicodedata
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Iterator, NamedTuple, Pattern, Sequence

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import tr
from spanwise.formats.io.cells import (
    DELIMITERS,
    MAX_TITLE_LINES,
    Row,
    column_of,
    find_named,
    plain_name,
)
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import list_rows
from spanwise.formats.reading import require_source
from spanwise.formats.tags.column_layout import bare, split_line

# Of the sheet of uncoded mentions, which a person fills in.
CANDIDATES = ("candidate_1", "candidate_2", "candidate_3")
SHEET_COLUMNS = ("code", "name", "type", "mentions", *CANDIDATES)

# Of each role's names, the first that a header has.
_CODE_NAMES = [
    re.compile("codes?|[编編代][码碼]"),
    re.compile(r".{0,20}(code|[编編代][码碼])|icd\w{0,6}|cui"),
    re.compile(".{0,20}(id|[编編][号號])"),
]
_NAME_NAMES = [
    re.compile("names?|名[称稱]"),
    re.compile(".{0,20}(name|名[称稱]?)"),
    re.compile(".{0,20}(term|title|desc|description|display|label|术语|術語|描述)|str|text"),
]
_SYNONYM_NAMES = re.compile("synonyms?|alias(es)?|[别別][名称稱]|同[义義][词詞]")
_SYNONYM_BREAK = re.compile("[|;；\n]")
_CODE_BREAK = re.compile(r"[|;；,，、\n]")
_CODE = re.compile(r"(?=.*\d)[!-~†]{1,40}")  # What most look like. A header allows any.
_LEADING_CODE = re.compile(r"[A-Z]{0,2}\d[\d.]*[A-Za-z]?(\s|$)")
_OWN_CODE = re.compile("[A-Z_]+")  # Such as HTN.
_LETTER = re.compile(r"[^\W\d_]")
_MARKS, _SPACES = (*DELIMITERS, "，", "；"), " "
_SAMPLE_ROWS = 200
_LONGEST_NAME = 1000
_ADVICE = tr("Give a table with the columns `code` and `name`.")
_INCOMPLETE = Diagnostic("code_row", "a row with no code or no name was left out", "Fill it in.")


class CodeFile(NamedTuple):
    entries: list[tuple[str, str]]  # Each code with each of its names, in the file's order.
    is_sheet: bool  # Of uncoded mentions.
    types: tuple[str, ...]  # Of a sheet's mentions.


def read_code_list(path: Path, options: ReadOptions) -> list[tuple[str, str]]:
    return read_code_file(path, options).entries


def read_code_file(path: Path, options: ReadOptions) -> CodeFile:
    require_source(path)
    reading = Reading(options)
    source = Source(path, reading)
    rows = _rows(source, reading)
    top = list(islice(rows, _SAMPLE_ROWS))
    start, header = _find_start(top, source)
    source.skip_titles(top[:start])
    sample = top[start + bool(header) :]
    codes, names = _columns(header, sample, source, top[start].line)
    synonyms = find_named(header, _SYNONYM_NAMES)
    width = len(header) or 1 + max(*codes, *names)
    entries: dict[tuple[str, str], None] = {}
    incomplete = []
    names_read = [
        re.sub("^候选", "candidate", plain_name(e)).replace("类型", "type") for e in header
    ]
    is_sheet, types = plain_name(CANDIDATES[0]) in names_read, set()
    for line, cells in chain(sample, rows):
        cells = source.fitted(Row(line, cells), width)
        code = next((cells[index] for index in codes if cells[index]), "")
        if is_sheet and cells != header:
            row = dict(zip(names_read, cells))
            code = _typed_codes(
                code, [row.get(plain_name(each), "") for each in CANDIDATES], source, line
            )
            if not code:
                continue  # Few people fill in every row.
            types.add(row.get("type", ""))
        others = (each for index in synonyms for each in _SYNONYM_BREAK.split(cells[index]))
        listed = [" ".join(name.split()) for name in (cells[names[0]], *others) if name.strip()]
        if any(len(name) > _LONGEST_NAME for name in listed):
            raise source.error(
                tr("the name is over {:,} characters long", _LONGEST_NAME), _ADVICE, line
            )
        if not (code and listed):
            incomplete.append(line)
        elif cells != header:  # Lists that were joined end to end repeat it.
            entries.update(((code, name), None) for name in listed)
    if is_sheet and not entries:
        advice = tr("Type a code, or copy a candidate, into the column `code`.")
        raise source.error(
            "no mention in this sheet has been given a code", advice, top[start].line
        )
    if not entries:
        raise source.error("there are no codes with names", _ADVICE, [*incomplete, top[-1].line][0])
    for line in incomplete:
        reading.log.add(_INCOMPLETE, source.name, line)
    report(*reading.log.gathered())
    return CodeFile(list(entries), is_sheet, tuple(sorted(types - {""})))


def _typed_codes(cell: str, offered: Sequence[str], source: Source, line: int) -> str:
    """With `|` between them. A person may type several, or copy a candidate with its name."""
    for candidate in filter(None, offered):
        cell = cell.replace(candidate, candidate.split()[0])
    typed = unicodedata.normalize("NFKC", cell)
    codes = _CODE_BREAK.sub(" ", typed).split()
    for code in codes:
        known = [each.split()[0] for each in offered if each]
        longer = [each for each in known if each != code and each.strip("0") == code.strip("0")]
        if longer and code not in known and code.replace(".", "").isdigit():
            advice = tr(
                "A spreadsheet may have dropped the zeros of {}. Type it as text.", longer[0]
            )
            raise source.error(tr("the code {} is not one of the candidates", code), advice, line)
    return "|".join(dict.fromkeys(codes))


def _rows(source: Source, reading: Reading) -> Iterator[Row]:
    delimiter = "" if source.has_rows else _delimiter(source.head()[:_SAMPLE_ROWS])
    if delimiter == _SPACES:
        return (Row(at, _cells(line, _SPACES)) for at, line in source.lines() if line.strip())
    return list_rows(source, delimiter, reading)


def _delimiter(lines: Sequence[str]) -> str:
    """The one that shows a header, or else sets most codes apart. Names may hold any of them."""

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = [_cells(line, delimiter) for line in lines if line.strip()[:1] not in "#"]
        if delimiter == _SPACES:  # `A00, cholera` has a space too.
            rows = [cells for cells in rows if not any(mark in cells[0] for mark in _MARKS)]
        return any(map(_is_header, rows[: MAX_TITLE_LINES + 1])), sum(map(_is_entry, rows))

    return max((*_MARKS, _SPACES), key=fit)


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(None, 1) if delimiter == _SPACES else split_line(line, delimiter)
    return list(map(bare, cells))


def _is_entry(cells: Sequence[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(_CODE.fullmatch, cells))


def _is_header(cells: Sequence[str]) -> bool:
    """`A01.0 Typhoid, long term` has cells that end like the names of columns."""
    return all(_roles(cells)) and not _LEADING_CODE.match(cells[0])


def _roles(header: Sequence[str]) -> tuple[list[int], list[int]]:
    """The columns that are named like a code, and like a name. `icd_name` is no code."""
    names = {index for pattern in _NAME_NAMES for index in find_named(header, pattern)}
    others = ["" if index in names else cell for index, cell in enumerate(header)]
    return _first_named(others, _CODE_NAMES), _first_named(header, _NAME_NAMES)


def _find_start(top: Sequence[Row], source: Source) -> tuple[int, list[str]]:
    """The index of the first row below any title, and that row if it is a header."""
    comments = len(list(takewhile(lambda row: row.cells[0].startswith("#"), top)))
    first = [cells for _, cells in top[: comments + MAX_TITLE_LINES + 1]]
    for index, cells in enumerate(first):
        if _is_header(cells):
            return index, cells
    for index, cells in enumerate(first):
        is_own = len(cells) == len(first[-1]) > 1 and all(cells) and _OWN_CODE.fullmatch(cells[0])
        if index >= comments and (_is_entry(cells) or (is_own and not any(_roles(cells)))):
            return index, []
    raise source.error("there are no codes with names", _ADVICE, top[0].line if top else 1)


def _columns(
    header: Sequence[str], sample: Sequence[Row], source: Source, line: int
) -> tuple[list[int], list[int]]:
    """The columns that could hold the code, and the name, with the likeliest first."""

    def column(index: int) -> list[str]:
        return column_of((cells for _, cells in sample), index)

    if header:  # A chapter's code and name repeat, and an entry's own do not.
        codes, names = (
            sorted(role, key=lambda index: -len(set(column(index)))) for role in _roles(header)
        )
        return codes, names
    filled = list(filter(column, range(max(len(cells) for _, cells in sample))))
    filled.sort(key=lambda index: -sum(map(bool, map(_CODE.fullmatch, column(index)))))
    widths = [sum(map(bool, cells)) for _, cells in sample]
    if 2 * sum(width > 2 for width in widths) > len(widths):
        cause = tr("there are over two columns, and no header says which are the code and the name")
        raise source.error(cause, _ADVICE, line)
    if not any(map(_LETTER.search, column(filled[1]))):
        raise source.error("there are no codes with names", _ADVICE, line)
    return filled[:1], filled[1:2]


def _first_named(header: Sequence[str], names: Sequence[Pattern[str]]) -> list[int]:
    return next(filter(None, (find_named(header, name) for name in names)), [])
