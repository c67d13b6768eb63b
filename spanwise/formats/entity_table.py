"""A CSV file with a row for each entity, safe to open in a spreadsheet. It is never read."""

from __future__ import annotations

import csv
import unicodedata
from itertools import islice
from types import SimpleNamespace
from typing import Any, Iterable

from spanwise.formats.json_values import plain_value, to_json
from spanwise.formats.notes import Note
from spanwise.formats.output import Writing
from spanwise.formats.source import BOM
from spanwise.text.document import Document

_COLUMNS = ("id", "start", "end", "type", "text", "score")
_FORMULA_STARTS = ("=", "+", "-", "@")
_MENTIONS_ONLY = Note(
    "lost_text",
    "the csv format cannot hold the text around entities: left out",
    "The jsonl format keeps everything.",
    informative=True,  # It is what the table is for.
)
_ESCAPED = Note(
    "formula_escaped",
    "a cell that a spreadsheet would run as a formula got an apostrophe in front",
    "The jsonl format has the exact text.",
)


def entity_rows(documents: Iterable[Document]) -> tuple[list[str], list[list[Any]]]:
    """The header, and a row of raw values for each entity, with None where it has no value."""
    documents = list(documents)
    spans = [span for document in documents for span in document.entities]
    names = list({name: None for span in spans for name in span.attributes})
    keys = list({key: None for document in documents for key in document.meta})
    has_codes = any(span.codes for span in spans)
    others = [*["codes"] * has_codes, *(f"meta.{key}" for key in keys)]
    taken = {*_COLUMNS, "codes", *others}
    attributes = [f"attributes.{name}" if name in taken else name for name in names]
    rows = [
        [
            *(document.id, span.start, span.end, span.type, span.text, span.score),
            *map(span.attributes.get, names),
            *[list(span.codes)] * has_codes,
            *map(document.meta.get, keys),
        ]
        for document in documents
        for span in document.entities
    ]
    return [*_COLUMNS, *attributes, *others], rows


def write(documents: Iterable[Document], writing: Writing) -> None:
    documents = list(documents)  # The header names every attribute, and every key of `meta`.
    header, rows = entity_rows(documents)
    if "codes" in header:
        column = header.index("codes")
        for row in rows:
            row[column] = "|".join(row[column])
    remaining = iter(rows)
    with writing.open() as write_text:
        write_text(BOM)  # Without it, Excel reads the system's code page.
        table = csv.writer(SimpleNamespace(write=write_text))
        table.writerow([_cell(name, Document(""), writing) for name in header])
        for document in documents:
            writing.log.add(_MENTIONS_ONLY, document.path, document.line)
            writing.leave_out(document, "comments", "evidence", "relations")
            if not document.entities:
                writing.lose("empty", "a record with no entities", "left out", document)
            for row in islice(remaining, len(document.entities)):
                table.writerow([_cell(plain_value(value), document, writing) for value in row])


def _cell(value: Any, document: Document, writing: Writing) -> Any:
    if isinstance(value, (dict, list, bool)):
        return to_json(value)
    if not isinstance(value, str):
        return value
    first = unicodedata.normalize("NFKC", value.lstrip()[:1])  # Excel also runs a full-width =.
    if first.startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n")):
        writing.log.add(_ESCAPED, document.path, document.line)
        return f"'{value}"
    return value
