"""A CSV file with a row for each entity, safe to open in a spreadsheet. It is never read."""

from __future__ import annotations

import csv
import unicodedata
from types import SimpleNamespace
from typing import Any, Iterable

from spanwise.formats.json_values import to_json
from spanwise.formats.notes import Note
from spanwise.formats.output import Writing
from spanwise.formats.source import BOM
from spanwise.text.document import Document

_COLUMNS = ("id", "start", "end", "type", "text", "score")
_FORMULA_STARTS = ("=", "+", "-", "@")
_ESCAPED = Note(
    "formula_escaped",
    "a cell that a spreadsheet would run as a formula got an apostrophe in front",
    "The jsonl format has the exact text.",
)


def write(documents: Iterable[Document], writing: Writing) -> None:
    documents = list(documents)  # The header names every key of `meta`.
    keys = list({key: None for document in documents for key in document.meta})
    header = [*_COLUMNS, *(f"meta.{key}" for key in keys)]
    with writing.open() as write_text:
        write_text(BOM)  # Without it, Excel reads the system's code page.
        table = csv.writer(SimpleNamespace(write=write_text))
        table.writerow(header)
        for document in documents:
            writing.lose("text", "the text around entities", "left out", document)
            if not document.entities:
                writing.lose("empty", "a record with no entities", "left out", document)
            meta = [document.meta.get(key) for key in keys]
            for span in document.entities:
                row = [document.id, span.start, span.end, span.type, span.text, span.score, *meta]
                table.writerow([_cell(value, document, writing) for value in row])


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
