"""Training text from mentions that are only some of the entities, and often only parts of them.

A model that is taught a list's matches learns the list. So the text that the list leaves bare is
`O` only where it is unlike the list's terms, and a match that may be part of something longer gives
its place to a whole term.
"""

from __future__ import annotations

import math
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Iterator, Sequence, Tuple

import numpy as np

from spanwise.tasks.entities.swapping import cut, joined
from spanwise.text.document import Document, Span
from spanwise.text.units import align_entities, find_units

Keys = Tuple[str, ...]  # Units, folded.

_GROWTH = 1.5  # A match grows over units whose log-chance is on balance above minus this.
_REACH = 40  # Units on each side.
_OFTEN, _SMOOTHING = 0.15, 0.2  # Only a term that is so often part of something longer may grow.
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
        matched: Counter[Keys] = Counter()
        for document in documents:
            keys, spans = self._read(document)
            bare.update(keys)
            for span in spans:
                bare.subtract(keys[span.start : span.end])
                matched[keys[span.start : span.end]] += 1
        spellings = [self._read(term)[0] for term in terms.values()]
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)
        for (name, _), spelling in zip(terms, spellings):
            self._uses[name].update(spelling)
        self._sizes = {name: sum(uses.values()) for name, uses in self._uses.items()}
        named = Counter(key for each in spellings for key in each)
        missed = _missed(named, bare)
        self._chances = _chances(named, +bare, missed)
        # A term is in as many missed entities as it is in other terms, in proportion.
        inside = Counter(part for each in spellings for part in _parts(each) if part in matched)
        self._partial_terms = {
            term
            for term, uses in matched.items()
            if missed * (inside[term] + _SMOOTHING) >= _OFTEN * uses
        }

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
        is_part = [keys[span.start : span.end] in self._partial_terms for span in spans]
        for span, may_grow in zip(spans, is_part):
            if not may_grow:  # Nor does another grow over it.
                gains[span.start : span.end] = -np.inf
        for span, may_grow in zip(spans, is_part):
            sides = (gains[: span.start][::-1], gains[span.end :])
            reach = _REACH * may_grow
            left, right = (int(np.cumsum([0, *side[:reach]]).argmax()) for side in sides)
            start, end, has_grown = span.start - left, span.end + right, bool(left or right)
            while places and start < places[-1][0].end:
                other = places.pop()[0]
                start, end, has_grown = min(start, other.start), max(end, other.end), True
            name = self._likeliest(keys[start:end]) if has_grown else span.type
            places.append((Span(start, end, name), has_grown))
        return places

    def _likeliest(self, keys: Keys) -> str:
        """The type by naive Bayes. A site may turn out to be part of an operation."""

        def log_odds(name: str) -> float:
            uses, size = self._uses[name], self._sizes[name]
            spelling = sum(math.log((uses[key] + 0.1) / (size + 50)) for key in keys)
            return spelling + math.log(len(self._terms[name]))

        return max(self._terms, key=log_odds)

    def _read(self, document: Document) -> tuple[Keys, list[Span]]:
        units = find_units(document, self._units)
        keys = tuple(_key(document.text[start:end]) for start, end in units)
        return keys, align_entities(document.entities, units).spans


@lru_cache(maxsize=2**16)
def _key(unit: str) -> str:
    return re.sub(r"\d", "0", unit if unit.isupper() else unit.lower())


def _parts(term: Keys) -> Iterator[Keys]:
    sizes = range(1, min(len(term), _REACH))
    return (term[at : at + size] for size in sizes for at in range(len(term) - size + 1))


def _missed(named: Counter[str], bare: Counter[str]) -> float:
    """How many entities were missed for each distinct term, if they are spelt as the terms are.

    A unit that occurs only in entities tells that, and the median unit is taken for one.
    """
    ratios = [bare[key] / named[key] for key in named.elements() if named[key] >= _FEWEST]
    return float(np.median(ratios)) if ratios else 0.0


def _chances(named: Counter[str], bare: Counter[str], missed: float) -> dict[str, float]:
    """For each unit, the chance that a bare use of it lies in an entity that was missed.

    Units that no term has share the weight of those that only one has, as Good and Turing would.
    """
    once = sum(uses == 1 for uses in named.values())
    kept = 1 - once / max(sum(named.values()), 1)
    roots = sum(count**0.5 for key, count in bare.items() if key not in named)
    return {
        key: min(missed * (kept * named[key] or once * count**0.5 / (roots or 1)) / count, 1.0)
        for key, count in bare.items()
    }
