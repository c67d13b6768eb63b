"""Scores what is said of predicted entities: on those that are right, and end to end."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Iterator, NamedTuple, Sequence

from spanwise.scoring.counts import Counts, Rows
from spanwise.scoring.facts import Sides, attribute_facts, attribute_names, paired_facts
from spanwise.text.document import Document

VIEWS = ("matched", "end_to_end")


class Carried(NamedTuple):
    """One attribute, or the relations, or the codes: each document's facts in each view."""

    task: str
    name: str  # The attribute's, or the task's.
    matched: list[Sides]
    end_to_end: list[Sides]


@dataclass(frozen=True)
class Views:
    """Counts for each value or type on either side, sorted."""

    task: str
    matched: Rows  # On the entities that both sides have, by span and type.
    end_to_end: Rows  # On all: a missed or spurious entity is an error too.
    unlabelled: int  # Gold entities with no answer. They and their predictions count in neither.

    def to_dict(self) -> dict[str, Any]:
        key = "per_value" if self.task == "attributes" else "per_type"
        views = {
            view: {
                **rows.micro.to_dict(),
                **({"accuracy": rows.recall} if self.task == "codes" else {}),
                key: {name: counts.to_dict() for name, counts in rows.items()},
            }
            for view, rows in zip(VIEWS, (self.matched, self.end_to_end))
        }
        return {**views, "unlabelled": self.unlabelled}


def carried_facts(gold: Sequence[Document], predicted: Sequence[Document]) -> Iterator[Carried]:
    """Of each kind that both sides have. The documents are paired, and spaced alike."""
    names = sorted(attribute_names(gold) & attribute_names(predicted))
    kinds = [("attributes", name, attribute_facts(name, gold, predicted)) for name in names]
    for task in ("relations", "codes"):
        if has_answers(task, gold) and has_answers(task, predicted):
            kinds.append((task, task, paired_facts(task, gold, predicted)))
    shared = [{*a.entities} & {*b.entities} for a, b in zip(gold, predicted)] if kinds else []
    for task, name, sides in kinds:
        yield Carried(task, name, list(map(Sides.about, sides, shared)), sides)


def has_answers(task: str, documents: Sequence[Document]) -> bool:
    if task in ("entities", "relations"):
        return any(getattr(each, task) for each in documents)
    return any(getattr(span, task) for each in documents for span in each.entities)


def score_views(carried: Carried) -> Views:
    prefix = len(carried.name) + 1 if carried.task == "attributes" else 0
    matched, every = count_rows(carried.matched), count_rows(carried.end_to_end)
    return Views(
        carried.task,
        Rows({name[prefix:]: matched.get(name, Counts()) for name in every}),
        Rows({name[prefix:]: counts for name, counts in every.items()}),
        sum(sides.unlabelled for sides in carried.end_to_end),
    )


def count_rows(documents: Sequence[Sides]) -> Rows:
    rows: dict[str, Counts] = defaultdict(Counts)
    for gold, predicted, _ in documents:
        for fact in gold | predicted:
            rows[fact.type].add(fact in gold, fact in predicted)
    return Rows(sorted(rows.items()))
