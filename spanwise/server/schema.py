"""The OpenAPI description of what `tag_request` checks and the routes give back."""

from __future__ import annotations

from typing import Any

from spanwise.server.limits import Limits

_STRING = {"type": "string"}
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}


def tag_operation(limits: Limits) -> dict[str, Any]:
    request = _object(
        {"texts": {**_list(_STRING), "maxItems": limits.max_texts}},
        min_score={**_SHARE, "description": "Leave out entities whose score is lower."},
        min_precision={
            **_SHARE,
            "description": "Leave out entities below the score at which the dev set had this "
            "precision.",
        },
    )
    entity = _object(
        {
            "start": {"type": "integer", "description": "In code points, from 0."},
            "end": {"type": "integer", "description": "In code points, exclusive."},
            "type": _STRING,
            "text": _STRING,
            "score": {**_SHARE, "description": "The probability of this exact span and type."},
        }
    )
    document = _object({"id": _STRING, "text": _STRING, "entities": _list(entity)})
    answer = _object({"documents": _list(document)}, warnings=_list(_STRING))
    refusals = {
        "400": "The body is not JSON in UTF-8.",
        "401": "The token is missing or wrong.",
        "403": "The Host is not allowed, or the request comes from another web site.",
        "408": f"The body took over {limits.max_upload_seconds:g} seconds to arrive.",
        "413": f"Over {limits.max_body_bytes:,} bytes, {limits.max_texts:,} texts or "
        f"{limits.max_characters:,} characters in all.",
        "422": "A value is missing, unknown or of the wrong type.",
        "429": f"{limits.max_requests:,} requests are already in progress.",
        "500": "The model failed on this request.",
        "503": "The server stopped before it could answer.",
    }
    responses = {
        status: {"description": meaning, **_json(_object({"error": _STRING}))}
        for status, meaning in refusals.items()
    }
    responses["200"] = {"description": "A document for each text, in order.", **_json(answer)}
    body = {"required": True, **_json({**request, "additionalProperties": False})}
    return {"requestBody": body, "responses": responses}


def _object(required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(required), "properties": {**required, **optional}}


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
