"""The entities and relations of a JSON record, in every format that lists them."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.offsets import Claim, Link, lost, positions
from spanwise.formats.json.json_layouts import is_offset, parts_of
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import Document, Offsets

ENTITY_KEYS = ("entities", "spans", "ents")

# The fields of an entity that matter only to the tool that wrote it, under one that shows the tool.
_BOOKKEEPING = {
    "start_offset": ("id", "user", "created_at", "updated_at"),  # doccano
    "token_start": ("token_start", "token_end", "source", "input_hash", "_input_hash", "answer"),
    "char_span": ("tok_span",),  # TPLinker
    "start_pos": ("overlap",),  # CCKS 2019
}
_UNREAD_RELATION = lost(
    "relation_incomplete", "a relation without a head, a tail and a type was not kept"
)
_UNKNOWN_FIELD = Diagnostic(
    "unknown_field",
    "the field {key!r} of {owner} was not kept",
    'To keep a fact of an entity, put it in "attributes" or "codes".',
)
_REJECTED = Diagnostic("rejected_span", "a span that the annotator rejected was left out", "", True)


def read_document(
    record: JsonRecord,
    text: str,
    entities: Sequence[Any],
    tokens: tuple[Offsets, ...] | None = None,
    *,
    inclusive: bool = False,
    from_browser: bool = False,
) -> Document:
    kept = []
    for entity in entities:
        if isinstance(entity, dict) and entity.get("answer") in ("reject", "ignore"):
            record.report(_REJECTED)
        else:
            kept.append(entity)
    claims = [_claim(entity, text, record, inclusive) for entity in kept]
    links = list(_links(record, entities, kept, claims)) if record.has_list("relations") else []
    return record.document(
        text, claims, tokens, links=links, inclusive=inclusive, from_browser=from_browser
    )


def spelt(value: Any) -> str:
    """The value of an attribute, a code or an id, which is a string whatever its JSON type."""
    return value if isinstance(value, str) else to_json(value)


def unknown_field(owner: str, key: str) -> Diagnostic:
    return _UNKNOWN_FIELD.about(key=key[:40], owner=owner)


def _claim(entity: Any, text: str, record: JsonRecord, inclusive: bool) -> Claim:
    parts, others = parts_of(entity, text, record.reading.options)
    if not parts:
        advice = tr('Write it as {"start": 0, "end": 2, "type": "DRUG"} or [0, 2, "DRUG"].')
        raise record.error("an entity does not have a start, an end and a type", advice)
    for key in others:
        is_named_by_relations = key == "id" and record.has_list("relations")
        is_known = any(sign in entity and key in keys for sign, keys in _BOOKKEEPING.items())
        if not (is_known or is_named_by_relations):
            record.report(unknown_field(tr("an entity"), key))
    facts: dict[str, Any] = {"evidence": parts["evidence"]} if "evidence" in parts else {}
    if "attributes" in parts:
        facts["attributes"] = {k: spelt(v) for k, v in parts["attributes"].items() if v is not None}
    if "codes" in parts:
        codes = parts["codes"]
        facts["codes"] = tuple(map(spelt, codes if isinstance(codes, list) else [codes]))
    stated = map(parts.get, ("start", "end", "type", "mention", "score"))
    return record.claim(*stated, inclusive=inclusive, **facts)


def _links(
    record: JsonRecord, written: Sequence[Any], kept: Sequence[Any], claims: Sequence[Claim]
) -> Iterator[Link]:
    by_object = {id(entity): index for index, entity in enumerate(kept)}
    by_id = positions([_name(each.get("id")) if isinstance(each, dict) else "" for each in kept])
    by_span = {_name(*at, c.type): n for n, c in enumerate(claims) for at in c.fragments[:1]}

    def find(end: Any, key: str) -> int | None:
        if isinstance(end, dict):
            return by_span.get(_name(*map(end.get, ("start", "end", "label"))))
        is_id = key.endswith("_id") or (isinstance(end, str) and end in by_id)
        if is_id or not is_offset(end):
            return by_id.get(_name(end))
        if not 0 <= int(end) < len(written):
            cause = tr(
                "a relation's {} is {}, and the record has {} entities", key, int(end), len(written)
            )
            raise record.error(cause, "Give the entity's position in the list, from 0.")
        return by_object.get(id(written[int(end)]))

    # Prodigy's, doccano's and ours, each with its bookkeeping.
    layouts = [("head_span", "child_span", "head", "child", "color"), ("from_id", "to_id", "id")]
    for relation in record.take_list("relations"):
        fields = dict(relation) if isinstance(relation, dict) else {}
        keys = next((keys for keys in layouts if keys[0] in fields), ("head", "tail", "id"))
        head, tail, *_ = (fields.pop(key, None) for key in keys)
        kind, score = (
            fields.pop("type", None) or fields.pop("label", None),
            fields.pop("score", None),
        )
        if head is None or tail is None or not (isinstance(kind, str) and kind.strip()):
            record.report(_UNREAD_RELATION)
            continue
        for key in fields:
            record.report(unknown_field(tr("a relation"), key))
        ends = find(head, keys[0]), find(tail, keys[1])
        yield Link(*ends, kind.strip(), record.line, record.as_score(score))


def _name(*values: Any) -> str:
    """One spelling of 7, 7.0 and "7"."""
    return " ".join(str(int(value)) if is_offset(value) else spelt(value) for value in values)
