"""Reads Label Studio's tasks: the JSON export, its legacy `completions`, JSON-MIN and CSV."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import ANNOTATOR, UNANNOTATED
from spanwise.formats.io.offsets import lost
from spanwise.formats.json.json_entities import spelt
from spanwise.formats.json.json_layouts import is_offset
from spanwise.formats.json.json_record import TEXT_KEYS, JsonRecord
from spanwise.formats.json.label_studio_results import Result, is_region, read_results
from spanwise.text.document import Document

OWN_ID = "spanwise_id"  # JSON-MIN and CSV put the task's number in the place of `id`.

_ANNOTATIONS = ("annotations", "completions")
_BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_ADDRESS = re.compile(
    r"(https?|s3|gs|azure-blob)://\S+|/data/(upload|local-files)\b.*|upload/\d+/.*"
)
_SEVERAL = Diagnostic(
    "several_annotations",
    "a task has several annotations, and its ground truth, or else its last, was read",
    "Keep one annotation for each task.",
)
_PREDICTED = Diagnostic(
    "predictions",
    "a task has no annotation, so its prediction was read",
    "Review it before training or scoring on it.",
)
_OTHER_TEXT = lost("other_text", "a region of another of the task's texts was not kept")
_SKIPPED = Diagnostic("skipped", "a record that the annotator skipped was left out", "", True)


def recognises(record: JsonRecord) -> bool:
    return (
        isinstance(record.get("data"), dict)
        or "annotation_id" in record.fields
        or any(
            record.lists_objects_with(key, "labels")
            or (record.lists_objects_with(key, "taxonomy") and is_region(record.fields[key][0]))
            for key, value in record.fields.items()
            if isinstance(value, list)
        )
    )


def read_record(task: JsonRecord) -> Document | None:
    """The task's document, unless it was skipped."""
    data = task.get("data")
    if not isinstance(data, dict):
        return _read_minimal(task)
    listed = task.take_list(*_ANNOTATIONS)
    annotations = [task.as_object(annotation, tr("an annotation")) for annotation in listed]
    done = [item for item in annotations if not _is_skipped(item)]
    if not done and (annotations or task.get("cancelled_annotations")):
        task.report(_SKIPPED)
        return None
    if len(done) > 1:
        task.report(_SEVERAL)
        done = [item for item in done if item.get("ground_truth")] or done
    # An export may list only the ids of predictions.
    chosen = done or [item for item in task.take_list("predictions") if isinstance(item, dict)]
    if not done and (chosen or task.key(*_ANNOTATIONS)):
        task.report(_PREDICTED if chosen else UNANNOTATED)
    listed = task.as_list(chosen[-1].get("result"), "result") if chosen else []
    results = [task.as_object(result, tr("a result")) for result in listed]
    # The user's own fields are in `data`. The task's others are Label Studio's bookkeeping.
    fields = {"id": task.get("id"), "meta": task.get("meta") or None, **data}
    if isinstance(fields["meta"], dict) and isinstance(task.get("meta"), dict):
        fields["meta"] = {**task.get("meta"), **fields["meta"]}
    document = _read(task, fields, results if chosen else None, is_prediction=not done)
    return _signed(document, done[-1].get("completed_by"), task) if done else document


def one_for_each_annotation(records: Iterator[JsonRecord]) -> Iterator[JsonRecord]:
    """The JSON export lists a task's annotations in one record."""
    for task in records:
        key = task.key(*_ANNOTATIONS) or ""
        if isinstance(task.get("data"), dict) and task.has_list(key) and task.get(key):
            for annotation in task.get(key):
                yield task.with_fields({**task.fields, key: [annotation]})
        else:
            yield task


def one_for_each_task(records: Iterator[JsonRecord]) -> Iterator[JsonRecord]:
    """JSON-MIN and CSV have a record for each annotation. The latest is the task's."""
    for first in records:
        if "annotation_id" not in first.fields or first.get("id") is None:
            yield first
            continue
        tasks: dict[object, list[JsonRecord]] = {}
        for record in [first, *records]:
            key = spelt([record.get("id") or id(record), record.get(*TEXT_KEYS)])
            tasks.setdefault(key, []).append(record)
        for copies in tasks.values():
            done = [record for record in copies if not _is_skipped(record.fields)] or copies
            if len(done) > 1:
                done[0].report(_SEVERAL)
            yield max(done, key=_annotation_number)


def _read_minimal(task: JsonRecord) -> Document | None:
    """JSON-MIN puts the values of each control beside the data, under the control's name."""
    if _is_skipped(task.fields):
        task.report(_SKIPPED)
        return None
    is_export = "annotation_id" in task.fields
    fields, results = {}, []
    for key, value in task.fields.items():
        values = value if isinstance(value, list) else [value]
        if any(map(is_region, values)):
            results += [{"from_name": key, "value": item} for item in values]
        elif not (is_export and (key in (*_BOOKKEEPING, "was_cancelled") or value in (None, []))):
            fields[key] = value
    is_annotated = bool(results or task.get("annotation_id"))
    if is_export and not is_annotated:
        task.report(UNANNOTATED)
    document = _read(task, fields, results if is_annotated else None)
    return _signed(document, task.get("annotator"), task) if is_annotated else document


def _signed(document: Document, user: Any, task: JsonRecord) -> Document:
    if not task.reading.options.each_annotation:
        return document
    name = user.get("email") or user.get("id") if isinstance(user, dict) else user
    return replace(document, meta={**document.meta, ANNOTATOR: spelt(name or "unnamed")})


def _read(
    task: JsonRecord,
    fields: dict[str, Any],
    results: Sequence[Result] | None,
    is_prediction: bool = False,
) -> Document:
    if fields.get(OWN_ID) is not None:
        fields["id"] = fields.pop(OWN_ID)
    record = task.with_fields(fields)
    if results is not None:
        record.mark_labelled()
    regions = [result for result in results or () if is_region(result.get("value"))]
    targets = sorted({spelt(result["to_name"]) for result in regions if result.get("to_name")})
    chosen = task.reading.options.text_key
    if len(targets) > 1 and chosen not in targets:
        advice = tr("Name one of {} with --text_column.", ", ".join(targets))
        raise task.error("the task has labels on several texts", advice)
    kept = []
    for result in results or ():
        is_elsewhere = chosen in fields and spelt(result.get("to_name")) in set(fields) - {chosen}
        if is_elsewhere and is_region(result.get("value")):
            task.report(_OTHER_TEXT)
        else:
            kept.append(result)
    strings = [key for key, value in fields.items() if isinstance(value, str) and key != "id"]
    named = [target for target in targets if target in strings]
    text = record.take_text(*named, *TEXT_KEYS, *strings * (len(strings) < 2))
    if _ADDRESS.fullmatch(text):
        advice = tr(
            "Put each file's text in the place of its address, or import texts and not files."
        )
        raise task.error("the task has the address of its text, and not the text", advice)
    return read_results(kept, text, record, is_prediction)


def _is_skipped(annotation: Mapping[str, Any]) -> bool:
    return any(annotation.get(key) in (True, "True") for key in ("was_cancelled", "skipped"))


def _annotation_number(record: JsonRecord) -> int:
    number = record.get("annotation_id")
    return int(number) if is_offset(number) else -1
