"""How far an F1, or the gap between two, could be from its true value.

Two things are chance: which documents are in the test set, and each run's seed. The first is
measured by resampling documents, the same ones for every run. Seeds are too few to resample, so
their part is drawn from Student's t, with Welch's degrees of freedom.

S = seeds, D = documents, R = resamples.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

CONFIDENCE = 0.95
RESAMPLES = 4000
_WEIGHTS_AT_ONCE = 2**22
# So few documents may all agree by chance, and so do their resamples. Then each counts as a few
# trials of Wilson's interval, because a note's entities are often right or wrong together.
FEW_DOCUMENTS, _TRIALS_IN_A_DOCUMENT, _Z = 20, 4, 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float  # Two-sided, against a true value of 0.


class Resampled(NamedTuple):
    """One system: some runs that differ only in their seed."""

    f1: np.ndarray  # [S]
    shifts: np.ndarray  # [R, S]: each resample's F1, less `f1`.
    trials: float  # Infinite where the resamples are to be trusted alone.

    @property
    def seed_variance(self) -> float:
        """That of the mean F1, beyond what resampling documents already shows.

        Runs also differ by erring on different documents. That part is in `shifts`, and would
        otherwise be counted twice.
        """
        seeds = len(self.f1)
        if seeds < 2:
            return 0.0
        from_documents = self.shifts.var(axis=1, ddof=1).mean()
        return float(max(self.f1.var(ddof=1) - from_documents, 0.0) / seeds)


def resample(
    systems: Sequence[np.ndarray], seed: int = 0, resamples: int = RESAMPLES
) -> list[Resampled]:
    """Each system is `[S, D, 3]`: the gold, found and correct entities of each document."""
    counts = np.concatenate(systems).astype(np.float64)
    documents = counts.shape[1]
    flat = counts.transpose(1, 0, 2).reshape(documents, -1)
    random, rows, sums = np.random.RandomState(seed), max(1, _WEIGHTS_AT_ONCE // documents), []
    for start in range(0, resamples, rows):
        size = min(rows, resamples - start)
        drawn = random.randint(documents, size=(size, documents))
        drawn += np.arange(size)[:, None] * documents
        weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        sums.append(weights.astype(np.float64) @ flat)
    f1 = _f1(counts.sum(axis=1))
    shifts = _f1(np.concatenate(sums).reshape(resamples, -1, 3)) - f1
    ends = np.cumsum([len(system) for system in systems])[:-1]
    trials = min(_TRIALS_IN_A_DOCUMENT * documents, max(counts[0, :, 0].sum(), 1))
    return [
        Resampled(own, moves, trials if documents < FEW_DOCUMENTS else np.inf)
        for own, moves in zip(np.split(f1, ends), np.split(shifts, ends, axis=1))
    ]


def estimate(system: Resampled, baseline: Resampled | None = None) -> Estimate:
    """The mean F1 of `system`, or how far it is above that of `baseline`."""
    sides = [(1, system)] + ([(-1, baseline)] if baseline else [])
    value = float(sum(sign * side.f1.mean() for sign, side in sides))
    errors = np.sum([sign * side.shifts.mean(axis=1) for sign, side in sides], axis=0)  # [R]
    variance = sum(side.seed_variance for _, side in sides)
    if variance:
        unsure = sum(side.seed_variance**2 / max(len(side.f1) - 1, 1) for _, side in sides)
        draws = np.random.RandomState(0).standard_t(variance**2 / unsure, len(errors))
        errors = errors + variance**0.5 * draws
    margin = float(np.quantile(np.abs(errors), CONFIDENCE))
    p_value = (1 + np.count_nonzero(np.abs(errors) >= abs(value) - 1e-12)) / (1 + len(errors))
    low, high = (value, value) if baseline else _wilson(value, system.trials)
    low, high = min(low, value - margin), max(high, value + margin)
    return Estimate(value, max(low, -1.0 if baseline else 0.0), min(high, 1.0), float(p_value))


def _wilson(share: float, trials: float) -> tuple[float, float]:
    pull = _Z**2 / float(trials)
    middle, half = share + pull / 2, (pull * (share * (1 - share) + pull / 4)) ** 0.5
    return (middle - half) / (1 + pull), (middle + half) / (1 + pull)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects for making several comparisons, so that 5% is the chance of any false finding."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def _f1(counts: np.ndarray) -> np.ndarray:
    f1: np.ndarray = 2 * counts[..., 2] / np.maximum(counts[..., 0] + counts[..., 1], 1)
    return f1
