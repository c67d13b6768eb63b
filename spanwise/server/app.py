"""The routes. All are coroutines, so one thread runs them and they share state without locks."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from spanwise import __version__
from spanwise.inference.tagger import Tagger
from spanwise.server.access import Access
from spanwise.server.batching import Batcher
from spanwise.server.file_routes import file_routes
from spanwise.server.job_routes import job_routes
from spanwise.server.limits import Limits, Refusal
from spanwise.server.responses import CarefulResponses, json_response, told
from spanwise.server.schema import with_request_types

PAGE = Path(__file__).with_name("page")
# Not by `mimetypes`: on Windows it asks the registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def guarded_app(access: Access) -> tuple[FastAPI, list[Any]]:
    """One that checks the Host, and the further checks for the routes that take or give text."""

    async def check_host(request: Request) -> None:
        access.check_host(request.headers)

    async def check_caller(request: Request) -> None:
        access.check_site(request.headers)
        access.check_token(request.headers)

    app = FastAPI(
        title="Spanwise",
        version=__version__,
        servers=[{"url": "."}],  # Beside the schema, wherever a proxy puts that.
        openapi_url=None,  # Also removes the stock documentation pages, which load from a CDN.
        dependencies=[Depends(check_host)],
        exception_handlers={Refusal: _refuse, HTTPException: _refuse},
    )
    guards = [Depends(check_caller)]
    if access.token:
        guards.append(Depends(HTTPBearer(auto_error=False)))  # Only to be named in the schema.
    return app, guards


def create_app(tagger: Tagger, batcher: Batcher, limits: Limits, access: Access) -> ASGIApp:
    app, guards = guarded_app(access)
    facts = {"spanwise": __version__, **tagger.describe(), "limits": asdict(limits)}
    app.include_router(job_routes(tagger, batcher, limits), dependencies=guards)

    @app.get("/model", dependencies=guards)
    async def model() -> Response:
        """The version, the limits, the first model's facts, and each step's with its `digest`."""
        return json_response(facts)

    @app.get("/health")
    async def health() -> Response:
        """Answers once the model is loaded. Needs no token."""
        return json_response({"status": "ok"})

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return json_response(with_request_types(app.openapi(), limits))

    if limits.max_files:
        app.include_router(file_routes(tagger, batcher, limits), dependencies=guards)
    add_assets(app, PAGE)
    return CarefulResponses(app)


def add_assets(app: FastAPI, folder: Path, prefix: str = "/") -> None:
    for suffix, media_type in _MEDIA_TYPES.items():
        for file in folder.glob(f"*{suffix}"):
            route = "/" if file.name == "index.html" else prefix + file.name
            _add_asset(app, route, file.read_bytes(), media_type)


def _add_asset(app: FastAPI, route: str, content: bytes, media_type: str) -> None:
    @app.get(route, include_in_schema=False)
    async def asset() -> Response:
        return Response(content, media_type=media_type)


async def _refuse(request: Request, error: Refusal | HTTPException) -> Response:
    if isinstance(error, HTTPException):  # An unknown route or method.
        error = Refusal(error.status_code, error.detail.lower(), error.headers)
    return json_response(told(error.message, "error"), error.status, error.headers)
