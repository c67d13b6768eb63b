"""doccano's JSON Lines: `label` as `[start, end, type]`, or the forms of its other versions."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Iterable, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import ANNOTATOR, Reading, Record
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.output import Writing, numbered_relations
from spanwise.formats.json.json_entities import read_document, spelt
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import Document

_ENTITY_KEYS = ("label", "labels", "entities", "annotations")
_MERGED = Diagnostic(
    "members", "a record that is in several members' files was read once", "", True
)
_UNTOUCHED = Diagnostic(
    "untouched",
    "a text with no label in a member's file was taken as one that the member had not read",
    "To compare those too, name each member's file.",
)
_DISAGREE = Diagnostic(
    "members_disagree",
    "members labelled a record differently, and the one with the most labels was read",
    "Read each member's file by itself to choose another.",
)
_OVERLAPS = Diagnostic(
    "doccano_overlaps",
    "entities overlap, and by default doccano drops one of them on import, with no message",
    'Tick "Allow overlapping spans" when you create the project.',
    informative=True,  # The file has them all.
)


def recognises(record: JsonRecord) -> bool:
    if record.get("entities") is None:
        return any(isinstance(record.get(key), list) for key in _ENTITY_KEYS)
    label = record.get("label")
    return (
        record.lists_objects_with("entities", "start_offset")
        or record.lists_objects_with("relations", "from_id")
        or (record.has_list("Comments") and not record.get("entities"))
        or (isinstance(label, list) and any(isinstance(entity, list) for entity in label))
    )


def read_record(record: JsonRecord) -> Document:
    text = record.take_text()
    # Some versions write an empty `label` beside `entities`.
    keys = [key for key in _ENTITY_KEYS if isinstance(record.get(key), list)] or ["label"]
    entities = [entity for key in keys for entity in record.take_entities(key)]
    if not record.get("Comments"):
        record.take("Comments")
    return read_document(record, text, entities, from_browser=True)


def one_for_each_user(records: Iterator[JsonRecord]) -> Iterator[JsonRecord]:
    """Older versions export one file, in which each label names its `user`."""
    for record in records:
        if not record.lists_objects_with("annotations", "user"):
            yield record
            continue
        by_user: dict[str, list[Any]] = {}
        for label in record.take_list("annotations"):
            user = record.as_object(label, tr("an annotation")).get("user")
            by_user.setdefault(spelt(user), []).append(label)
        for user, labels in by_user.items():
            yield record.with_fields({**record.fields, "annotations": labels, ANNOTATOR: user})


def one_for_each_id(
    records: Iterable[Record], reading: Reading, streamed: bool
) -> Iterator[Record]:
    """An export has a file for each member, with every text and only that member's labels."""
    # A stream is judged by its first record, so that other folders keep to level memory.
    rest = iter(records)
    first = list(islice(rest, 1 if streamed else None))
    records = chain(first, rest)
    if reading.format != "doccano" or not any(record.id for record in first):
        yield from records
        return
    if reading.options.each_annotation:
        for record in records:
            if isinstance(record, Document) and record.entities:
                member = Path(record.path or "").stem
                yield replace(record, meta={ANNOTATOR: member, **record.meta})
            else:
                reading.log.add(_UNTOUCHED, record.path, record.line)
        return
    copies: dict[object, list[Any]] = {}
    seen: Counter[object] = Counter()  # Repeats within one file are the user's own.
    for record in records:
        key = (record.id or id(record), record.text)
        seen[key, record.path] += 1
        copies.setdefault((key, seen[key, record.path]), []).append(record)
    for group in copies.values():
        if len(group) == 1 or not all(isinstance(record, Document) for record in group):
            yield from group
            continue
        fullest = max(group, key=lambda copy: len(copy.entities) + len(copy.relations))
        labels = {(copy.entities, copy.relations) for copy in group if copy.entities}
        reading.log.add(_DISAGREE if len(labels) > 1 else _MERGED, fullest.path, fullest.line)
        yield fullest


def write(documents: Iterable[Document], writing: Writing) -> None:
    # doccano imports a file in one layout, and only a project with relations takes theirs.
    documents = list(documents)
    has_relations = any(document.relations for document in documents)
    # It reads records as a data frame, where a missing key is NaN, which is no JSON to store.
    has_meta = any(document.meta for document in documents)
    ids = count(1)
    with writing.open() as write_text:
        for document in documents:
            writing.leave_out(
                document, "scores", "tokens", "attributes", "codes", "comments", "evidence"
            )
            spans = document.entities
            if any(later.start < span.end for span, later in zip(spans, spans[1:])):
                writing.log.add(_OVERLAPS, document.path, document.line)
            record: dict[str, Any] = {"id": document.id, "text": document.text}
            if has_relations:
                record.update(_linked_labels(document, ids))
            else:
                record["label"] = [[span.start, span.end, span.type] for span in spans]
            if has_meta:
                record["meta"] = dict(document.meta)
            write_text(to_json(record) + "\n")


def _linked_labels(document: Document, ids: Iterator[int]) -> dict[str, Any]:
    entities = [
        {"id": next(ids), "label": span.type, "start_offset": span.start, "end_offset": span.end}
        for span in document.entities
    ]
    relations = [
        {
            "id": next(ids),
            "from_id": entities[head]["id"],
            "to_id": entities[tail]["id"],
            "type": relation.type,
        }
        for head, tail, relation in numbered_relations(document)
    ]
    return {"entities": entities, "relations": relations}
