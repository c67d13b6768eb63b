"""What is compared: the task's F1, and the further scores that its facts allow."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence

import numpy as np

from spanwise.errors import tr
from spanwise.reports.runs import ScoredRun
from spanwise.scoring.facts import Sides, paired_facts
from spanwise.scoring.matching import inner_entities
from spanwise.scoring.views import VIEWS, Kind, carried_facts


class Measure(NamedTuple):
    name: str
    view: str  # `matched` or `end_to_end`, for what predicted entities carry.
    counts: list[np.ndarray]  # For each run, `[records, 3]`: gold, found and correct.
    runs: Sequence[ScoredRun]  # Those that predict such facts at all.


def find_measures(runs: Sequence[ScoredRun]) -> Iterator[Measure]:
    """The first is the task's own F1. Only one kind of fact is held at a time."""
    yield from _own_measures(runs)
    for kind in sorted({kind for run in runs for kind in run.scores.carried}):
        yield from _carried_measures(kind, runs)


def _own_measures(runs: Sequence[ScoredRun]) -> Iterator[Measure]:
    task, gold = runs[0].scores.task, runs[0].gold.documents
    facts = [paired_facts(task, gold, run.predicted) for run in runs]
    yield Measure("F1", "", list(map(count_facts, facts)), runs)
    if task in ("attributes", "codes"):
        for name, counts in _scores_of(task, facts):
            yield Measure(name, "", counts, runs)
    if runs[0].scores.inner.gold:
        inner = [inner_entities(document.entities) for document in gold]
        counts = [_as_recall(count_facts(list(map(Sides.about, each, inner)))) for each in facts]
        yield Measure(tr("Recall of inner entities"), "", counts, runs)


def _carried_measures(kind: Kind, runs: Sequence[ScoredRun]) -> Iterator[Measure]:
    carried = [carried_facts(kind, runs[0].gold.documents, run.predicted) for run in runs]
    having = [run for run in runs if kind in run.scores.carried]
    for view in VIEWS:
        for name, counts in _scores_of(kind.task, [getattr(each, view) for each in carried]):
            yield Measure(name, view, counts, having)


def _scores_of(task: str, facts: list[list[Sides]]) -> Iterator[tuple[str, list[np.ndarray]]]:
    if task == "relations":
        yield tr("F1 of relations"), list(map(count_facts, facts))
    elif task == "codes":
        yield tr("Accuracy of codes"), [_as_recall(count_facts(each)) for each in facts]
    else:  # The commonest value would swamp a mean over all.
        for row in sorted({fact.type for each in facts for sides in each for fact in sides.gold}):
            yield tr("F1 of {}", row), [count_facts(each, row) for each in facts]


def count_facts(facts: Sequence[Sides], row: str | None = None) -> np.ndarray:
    """`[records, 3]`: the gold, found and correct facts of one row, or of all."""
    sets = ((gold, found, gold & found) for gold, found, _ in facts)
    return np.array([[sum(row in (None, f.type) for f in side) for side in each] for each in sets])


def _as_recall(counts: np.ndarray) -> np.ndarray:
    """With as many found as there are gold, F1 is recall."""
    recall: np.ndarray = counts[:, [0, 0, 2]]
    return recall
