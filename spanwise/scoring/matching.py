"""Pairs one document's gold and predicted entities, one to one, and names each outcome."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush
from typing import Callable, Hashable, Iterable, Iterator, NamedTuple

from spanwise.text.document import Span

CORRECT = "correct"
ERROR_KINDS = ("boundary", "type", "boundary_and_type", "missed", "spurious")

# In order of preference: an outcome, and what two overlapping entities must share to have it.
_ROUNDS: tuple[tuple[str, Callable[[Span], Hashable]], ...] = (
    ("boundary", lambda span: span.type),
    ("type", lambda span: (span.start, span.end)),
    ("boundary_and_type", lambda span: None),
)


class Match(NamedTuple):
    kind: str  # CORRECT, or one of ERROR_KINDS.
    gold: Span | None
    predicted: Span | None


def match_entities(gold: Iterable[Span], predicted: Iterable[Span]) -> list[Match]:
    """Puts each distinct entity of either side in exactly one match."""
    wanted, found = set(gold), set(predicted)
    matches = [Match(CORRECT, span, span) for span in sorted(wanted & found)]
    wanted, found = wanted - found, found - wanted
    for kind, shared in _ROUNDS:
        if not wanted or not found:
            break
        groups: dict[Hashable, list[tuple[Span, bool]]] = defaultdict(list)
        for span in sorted(wanted | found):
            groups[shared(span)].append((span, span in wanted))
        for group in groups.values():
            for gold_span, predicted_span in _pair_overlapping(group):
                matches.append(Match(kind, gold_span, predicted_span))
                wanted.remove(gold_span)
                found.remove(predicted_span)
    matches += [Match("missed", span, None) for span in sorted(wanted)]
    matches += [Match("spurious", None, span) for span in sorted(found)]
    return matches


def _pair_overlapping(spans: list[tuple[Span, bool]]) -> Iterator[tuple[Span, Span]]:
    """As many overlapping (gold, predicted) pairs as there can be, from sorted (span, is gold).

    The span that ends first takes the partner that ends first, which is the least use to others.
    """
    waiting = spans[::-1]
    opened: tuple[list[tuple[int, Span]], ...] = ([], [])  # Heaps by end: predicted, gold.
    while waiting or any(opened):
        first_end, side = min(
            ((heap[0][0], side) for side, heap in enumerate(opened) if heap), default=(0, None)
        )
        if side is None or (waiting and waiting[-1][0].start < first_end):
            span, is_gold = waiting.pop()
            heappush(opened[is_gold], (span.end, span))
        elif all(opened):
            yield heappop(opened[1])[1], heappop(opened[0])[1]
        else:
            heappop(opened[side])


def count_unreachable(entities: Iterable[Span]) -> int:
    """The fewest of `entities` that must go for the rest not to overlap."""
    lost = reached = 0
    for span in sorted(set(entities), key=lambda span: span.end):
        if span.start < reached:
            lost += 1
        else:
            reached = span.end
    return lost
