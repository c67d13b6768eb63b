"""The entities and relations of a JSON record, under the names that their fields usually have."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any, Container, Iterator, Mapping, Sequence

from spanwise.formats.json_record import JsonRecord
from spanwise.formats.json_values import to_json
from spanwise.formats.notes import Note
from spanwise.formats.offsets import Claim, Link, lost
from spanwise.text.document import Document, Offsets

# The names of each part of an entity, the likeliest first.
_PARTS = {
    "start": "start start_offset start_char begin start_idx start_pos",
    "end": "end end_offset end_char end_idx end_pos",
    "mention": "text mention entity word",
    "type": "type label entity_type entity_group tag category label_type",
    "score": "score",
    "attributes": "attributes",
    "codes": "codes",
    "evidence": "evidence",
}
_FACTS = ("attributes", "codes", "evidence")
_UNREAD_RELATION = lost("relations", "a relation without a head, a tail and a type")


def read_document(
    record: JsonRecord,
    text: str,
    entities: Sequence[Any],
    tokens: tuple[Offsets, ...] | None = None,
    *,
    inclusive: bool = False,
    from_browser: bool = False,
    bookkeeping: Container[str] = (),
) -> Document:
    """`bookkeeping` names the fields of an entity that matter only to the tool that wrote it."""
    claims = [_claim(entity, record, inclusive, bookkeeping) for entity in entities]
    links = list(_links(record, len(claims)))
    return record.document(text, claims, tokens, links=links, from_browser=from_browser)


def spelt(value: Any) -> str:
    """The value of an attribute, or a code, which is a string whatever its JSON type."""
    return value if isinstance(value, str) else to_json(value)


def _claim(entity: Any, record: JsonRecord, inclusive: bool, bookkeeping: Container[str]) -> Claim:
    if isinstance(entity, list) and len(entity) in (3, 4):
        return record.claim(*entity)
    if not isinstance(entity, dict):
        advice = 'Write it as {"start": 0, "end": 2, "type": "DRUG"} or [0, 2, "DRUG"].'
        raise record.error("an entity does not have a start, an end and a type", advice)
    keys = tuple(key for key, value in entity.items() if value not in (None, "", [], {}))
    key_of, others = _layout(keys)
    parts = {part: entity[key] for part, key in key_of.items()}
    facts = _facts(parts)
    misshapen = [key_of[part] for part in _FACTS if part in parts and part not in facts]
    for key in (*others, *misshapen):
        if key not in bookkeeping:
            record.note(_unknown_field("an entity", key))
    stated = map(parts.get, ("start", "end", "type", "mention", "score"))
    claim = record.claim(*stated, inclusive=inclusive)
    return replace(claim, facts=facts) if facts else claim


@lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """The key of each part of an entity, and the keys that are left."""
    key_of, left = {}, list(keys)
    for part, names in _PARTS.items():
        found = [key for name in names.split() for key in left if key.lower() == name]
        if found:
            key_of[part] = found[0]
            left.remove(found[0])
    return key_of, left


def _facts(parts: Mapping[str, Any]) -> dict[str, Any]:
    attributes, codes, evidence = map(parts.get, _FACTS)
    facts: dict[str, Any] = {}
    if isinstance(attributes, dict):
        facts["attributes"] = {k: spelt(v) for k, v in attributes.items() if v is not None}
    codes = codes if isinstance(codes, list) else [codes]
    if all(type(code) in (str, int, float) for code in codes):
        facts["codes"] = tuple(map(spelt, codes))
    if isinstance(evidence, dict):
        facts["evidence"] = evidence
    return facts


def _links(record: JsonRecord, count: int) -> Iterator[Link]:
    for relation in record.take_list("relations") if record.has_list("relations") else ():
        fields = dict(relation) if isinstance(relation, dict) else {}
        head, tail, kind, score = (fields.pop(k, None) for k in ("head", "tail", "type", "score"))
        if not (type(head) is type(tail) is int and isinstance(kind, str) and kind.strip()):
            record.note(_UNREAD_RELATION)
            continue
        for name, index in (("head", head), ("tail", tail)):
            if not 0 <= index < count:
                cause = f"a relation's {name} is {index}, and the record has {count} entities"
                raise record.error(cause, "Give the entity's position in the list, from 0.")
        for key in fields:
            record.note(_unknown_field("a relation", key))
        yield Link(head, tail, kind.strip(), record.line, record.as_score(score))


def _unknown_field(owner: str, key: str) -> Note:
    advice = 'To keep a fact of an entity, put it in "attributes" or "codes".'
    return Note("unknown_field", f"the field {key[:40]!r} of {owner} was not kept", advice)
