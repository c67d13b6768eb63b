"""Marks listed terms in text, as a hint to a model. Stored models rely on just these matches."""

from __future__ import annotations

import hashlib
import json
from typing import Iterable, Iterator, Sequence, Tuple

from spanwise.text.document import Document, Offsets, Span
from spanwise.text.folding import Table, standard_table
from spanwise.text.rules import IGNORE, LINE_BREAK
from spanwise.text.units import align_entities, find_units

Words = Tuple[str, ...]

_FIRST, _INSIDE, _LAST, _ONLY = _PLACES = range(4)  # Of a unit in its term.


class Terms:
    """Matches whole words, and any run of Chinese characters, across any white space.

    Letter case is ignored, but for a term in capitals: `ALL` is a disease, and `all` is not.
    """

    def __init__(self, entries: Iterable[Sequence[str]], folding: Table | None = None) -> None:
        """Each entry is a term and its type. Of a term's several types, the first in order wins.

        Terms and text are folded by `folding`: by default, to half width and simplified.
        """
        self._folding = standard_table() if folding is None else folding
        self.entries = sorted({(term, entity_type) for term, entity_type in entries})
        self._types: dict[Words, str] = {}
        self._prefixes: set[Words] = set()
        for term, entity_type in self.entries:
            key = key_of(term, self._folding)
            self._types[key] = min(self._types.get(key, entity_type), entity_type)
            folded = tuple(word.casefold() for word in key)
            self._prefixes.update(folded[:length] for length in range(1, len(folded) + 1))
        types = self.types = tuple(sorted(set(self._types.values())))
        self._first_marks = {name: 1 + index * len(_PLACES) for index, name in enumerate(types)}
        self.mark_count = 1 + len(types) * len(_PLACES)

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.entries).encode()).hexdigest()

    def marks(self, text: str, units: Sequence[Offsets], line_breaks: str = IGNORE) -> list[int]:
        """For each unit, 0, or a number for its term's type and its place in that term."""
        marks = [0] * len(units)
        for span in align_entities(self.matches(text, line_breaks), units).spans:
            inside = span.end - span.start - 2
            places = [_FIRST, *[_INSIDE] * inside, _LAST] if inside >= 0 else [_ONLY]
            marks[span.start : span.end] = [self._first_marks[span.type] + each for each in places]
        return marks

    def matches(self, text: str, line_breaks: str = IGNORE) -> Iterator[Span]:
        units, text = _units(text), text.translate(self._folding)
        words = tuple(text[start:end] for start, end in units)
        folded = tuple(word.casefold() for word in words)
        for start in range(len(words)):
            stop = start + 1
            while stop <= len(words) and folded[start:stop] in self._prefixes:
                found = self._types.get(words[start:stop]) or self._types.get(folded[start:stop])
                first, end = units[start][0], units[stop - 1][1]
                if found and (line_breaks == IGNORE or not LINE_BREAK.search(text, first, end)):
                    yield Span(first, end, found)
                stop += 1


def key_of(term: str, folding: Table | None = None) -> Words:
    """Equal for terms that match the same text."""
    term = term.translate(standard_table() if folding is None else folding)
    words = (term[start:end] for start, end in _units(term))
    return tuple(words if term.isupper() else (word.casefold() for word in words))


def _units(text: str) -> list[Offsets]:
    return find_units(Document(text), "word")
