"""Weighs a model's doubts by the rest of the corpus, which also shows slips that it has learnt."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Hashable, Iterable, Iterator, Sequence

from spanwise.tasks.entities.review.doubts import Doubt
from spanwise.text.document import Document, Span

_PRIOR = 0.1  # Uses that each type has before any is counted.
_LEAST_ODDS = math.log(15)  # Against a type that the model agrees with: two uses against none.
_FOR_ENDS = 0.5  # A mention's ends depend on its context more than its type does.


def weighed(documents: Sequence[Document], doubts: Sequence[Sequence[Doubt]]) -> list[list[Doubt]]:
    """Each document's, strongest first. A frequent disagreement is likelier the model's habit."""
    usage = _Usage(documents)
    found = [list(usage.doubts(*pair)) for pair in zip(documents, doubts)]
    counts = Counter(_pattern(each) for own in found for each in own)
    most = max(counts.values(), default=1)

    def by_rarity(doubt: Doubt) -> Doubt:
        return replace(doubt, strength=doubt.strength + math.log(most / counts[_pattern(doubt)]))

    return [sorted(map(by_rarity, own), key=lambda each: -each.strength) for own in found]


def _pattern(doubt: Doubt) -> Hashable:
    given, proposed = (frozenset(s.type for s in side) for side in (doubt.given, doubt.proposed))
    return doubt.kind, given, proposed


class _Usage:
    """How often each mention has each type."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)
        # A copy of a record repeats its slips, so it is no further use.
        for _, span in {(each.text, span) for each in documents for span in each.entities}:
            self._uses[span.text][span.type] += 1

    def doubts(self, document: Document, of_model: Sequence[Doubt]) -> Iterator[Doubt]:
        for doubt in of_model:
            yield replace(doubt, strength=doubt.strength + self._support(doubt, document.text))
        doubted = {span for each in of_model for span in each.given}
        for span in (each for each in document.entities if each not in doubted):
            odds, name = self._usual(span)
            usual = Span(span.start, span.end, name)
            if odds >= _LEAST_ODDS and usual not in document.entities:
                yield Doubt(odds, (span,), (usual,))

    def _support(self, doubt: Doubt, text: str) -> float:
        against_types = max((self._usual(span)[0] for span in doubt.given), default=0.0)
        if not len(doubt.given) == len(doubt.proposed) == 1:
            return against_types
        [given], [proposed] = doubt.given, doubt.proposed
        odds = self._odds(given, text[proposed.start : proposed.end], proposed.type)
        if doubt.kind == "type":
            return odds
        return against_types + _FOR_ENDS * odds * (doubt.kind == "boundary")

    def _usual(self, span: Span) -> tuple[float, str]:
        """The type that its mention's other uses prefer, after the log-odds for that."""
        others = (name for name in self._uses[span.text] if name != span.type)
        return max([(0.0, span.type), *((self._odds(span, span.text, n), n) for n in others)])

    def _odds(self, given: Span, mention: str, name: str) -> float:
        own = self._uses[given.text][given.type] - 1
        return math.log((self._uses[mention][name] + _PRIOR) / (own + _PRIOR))
