"""The columns that tagging adds, and their values from a document and back."""

from __future__ import annotations

import json
from typing import Any, Mapping, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.json_values import to_json
from spanwise.formats.json import jsonl
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import Document

ENTITIES, RELATIONS, ERROR = "entities", "relations", "error"
NOTE_DATE = "_date"  # Added for the executors alone.
# Evidence has no fixed shape, so it is JSON.
TYPES = {
    ENTITIES: "array<struct<start: int, `end`: int, type: string, text: string, score: double, "
    "attributes: map<string, string>, codes: array<string>, evidence: string>>",
    RELATIONS: "array<struct<head: int, tail: int, type: string, score: double>>",
    ERROR: "string",
}


def values_of(document: Document) -> dict[str, Any]:
    """An entity with no attributes or codes has empty ones, so that a query meets no null."""
    entities = [
        {
            **vars(span),
            "attributes": list(span.attributes.items()),
            "evidence": to_json(span.evidence) if span.evidence else None,
        }
        for span in document.entities
    ]
    relations = document.to_record()[RELATIONS] if document.relations else []
    return {ENTITIES: entities, RELATIONS: relations}


def document_of(
    text: str, entities: Sequence[Any] | None, relations: Sequence[Any] | None
) -> Document:
    """With the checks that a line of JSON Lines gets."""
    if not entities and not relations:
        return Document(text)
    fields = {"text": text, ENTITIES: list(map(_as_json, entities or ()))}
    fields[RELATIONS] = list(map(_as_json, relations or ()))
    reading = Reading(ReadOptions(format="jsonl", keep_blank=True, strict=True))
    return jsonl.read_record(JsonRecord(fields, "", 0, reading))


def _as_json(struct: Mapping[str, Any] | None) -> dict[str, Any]:
    fields = {name: value for name, value in (struct or {}).items() if value not in (None, [], {})}
    try:
        if "attributes" in fields:
            fields["attributes"] = dict(fields["attributes"])  # Arrow gives a map as pairs.
        if isinstance(fields.get("evidence"), str):
            fields["evidence"] = json.loads(fields["evidence"])
    except (TypeError, ValueError):
        cause = tr("an entity's attributes are not a map, or its evidence is not JSON")
        raise InputError(cause, "Give the columns the types that tagging gives them.") from None
    return fields
