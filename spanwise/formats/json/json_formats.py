"""Reads a JSON file, whose records each show by their keys which format they are in."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import Reading, Record
from spanwise.formats.io.json_values import read_values
from spanwise.formats.io.source import Source
from spanwise.formats.json import cluener, doccano, json_spans, jsonl, label_studio, token_json
from spanwise.formats.json.json_entities import read_document
from spanwise.formats.json.json_layouts import is_entity
from spanwise.formats.json.json_record import TEXT_KEYS, JsonRecord, first_value
from spanwise.text.labelling import CHECKED, PROGRESS, STATUSES

# In the order in which they are tried.
_FORMATS: dict[str, tuple[Callable[[JsonRecord], bool], Callable[[JsonRecord], Record | None]]] = {
    "label_studio": (label_studio.recognises, label_studio.read_record),
    "ccks2019": (
        lambda record: (
            record.get("originalText") is not None
            or record.lists_objects_with("entities", "start_pos")
        ),
        lambda record: read_document(
            record, record.take_text("originalText", "text"), record.take_entities("entities")
        ),
    ),
    # Its second version has exclusive ends, which the check of each mention finds and reports.
    "cmeee": (
        lambda record: record.lists_objects_with("entities", "start_idx"),
        lambda record: read_document(
            record, record.take_text(), record.take_entities("entities"), inclusive=True
        ),
    ),
    "cluener": (cluener.recognises, cluener.read_record),
    "token_json": (token_json.recognises, token_json.read_record),
    "doccano": (doccano.recognises, doccano.read_record),
    "json_spans": (json_spans.recognises, json_spans.read_record),
    "jsonl": (lambda record: True, jsonl.read_record),
}
JSON_FORMATS = tuple(_FORMATS)

_ANSWERS = {  # Prodigy's.
    "reject": Diagnostic("rejected", "a record that the annotator rejected was left out", "", True),
    "ignore": Diagnostic("ignored", "a record that the annotator ignored was left out", "", True),
}
_UNCHECKED = Diagnostic(
    "unchecked", "a note that nobody has finished labelling was left out", informative=True
)
_UNWRAPPED = Diagnostic(
    "unwrapped", "the records were read from a list inside an object", informative=True
)


def read(source: Source, reading: Reading) -> Iterator[Record]:
    return read_records(_records(source, reading), reading)


def read_records(records: Iterator[JsonRecord], reading: Reading) -> Iterator[Record]:
    """The records of a JSON file, or the rows of a table."""
    options = reading.options
    given = options.format if options.format in _FORMATS else None
    given = "json_spans" if options.entities_column else given
    if not options.each_annotation:
        records = label_studio.one_for_each_task(records)
    else:
        records = doccano.one_for_each_user(label_studio.one_for_each_annotation(records))
    for record in records:
        answer = record.fields.get("answer")
        if isinstance(answer, str) and answer in _ANSWERS:
            record.report(_ANSWERS[answer])
            continue
        progress = record.fields.get(PROGRESS)
        is_ours = isinstance(progress, dict) and progress.get("status") in STATUSES
        if is_ours and record.take(PROGRESS)["status"] != CHECKED:
            record.report(_UNCHECKED)
            continue
        with reading.record():
            name = given or next(name for name, (fits, _) in _FORMATS.items() if fits(record))
            if reading.format == "jsonl":  # A record with no entities fits any format.
                reading.format = name
            yield from filter(None, [_FORMATS[name][1](record)])


def _records(source: Source, reading: Reading) -> Iterator[JsonRecord]:
    for line, value in read_values(source, reading):
        wrapped = _wrapped_records(value, reading)
        if wrapped:
            reading.log.add(_UNWRAPPED, source.name, line)
        for item in wrapped or [value]:
            fields = _fields(item, reading.options.text_key or "text")
            with reading.record():
                if fields is None:
                    advice = tr('Write each record as {"text": "...", "entities": [...]}.')
                    raise source.error("the record is not a JSON object", advice, line)
                yield JsonRecord(fields, source.name, line, reading)


def _fields(value: Any, text_key: str = "text") -> dict[str, Any] | None:
    """A record is an object, a bare text, or as spaCy has it, `[text, {"entities": ...}]`."""
    if isinstance(value, str):
        return {text_key: value}
    if isinstance(value, list) and list(map(type, value)) == [str, dict]:
        return {**value[1], text_key: value[0]}
    return value if isinstance(value, dict) else None


def _wrapped_records(value: Any, reading: Reading) -> list[Any]:
    """The records of a file such as `{"version": 2, "documents": [...]}`."""
    if not isinstance(value, dict):
        return []
    keys = (reading.options.text_key or "text", "originalText", "tokens", *TEXT_KEYS)
    if any(isinstance(first_value(value, key), (str, dict)) for key in keys):
        return []
    lists = [
        items
        for key, items in value.items()
        if isinstance(items, list) and items and isinstance(items[0], (dict, list))
        if key not in ("entities", "spans", "tokens")
        if first_value(_fields(items[0]) or {}, *keys) is not None
    ]
    if len(lists) != 1 or is_entity(lists[0][0], "", reading.options):
        return []
    # Mentions have a `text` too, in a record whose own text is under an unknown key.
    inner = first_value(_fields(lists[0][0]) or {}, *keys)
    outer = [each for each in value.values() if isinstance(each, str)]
    is_mention = isinstance(inner, str) and inner and any(inner in each for each in outer)
    return [] if is_mention else lists[0]
