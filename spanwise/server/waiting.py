"""What a route waits for: the body, the model, and work in a thread. Each may end in a Refusal."""

from __future__ import annotations

import asyncio
import traceback
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Callable, Iterator, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from spanwise.console import say
from spanwise.diagnostics import Diagnostic, listening
from spanwise.errors import InputError, tr
from spanwise.server.limits import Refusal
from spanwise.text.document import Document

_Result = TypeVar("_Result")


@contextmanager
def interruptions_refused() -> Iterator[None]:
    try:
        yield
    except ClientDisconnect:
        raise Refusal(400, "the connection closed before the answer") from None
    except asyncio.CancelledError:  # How uvicorn ends what outlasts a shutdown.
        raise Refusal(503, "the server is stopping") from None


async def read_body(request: Request, most_bytes: int, seconds: float) -> bytes:
    too_large = tr("the body is over the limit of {:,} bytes", most_bytes)
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise Refusal(413, too_large)
    body = bytearray()

    async def receive() -> None:
        async for chunk in request.stream():  # A chunked body declares no length.
            body.extend(chunk)
            if len(body) > most_bytes:
                raise Refusal(413, too_large)

    try:
        await asyncio.wait_for(receive(), seconds)
    except asyncio.TimeoutError:
        raise Refusal(408, tr("the body did not arrive within {:g} seconds", seconds)) from None
    return bytes(body)


async def tagged(work: Future[list[Document]], request: Request) -> list[Document]:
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
        raise _failure(tr("the model"), error)
    return answer.result()


async def in_thread(
    said: list[Diagnostic], work: Callable[..., _Result], *arguments: Any
) -> _Result:
    """Reads or writes the caller's records. What a command would print goes into `said`."""

    def run() -> _Result:
        try:
            with listening(said.append):
                return work(*arguments)
        except InputError as error:
            raise Refusal(422, str(error)) from None
        except Refusal:
            raise
        except Exception as error:
            raise _failure(tr("the server"), error) from None

    return await run_in_threadpool(run)


def _failure(culprit: str, error: BaseException) -> Refusal:
    """Logs it without its message, which may quote the text."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    say("error: a request failed with {}\n{}", type(error).__name__, frames)
    return Refusal(500, tr("{} failed on this request ({})", culprit, type(error).__name__))
