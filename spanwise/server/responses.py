"""What every response gets: strict headers, and a chance to be read before the line closes."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any, Mapping, Sequence

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spanwise.diagnostics import Diagnostic
from spanwise.formats.io.json_values import to_json

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]
_LINGER_SECONDS = 2.0
_FIELDS = {
    **{name: name for name in ("min_score", "min_precision", "by", "types", "min_count")},
    **{name: name for name in ("values", "date", "date_order", "study", "draft_study")},
    **{"map": "mapping", "section": "sections"},
}


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Spelt as in our files: a caller's `meta` may hold NaN, or half of a surrogate pair."""
    return Response(to_json(value), status, headers, "application/json")


def answer(value: Mapping[str, Any], said: Sequence[Diagnostic]) -> Response:
    """With what the job had to say, if anything: as lines of English, and as data."""
    lines = [f"{each.level}: {each.worded(field_of)}" for each in said]
    told = {"warnings": lines, "diagnostics": [each.to_record() for each in said]}
    return json_response({**value, **told} if said else value)


def field_of(flag: str) -> str:
    """Any other flag is one of `spanwise serve`, or of a command that the advice names."""
    return f"`{_FIELDS[flag]}`" if flag in _FIELDS else f"--{flag}"


class CarefulResponses:
    """ASGI middleware.

    A refusal goes out before the body is read. Closing then would reset the connection, and a
    client that is still sending would never see why. So the rest is discarded for a moment first.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=list(scope.get("headers", ())))
        is_unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def tracked_receive() -> Message:
            nonlocal is_unread
            message = await receive()
            is_unread = message.get("more_body", False)
            return message

        async def discard_body() -> None:
            while is_unread:
                await tracked_receive()

        async def careful_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                closing = [(b"connection", b"close")] if is_unread else []
                message = {**message, "headers": [*message["headers"], *_HEADERS, *closing]}
            elif is_unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(discard_body(), _LINGER_SECONDS)
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, tracked_receive, careful_send)
