"""Each group's F1 with its interval, and for each pair whether one really beats the other."""

from __future__ import annotations

import statistics
from itertools import combinations
from typing import Any, Dict, Iterator, Sequence

import numpy as np

from spanwise.corpus.grouping import Groups, link_documents, link_duplicates, link_patients
from spanwise.errors import tr
from spanwise.reports.groups import Group
from spanwise.reports.measures import Measure, find_measures
from spanwise.scoring.agreement import NOT_ACCURACY
from spanwise.scoring.bootstrap import CONFIDENCE, RESAMPLES, Resampled, estimate, holm, resample
from spanwise.text.document import Document

_FEW_DOCUMENTS = 30

_Systems = Dict[str, Resampled]  # By a group's letter.


def compare_groups(groups: Sequence[Group], split: str) -> dict[str, Any]:
    """The content of `spanwise compare --json`. Scores run from 0 to 1."""
    runs = [run for group in groups for run in group.runs]
    gold = runs[0].gold.documents
    clusters, measures = independent_records(gold), list(find_measures(runs))
    main, *further = _resampled(measures, groups, clusters)
    can_test = len(clusters) > 1
    return {
        "task": runs[0].scores.task,
        "split": split,
        "records": len(gold),
        "documents": len(clusters),
        "confidence": CONFIDENCE,
        "resamples": RESAMPLES,
        "groups": [_summary(group, main[group.letter]) for group in groups],
        "comparisons": _comparisons(main) if can_test else [],
        "further": [
            {
                "measure": measure.name,
                "view": measure.view or None,
                "groups": {letter: _estimated(system) for letter, system in systems.items()},
                "comparisons": _comparisons(systems) if can_test else [],
            }
            for measure, systems in zip(measures[1:], further)
        ],
        "notes": list(_notes(groups, len(clusters))),
    }


def independent_records(gold: Sequence[Document]) -> list[list[int]]:
    """Records that are not independent are resampled as one: a patient's or a document's.

    Where neither is known, copies are.
    """
    groups = Groups(len(gold))
    groups.join([*link_documents(gold), *link_patients(gold)] or link_duplicates(gold, near=False))
    return [each for each in groups.members() if any(gold[at].text.strip() for at in each)]


def by_cluster(runs: Sequence[np.ndarray], clusters: Sequence[Sequence[int]]) -> np.ndarray:
    """`[runs, clusters, 3]`, from each run's counts by record."""
    order = [record for members in clusters for record in members]
    starts = np.cumsum([0, *map(len, clusters[:-1])])
    return np.array([np.add.reduceat(counts[order], starts) for counts in runs])


def _resampled(
    measures: Sequence[Measure], groups: Sequence[Group], clusters: Sequence[Sequence[int]]
) -> list[_Systems]:
    """Every measure of every group, on the same resamples."""
    systems = {}
    for number, measure in enumerate(measures):
        counts, having = iter(measure.counts), set(map(id, measure.runs))
        for group in groups:
            seeds = [next(counts) for _ in group.runs]
            if having.intersection(map(id, group.runs)):
                systems[number, group.letter] = by_cluster(seeds, clusters)
    resampled: list[_Systems] = [{} for _ in measures]
    for (number, letter), system in zip(systems, resample(list(systems.values()))):
        resampled[number][letter] = system
    return resampled


def _estimated(system: Resampled) -> dict[str, Any]:
    value, low, high, _ = estimate(system)
    return {"value": value, "interval": [low, high] if system.shifts.any() else None}


def _summary(group: Group, system: Resampled) -> dict[str, Any]:
    f1, scores = _estimated(system), [run.scores for run in group.runs]
    unseen = [each.unseen.sentences for each in scores if each.unseen]
    has_unseen = len(unseen) == len(scores) and all(counts.gold for counts in unseen)
    return {
        "letter": group.letter,
        "name": group.name,
        "settings": group.differences,
        "runs": [
            {"path": str(run.path), "seed": run.settings.get("seed"), "f1": run.scores.f1}
            for run in group.runs
        ],
        "precision": statistics.mean(each.precision for each in scores),
        "recall": statistics.mean(each.recall for each in scores),
        "f1": f1["value"],
        "f1_deviation": statistics.stdev(each.f1 for each in scores) if len(scores) > 1 else None,
        "f1_interval": f1["interval"],
        "unseen_sentences_f1": statistics.mean(each.f1 for each in unseen) if has_unseen else None,
    }


def _comparisons(systems: _Systems) -> list[dict[str, Any]]:
    pairs = list(combinations(systems, 2))
    gaps = [estimate(systems[second], systems[first]) for first, second in pairs]
    comparisons = []
    for (first, second), gap, p_value in zip(pairs, gaps, holm([gap.p_value for gap in gaps])):
        ahead = second if gap.value > 0 else first
        comparisons.append(
            {
                "first": first,
                "second": second,
                "difference": gap.value,
                "interval": [gap.low, gap.high],
                "p_value": p_value,
                "better": ahead if p_value < 1 - CONFIDENCE else None,
            }
        )
    return comparisons


def _notes(groups: Sequence[Group], documents: int) -> Iterator[str]:
    if groups[0].runs[0].scores.is_agreement:
        yield NOT_ACCURACY
    lone = [group.letter for group in groups if len(group.runs) == 1]
    if lone:
        yield (
            tr(
                "{}: one seed, so the intervals leave out seed noise. They judge this "
                "trained model, not its settings. Three seeds or more judge the settings.",
                ", ".join(lone),
            )
        )
    if documents < _FEW_DOCUMENTS:
        yield tr("With only {} independent document(s), the intervals are too narrow.", documents)
    if any("training_data" in group.differences for group in groups):
        yield tr("The groups were trained on different data, so their unseen sentences differ too.")
    for group in groups:
        for name, counts in group.runs[0].scores.per_type.items():
            if any(run.types and name not in run.types for run in group.runs):
                yield (
                    tr(
                        "{} lacks the type {!r}: its {:,} entities count as missed.",
                        group.letter,
                        name,
                        counts.gold,
                    )
                )
