"""What every response gets: strict headers, and a chance to be read before the line closes."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any, Mapping, Sequence

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.json_values import to_json
from spanwise.server.wording import for_caller, for_page, request_headers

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


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Spelt as in our files: a caller's `meta` may hold NaN, or half of a surrogate pair."""
    return Response(to_json(value), status, headers, "application/json")


def answer(value: Mapping[str, Any], said: Sequence[Diagnostic]) -> Response:
    """With what the job had to say, if anything: as lines for people, and as data."""
    lines = [for_caller(tr("{}: {}", each.level, each)) for each in said]
    records = [{**each.to_record(), **for_page(each)} for each in said]
    return json_response({**value, "warnings": lines, "diagnostics": records} if said else value)


def told(message: object, key: str = "message") -> dict[str, Any]:
    """A message or an error, as a part of an answer."""
    return {key: for_caller(tr(message)), **for_page(message)}


class CarefulResponses:
    """ASGI middleware.

    A refusal goes out before the body is read. Closing then would reset the connection, and a
    client that is still sending would never see why. So the rest is discarded for a moment first.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=list(scope.get("headers", ())))
        request_headers.set(headers)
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
