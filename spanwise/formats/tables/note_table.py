"""A table with a note in each row. Its other columns become `meta`."""

from __future__ import annotations

import re
from typing import Container, Iterator, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.cells import find_named, plain_name
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import PROSE_WORDS, TEXT_NAMES, VAGUE_NAMES, Table, find_table
from spanwise.text.document import Document
from spanwise.text.structure import header_in_meta

_LABEL_NAMES = ("label", "labels", "entities", "tags", "nertags", "标签", "标注")
_SENTENCE_MARK = re.compile(r"[。！？，；]|[a-z][.!?]($| )")
_LABELS_UNREAD = Diagnostic(
    "label_column_unread",
    "a column that may hold labels was kept as meta, and not read as entities",
    "If it holds entities, give each its start, end and type.",
)
_TEXT_GUESSED = Diagnostic(
    "text_column",
    "the column {column!r} was read as the text",
    "If that is right, name it with --text_column.",
)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    table, options = find_table(source, reading.options), reading.options
    chosen = [table.find(name, "--text_column") or 0 for name in options.text_columns]
    columns = list(dict.fromkeys(chosen)) or [find_text(table, reading)]
    return read_rows(table, columns, reading)


def read_rows(
    table: Table, columns: Sequence[int], reading: Reading, answers: Container[str] = ()
) -> Iterator[Document]:
    """A record for each of `columns` in each row. The caller reads the labels under `answers`."""
    source, id_column = table.source, table.find(reading.options.id_column, "--id_column", ["id"])
    others = [index for index in range(len(table.names)) if index not in (*columns, id_column)]
    if find_named([table.names[i] for i in others if table.names[i] not in answers], _LABEL_NAMES):
        reading.log.add(_LABELS_UNREAD, source.name)
    for row in table.rows(reading):
        with reading.record(count=len(columns)):
            cells = table.cells(row, min(columns))
            row_id = "" if id_column is None else cells[id_column].strip()
            meta = {table.names[index]: cells[index] for index in others}
            for column in columns:
                name, record_id, origin = table.names[column], row_id, {}
                if len(columns) > 1:
                    record_id = row_id and f"{row_id}:{name}"
                    origin = {"text_column": name, "row": row_id or str(row.line)}
                meta, place = {**meta, **(origin or header_in_meta(name))}, (source.name, row.line)
                yield Document(cells[column], (), record_id, None, meta, *place, header=name)


def find_text(table: Table, reading: Reading, taken: Container[int | None] = ()) -> int:
    """The column that is named for the text, or else the one column of prose."""
    free = [index for index in range(len(table.names)) if index not in taken]
    named = table.find(reading.options.text_key, "--text_column", TEXT_NAMES)
    if named is not None and named in free:
        is_vague = plain_name(table.names[named]) in VAGUE_NAMES and not reading.options.text_key
        if not is_vague or max(map(table.words, free)) <= max(table.words(named), PROSE_WORDS):
            return named
    most = max(map(table.words, free), default=0)
    found = [index for index in free if _may_be_text(table, index, most)]
    if len(free) > 1 and (len(found) != 1 or most < PROSE_WORDS / 2) or not free:
        if len(table.sample) + bool(table.header) == 1 and most < PROSE_WORDS:
            cause = tr("the table has a header, but no notes")
            raise table.source.error(cause, tr("Check that this is the right input."))
        cause = tr("it is unclear which column holds the text, of {}", table.listed())
        advice = tr("Name it with --text_column, or pass --from=text for a text per line.")
        raise table.source.error(cause, advice)
    column = (found or free)[0]
    reading.log.add(_TEXT_GUESSED.about(column=table.names[column]), table.source.name)
    return column


def _may_be_text(table: Table, index: int, most: float) -> bool:
    """A column of names or diagnoses is no rival to one of whole notes. One of sentences is."""
    words, cells = table.words(index), table.column(index)
    if most < PROSE_WORDS:
        return 2 * words > most
    has_sentences = 2 * sum(bool(_SENTENCE_MARK.search(cell)) for cell in cells) > len(cells)
    return words >= PROSE_WORDS and (has_sentences or 4 * words > most)
