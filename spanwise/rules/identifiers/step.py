"""`rules:identifiers`."""

from __future__ import annotations

import hashlib
from typing import Any, Mapping, Sequence

from spanwise.formats import ReadOptions
from spanwise.rules.identifiers.columns import in_tables
from spanwise.rules.identifiers.english import latin_identifiers
from spanwise.rules.identifiers.known import Known
from spanwise.rules.identifiers.names import chinese_names
from spanwise.rules.identifiers.note import Note
from spanwise.rules.identifiers.numbers import by_shape
from spanwise.rules.identifiers.places import chinese_places
from spanwise.rules.identifiers.words import SOURCES, pattern
from spanwise.steps import Step
from spanwise.text.document import Document
from spanwise.text.identifiers import TYPES, with_identifiers


class IdentifierStep(Step):
    joins_identifiers = True
    types = tuple(sorted(TYPES))

    def __init__(self, argument: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """It has no settings."""

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return list(map(self._annotate, documents))

    def describe(self) -> dict[str, Any]:
        words = "".join(SOURCES.values()).encode()
        return {"kind": "identifiers", "digest": hashlib.sha256(words).hexdigest()}

    def _annotate(self, document: Document) -> Document:
        note = Note(document.text)
        found = [*by_shape(note), *in_tables(note)]
        if pattern("latin").search(note.cased):
            found += latin_identifiers(note)
        if pattern("h").search(note.plain):
            found += [*chinese_places(note), *chinese_names(note)]
        document, known = with_identifiers(document, found), Known()
        known.learn(document)
        return known.sweep(document, note)
