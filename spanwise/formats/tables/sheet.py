"""A chart-review sheet: a report in each row, and columns that list mentions from it."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import repeat
from typing import Iterator, Mapping

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.mentions import account_for
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import find_table
from spanwise.formats.tables import note_table
from spanwise.text.document import Document, Span
from spanwise.text.placing import Mention, Reviewed, find_occurrences, place_all
from spanwise.text.sheets import SHEET

_COMMA = re.compile(r"[,，](?!(?<=\d,)\d{3}(?!\d))")
_WEAKER = re.compile(r"[,;；\r\n]")  # It parts mentions only where the text does not have it too.
_NO_ANSWER = re.compile(
    r"\W*(|无|未见|未提及|不详|未知|none|null|nan|n/?a|unknown)\W*", re.IGNORECASE
)
_EMPTY_ANSWER = Diagnostic(
    "empty_answer", "a word such as 无 or N/A was read as an empty cell", informative=True
)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    """One occurrence of each mention is an entity, and the others are unknown."""
    options = reading.options
    if not options.mentions_from:
        raise source.error("no column of mentions is named", "Give --mentions_from COLUMN=TYPE.")
    table = find_table(source, options)
    types = {
        table.names[table.find(column, "--mentions_from") or 0]: entity_type
        for column, entity_type in options.mention_columns.items()
    }
    text = table.find(options.text_key, "--text_column")
    if text is None:
        text = note_table.find_text(table, reading, [table.names.index(name) for name in types])
    id_column = table.find(options.id_column, "--id_column", ["id"])
    if {table.names[index] for index in (text, id_column) if index is not None} & types.keys():
        advice = tr("Give --mentions_from the columns of answers.")
        raise source.error("a column of mentions is also that of the text or the id", advice)
    layout = {
        "headers": table.names,
        "text": table.names[text],
        "id": None if id_column is None else table.names[id_column],
        "types": types,
    }
    reading.labelled = True
    notes = list(note_table.read_rows(table, [text], reading, types))
    rows = [_row(document, types, reading) for document in notes]
    for document, (_, mentions, found), placings in zip(notes, rows, place_all(rows)):
        meta = {key: value for key, value in document.meta.items() if key not in types}
        outcomes = zip(mentions, placings, repeat(document.line))
        meta.update(account_for(outcomes, reading.log, source.name))
        spans = {Span(*at, each.type) for each, (at, _, _) in zip(mentions, placings) if at}
        unknown = {at for each in found.values() for at in each.places}
        unknown -= {(span.start, span.end) for span in spans}
        meta[SHEET] = layout
        yield replace(document, entities=tuple(spans), meta=meta, unknown=tuple(sorted(unknown)))


def _row(document: Document, types: Mapping[str, str], reading: Reading) -> Reviewed:
    named = [
        Mention(part.strip(), entity_type)
        for column, entity_type in types.items()
        for part in _COMMA.split(document.meta[column])
    ]
    found = find_occurrences(document.text, (each.text for each in named))
    mentions: dict[Mention, None] = {}
    for whole, entity_type, _ in named:
        is_whole = found[whole].places and not found[whole].is_reworded
        for part in map(str.strip, [whole] if is_whole else _WEAKER.split(whole)):
            if not _NO_ANSWER.fullmatch(part):
                mentions[Mention(part, entity_type)] = None
            elif part:
                reading.log.add(_EMPTY_ANSWER, document.path, document.line)
    strings = {each.text for each in mentions}
    found.update(find_occurrences(document.text, strings - found.keys()))
    return Reviewed(document.text, list(mentions), {string: found[string] for string in strings})
