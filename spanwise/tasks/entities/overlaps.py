"""The ways in which entities may overlap: those that the training set shows."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain
from operator import attrgetter
from typing import Iterable, Sequence

from spanwise.text.document import Span
from spanwise.text.nesting import overlaps

_START = attrgetter("start")


class Overlaps:
    """Each way is a type, `holds`, `equals` or `crosses`, and a type."""

    def __init__(self, ways: Iterable[Sequence[str]] = ()) -> None:
        self.ways = {(first, how, second) for first, how, second in ways}

    def learn(self, entities: Sequence[Span]) -> None:
        spans = sorted(set(entities))
        pairs = overlaps([(span.start, span.end) for span in spans])
        self.ways.update(_way(spans[first], spans[second]) for first, second in pairs)

    def allow(self, one: Span, other: Span) -> bool:
        return one.end <= other.start or other.end <= one.start or _way(one, other) in self.ways

    def choose(self, spans: Iterable[Span]) -> list[Span]:
        """From the likeliest down, each span that fits with those already chosen."""
        spans = list(spans)
        ordered = sorted(spans, key=_START)
        if all(one.end <= other.start for one, other in zip(ordered, ordered[1:])):
            return ordered
        chosen = []
        covering: dict[int, list[Span]] = defaultdict(list)
        starting: dict[int, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: -(span.score or 0.0)):
            later = (starting.get(unit, ()) for unit in range(span.start + 1, span.end))
            if all(self.allow(span, other) for other in chain(covering[span.start], *later)):
                chosen.append(span)
                starting[span.start].append(span)
                for unit in range(span.start, span.end):
                    covering[unit].append(span)
        return sorted(chosen)


def _way(*spans: Span) -> tuple[str, str, str]:
    first, second = sorted(spans, key=lambda span: (span.start, -span.end, span.type))
    if (first.start, first.end) == (second.start, second.end):
        return first.type, "equals", second.type
    return first.type, "holds" if second.end <= first.end else "crosses", second.type
