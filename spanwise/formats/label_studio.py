"""Label Studio's tasks: the JSON export, its legacy `completions`, and JSON-MIN."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

from spanwise.formats.json_record import TEXT_KEYS, JsonRecord, first_key
from spanwise.formats.json_values import to_json
from spanwise.formats.notes import NOT_ENTITIES, UNANNOTATED, Note
from spanwise.formats.offsets import Claim
from spanwise.formats.output import FACTS, Writing
from spanwise.text.document import Document, Span

_SEVERAL = Note(
    "several_annotations",
    "a task has several annotations, and its ground truth, or else its last, was read",
    "Keep one annotation for each task.",
)
_PREDICTED = Note(
    "predictions",
    "a task has no annotation, so its prediction was read",
    "Review it before training or scoring on it.",
)


def recognises(record: JsonRecord) -> bool:
    return (
        isinstance(record.get("data"), dict)
        or "annotation_id" in record.fields
        or any(record.lists_objects_with(key, "labels") for key in record.fields)
    )


def read_record(task: JsonRecord) -> Document:
    if not isinstance(task.get("data"), dict):
        return _read_minimal(task)
    results = [task.as_object(result, "a result") for result in _results(task)]
    # The user's own fields are in `data`. The task's others are Label Studio's bookkeeping.
    data = task.get("data")
    inherited = {"id": task.get("id"), "meta": task.get("meta") or None}
    record = JsonRecord({**inherited, **data}, task.path, task.line, task.reading)
    targets = [str(result.get("to_name")) for result in results]
    strings = [key for key, value in data.items() if isinstance(value, str) and key != "id"]
    text = record.take_text(*TEXT_KEYS[:1], *targets[:1], *TEXT_KEYS, *strings * (len(strings) < 2))
    claims = [
        claim
        for result in results
        for claim in _claims(result.get("value"), result.get("score"), text, record)
    ]
    return record.document(text, claims, from_browser=True)


def write(documents: Iterable[Document], writing: Writing) -> None:
    with writing.open() as write_text:
        write_text("[")
        for index, document in enumerate(documents):
            writing.leave_out(document, "tokens", *FACTS)
            # Label Studio numbers tasks itself, so the id travels in `data`.
            task: dict[str, Any] = {"data": {"text": document.text, "id": document.id}}
            is_scored = any(span.score is not None for span in document.entities)
            is_predicted = is_scored or writing.predicted
            results = [_result(span, number) for number, span in enumerate(document.entities)]
            task["predictions" if is_predicted else "annotations"] = [{"result": results}]
            if document.meta:
                task["meta"] = dict(document.meta)
            write_text(("," if index else "") + "\n" + to_json(task))
        write_text("\n]\n")


def _result(span: Span, number: int) -> dict[str, Any]:
    value = {"start": span.start, "end": span.end, "text": span.text, "labels": [span.type]}
    result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
    return {**result, "value": value, **({} if span.score is None else {"score": span.score})}


def _results(task: JsonRecord) -> list[Any]:
    """The results of the one annotation that counts."""
    listed = task.take_list("annotations", "completions")
    annotations = [task.as_object(annotation, "an annotation") for annotation in listed]
    done = [item for item in annotations if not (item.get("was_cancelled") or item.get("skipped"))]
    if len(done) > 1:
        task.note(_SEVERAL)
        done = [item for item in done if item.get("ground_truth")] or done
    if not done:
        # An export lists only the ids of predictions.
        done = [item for item in task.take_list("predictions") if isinstance(item, dict)]
        if done or first_key(task.fields, ("annotations", "completions")):
            task.note(_PREDICTED if done else UNANNOTATED)
    task.reading.labelled |= bool(done)
    return task.as_list(done[-1].get("result"), "result") if done else []


def _read_minimal(record: JsonRecord) -> Document:
    """JSON-MIN puts the values of each control beside the data, under the control's name."""
    text = record.take_text()
    controls = [key for key in record.fields if record.lists_objects_with(key, "labels")]
    values = [value for key in controls for value in record.take_entities(key)]
    claims = [claim for value in values for claim in _claims(value, None, text, record)]
    return record.document(text, claims, from_browser=True)


def _claims(value: Any, score: Any, text: str, record: JsonRecord) -> Iterator[Claim]:
    if not isinstance(value, dict) or not value.keys() & {"start", "end", "labels"}:
        record.note(NOT_ENTITIES)
        return
    if "labels" not in value and value.keys() - {"start", "end", "text"}:
        record.note(NOT_ENTITIES)  # A choice or a comment on a region.
        return
    mention = value.get("text")
    if isinstance(mention, list):
        record.note(NOT_ENTITIES)
        return
    if isinstance(mention, str) and mention not in text:
        mention = mention.replace("\\n", "\n")  # As the editor writes a line break.
    labels = value.get("labels")
    for label in labels if isinstance(labels, list) and labels else [labels]:
        score = value.get("score", score)
        yield record.claim(value.get("start"), value.get("end"), label, mention, score)
