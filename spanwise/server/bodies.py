"""Reads and checks the JSON body of a request, within the limits and without quoting its text."""

from __future__ import annotations

import json
from typing import Any, Sequence

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import tr
from spanwise.formats import ReadOptions
from spanwise.formats.ids import with_ids
from spanwise.formats.io.corpus import Reading
from spanwise.formats.json import jsonl
from spanwise.formats.json.json_record import JsonRecord
from spanwise.server.limits import Limits, Refusal
from spanwise.server.schema import (
    GivenEntity,
    Record,
    Relation,
    ScoreRequest,
    TableRequest,
    TagRequest,
)
from spanwise.server.waiting import in_thread, read_body
from spanwise.text.document import Document

_SHAPES = {
    "TagRequest": tr(
        'Send {"texts": ["..."]} or '
        '{"records": [{"id": "7", "text": "...", "meta": {}}]}, '
        "with min_score or min_precision if you wish."
    ),
    "TableRequest": tr(
        'Send {"records": [...], "by": "patient"}, with records as /tag gives them.'
    ),
    "ScoreRequest": tr(
        'Send {"gold": [...], "predicted": [...]}, with records as /tag gives them.'
    ),
}
_LISTS = ("texts", "records", "gold", "predicted", "train")
_PLAINER = {
    "model_type": tr("Input should be an object"),
    "string_unicode": tr("Input holds half of a surrogate pair, such as of an emoji"),
}
_OWN_KEYS = {
    *TagRequest.model_fields,
    *TableRequest.model_fields,
    *ScoreRequest.model_fields,
    *Record.model_fields,
    *GivenEntity.__annotations__,
    *Relation.__annotations__,
}
_MOST_DIGITS = 100  # The time to read an integer grows with the square of its digits.
_MOST_LAYERS = 10  # Of given entities over the text. Each holds a copy of its own.


async def read_request(
    request: Request, model: type[BaseModel], limits: Limits, said: list[Diagnostic]
) -> dict[str, Any]:
    """The fields that were given, with documents in place of records."""
    content = await read_body(request, limits.max_body_bytes, limits.max_upload_seconds)
    body = parse_json(content, _SHAPES[model.__name__])
    _validate(body, model, limits)
    given = {name: value for name, value in body.items() if value is not None}
    for name in (name for name in _LISTS if name in given):
        _check_size(given[name], limits)
        if name != "texts":
            given[name] = await in_thread(said, _read_records, name, given[name])
    return given


def parse_json(body: bytes, shape: str) -> Any:
    """Not by pydantic, which takes half of a surrogate pair for a fault of syntax."""
    try:
        return json.loads(body.decode("utf-8-sig"), parse_int=_integer)
    except UnicodeDecodeError as error:
        raise Refusal(400, tr("the body is not UTF-8 at byte {}", error.start)) from None
    except json.JSONDecodeError as error:
        raise Refusal(
            400, tr("the body is not JSON at character {}. {}", error.pos, shape)
        ) from None
    except RecursionError:
        raise Refusal(400, tr("the body is nested too deeply. {}", shape)) from None


def _integer(digits: str) -> int:
    if len(digits) > _MOST_DIGITS:
        raise Refusal(422, tr("a number has over {} digits. Send it as a string.", _MOST_DIGITS))
    return int(digits)


def _validate(body: Any, model: type[BaseModel], limits: Limits) -> None:
    shape = _SHAPES[model.__name__]
    try:
        valid = model.model_validate(body)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        if fault["type"] in ("too_long", "string_too_long") and fault["loc"][0] in _LISTS:
            raise _too_much(limits, is_count=fault["type"] == "too_long") from None
        cause = _PLAINER.get(fault["type"], tr(fault["msg"]))
        raise Refusal(422, tr("{}: {}. {}", _place(fault["loc"]), cause, shape)) from None
    if isinstance(valid, TagRequest) and (valid.texts is None) == (valid.records is None):
        raise Refusal(422, tr("the body needs either texts or records. {}", shape))


def _check_size(items: Sequence[Any], limits: Limits) -> None:
    records: list[Any] = [{"text": each} if isinstance(each, str) else each for each in items]
    is_count = len(records) > limits.max_texts
    if is_count or sum(len(each["text"]) for each in records) > limits.max_characters:
        raise _too_much(limits, is_count)
    lengths = (abs(e["end"] - e["start"]) for each in records for e in each.get("entities") or ())
    most = _MOST_LAYERS * limits.max_characters
    if sum(lengths) > most:
        raise Refusal(413, tr("the entities are over the limit of {:,} characters in all", most))


def _too_much(limits: Limits, is_count: bool) -> Refusal:
    if is_count:
        return Refusal(413, tr("there are more texts than the limit of {:,}", limits.max_texts))
    return Refusal(
        413, tr("the texts are over the limit of {:,} characters", limits.max_characters)
    )


def _place(path: Sequence[int | str]) -> str:
    """Such as `records[2].text`. It stops at an unknown key, which is the caller's text."""
    place = ""
    for part in path:
        if isinstance(part, str) and part not in _OWN_KEYS:
            break
        place += f"[{part}]" if isinstance(part, int) else f".{part}"
    return place[1:] or tr("the body")


def _read_records(name: str, records: Sequence[dict[str, Any]]) -> list[Document]:
    """Each as a line of JSON Lines is, so with the same checks of its offsets and relations."""
    reading = Reading(ReadOptions(format="jsonl", keep_blank=True))
    given = (JsonRecord(fields, f"{name}[{at}]", 0, reading) for at, fields in enumerate(records))
    documents: list[Any] = list(with_ids(map(jsonl.read_record, given), reading))
    report(*reading.log.gathered())
    return documents
