"""A table with a row for each entity, beside the text that it is in."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.formats.io.cells import Row
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.offsets import Claim, resolve
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import find_table
from spanwise.formats.json.json_record import JsonRecord
from spanwise.formats.tables.entity_columns import EntityColumns, find_columns
from spanwise.text.document import Document

_ID_NAMES = ("docid", "documentid", "noteid", "textid", "sentenceid", "sentid", "id")
_FOUND = Diagnostic(
    "mention_found",
    "an entity has no offsets, and was put where its mention next occurs in the text",
    "Add the columns start and end, or pass --place_mentions to label every occurrence.",
)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    table = find_table(source, reading.options)
    columns, text = find_columns(table, reading)
    id_column = table.find(reading.options.id_column, "--id_column", _ID_NAMES)
    rows: list[Row] = []
    for row in table.rows(reading):
        with reading.record():
            cells = table.cells(row, text)
            if rows and not cells[text].strip():  # Merged cells, or a text that is typed once.
                above = rows[-1].cells
                cells = [c if c or i in columns else above[i] for i, c in enumerate(cells)]
            rows.append(Row(row.line, cells))
    if id_column is not None and not reading.options.id_column:
        places = {
            (row.cells[text], row.cells[columns.start or columns.mention or 0]) for row in rows
        }
        ids, texts = ({row.cells[index] for row in rows} for index in (id_column, text))
        if len(texts) < len(places) and len(ids) == len(rows):
            id_column = None  # It numbers the entities.
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        record_id = "" if id_column is None else row.cells[id_column].strip()
        groups.setdefault((record_id, row.cells[text]), []).append(row)
    # What is the same in all rows of a text describes the text, and the rest its entities.
    others = {i: name for i, name in enumerate(table.names) if i not in (*columns, text, id_column)}
    attributes = {
        index: name
        for index, name in others.items()
        if any(len({row.cells[index] for row in group}) > 1 for group in groups.values())
    }
    reading.labelled = True
    for (record_id, content), group in groups.items():
        first = group[0]
        with reading.record():
            claims = list(_claims(group, columns, attributes, source, reading))
            entities, _, unplaced = resolve(content, claims, reading, source.name)
            meta = {name: first.cells[i] for i, name in others.items() if i not in attributes}
            meta.update(unplaced)
            yield Document(content, entities, record_id, None, meta, source.name, first.line)


def _claims(
    rows: list[Row],
    columns: EntityColumns,
    attributes: dict[int, str],
    source: Source,
    reading: Reading,
) -> Iterator[Claim]:
    for line, cells in rows:
        start, end, entity_type, mention = ("" if i is None else cells[i].strip() for i in columns)
        if not (start or end or entity_type or mention):
            continue  # A text with no entities.
        record = JsonRecord({}, source.name, line, reading)
        is_loose = bool(mention) and not (start or end)
        if is_loose and not reading.options.place_mentions:
            record.report(_FOUND)
        start, end = (
            re.sub(r"\.0$", "", offset) for offset in (start, end)
        )  # As pandas saves them.
        facts = {name: cells[index] for index, name in attributes.items() if cells[index]}
        claim = record.claim(start, end, entity_type, mention, is_loose=is_loose)
        yield replace(claim, facts={"attributes": facts}) if facts else claim
