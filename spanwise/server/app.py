"""The routes. All are coroutines, so one thread runs them and they share state without locks."""

from __future__ import annotations

import asyncio
import math
import traceback
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any, Mapping, Sequence

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from spanwise import __version__
from spanwise.console import say
from spanwise.inference.tagger import Tagger
from spanwise.server.access import Access
from spanwise.server.batching import Batcher
from spanwise.server.limits import Limits, Refusal
from spanwise.server.responses import CarefulResponses
from spanwise.server.schema import tag_operation
from spanwise.server.tag_request import read_tag_request
from spanwise.text.document import Document

_PAGE = Path(__file__).with_name("page")
_ASSETS = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}


def create_app(tagger: Tagger, batcher: Batcher, limits: Limits, access: Access) -> ASGIApp:
    async def check_host(request: Request) -> None:
        access.check_host(request.headers)

    async def check_caller(request: Request) -> None:
        access.check_site(request.headers)
        access.check_token(request.headers)

    app = FastAPI(
        title="Spanwise",
        version=__version__,
        openapi_url=None,  # Also removes the stock documentation pages, which load from a CDN.
        dependencies=[Depends(check_host)],
        exception_handlers={Refusal: _refuse, HTTPException: _refuse},
    )
    guards = [Depends(check_caller)]
    if access.token:
        guards.append(Depends(HTTPBearer(auto_error=False)))  # Only to be named in the schema.
    in_progress = 0

    @app.post("/tag", dependencies=guards, **tag_operation(limits))
    async def tag(request: Request) -> JSONResponse:
        """Finds the entities in each text."""
        nonlocal in_progress
        if in_progress >= limits.max_requests:
            message = f"the limit of {limits.max_requests:,} requests in progress is reached"
            raise Refusal(429, message, {"Retry-After": "1"})
        in_progress += 1
        try:
            asked = await read_tag_request(request, limits)
            options: dict[str, Any] = {
                "min_score": asked.min_score or 0.0,
                "min_precision": asked.min_precision,
            }
            documents = await _tagged(batcher.submit(asked.texts, **options), request)
        except ClientDisconnect:
            raise Refusal(400, "the connection closed before the answer") from None
        except asyncio.CancelledError:  # How uvicorn ends what outlasts a shutdown.
            raise Refusal(503, "the server is stopping") from None
        finally:
            in_progress -= 1
        return JSONResponse(_answer(documents, tagger.thresholds(**options)))

    @app.get("/model", dependencies=guards)
    async def model() -> JSONResponse:
        """The steps' types, a model's architecture and dev scores, and the server's limits."""
        return JSONResponse(
            {"spanwise": __version__, **tagger.describe(), "limits": asdict(limits)}
        )

    @app.get("/health")
    async def health() -> JSONResponse:
        """Answers once the model is loaded. Needs no token."""
        return JSONResponse({"status": "ok"})

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> JSONResponse:
        return JSONResponse(app.openapi())

    for route, (name, media_type) in _ASSETS.items():
        _add_asset(app, route, (_PAGE / name).read_bytes(), media_type)
    return CarefulResponses(app)


def _add_asset(app: FastAPI, route: str, content: bytes, media_type: str) -> None:
    @app.get(route, include_in_schema=False)
    async def asset() -> Response:
        return Response(content, media_type=media_type)


async def _refuse(request: Request, error: Refusal | HTTPException) -> Response:
    if isinstance(error, HTTPException):  # An unknown route or method.
        error = Refusal(error.status_code, error.detail.lower(), error.headers)
    return JSONResponse({"error": error.message}, error.status, error.headers)


async def _tagged(work: Future[list[Document]], request: Request) -> list[Document]:
    """Waits for the documents, unless the client leaves first: then their work is dropped."""
    answer = asyncio.wrap_future(work)
    departure = asyncio.ensure_future(request.receive())  # The body is read: only this can come.
    waits: list[asyncio.Future[Any]] = [answer, departure]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        answer.cancel()
        departure.cancel()
    if answer.cancelled():
        raise ClientDisconnect
    error = answer.exception()
    if error:
        # Its message is left out, since it may quote the text.
        frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
        say(f"error: a request failed with {type(error).__name__}\n{frames}")
        raise Refusal(500, f"the model failed on this request ({type(error).__name__})")
    return answer.result()


def _answer(documents: Sequence[Document], thresholds: Mapping[str, float]) -> dict[str, Any]:
    records = [document.to_record() for document in documents]
    warnings = [
        f"no score gave this precision on the dev set for {name}, so it is left out"
        for name, score in thresholds.items()
        if math.isinf(score)
    ]
    return {"documents": records, "warnings": warnings} if warnings else {"documents": records}
