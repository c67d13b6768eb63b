"""Each task's answers as hashable facts, so that one mechanism scores and compares them all."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Callable, Iterable, NamedTuple, Sequence

from spanwise.scoring.attributes import (
    DETAILS,
    attribute_names,
    attribute_rows,
    attribute_values,
    find_blank,
    is_flag,
    is_ordinary,
    value_of,
)
from spanwise.text.document import Document, Span
from spanwise.text.units import unjudged

_ENTITIES = attrgetter("entities")
_JOINT = re.compile(r"[|+](?=.)")  # PubTator joins a mention's codes so.


@dataclass(frozen=True, order=True)
class Fact:
    spans: tuple[Span, ...]  # The entity that it is about, or a relation's head and tail.
    type: str  # Its row in a table.
    answer: tuple[str, ...] = ()  # An attribute's name and value, or a mention's sorted codes.
    score: float | None = field(default=None, compare=False)

    @property
    def start(self) -> int:
        return min(span.start for span in self.spans)


class Sides(NamedTuple):
    """One document's facts."""

    gold: set[Fact]
    predicted: set[Fact]
    unlabelled: int = 0  # Answers that the gold does not give. Their predictions are left out.

    def about(self, entities: set[Span]) -> Sides:
        gold, predicted = ({f for f in side if entities.issuperset(f.spans)} for side in self[:2])
        return Sides(gold, predicted, self.unlabelled)


def on_shared_entities(
    facts: Sequence[Sides], gold: Sequence[Document], predicted: Sequence[Document]
) -> list[Sides]:
    """The facts about entities that both sides have, by span and type."""
    return [
        sides if ours == theirs else sides.about({*ours} & {*theirs})
        for sides, ours, theirs in zip(facts, map(_ENTITIES, gold), map(_ENTITIES, predicted))
    ]


def paired_facts(
    task: str, gold: Sequence[Document], predicted: Sequence[Document], *, peers: bool = False
) -> list[Sides]:
    """The documents are paired, and spaced alike.

    Between `peers`, such as two annotators, an answer that only one gives is a difference.
    """
    if task == "attributes":
        names = attribute_names([*gold, *predicted] if peers else gold)
        each = [attribute_facts(name, gold, predicted, peers) for name in names]
        return [_joined([sides[index] for sides in each]) for index in range(len(gold))]
    if task == "codes":
        return [_answered(_codes, truth, guess, peers) for truth, guess in zip(gold, predicted)]
    if task == "entities" and not peers:
        return list(map(_judged, gold, predicted))
    facts = {"entities": _entities, "relations": _relations}[task]
    return [Sides(facts(truth), facts(guess)) for truth, guess in zip(gold, predicted)]


def has_answers(task: str, documents: Iterable[Document]) -> bool:
    if task in ("entities", "relations"):
        return any(getattr(each, task) for each in documents)
    return any(getattr(span, task) for each in documents for span in each.entities)


def attribute_facts(
    name: str, gold: Sequence[Document], predicted: Sequence[Document], peers: bool = False
) -> list[Sides]:
    row_of = attribute_rows(name, [*gold, *predicted] if peers else gold)
    blank = None if peers else find_blank(name, gold)
    written = attribute_values(name, gold) if blank else {}

    def fact(span: Span) -> Fact | None:
        value = value_of(span, name)
        # A prediction may spell out what the gold leaves blank.
        if (
            blank
            and span.type in blank.types
            and (not value or is_ordinary(value) and value not in written)
        ):
            value = blank.value
        if value is None:
            return None
        return Fact((span,), row_of(value), (name, value), _score_in(span.evidence.get(name)))

    may_lack = peers or name in DETAILS or is_flag(name, gold)
    return [_answered(fact, truth, guess, may_lack) for truth, guess in zip(gold, predicted)]


def _entities(document: Document) -> set[Fact]:
    return {Fact((span,), span.type, score=span.score) for span in document.entities}


def _judged(gold: Document, predicted: Document) -> Sides:
    left_out = {Fact((span,), span.type) for span in unjudged(gold, predicted.entities)}
    return Sides(_entities(gold), _entities(predicted) - left_out, len(left_out))


def _relations(document: Document) -> set[Fact]:
    return {Fact((r.head, r.tail), r.type, score=r.score) for r in document.relations}


def _codes(span: Span) -> Fact | None:
    codes = {part for code in span.codes for part in _JOINT.split(code)}
    evidence = span.evidence.get("codes")
    matches = evidence.get("matches") if isinstance(evidence, Mapping) else None
    scores = map(_score_in, matches if isinstance(matches, list) else ())
    weakest = min((score for score in scores if score is not None), default=None)
    return Fact((span,), span.type, tuple(sorted(codes)), weakest) if codes else None


def _answered(
    fact: Callable[[Span], Fact | None], gold: Document, predicted: Document, may_lack: bool
) -> Sides:
    """With `may_lack`, the gold may rightly have none. Of equal entities, the first counts."""
    wanted, found = (
        {span: fact(span) for span in side.entities[::-1]} for side in (gold, predicted)
    )
    unlabelled = {span for span, answer in wanted.items() if not answer and not may_lack}
    return Sides(
        set(filter(None, wanted.values())),
        {answer for span, answer in found.items() if answer and span not in unlabelled},
        len(unlabelled),
    )


def _joined(parts: Sequence[Sides]) -> Sides:
    return Sides(
        {fact for part in parts for fact in part.gold},
        {fact for part in parts for fact in part.predicted},
        sum(part.unlabelled for part in parts),
    )


def _score_in(evidence: Any) -> float | None:
    """Evidence may be any JSON."""
    score = evidence.get("score") if evidence and isinstance(evidence, Mapping) else None
    return score if isinstance(score, (int, float)) and 0 <= score <= 1 else None
