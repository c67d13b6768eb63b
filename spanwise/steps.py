"""A step maps documents to documents. A trained model is one, and so is a rule or a list."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ContextManager, Iterable, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.text.document import Document

# How much of a stream is held, and sorted by length, at a time.
CHUNK_CHARACTERS, _DOCUMENTS = 50_000, 2_000


class Step(ABC):
    """It must pickle, and may be called from many threads at once."""

    types: tuple[str, ...] = ()  # The entity types that it finds; none if it only adds facts.
    works_on: tuple[str, ...] = ()  # The only types that it adds facts to; none if it takes any.
    learnt_on: tuple[str, ...] = ()  # If it takes any type, those that it has seen.
    scripts: tuple[str, ...] = ()  # The only scripts that it reads; none if it takes any.
    joins_identifiers = False  # With one such step, a chain joins those of all its steps.
    is_remote = False  # It waits for a server, and bounds its own requests, so one process runs it.
    # It runs after all the others, wherever it is named, and as the first it keeps the input's.
    is_last = False

    @abstractmethod
    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        """Keeps what each document has, and adds to it. `lowest` is from `thresholds`."""

    def prepare(self, documents: Iterable[Document], date_order: str | None) -> Iterable[Document]:
        """Adds what only a whole input can settle, before that is cut into chunks."""
        return documents

    def reopen(self, document: Document) -> Document:
        """Without what this kind of step decided in an earlier run, so that it decides again."""
        return document

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        """The lowest score to keep, for each type that it gives scores to."""
        return {}

    def account(self) -> list[Diagnostic]:
        """What it has spent and left out since it was last asked, for the end of a job."""
        return []

    def remembering(self, path: Path) -> ContextManager[None]:
        """In the block, answers that were paid for are kept in this file, and taken from it."""
        return nullcontext()

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What a server may tell: its `kind`, and a `digest` of what decides its results."""


def chunks(
    documents: Iterable[Document], characters: int = CHUNK_CHARACTERS
) -> Iterator[list[Document]]:
    chunk: list[Document] = []
    held = 0
    for document in documents:
        chunk.append(document)
        held += len(document.text)
        if held >= characters or len(chunk) >= _DOCUMENTS:
            yield chunk
            chunk, held = [], 0
    if chunk:
        yield chunk
