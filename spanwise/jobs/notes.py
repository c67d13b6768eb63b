"""The notes of a tagging job, from files, pipes or memory, a chunk at a time."""

from __future__ import annotations

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Callable, Iterable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError
from spanwise.formats import ReadOptions, read_corpus, stream_corpus
from spanwise.formats.catalogue import FORMATS
from spanwise.formats.reading import NoRecordsError
from spanwise.jobs.arrivals import Arrivals
from spanwise.outputs import STANDARD, is_pipe
from spanwise.steps import chunks
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle

_UNREAD = Diagnostic("input_unread", "{cause}", "{advice}")


def read_chunks(
    paths: Sequence[Path],
    options: ReadOptions,
    prepare: Callable[[Iterable[Document]], Iterable[Document]] = iter,
) -> Iterator[list[Document]]:
    unread: list[InputError] = []
    for path in paths:
        stream = None
        try:
            stream = stream_corpus(_standard_input() if path == STANDARD else path, options)
            for chunk in (Arrivals if is_pipe(path) else chunks)(prepare(stream)):
                if len(paths) > 1:  # Ids start again in each input, so they cannot tell which.
                    chunk = [replace(d, meta={"source": str(path), **d.meta}) for d in chunk]
                yield chunk
            report(*stream.diagnostics)
        except NoRecordsError as error:
            # As for any filter, an empty pipe gives nothing, unless records were passed over.
            unread += [error] if path != STANDARD or options.skip_bad else []
        except InputError as error:
            if stream or not options.skip_bad:
                raise
            unread.append(error)  # An unreadable file is passed over, as it is in a folder.
    if len(unread) == len(paths):
        raise unread[0]
    report(*(_UNREAD.about(cause=e.cause, advice=e.advice).at(e.path, e.line) for e in unread))


def own_style(path: Path, options: ReadOptions) -> TagStyle | None:
    """How the input spells its tags, if it has any."""
    if is_pipe(path):
        return None
    try:
        stream = stream_corpus(path, options)
        next(stream)
    except InputError:  # Tagging meets it again, and knows what to do.
        return None
    has_tags = stream.labelled and FORMATS[stream.format].has_tags
    return read_corpus(path, options).style if has_tags else None


def _standard_input() -> IO[Any]:
    """Unbuffered: Python aborts at exit if a thread is still waiting inside `sys.stdin`."""
    try:
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    except io.UnsupportedOperation:
        return sys.stdin
