"""Our own JSON Lines, which hold everything that a document has."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterable

from spanwise.errors import tr
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.output import Writing
from spanwise.formats.json.json_entities import ENTITY_KEYS, read_document
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import ID_IS_POSITION, Document, Offsets, PositionId


def read_record(record: JsonRecord) -> Document:
    text = record.take_text()
    entities = record.take_entities(*ENTITY_KEYS)
    tokens = None
    if record.has_list("tokens"):
        tokens = tuple(_token(record, token) for token in record.take_list("tokens"))
    unknown = _unknown(record, text)
    document = read_document(record, text, entities, tokens)
    return replace(document, unknown=unknown) if unknown else document


def write(documents: Iterable[Document], writing: Writing) -> None:
    with writing.open() as write_text:
        is_numbered = False
        for document in documents:
            record = document.to_record()
            if isinstance(document.id, PositionId) and not is_numbered:
                is_numbered = True
                if document.id != "0":  # Or a reader could not tell, as in a part of a corpus.
                    record[ID_IS_POSITION] = True
            write_text(to_json(record) + "\n")


def _unknown(record: JsonRecord, text: str) -> tuple[Offsets, ...]:
    """A field of that name which lists no pairs is the user's own, and joins `meta`."""
    if not record.has_list("unknown") or not any(type(x) is list for x in record.get("unknown")):
        return ()
    stretches = []
    for pair in record.take_list("unknown"):
        offsets = list(map(record.as_offset, pair)) if isinstance(pair, list) else []
        if len(offsets) != 2 or not 0 <= offsets[0] < offsets[1] <= len(text):
            cause = tr("an unknown stretch is not a pair of offsets inside the text")
            raise record.error(cause, "Write each as [start, end], and the end is exclusive.")
        stretches.append((offsets[0], offsets[1]))
    return tuple(stretches)


def _token(record: JsonRecord, token: Any) -> Offsets:
    if isinstance(token, dict):
        token = [token.get("start"), token.get("end")]
    if not isinstance(token, list) or len(token) != 2:
        raise record.error("a token is not a pair of offsets", "Write each as [start, end].")
    return record.as_offset(token[0]), record.as_offset(token[1])
