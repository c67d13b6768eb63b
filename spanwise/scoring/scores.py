"""Scores one task's predicted facts against the gold's."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Sequence

from spanwise.errors import InputError, tr
from spanwise.scoring.agreement import AGREEMENT, is_by_teacher
from spanwise.scoring.counts import Counts, Micro, Rows
from spanwise.scoring.cover import Cover, score_cover
from spanwise.scoring.facts import paired_facts
from spanwise.scoring.matching import count_unreachable, inner_entities, match_facts
from spanwise.scoring.respacing import respace
from spanwise.scoring.seen import SeenIndex, Unseen, score_unseen, seen_index
from spanwise.scoring.views import (
    Kind,
    Views,
    carried_facts,
    carried_kinds,
    count_rows,
    score_views,
)
from spanwise.scoring.words import WORDS
from spanwise.text.document import Document

OVERLAP_RULE = tr(
    "not strict: a prediction counts if it overlaps a gold entity of its type, one to one"
)


@dataclass(frozen=True)
class Scores(Micro):
    """Strict means that span and type are both exact. Ratios run from 0 to 1."""

    task: str
    records: int
    per_type: Rows  # Strict, for each type on either side, sorted.
    errors: dict[str, int]  # By kind.
    confusion: dict[tuple[str | None, str | None], int]  # (gold, predicted); None is no fact.
    unseen: Unseen | None = None
    unlabelled: int = 0  # Answers that the gold does not give. Their predictions are left out.
    is_agreement: bool = False  # The gold is a teacher's.
    # The rest are of entities only.
    unreachable: int = 0  # Gold entities that any flat tagger misses, as they overlap others.
    repeated: int = 0  # Entities listed again with the same span and type; each counts once.
    inner: Counts = field(default_factory=Counts)  # Gold entities inside others: read its recall.
    carried: dict[Kind, Views] = field(default_factory=dict)  # What both sides say of entities.
    identifiers: Cover | None = None  # If the gold is one of identifiers.

    @property
    def micro(self) -> Counts:
        return self.per_type.micro

    @property
    def accuracy(self) -> float:
        """The share of the gold's answers that are given exactly: what codes are judged by."""
        return self.recall

    @property
    def merit(self) -> float:
        """What chooses the best model: F1, or for attributes its mean over the gold's values."""
        if self.task != "attributes":
            return self.f1
        rows = [row.f1 for row in self.per_type.values() if row.gold]
        return sum(rows) / max(len(rows), 1)

    @property
    def headline(self) -> str:
        recall = WORDS[self.task].recall.lower()
        line = tr(
            "precision {:.2%}, {} {:.2%}, F1 {:.2%}",
            self.precision,
            tr(recall),
            self.recall,
            self.f1,
        )
        if self.is_agreement:
            return tr("agreement with the teacher: {}", line)
        return (
            tr("{}, mean F1 of values {:.2%}", line, self.merit)
            if self.task == "attributes"
            else line
        )

    @property
    def attributes(self) -> dict[str, Views]:
        return {kind.name: each for kind, each in self.carried.items() if kind.task == "attributes"}

    @property
    def relations(self) -> Views | None:
        return self.carried.get(Kind("relations"))

    @property
    def codes(self) -> Views | None:
        return self.carried.get(Kind("codes"))

    @property
    def macro(self) -> dict[str, float]:
        """The plain mean over types of precision, of recall and of F1."""
        rows = self.per_type.values()
        return {
            name: sum(getattr(row, name) for row in rows) / max(len(rows), 1)
            for name in ("precision", "recall", "f1")
        }

    @property
    def overlap(self) -> Counts:
        """The micro counts if boundary errors are forgiven."""
        micro = self.micro
        return Counts(micro.gold, micro.found, micro.correct + self.errors.get("boundary", 0))

    def to_dict(self) -> dict[str, Any]:
        """The content of eval_results.json."""
        types, confusion = self.per_type, self.confusion
        paired: dict[str, dict[str, int]] = {name: {} for name in types}
        for gold, found, count in sorted(
            (gold, found, count)
            for (gold, found), count in confusion.items()
            if gold is not None and found is not None
        ):
            paired[gold][found] = count
        return {
            **({AGREEMENT: True} if self.is_agreement else {}),
            **self.micro.to_dict(),
            "records": self.records,
            "per_type": {name: counts.to_dict() for name, counts in types.items()},
            "macro": self.macro,
            "errors": dict(self.errors),
            "confusion": {
                "gold_to_predicted": paired,
                "missed": {name: confusion.get((name, None), 0) for name in types},
                "spurious": {name: confusion.get((None, name), 0) for name in types},
            },
            **(self._of_entities() if self.task == "entities" else self._of_other_tasks()),
            **(self.unseen.to_dict() if self.unseen else {}),
        }

    @property
    def summary(self) -> dict[str, Any]:
        """What a model folder and a run's history keep."""
        everything = self.to_dict()
        wanted = (AGREEMENT, "precision", "recall", "f1", "merit", "accuracy", "per_type")
        return {key: everything[key] for key in wanted if key in everything}

    def _of_entities(self) -> dict[str, Any]:
        inner = {key: getattr(self.inner, key) for key in ("recall", "gold", "correct")}
        where_present = {
            "unlabelled": self.unlabelled,
            "inner_entities": self.inner.gold and inner,
            "identifiers": self.identifiers and self.identifiers.to_dict(),
            "attributes": {name: views.to_dict() for name, views in self.attributes.items()},
            "relations": self.relations and self.relations.to_dict(),
            "codes": self.codes and self.codes.to_dict(),
        }
        return {
            "overlap": {"rule": OVERLAP_RULE, **self.overlap.to_dict()},
            "unreachable_gold": self.unreachable,
            "repeated_entities": self.repeated,
            **{key: value for key, value in where_present.items() if value},
        }

    def _of_other_tasks(self) -> dict[str, Any]:
        accuracy = {"accuracy": self.accuracy} if self.task == "codes" else {}
        return {"task": self.task, "merit": self.merit, **accuracy, "unlabelled": self.unlabelled}


def score_task(
    task: str,
    gold: Sequence[Document],
    predicted: Sequence[Document],
    seen: Sequence[Document] | SeenIndex | None = None,
) -> Scores:
    """Scores each prediction against the gold document in the same position.

    Args:
        task: `entities`, `attributes`, `relations` or `codes`.
        seen: the training set or its index, for scores on what it does not hold.
    """
    if task not in WORDS:
        raise InputError(
            tr("there is no task {!r} to score", task), tr("Choose from {}.", ", ".join(WORDS))
        )
    if len(gold) != len(predicted):
        raise InputError(
            tr("there are {:,} gold records but {:,} predicted ones", len(gold), len(predicted)),
            "Give one prediction for each gold record, in the same order.",
        )
    spaced = list(map(respace, predicted, gold))
    facts = paired_facts(task, gold, spaced)
    kinds: Counter[str] = Counter()
    confusion: Counter[tuple[str | None, str | None]] = Counter()
    for sides in facts:
        for kind, wanted, found in match_facts(task, sides):
            kinds[kind] += 1
            confusion[wanted.type if wanted else None, found.type if found else None] += 1
    index = seen if seen is None or isinstance(seen, dict) else seen_index(seen)
    scores = Scores(
        task,
        records=len(gold),
        per_type=count_rows(facts),
        errors={kind: kinds[kind] for kind in WORDS[task].errors},
        confusion=dict(confusion),
        unseen=None if index is None else score_unseen(gold, facts, index),
        unlabelled=sum(sides.unlabelled for sides in facts),
        is_agreement=is_by_teacher(gold),
    )
    if task != "entities":
        return scores
    repeated = sum(len(each.entities) - len(set(each.entities)) for each in (*gold, *predicted))
    return _with_entity_details(replace(scores, repeated=repeated), gold, spaced)


def score_documents(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    train: Sequence[Document] | SeenIndex | None = None,
) -> Scores:
    """Entities, nested ones included, and what both sides say of them."""
    return score_task("entities", gold, predicted, train)


def _with_entity_details(
    scores: Scores, gold: Sequence[Document], predicted: Sequence[Document]
) -> Scores:
    inner = Counts()
    for truth, guess in zip(gold, predicted):
        found = set(guess.entities)
        for span in inner_entities(truth.entities):
            inner.add(in_gold=True, found=span in found)
    kinds = carried_kinds(gold, predicted)
    return replace(
        scores,
        unreachable=sum(count_unreachable(document.entities) for document in gold),
        inner=inner,
        identifiers=score_cover(gold, predicted),
        carried={kind: score_views(carried_facts(kind, gold, predicted)) for kind in kinds},
    )
