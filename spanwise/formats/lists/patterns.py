"""Reads a table of patterns, each with the type of the entities that it finds."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from spanwise.diagnostics import report
from spanwise.errors import tr
from spanwise.formats.io.cells import Row, find_named, plain_name
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.source import Source
from spanwise.formats.lists.headed import headed_rows
from spanwise.formats.lists.terms import TYPE_NAME
from spanwise.formats.reading import require_source
from spanwise.text.expressions import Expression

_PATTERN_NAME = re.compile(
    "patterns?|regexp?|(regular)?expression|模式|正[则則]|(正[则則])?表[达達]式"
)
_TYPE = re.compile(r"\w[\w /.-]*")
_LITERAL = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
_ADVICE = tr("Give a table with the columns `pattern` and `type`.")
_QUOTE = tr("Put double quotes around a pattern that holds the separator.")


def read_patterns(path: Path, options: ReadOptions) -> list[tuple[Expression, str]]:
    require_source(path)
    reading = Reading(options)
    source = Source(path, reading)
    header, rows, delimiter = headed_rows(source, reading, _columns)
    if not header and rows and {"type", "类型"} & set(map(plain_name, rows[0].cells)):
        raise source.error("no column is named `pattern`", _ADVICE, rows[0].line)
    entries = [_entry(row, header or ["pattern", "type"], delimiter, source) for row in rows]
    if not entries:
        raise source.error("there are no patterns", _ADVICE)
    report(*reading.log.gathered())
    return entries


def _columns(header: Sequence[str]) -> list[int]:
    """Where the pattern and the type are; nothing if this is no header."""
    found = [find_named(header, name) for name in (_PATTERN_NAME, TYPE_NAME)]
    return [each[0] for each in found] if all(found) else []


def _entry(row: Row, header: list[str], delimiter: str, source: Source) -> tuple[Expression, str]:
    (at, type_at), cells = _columns(header), list(row.cells)
    # A typed `\d{1,3}` has no quotes around it.
    while not source.has_rows and len(cells) > max(at, type_at) + 1:
        is_type = at + 1 != type_at or _TYPE.fullmatch(cells[at + 1].strip())
        if not _is_open(cells[at]) and (is_type or not any(cells[len(header) :])):
            break
        cells[at : at + 2] = [delimiter.join(cells[at : at + 2])]
    cells = source.fitted(Row(row.line, cells), len(header))
    pattern, entity_type = cells[at].strip(), cells[type_at].strip()
    if not (pattern and entity_type):
        raise source.error(
            tr("the row has no {}", "type" if pattern else "pattern"), _ADVICE, row.line
        )
    expression = Expression(pattern, source.name, row.line)
    if not _TYPE.fullmatch(entity_type):
        raise source.error("the type is no name", tr("{} {}", _ADVICE, _QUOTE), row.line)
    return expression, entity_type


def _is_open(pattern: str) -> bool:
    bare = _LITERAL.sub("", pattern)
    return any(bare.count(left) > bare.count(right) for left, right in ("()", "[]", "{}"))
