"""Whether entities with a score of 0.9 are right nine times in ten."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from spanwise.text.document import Document

BINS = 10


class Bin(NamedTuple):
    low: float
    entities: int
    mean_score: float
    precision: float


def reliability_bins(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Bin]:
    """The equal bins of score that hold an entity."""
    outcomes: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for truth, guess in zip(gold, predicted):
        right = set(truth.entities)
        for span in guess.entities:
            if span.score is not None:
                outcomes[min(int(span.score * BINS), BINS - 1)].append((span.score, span in right))
    return [
        Bin(index / BINS, len(pairs), *(sum(column) / len(pairs) for column in zip(*pairs)))
        for index, pairs in enumerate(outcomes)
        if pairs
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The gap between score and precision that an entity can expect."""
    total = sum(each.entities * abs(each.mean_score - each.precision) for each in bins)
    return total / max(sum(each.entities for each in bins), 1)
