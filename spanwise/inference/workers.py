"""Tags chunks of documents in several processes, and gives them back in order.

multiprocessing's pools will not do: one hangs when a worker is killed, and the other can neither
stop a worker in the middle of a chunk nor end its workers when it is killed itself.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from queue import Queue
from typing import Any, Iterable, Iterator, Mapping

from spanwise.console import use_utf8
from spanwise.cpu import core_count, limited_to
from spanwise.errors import RunError, tr
from spanwise.inference.tagger import Tagger
from spanwise.processes import command_for
from spanwise.text.document import Document

_CHUNKS_AHEAD = 2  # For each worker: so that none waits for a slower one, and memory stays level.
_LOST = tr(
    "a tagging process was ended, most likely for lack of memory. Lower --jobs. With --resume, a "
    "job goes on where it stopped."
)


class Workers:
    """Each process loads the chain once, and has an equal share of the cores."""

    def __init__(self, tagger: Tagger, count: int, thresholds: Mapping[str, Any]) -> None:
        self._tagger, self._count, self._thresholds = tagger, count, thresholds
        self._waiting: Queue[Any] = Queue()  # Requests, each with the future of its answer.
        self._in_order: Queue[Future[list[Document]] | None] = Queue(_CHUNKS_AHEAD * count)

    def tag(self, chunks: Iterable[list[Document]]) -> Iterator[list[Document]]:
        """Reads on a thread, so that what is done comes out while a pipe has nothing more."""
        variables = {**os.environ, **limited_to(core_count() // self._count)}
        processes = []
        try:
            for _ in range(self._count):
                process = subprocess.Popen(
                    command_for(__name__, "serve"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=variables,
                    start_new_session=True,  # Ctrl-C is for this process, which ends the others.
                )
                processes.append(process)
                threading.Thread(target=self._attend, args=(process,), daemon=True).start()
            # In this context, so that the job's listener hears what the reader reports.
            threading.Thread(
                target=copy_context().run, args=(self._read, chunks), daemon=True
            ).start()
            for answer in iter(self._in_order.get, None):
                yield answer.result()
        finally:
            for process in processes:
                self._waiting.put(None)
                process.kill()
                process.wait()

    def _read(self, chunks: Iterable[list[Document]]) -> None:
        try:
            for chunk in chunks:
                answer: Future[list[Document]] = Future()
                self._in_order.put(answer)
                self._waiting.put((chunk, answer))
        except BaseException as error:
            answer = Future()
            answer.set_exception(error)
            self._in_order.put(answer)
        self._in_order.put(None)

    def _attend(self, process: Any) -> None:
        setup = pickle.dumps((self._tagger, self._thresholds))
        with suppress(OSError), process.stdin, process.stdout:
            for request, answer in iter(self._waiting.get, None):
                try:
                    process.stdin.write(setup + pickle.dumps(request))
                    process.stdin.flush()
                    outcome = pickle.load(process.stdout)
                except (EOFError, OSError, pickle.UnpicklingError):
                    outcome = RunError(_LOST)
                except Exception as error:
                    outcome = error
                setup = b""
                if isinstance(outcome, Exception):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome)


def serve() -> None:
    """A worker. It ends when its parent does, as its pipes then close."""
    use_utf8()
    requests, answers = sys.stdin.buffer, os.dup(1)
    os.dup2(2, 1)  # A library's printing would spoil the answers.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), open(answers, "wb") as stream:
        try:
            tagger, thresholds = pickle.load(requests)
            while True:
                pickle.dump(tagger.apply(pickle.load(requests), **thresholds), stream)
                stream.flush()
        except Exception as error:
            pickle.dump(error, stream)
            stream.flush()
            while requests.read(2**16):  # Or the parent would still be writing to no one.
                pass
