"""Training text from mentions that are only some of the entities, and often only parts of them.

A model that is taught a list's matches learns the list. So the text that the list leaves bare is
`O` only where it is unlike the list's terms, and a match that may be part of something longer gives
its place to a whole term.
"""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Iterator, Sequence

import numpy as np

from spanwise.tasks.entities.swapping import cut, joined
from spanwise.text.document import Document, Span
from spanwise.text.units import align_entities, find_units

_GROWTH = 1.5  # A match grows over units whose log-chance is on balance above minus this.
_REACH = 40  # Units on each side.
_SWAPPED = 0.5  # Of the matches that did not grow.
_FEWEST = 3  # Uses in the distinct mentions, for a unit to tell how much the list has missed.


class Partial:
    def __init__(self, documents: Sequence[Document], true: Sequence[Document], units: str) -> None:
        """The `true` notes only add their mentions to the terms."""
        self._documents, self._units = documents, units
        terms: dict[tuple[str, str], Document] = {}
        for document in (*documents, *true):
            for span in document.entities:
                if (span.type, span.text) not in terms:
                    terms[span.type, span.text] = cut(document, span.start, span.end)
        self._terms: dict[str, list[Document]] = defaultdict(list)
        for (name, _), term in terms.items():
            self._terms[name].append(term)
        bare: Counter[str] = Counter()
        for document in documents:
            keys, spans = self._read(document)
            for span in spans:
                keys[span.start : span.end] = [""] * (span.end - span.start)
            bare.update(filter(None, keys))
        named = Counter(key for term in terms.values() for key in self._read(term)[0])
        self._chances = _chances(named, bare)

    def copy(self, chance: random.Random) -> Iterator[Document]:
        """Each distinct term is as likely as any other, as the missed ones are mostly rare."""
        lacking = set(self._terms)
        for document in self._documents:
            units, parts, done = find_units(document, self._units), [], 0
            for place, has_grown in self._places(document):
                if has_grown or chance.random() < _SWAPPED:
                    term = chance.choice(self._terms[place.type])
                    parts += [cut(document, done, units[place.start][0]), term]
                    done = units[place.end - 1][1]
            swapped = joined([*parts, cut(document, done, len(document.text))])
            lacking.difference_update(span.type for span in swapped.entities)
            yield self.with_unknown(swapped, chance)
        for document in self._documents:  # A rare type's places may all have gone to others.
            if any(span.type in lacking for span in document.entities):
                lacking.difference_update(span.type for span in document.entities)
                yield self.with_unknown(document, chance)

    def with_unknown(self, document: Document, chance: random.Random) -> Document:
        """Samples the negatives: a bare unit is unknown as often as it is in a missed entity."""
        units = zip(find_units(document, self._units), self._read(document)[0])
        unknown = [unit for unit, key in units if chance.random() < self._chances.get(key, 0)]
        return replace(document, unknown=tuple(sorted({*unknown, *document.unknown})))

    def _places(self, document: Document) -> list[tuple[Span, bool]]:
        """Each match with the likely units around it, and whether that is more than the match."""
        keys, spans = self._read(document)
        gains = np.log([self._chances.get(key, 1) + 1e-4 for key in keys]) + _GROWTH
        places: list[tuple[Span, bool]] = []
        for span in spans:
            sides = (gains[: span.start][::-1], gains[span.end :])
            left, right = (int(np.cumsum([0, *side[:_REACH]]).argmax()) for side in sides)
            start, end, has_grown = span.start - left, span.end + right, bool(left or right)
            while places and start < places[-1][0].end + has_grown:
                other = places.pop()[0]
                start, end, has_grown = min(start, other.start), max(end, other.end), True
            places.append((Span(start, end, span.type), has_grown))
        return places

    def _read(self, document: Document) -> tuple[list[str], list[Span]]:
        units = find_units(document, self._units)
        keys = [_key(document.text[start:end]) for start, end in units]
        return keys, align_entities(document.entities, units).spans


@lru_cache(maxsize=2**16)
def _key(unit: str) -> str:
    return re.sub(r"\d", "0", unit if unit.isupper() else unit.lower())


def _chances(named: Counter[str], bare: Counter[str]) -> dict[str, float]:
    """For each unit, the chance that a bare use of it lies in an entity that was missed.

    Missed entities are taken to be spelt as the distinct named ones are. Units that occur only in
    entities then tell how many were missed, and the median unit is taken for one of those. Units
    that no term has get the share of those that only one has, as Good and Turing estimate it.
    """
    total = sum(named.values())
    ratios = [
        bare[key] / uses for key, uses in named.items() for _ in range(uses) if uses >= _FEWEST
    ]
    missed = total * float(np.median(ratios)) if ratios else 0.0
    novel = sum(uses == 1 for uses in named.values()) / max(total, 1)
    roots = sum(count**0.5 for key, count in bare.items() if key not in named)
    shares = {
        key: (1 - novel) * named[key] / total if key in named else novel * count**0.5 / roots
        for key, count in bare.items()
    }
    return {key: min(missed * share / bare[key], 1.0) for key, share in shares.items()}
