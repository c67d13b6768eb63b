"""Reads and checks the body of `POST /tag`.

Not by a pydantic model: FastAPI would read a body of any size, and quote it in its errors.
"""

from __future__ import annotations

import asyncio
import json
import re
from typing import Any, NamedTuple

from starlette.requests import Request

from spanwise.server.limits import Limits, Refusal

_SHAPE = 'Send {"texts": ["...", "..."]}, with min_score or min_precision if you wish.'
_SURROGATE = re.compile("[\ud800-\udfff]")


class TagRequest(NamedTuple):
    texts: list[str]
    min_score: float
    min_precision: float | None


async def read_tag_request(request: Request, limits: Limits) -> TagRequest:
    try:
        body = await asyncio.wait_for(_read_body(request, limits), limits.max_upload_seconds)
    except asyncio.TimeoutError:
        message = f"the body did not arrive within {limits.max_upload_seconds:g} seconds"
        raise Refusal(408, message) from None
    values = _parse(body)
    if not isinstance(values, dict) or not isinstance(values.get("texts"), list):
        raise Refusal(422, f"the body has no list of texts. {_SHAPE}")
    if not values.keys() <= set(TagRequest._fields):
        raise Refusal(422, f"the body has an unknown key. {_SHAPE}")
    _check_texts(values["texts"], limits)
    min_score, min_precision = (_share(values, key) for key in ("min_score", "min_precision"))
    return TagRequest(values["texts"], min_score or 0.0, min_precision)


async def _read_body(request: Request, limits: Limits) -> bytearray:
    too_large = f"the body is over the limit of {limits.max_body_bytes:,} bytes"
    if int(request.headers.get("content-length", 0)) > limits.max_body_bytes:
        raise Refusal(413, too_large)
    body = bytearray()
    async for chunk in request.stream():  # A chunked body declares no length.
        body += chunk
        if len(body) > limits.max_body_bytes:
            raise Refusal(413, too_large)
    return body


def _parse(body: bytearray) -> Any:
    try:
        # As floats, since the time to read an integer grows with the square of its digits.
        return json.loads(body.decode("utf-8-sig"), parse_int=float)
    except UnicodeDecodeError as error:
        raise Refusal(400, f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise Refusal(400, f"the body is not JSON at character {error.pos}. {_SHAPE}") from None
    except RecursionError:
        raise Refusal(400, f"the body is nested too deeply. {_SHAPE}") from None


def _check_texts(texts: list[Any], limits: Limits) -> None:
    if len(texts) > limits.max_texts:
        raise Refusal(413, f"there are more texts than the limit of {limits.max_texts:,}")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise Refusal(422, f"texts[{index}] is not a string")
        if _SURROGATE.search(text):
            raise Refusal(
                422, f"texts[{index}] holds half of a surrogate pair, such as of an emoji"
            )
    if sum(map(len, texts)) > limits.max_characters:
        raise Refusal(413, f"the texts are over the limit of {limits.max_characters:,} characters")


def _share(values: dict[str, Any], key: str) -> float | None:
    value = values.get(key)
    if value is None or (isinstance(value, float) and 0 <= value <= 1):
        return value
    raise Refusal(422, f"{key} is not a number from 0 to 1")
