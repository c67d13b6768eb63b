"""A table whose cells hold lists of spans or of tags. Each row is read as a JSON record."""

from __future__ import annotations

import ast
import json
import re
from contextlib import suppress
from typing import Any, Iterator

from spanwise.errors import tr
from spanwise.formats.io.cells import find_named
from spanwise.formats.io.corpus import Reading, ReadOptions, Record
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import Table, find_table
from spanwise.formats.json import json_formats
from spanwise.formats.json.json_record import JsonRecord
from spanwise.formats.tables.note_table import find_text
from spanwise.formats.tags.label_marks import LISTED_LABELS

_LIST_NAMES = ("entities", "spans", "ents", "annotations", "nertags", "tokens")
_STRINGS = re.compile(r"""\[\s*["']""")


def recognises(table: Table, options: ReadOptions) -> bool:
    is_named = options.entities_column or "annotation_id" in table.names  # Label Studio's.
    return len(table.names) > 1 and bool(is_named or _label_columns(table))


def read(source: Source, reading: Reading) -> Iterator[Record]:
    return json_formats.read_records(_records(source, reading), reading)


def _records(source: Source, reading: Reading) -> Iterator[JsonRecord]:
    table = find_table(source, reading.options)
    names, labels = list(table.names), _label_columns(table)
    lists = [i for i in range(len(names)) if _STRINGS.match("".join(table.column(i)[:1]))]
    tags, tokens = [i for i in lists if i in labels], [i for i in lists if i not in labels]
    as_given = [table.find(reading.options.id_column, "--id_column", ["id"])]
    # The JSON readers know a few names for these, and a header may be in any language.
    renamed = {}
    if tags and tokens and not find_named(names, ["tokens"]):
        renamed = {"tokens": tokens[0], "ner_tags": tags[-1]}
    elif not (tags or find_named(names, ["tokens"])) or ("text" in names and not tokens):
        renamed = {"text": find_text(table, reading, {*labels, *lists})}
        as_given.append(renamed["text"])
    for name, index in renamed.items():
        if name not in names and not (reading.options.text_key or reading.options.tag_column):
            names[index] = name
    for row in table.rows(reading):
        with reading.record():
            fields: dict[str, Any] = {}
            for index, cell in enumerate(table.cells(row, max(renamed.values(), default=0))):
                value = cell if index in as_given else _parsed(cell.strip())
                if index in labels and value is None and cell.strip():
                    cause = tr("the cell under {!r} is no whole JSON list", names[index])
                    raise source.error(cause, "Export the table again.", row.line)
                if value is None and index in labels and not tags:
                    value = []  # A text with no entities.
                if value is not None or cell or index in as_given[1:]:
                    fields[names[index]] = cell if value is None else value
            yield JsonRecord(fields, source.name, row.line, reading)


def _label_columns(table: Table) -> list[int]:
    named = find_named(table.header, _LIST_NAMES)
    found = []
    for index in range(len(table.names)):
        cells = table.column(index)
        lists = [cell for cell in cells if cell[0] in "[{"]
        if (index in named and 2 * len(lists) > len(cells)) or any(
            map(LISTED_LABELS.search, lists)
        ):
            found.append(index)
    return found


def _parsed(cell: str) -> Any:
    """A list or an object, as JSON or as pandas saves Python's. Nothing in it is ever run."""
    if cell[:1] not in ("[", "{"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if "', " not in cell:  # NumPy leaves out the commas, and Python would join the strings.
        cell = re.sub(r"""(['"])\s+(?=['"])""", r"\1, ", cell)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return json.loads(json.dumps(ast.literal_eval(cell)))
    return None
