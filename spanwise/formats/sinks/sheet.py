"""Fills in a chart-review sheet: a row for each report, and a column for each type."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterable, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic, Place
from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import ReadOptions
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.output import Writing
from spanwise.formats.io.spreadsheets import Sheet, csv_rows, write_workbook
from spanwise.formats.sinks import HOLDS_ONLY
from spanwise.text.document import Document, OwnId, Span
from spanwise.text.facts import qualifiers
from spanwise.text.sheets import SHEET, layout_in, layout_of

_NO_LAYOUT: Mapping[str, Any] = {"headers": [], "text": "text", "types": {}}
_STRINGS_ONLY = HOLDS_ONLY.about(format="sheet", kept=tr("each report's distinct mentions"))
_REPLACED = Diagnostic(
    "answer_replaced",
    "the input has answers under {column!r}, and the sheet has those that were found instead",
    informative=True,
)


def with_layout(
    documents: Iterable[Document],
    state: Mapping[str, Any],
    types: Sequence[str],
    options: ReadOptions,
) -> Iterator[Document]:
    """For tagging: the headers in a model's `state` or the flags, and a column for each type."""
    for document in documents:
        unknown = {**_NO_LAYOUT, "text": options.text_key or "text"}
        layout = {SHEET: unknown, **layout_in(document.meta), **layout_in(state)}[SHEET]
        columns = options.mention_columns or _with_own_headers(layout["types"], types)
        layout = {**layout, "id": options.id_column or layout.get("id"), "types": columns}
        yield replace(document, meta={**document.meta, SHEET: layout})


def write(documents: Iterable[Document], writing: Writing) -> None:
    """Under the headers that the records carry. Another type is its own header."""
    documents = list(documents)
    layout = layout_of(documents).get(SHEET, _NO_LAYOUT)
    found = {span.type for document in documents for span in document.entities}
    types = _with_own_headers(layout["types"], found)
    has_ids = any(d.id != str(n) or isinstance(d.id, OwnId) for n, d in enumerate(documents))
    ids = [layout.get("id") or "id"] * has_ids
    keys = {key: None for document in documents for key in document.meta if key != SHEET}
    first = [name for name in ids if name not in layout["headers"]]
    header = list(dict.fromkeys([*first, *layout["headers"], *keys, layout["text"], *types]))
    rows = []
    for document in documents:
        writing.log.add(_STRINGS_ONLY, document.path, document.line)
        for column in filter(document.meta.get, types):
            writing.log.add(_REPLACED.about(column=column), document.path, document.line)
        cells = {**dict.fromkeys(ids, document.id), **document.meta, layout["text"]: document.text}
        cells.update({column: _cell(document, name) for column, name in types.items()})
        rows.append([_value(cells, name) for name in header])
    if writing.destination and writing.destination.suffix.lower() == ".xlsx":
        sheet = Sheet("sheet", header, rows, len(rows), [layout["text"]])
        if sheet.excess():
            raise InputError(tr("the sheet has {}", sheet.excess()), "End the name in .csv.")
        with writing.open_binary() as stream:
            write_workbook([sheet], stream, writing.scratch_folder())
        return
    with csv_rows(writing) as write_row:
        write_row(header, Place(None))
        for document, row in zip(documents, rows):
            write_row(row, Place(document.path, document.line))


def _with_own_headers(columns: Mapping[str, str], types: Iterable[str]) -> dict[str, str]:
    others = sorted(set(types) - set(columns.values()))
    return {**columns, **{f"{name}_" if name in columns else name: name for name in others}}


def _cell(document: Document, entity_type: str) -> str:
    spans = (span for span in document.entities if span.type == entity_type)
    return ",".join(dict.fromkeys(map(_written, spans)))


def _written(span: Span) -> str:
    """A bare mention would read as a finding, even where the report denies it."""
    said = " ".join(qualifiers(span.attributes))
    return f"{span.text} ({said})" if said else span.text


def _value(cells: Mapping[str, Any], name: str) -> Any:
    value = cells.get(name)
    return to_json(value) if isinstance(value, (dict, list, bool)) else value
