"""Scores predicted entities against gold ones."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, Sequence

from spanwise.errors import InputError
from spanwise.scoring.attributes import AttributeScores, score_attributes
from spanwise.scoring.counts import Counts, total
from spanwise.scoring.matching import CORRECT, ERROR_KINDS, count_unreachable, match_entities
from spanwise.scoring.respacing import respace
from spanwise.scoring.seen import SeenIndex, Unseen, score_unseen, seen_index
from spanwise.text.document import Document

OVERLAP_RULE = (
    "not strict: a prediction counts if it overlaps a gold entity of its type, one to one"
)


@dataclass(frozen=True)
class Scores:
    """Strict means that span and type are both exact. Ratios run from 0 to 1."""

    records: int
    per_type: dict[str, Counts]  # Strict, for each type on either side, sorted.
    errors: dict[str, int]  # By kind.
    confusion: dict[tuple[str | None, str | None], int]  # (gold, predicted); None is no entity.
    unreachable: int  # Gold entities that any flat tagger misses, as they overlap others.
    repeated: int  # Entities listed again with the same span and type; each counts once.
    unseen: Unseen | None = None
    attributes: dict[str, AttributeScores] = field(default_factory=dict)  # Those on both sides.

    @property
    def micro(self) -> Counts:
        return total(self.per_type.values())

    @property
    def precision(self) -> float:
        return self.micro.precision

    @property
    def recall(self) -> float:
        return self.micro.recall

    @property
    def f1(self) -> float:
        return self.micro.f1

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
        return Counts(micro.gold, micro.found, micro.correct + self.errors["boundary"])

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
        attributes = {name: scores.to_dict() for name, scores in self.attributes.items()}
        return {
            **self.micro.to_dict(),
            "records": self.records,
            "per_type": {name: counts.to_dict() for name, counts in types.items()},
            "macro": self.macro,
            "overlap": {"rule": OVERLAP_RULE, **self.overlap.to_dict()},
            "errors": dict(self.errors),
            "confusion": {
                "gold_to_predicted": paired,
                "missed": {name: confusion.get((name, None), 0) for name in types},
                "spurious": {name: confusion.get((None, name), 0) for name in types},
            },
            "unreachable_gold": self.unreachable,
            "repeated_entities": self.repeated,
            **(self.unseen.to_dict() if self.unseen else {}),
            **({"attributes": attributes} if attributes else {}),
        }


def score_documents(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    train: Sequence[Document] | SeenIndex | None = None,
) -> Scores:
    """Scores each prediction against the gold document in the same position.

    All the gold counts, nested entities included. `train` adds scores on what it does not hold.
    """
    if len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold):,} gold records but {len(predicted):,} predicted ones",
            "Give one prediction for each gold record, in the same order.",
        )
    repeated = sum(
        len(document.entities) - len(set(document.entities)) for document in (*gold, *predicted)
    )
    predicted = [respace(prediction, document) for document, prediction in zip(gold, predicted)]
    per_type: dict[str, Counts] = defaultdict(Counts)
    kinds: Counter[str] = Counter()
    confusion: Counter[tuple[str | None, str | None]] = Counter()
    for document, prediction in zip(gold, predicted):
        for kind, wanted, found in match_entities(document.entities, prediction.entities):
            kinds[kind] += 1
            confusion[wanted.type if wanted else None, found.type if found else None] += 1
            if wanted:
                per_type[wanted.type].add(in_gold=True, found=kind == CORRECT)
            if found and kind != CORRECT:
                per_type[found.type].add(in_gold=False, found=True)
    index = train if train is None or isinstance(train, dict) else seen_index(train)
    return Scores(
        records=len(gold),
        per_type=dict(sorted(per_type.items())),
        errors={kind: kinds[kind] for kind in ERROR_KINDS},
        confusion=dict(confusion),
        unreachable=sum(count_unreachable(document.entities) for document in gold),
        repeated=repeated,
        unseen=None if index is None else score_unseen(gold, predicted, index),
        attributes=score_attributes(gold, predicted),
    )
