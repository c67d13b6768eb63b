"""doccano's JSON Lines: `label` as `[start, end, type]`, or the forms of its other versions."""

from __future__ import annotations

from typing import Any, Iterable

from spanwise.formats.json_record import JsonRecord
from spanwise.formats.json_values import to_json
from spanwise.formats.notes import NOT_ENTITIES
from spanwise.formats.output import Writing
from spanwise.text.document import Document

_ENTITY_KEYS = ("label", "labels", "entities", "annotations")


def recognises(record: JsonRecord) -> bool:
    if record.get("entities") is None:
        return any(isinstance(record.get(key), list) for key in _ENTITY_KEYS)
    label = record.get("label")
    return (
        record.lists_objects_with("entities", "start_offset")
        or "relations" in record.fields
        or (isinstance(label, list) and any(isinstance(entity, list) for entity in label))
    )


def read_record(record: JsonRecord) -> Document:
    text = record.take_text()
    # Some versions write an empty `label` beside `entities`.
    keys = [key for key in _ENTITY_KEYS if isinstance(record.get(key), list)] or ["label"]
    claims = [record.any_claim(entity) for key in keys for entity in record.take_entities(key)]
    for _ in record.take_list("relations"):
        record.note(NOT_ENTITIES)
    if not record.get("Comments"):
        record.take("Comments")
    return record.document(text, claims, from_browser=True)


def write(documents: Iterable[Document], writing: Writing) -> None:
    with writing.open() as write_text:
        for document in documents:
            writing.leave_out(document, "scores", "tokens")
            record: dict[str, Any] = {
                "id": document.id,
                "text": document.text,
                "label": [[span.start, span.end, span.type] for span in document.entities],
            }
            if document.meta:
                record["meta"] = dict(document.meta)
            write_text(to_json(record) + "\n")
