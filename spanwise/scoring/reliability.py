"""Whether predictions with a score of 0.9 are right nine times in ten."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from spanwise.scoring.calibration import Outcome

BINS = 10


class Bin(NamedTuple):
    low: float
    predictions: int
    mean_score: float
    precision: float


def reliability_bins(outcomes: Sequence[Outcome]) -> list[Bin]:
    """The equal bins of score that hold a prediction."""
    binned: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for _, score, is_right in outcomes:
        binned[min(int(score * BINS), BINS - 1)].append((score, is_right))
    return [
        Bin(index / BINS, len(pairs), *(sum(column) / len(pairs) for column in zip(*pairs)))
        for index, pairs in enumerate(binned)
        if pairs
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The gap between score and precision that a prediction can expect."""
    total = sum(each.predictions * abs(each.mean_score - each.precision) for each in bins)
    return total / max(sum(each.predictions for each in bins), 1)
