"""What runs in an executor's Python workers: Arrow batches in, and out with more columns."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Sequence

from pyspark import SparkFiles, TaskContext

from spanwise.bundle.start import HERE
from spanwise.cpu import limited_to
from spanwise.diagnostics import listening
from spanwise.errors import InputError, tr
from spanwise.formats.io.parquet import import_pyarrow
from spanwise.inference.chain import Chain
from spanwise.inference.checks import watched
from spanwise.inference.tagger import Tagger
from spanwise.spark._columns import (
    ENTITIES,
    ERROR,
    NOTE_DATE,
    RELATIONS,
    TYPES,
    document_of,
    values_of,
)
from spanwise.steps import chunks
from spanwise.text.dates.column import cell_of
from spanwise.text.document import Document

if TYPE_CHECKING:
    import pyarrow
else:
    pyarrow = import_pyarrow()


@dataclass(frozen=True)
class BatchTagging:
    chain: Chain  # With HERE for the folder into which Spark unpacks the archive.
    archive: str
    thresholds: dict[str, Any]
    text_column: str
    given: tuple[str, ...]  # Those of the input's columns of facts that the chain adds to.
    schema: pyarrow.Schema  # Of the added columns.
    header: str  # The text column's own name.
    date_order: str | None = None  # Of NOTE_DATE, as the driver has settled it.

    def __call__(self, batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        tagger = _loaded(self.chain, self.archive)
        for batch in batches:
            kept = [name for name in batch.schema.names if name not in (*TYPES, NOTE_DATE)]
            done = 0
            for rows in self._tagged(tagger, batch):
                columns = [batch.column(name).slice(done, len(rows)) for name in kept]
                columns += (
                    pyarrow.array([row.get(each.name) for row in rows], each.type)
                    for each in self.schema
                )
                yield pyarrow.RecordBatch.from_arrays(columns, [*kept, *self.schema.names])
                done += len(rows)

    def _tagged(self, tagger: Tagger, batch: pyarrow.RecordBatch) -> Iterator[list[dict[str, Any]]]:
        """The added values of each row, a chunk at a time."""
        unread: dict[int, dict[str, Any]] = {}  # An empty document holds such a row's place.
        done = 0
        notes = chunks(self._documents(batch, unread))
        # In the executor's log. `documents` tells the driver, and knows about the entities too.
        for chunk in watched(notes, tagger.needs, is_first=False):
            rows = enumerate(self._values(tagger, chunk), done)
            yield [unread.pop(number, row) for number, row in rows]
            done += len(chunk)

    def _documents(self, batch: pyarrow.RecordBatch, unread: dict[int, Any]) -> Iterator[Document]:
        # Spark does not check that a string is UTF-8.
        texts = batch.column(self.text_column).cast(pyarrow.large_binary())
        facts = [
            batch.column(name) if name in self.given else None for name in (ENTITIES, RELATIONS)
        ]
        dates = batch.column(NOTE_DATE) if NOTE_DATE in batch.schema.names else None
        for number, text in enumerate(texts):
            document = Document("")
            try:
                if text.is_valid:
                    given = (None if each is None else each[number].as_py() for each in facts)
                    document = document_of(text.as_py().decode(), *given)
                    cell = "" if dates is None else dates[number].as_py() or ""
                    when, time, _ = cell_of(cell, self.date_order)
                    date = str(when or "")
                    document = replace(document, header=self.header, date=date, time=time)
                else:
                    unread[number] = {}
            except UnicodeDecodeError:
                unread[number] = {ERROR: tr("this is not UTF-8. Decode it with Spark's `decode`.")}
            except InputError as error:
                unread[number] = {ERROR: str(error)}
            yield document

    def _values(self, tagger: Tagger, documents: Sequence[Document]) -> list[dict[str, Any]]:
        """Other errors are the machine's or ours, and Spark then repeats the task."""
        try:
            return list(map(values_of, tagger.apply(documents, **self.thresholds)))
        except InputError as error:
            if len(documents) == 1:
                return [{ERROR: str(error)}]
        half = len(documents) // 2
        return self._values(tagger, documents[:half]) + self._values(tagger, documents[half:])


@lru_cache(maxsize=2)
def _loaded(chain: Chain, archive: str) -> Tagger:
    """Once in each worker process, which Spark keeps for further tasks."""
    task = TaskContext.get()
    os.environ.update(limited_to(task.cpus() if task else 1))
    names = (str(name).replace(HERE, SparkFiles.get(archive)) for name in chain.steps)
    with listening(lambda _: None):  # The driver has said all that loading shows.
        return Tagger.of(replace(chain, steps=tuple(names)))
