"""Finds listed terms in text, as pre-annotations or as a hint to a model."""

from __future__ import annotations

import hashlib
import json
from typing import Iterable, Iterator, Sequence, Tuple

from spanwise.text.document import Document, Offsets, Span
from spanwise.text.units import align_entities, clear_of, find_units, to_characters

Words = Tuple[str, ...]

_FIRST, _INSIDE, _LAST, _ONLY = _PLACES = range(4)  # Of a unit in its term.


class Terms:
    """Matches whole words, and any run of Chinese characters, across any white space.

    Letter case is ignored, but for a term in capitals: `ALL` is a disease, and `all` is not.
    """

    def __init__(self, entries: Iterable[Sequence[str]]) -> None:
        """Each entry is a term and its type. Of a term's several types, the first in order wins."""
        self.entries = sorted({(term, entity_type) for term, entity_type in entries})
        self._types: dict[Words, str] = {}
        self._prefixes: set[Words] = set()
        for term, entity_type in self.entries:
            key = key_of(term)
            self._types[key] = min(self._types.get(key, entity_type), entity_type)
            folded = tuple(word.casefold() for word in key)
            self._prefixes.update(folded[:length] for length in range(1, len(folded) + 1))
        types = self.types = tuple(sorted(set(self._types.values())))
        self._first_marks = {name: 1 + index * len(_PLACES) for index, name in enumerate(types)}
        self.mark_count = 1 + len(types) * len(_PLACES)

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.entries).encode()).hexdigest()

    def annotate(self, document: Document) -> Document:
        """Adds the terms that overlap none of the document's own entities."""
        units = _units(document.text)
        free = clear_of(
            document.entities, to_characters(self._matches(document.text, units), units)
        )
        found = to_characters(align_entities(free, units).spans, units)
        return document.with_entities([*document.entities, *found])

    def marks(self, text: str, units: Sequence[Offsets]) -> list[int]:
        """For each unit, 0, or a number for its term's type and its place in that term."""
        words = _units(text)
        marks = [0] * len(units)
        for span in align_entities(to_characters(self._matches(text, words), words), units).spans:
            inside = span.end - span.start - 2
            places = [_FIRST, *[_INSIDE] * inside, _LAST] if inside >= 0 else [_ONLY]
            marks[span.start : span.end] = [self._first_marks[span.type] + each for each in places]
        return marks

    def _matches(self, text: str, units: list[Offsets]) -> Iterator[Span]:
        words = tuple(text[start:end] for start, end in units)
        folded = tuple(word.casefold() for word in words)
        for start in range(len(words)):
            stop = start + 1
            while stop <= len(words) and folded[start:stop] in self._prefixes:
                found = self._types.get(words[start:stop]) or self._types.get(folded[start:stop])
                if found:
                    yield Span(start, stop, found)
                stop += 1


def key_of(term: str) -> Words:
    """Equal for terms that match the same text."""
    words = (term[start:end] for start, end in _units(term))
    return tuple(words if term.isupper() else (word.casefold() for word in words))


def _units(text: str) -> list[Offsets]:
    return find_units(Document(text), "word")
