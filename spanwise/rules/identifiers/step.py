"""`rules:identifiers`."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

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
from spanwise.text.document import Document, Span
from spanwise.text.identifiers import TYPES, with_identifiers
from spanwise.text.structure import WRAP, structure_of

# Between words in Latin letters, a wrap stands for a space.
_BETWEEN_WORDS = re.compile(rf"(?<=[a-z,。]){WRAP}+(?=[a-z\d])|(?<=\d){WRAP}+(?=[a-z])")


class IdentifierStep(Step):
    joins_identifiers = True
    types = tuple(sorted(TYPES))

    def __init__(self, argument: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        self._line_breaks = line_breaks

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return list(map(self._annotate, documents))

    def describe(self) -> dict[str, Any]:
        words = "".join(SOURCES.values()).encode()
        digest = hashlib.sha256(words).hexdigest()
        return {"kind": "identifiers", "digest": digest, "line_breaks": self._line_breaks}

    def _annotate(self, document: Document) -> Document:
        note = Note(document.text)
        found = [*_found(note), *self._across_wraps(document)]
        document, known = with_identifiers(document, found), Known()
        known.learn(document)
        return known.sweep(document, note)

    def _across_wraps(self, document: Document) -> Iterator[Span]:
        """What shows only once the lines of a hard-wrapped note are put together."""
        marked = "\n" in document.text and structure_of(document, self._line_breaks).marked()
        if not marked or WRAP not in marked:
            return
        spaces = {found.start() for found in _BETWEEN_WORDS.finditer(marked)}
        offsets = [at for at, character in enumerate(marked) if character != WRAP or at in spaces]
        text = "".join(" " if at in spaces else document.text[at] for at in offsets)
        for span in _found(Note(text)):
            start, end = offsets[span.start], offsets[span.end - 1] + 1
            yield replace(span, start=start, end=end)


def _found(note: Note) -> list[Span]:
    found = [*by_shape(note), *in_tables(note)]
    if pattern("latin").search(note.cased):
        found += latin_identifiers(note)
    if pattern("h").search(note.plain):
        found += [*chinese_places(note), *chinese_names(note)]
    return found
