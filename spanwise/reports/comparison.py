"""Each group's F1 with its interval, and for each pair whether one really beats the other."""

from __future__ import annotations

import statistics
from itertools import combinations
from typing import Any, Iterator, Sequence

import numpy as np

from spanwise.audit.grouping import Groups, link_documents, link_duplicates
from spanwise.reports.groups import Group
from spanwise.reports.runs import ScoredRun
from spanwise.scoring import Scores
from spanwise.scoring.bootstrap import CONFIDENCE, RESAMPLES, Resampled, estimate, holm, resample
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet

_ATTRIBUTE_KEYS = ("matched_f1", "end_to_end_f1")
_FEW_DOCUMENTS = 30


def compare_groups(groups: Sequence[Group], split: str) -> dict[str, Any]:
    """The content of `spanwise compare --json`. Scores run from 0 to 1."""
    gold = groups[0].runs[0].gold
    clusters = _clusters(gold)
    systems = resample([np.array([_counts(run, clusters) for run in g.runs]) for g in groups])
    return {
        "split": split,
        "records": len(gold),
        "documents": len(clusters),
        "confidence": CONFIDENCE,
        "resamples": RESAMPLES,
        "groups": [_summary(group, system) for group, system in zip(groups, systems)],
        "comparisons": _comparisons(groups, systems) if len(clusters) > 1 else [],
        "notes": list(_notes(groups, len(clusters))),
    }


def _clusters(gold: Sequence[Document]) -> list[list[int]]:
    """Records that are not independent are resampled as one: a document's, or else copies."""
    groups = Groups(len(gold))
    groups.join(list(link_documents(gold)) or link_duplicates(gold, near=False))
    return [members for members in groups.members() if gold[members[0]].text.strip()]


def _counts(run: ScoredRun, clusters: Sequence[Sequence[int]]) -> np.ndarray:
    """`[clusters, 3]`: gold, found and correct."""
    pairs = [
        (set(gold.entities), set(ours.entities)) for gold, ours in zip(run.gold, run.predicted)
    ]
    counts = np.array([(len(gold), len(ours), len(gold & ours)) for gold, ours in pairs])
    return np.array([counts[members].sum(axis=0) for members in clusters])


def _summary(group: Group, system: Resampled) -> dict[str, Any]:
    f1, scores = estimate(system), [run.scores for run in group.runs]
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
        "f1": f1.value,
        "f1_deviation": statistics.stdev(each.f1 for each in scores) if len(scores) > 1 else None,
        "f1_interval": [f1.low, f1.high] if system.shifts.any() else None,
        "unseen_sentences_f1": statistics.mean(each.f1 for each in unseen) if has_unseen else None,
        **({"attributes": _attributes(scores)} if any(each.attributes for each in scores) else {}),
    }


def _attributes(scores: Sequence[Scores]) -> dict[str, dict[str, dict[str, float]]]:
    """Each value's mean F1 over the seeds. A seed that lacks the value scores 0."""
    means: dict[str, dict[str, dict[str, float]]] = {}
    for each in scores:
        for name, attribute in each.attributes.items():
            for value, counts in attribute.end_to_end.items():
                row = means.setdefault(name, {}).setdefault(
                    value, dict.fromkeys(_ATTRIBUTE_KEYS, 0)
                )
                for key, f1 in zip(_ATTRIBUTE_KEYS, (attribute.matched[value].f1, counts.f1)):
                    row[key] += f1 / len(scores)
    return means


def _comparisons(groups: Sequence[Group], systems: Sequence[Resampled]) -> list[dict[str, Any]]:
    pairs = list(combinations(range(len(groups)), 2))
    gaps = [estimate(systems[second], systems[first]) for first, second in pairs]
    comparisons = []
    for (first, second), gap, p_value in zip(pairs, gaps, holm([gap.p_value for gap in gaps])):
        ahead = groups[second if gap.value > 0 else first].letter
        comparisons.append(
            {
                "first": groups[first].letter,
                "second": groups[second].letter,
                "difference": gap.value,
                "interval": [gap.low, gap.high],
                "p_value": p_value,
                "better": ahead if p_value < 1 - CONFIDENCE else None,
            }
        )
    return comparisons


def _notes(groups: Sequence[Group], documents: int) -> Iterator[str]:
    lone = [group.letter for group in groups if len(group.runs) == 1]
    if lone:
        yield (
            f"{', '.join(lone)}: one seed, so the intervals leave out seed noise. They judge this "
            "trained model, not its settings. Three seeds or more judge the settings."
        )
    if documents < _FEW_DOCUMENTS:
        yield f"With only {documents} independent document(s), the intervals are too narrow."
    if any("training_data" in group.differences for group in groups):
        yield "The groups were trained on different data, so their unseen sentences differ too."
    for group in groups:
        for name, counts in group.runs[0].scores.per_type.items():
            if any(name not in LabelSet(run.info.labels).types for run in group.runs):
                yield (
                    f"{group.letter} lacks the type {name!r}: its {counts.gold:,} entities count "
                    "as missed."
                )
