"""Scores what is said of predicted entities: on those that are right, and end to end."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, Sequence

from spanwise.errors import tr
from spanwise.scoring.attributes import attribute_names
from spanwise.scoring.counts import Counts, Rows
from spanwise.scoring.facts import (
    Sides,
    attribute_facts,
    has_answers,
    on_shared_entities,
    paired_facts,
)
from spanwise.text.document import Document

VIEWS = ("matched", "end_to_end")


class Kind(NamedTuple):
    """What entities may carry: one attribute, or relations, or codes."""

    task: str
    name: str = ""  # The attribute's.

    @property
    def title(self) -> str:
        return tr("Attribute {}", self.name) if self.task == "attributes" else tr(self.task.title())


class Carried(NamedTuple):
    """Each document's facts of one kind, in each view."""

    kind: Kind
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


def carried_kinds(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Kind]:
    """Those that both sides have."""
    names = sorted(attribute_names(gold) & attribute_names(predicted))
    tasks = [task for task in ("relations", "codes") if has_answers(task, gold)]
    return [
        *(Kind("attributes", name) for name in names),
        *(Kind(task) for task in tasks if has_answers(task, predicted)),
    ]


def carried_facts(kind: Kind, gold: Sequence[Document], predicted: Sequence[Document]) -> Carried:
    """The documents are paired, and spaced alike."""
    if kind.task == "attributes":
        facts = attribute_facts(kind.name, gold, predicted)
    else:
        facts = paired_facts(kind.task, gold, predicted)
    return Carried(kind, on_shared_entities(facts, gold, predicted), facts)


def score_views(carried: Carried) -> Views:
    prefix = len(carried.kind.name) + 1 if carried.kind.task == "attributes" else 0
    matched, every = count_rows(carried.matched), count_rows(carried.end_to_end)
    return Views(
        carried.kind.task,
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
