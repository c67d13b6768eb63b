"""Reads an uploaded file of notes and writes its results, as the commands do but in memory."""

from __future__ import annotations

import io
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Iterator, Sequence

from spanwise.diagnostics import DiagnosticLog, listening, report
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions, stream_corpus
from spanwise.formats.catalogue import FORMATS
from spanwise.formats.io.output import Writing
from spanwise.formats.io.source import HeldFile
from spanwise.formats.lists.study import read_study
from spanwise.inference.tagger import Tagger
from spanwise.jobs.table import TableJob, write_sheets
from spanwise.outputs import STANDARD
from spanwise.server.limits import MOST_VARIABLES, Limits, Refusal
from spanwise.steps import chunks
from spanwise.table.keys import Keys
from spanwise.table.options import TableOptions
from spanwise.table.values import plain_rows
from spanwise.text.document import Document

_TOO_MUCH = tr("Cut it into smaller files, or use `spanwise tag`, which has no limit.")


class _HeldWriting(Writing):
    def __init__(self, format: str) -> None:
        super().__init__(Path(f"result.{format}"), format, None, None, ExitStack(), predicted=True)
        self.content = io.BytesIO()

    @contextmanager
    def open_binary(self, name: str | None = None) -> Iterator[IO[bytes]]:
        yield self.content

    def scratch_folder(self) -> None:
        return None


def read_notes(file: HeldFile, options: ReadOptions, limits: Limits) -> tuple[list[Document], str]:
    """With the format that they were read in."""
    if file.getvalue().startswith(b"\x1f\x8b"):  # A megabyte of it may unpack to a gigabyte.
        raise InputError("the file is compressed by gzip", "Unpack it first.")
    stream = stream_corpus(file, options)
    documents, characters = [], 0
    for document in stream:
        documents.append(document)
        characters += len(document.text)
        for count, most, what in (
            (len(documents), limits.max_file_texts, "notes"),
            (characters, limits.max_file_characters, "characters"),
        ):
            if count > most:
                raise Refusal(
                    413, tr("the file is over the limit of {:,} {}. {}", most, tr(what), _TOO_MUCH)
                )
    report(*stream.diagnostics)
    return documents, stream.format


def require_table(documents: Sequence[Document], table: TableOptions) -> None:
    """Refuses a table that could have no rows, or a faulty study, before the notes are tagged."""
    if table.study:
        with listening(lambda _: None):  # The job reads it again, and reports then.
            if len(read_study(table.study, table.by, ReadOptions())) > MOST_VARIABLES:
                raise Refusal(
                    413, tr("the study is over the limit of {} variables", MOST_VARIABLES)
                )
    for keys in (Keys(name, DiagnosticLog()) for name in table.by):
        if not any(map(keys.of, documents)):
            keys.require_some()


def write_result(
    tagger: Tagger, tagged: Sequence[Document], to: str, job: TableJob | None, is_long: bool
) -> tuple[bytes, list[list[Any]]]:
    """What `spanwise tag --to` writes, or else the table or the events; and the events' rows."""
    documents = [each for chunk in tagger.watch(chunks(tagged)) for each in chunk]
    writing, write = _HeldWriting(to), FORMATS[to].write
    if job is None:
        assert write
        write(documents, writing)
        report(*writing.log.gathered())
        return writing.content.getvalue(), []
    titles = ["table", *["mentions", "variables"] * (to == "xlsx")] * (not is_long)
    job = replace(job, tagged=documents, events=STANDARD if is_long else None)
    with job.sheets([*titles, "events"], in_memory=True) as (*sheets, events):
        events = events._replace(rows=list(events.rows))
        write_sheets(sheets or [events], writing, job.table.language)
    return writing.content.getvalue(), plain_rows(events.rows)
