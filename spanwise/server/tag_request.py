"""Reads and checks the body of `POST /tag`, within the limits and without quoting it."""

from __future__ import annotations

import asyncio
import json
from typing import Any

from pydantic import ValidationError
from starlette.requests import Request

from spanwise.server.limits import Limits, Refusal
from spanwise.server.schema import TagRequest, request_model

_SHAPE = 'Send {"texts": ["...", "..."]}, with min_score or min_precision if you wish.'
_PLAINER = {
    "model_type": "Input should be an object",
    "string_unicode": "Input holds half of a surrogate pair, such as of an emoji",
}


async def read_tag_request(request: Request, limits: Limits) -> TagRequest:
    try:
        body = await asyncio.wait_for(_read_body(request, limits), limits.max_upload_seconds)
    except asyncio.TimeoutError:
        message = f"the body did not arrive within {limits.max_upload_seconds:g} seconds"
        raise Refusal(408, message) from None
    too_long = f"the texts are over the limit of {limits.max_characters:,} characters"
    try:
        asked = request_model(limits).model_validate(_parse(body))
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        if fault["type"] == "too_long":
            message = f"there are more texts than the limit of {limits.max_texts:,}"
            raise Refusal(413, message) from None
        if fault["type"] == "string_too_long":
            raise Refusal(413, too_long) from None
        key, *indexes = fault["loc"] or [""]  # An unknown key is the caller's text.
        place = f"{key}{indexes or ''}" if key in TagRequest.model_fields else "the body"
        cause = _PLAINER.get(fault["type"], fault["msg"])
        raise Refusal(422, f"{place}: {cause}. {_SHAPE}") from None
    if sum(map(len, asked.texts)) > limits.max_characters:
        raise Refusal(413, too_long)
    return asked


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
    """Not by pydantic, which takes half of a surrogate pair for a fault of syntax."""
    try:
        # As floats, since the time to read an integer grows with the square of its digits.
        return json.loads(body.decode("utf-8-sig"), parse_int=float)
    except UnicodeDecodeError as error:
        raise Refusal(400, f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise Refusal(400, f"the body is not JSON at character {error.pos}. {_SHAPE}") from None
    except RecursionError:
        raise Refusal(400, f"the body is nested too deeply. {_SHAPE}") from None
