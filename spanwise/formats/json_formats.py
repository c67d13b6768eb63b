"""Reads a JSON file, whose records each show by their keys which format they are in."""

from __future__ import annotations

from typing import Any, Callable, Iterator

from spanwise.formats import ccks2019, cluener, cmeee, doccano, jsonl, label_studio, token_json
from spanwise.formats.corpus import Reading, Record
from spanwise.formats.json_record import TEXT_KEYS, JsonRecord, first_value
from spanwise.formats.json_values import read_values
from spanwise.formats.notes import Note
from spanwise.formats.source import Source
from spanwise.text.document import Document

# In the order in which they are tried.
_FORMATS: dict[str, tuple[Callable[[JsonRecord], bool], Callable[[JsonRecord], Record]]] = {
    "label_studio": (label_studio.recognises, label_studio.read_record),
    "ccks2019": (ccks2019.recognises, ccks2019.read_record),
    "cmeee": (cmeee.recognises, cmeee.read_record),
    "cluener": (cluener.recognises, cluener.read_record),
    "token_json": (token_json.recognises, token_json.read_record),
    "doccano": (doccano.recognises, doccano.read_record),
    "jsonl": (lambda record: True, jsonl.read_record),
}
JSON_FORMATS = tuple(_FORMATS)

_UNWRAPPED = Note(
    "unwrapped", "the records were read from a list inside an object", informative=True
)


def read(source: Source, reading: Reading) -> Iterator[Record]:
    for line, value in read_values(source):
        wrapped = _wrapped_records(value, reading)
        if wrapped:
            reading.log.add(_UNWRAPPED, source.name, line)
        for fields in wrapped or [value]:
            yield _read_value(fields, source, line, reading)


def _read_value(value: Any, source: Source, line: int, reading: Reading) -> Record:
    if isinstance(value, str):
        return Document(value, path=source.name, line=line)
    if not isinstance(value, dict):
        advice = 'Write each record as {"text": "...", "entities": [...]}.'
        raise source.error("the record is not a JSON object", advice, line)
    record = JsonRecord(value, source.name, line, reading)
    name = reading.options.format or next(
        name for name, (recognises, _) in _FORMATS.items() if recognises(record)
    )
    if reading.format == "jsonl":  # A record with no entities fits any format.
        reading.format = name
    return _FORMATS[name][1](record)


def _wrapped_records(value: Any, reading: Reading) -> list[Any]:
    """The records of a file such as `{"version": 2, "documents": [...]}`."""
    if not isinstance(value, dict):
        return []
    keys = (reading.options.text_column or "text", "originalText", "tokens", *TEXT_KEYS)
    if any(isinstance(first_value(value, key), (str, dict)) for key in keys):
        return []
    lists = [
        items
        for key, items in value.items()
        if isinstance(items, list) and items and isinstance(items[0], dict)
        if key not in ("entities", "spans", "tokens") and first_value(items[0], *keys) is not None
    ]
    return lists[0] if len(lists) == 1 else []
