"""Pairs one document's gold and predicted facts, one to one, and names each outcome."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush
from typing import Callable, Hashable, Iterable, Iterator, NamedTuple

from spanwise.scoring.facts import Fact, Sides
from spanwise.text.document import Span

CORRECT = "correct"

# In order of preference: an outcome, and what two overlapping entities must share to have it.
_ROUNDS: tuple[tuple[str, Callable[[Span], Hashable]], ...] = (
    ("boundary", lambda span: span.type),
    ("type", lambda span: (span.start, span.end)),
    ("boundary_and_type", lambda span: None),
)


# For the other tasks: an outcome, and what two facts must share to have it.
_FACT_ROUNDS: dict[str, tuple[tuple[str, Callable[[Fact], Hashable]], ...]] = {
    "attributes": (("value", lambda fact: (fact.spans, fact.answer[0])),),
    "relations": (
        ("type", lambda fact: fact.spans),
        ("direction", lambda fact: (frozenset(fact.spans), fact.type)),
    ),
    "codes": (("codes", lambda fact: fact.spans),),
}


class Match(NamedTuple):
    kind: str  # CORRECT, or a kind of error.
    gold: Span | None
    predicted: Span | None


class FactMatch(NamedTuple):
    kind: str
    gold: Fact | None
    predicted: Fact | None


def match_facts(task: str, sides: Sides) -> list[FactMatch]:
    """Puts each fact of either side in exactly one match."""
    wanted, found = sides.gold - sides.predicted, sides.predicted - sides.gold
    matches = [FactMatch(CORRECT, fact, fact) for fact in sides.predicted - found]
    if task == "entities":
        ours: dict[Span | None, Fact] = {fact.spans[0]: fact for fact in wanted | found}
        errors = match_entities(*([fact.spans[0] for fact in side] for side in (wanted, found)))
        return matches + [FactMatch(kind, ours.get(a), ours.get(b)) for kind, a, b in errors]
    for kind, shared in _FACT_ROUNDS[task]:
        partners = defaultdict(list)
        for fact in sorted(found):
            partners[shared(fact)].append(fact)
        for fact in sorted(wanted):
            if partners[shared(fact)]:
                partner = partners[shared(fact)].pop()
                matches.append(FactMatch(kind, fact, partner))
                wanted.remove(fact)
                found.remove(partner)
    matches += [FactMatch("missed", fact, None) for fact in sorted(wanted)]
    return matches + [FactMatch("spurious", None, fact) for fact in sorted(found)]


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


def inner_entities(entities: Iterable[Span]) -> set[Span]:
    """Those that lie inside a longer one."""
    inner, outer = set(), (0, 0)
    for span in sorted(entities, key=lambda span: (span.start, -span.end)):
        if span.end > outer[1]:
            outer = span.start, span.end
        elif (span.start, span.end) != outer:
            inner.add(span)
    return inner
