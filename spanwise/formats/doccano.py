"""doccano's JSON Lines: `label` as `[start, end, type]`, or the forms of its other versions."""

from __future__ import annotations

from typing import Any, Iterable

from spanwise.formats.json_entities import read_document
from spanwise.formats.json_record import JsonRecord
from spanwise.formats.json_values import to_json
from spanwise.formats.output import FACTS, Writing
from spanwise.text.document import Document

_ENTITY_KEYS = ("label", "labels", "entities", "annotations")
_BOOKKEEPING = ("id", "user", "created_at", "updated_at")


def recognises(record: JsonRecord) -> bool:
    if record.get("entities") is None:
        return any(isinstance(record.get(key), list) for key in _ENTITY_KEYS)
    label = record.get("label")
    return (
        record.lists_objects_with("entities", "start_offset")
        or record.lists_objects_with("relations", "from_id")
        or (isinstance(label, list) and any(isinstance(entity, list) for entity in label))
    )


def read_record(record: JsonRecord) -> Document:
    text = record.take_text()
    # Some versions write an empty `label` beside `entities`.
    keys = [key for key in _ENTITY_KEYS if isinstance(record.get(key), list)] or ["label"]
    entities = [entity for key in keys for entity in record.take_entities(key)]
    if not record.get("Comments"):
        record.take("Comments")
    return read_document(record, text, entities, from_browser=True, bookkeeping=_BOOKKEEPING)


def write(documents: Iterable[Document], writing: Writing) -> None:
    with writing.open() as write_text:
        for document in documents:
            writing.leave_out(document, "scores", "tokens", *FACTS)
            record: dict[str, Any] = {
                "id": document.id,
                "text": document.text,
                "label": [[span.start, span.end, span.type] for span in document.entities],
            }
            if document.meta:
                record["meta"] = dict(document.meta)
            write_text(to_json(record) + "\n")
