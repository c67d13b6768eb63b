"""The decoder's steps, which are exact without trying every pair of tags. R = rows, K = tags."""

from __future__ import annotations

import numpy as np

_FEW_TAGS = 24  # Up to here, trying every pair is quicker,
_FEW_FOR_A_PRODUCT = 200  # and up to here a matrix product.


class BestSteps:
    """From paths' scores `[R, K]`, the best score with which each tag can follow, `[R, K]`.

    A tag that continues an entity follows one of two. Every other tag follows the same ones, of
    which only those can win that are closer to the best than the transitions are to each other.
    """

    def __init__(self, transitions: np.ndarray, continues: np.ndarray) -> None:
        """`transitions` is `[from, to]`, with minus infinity for an illegal step."""
        self._transitions = transitions
        self._sources = np.argsort(-transitions, axis=0)[:2]  # [2, K]
        self._weights = np.take_along_axis(transitions, self._sources, 0)
        free = transitions[:, ~continues]
        relative = free - free.max(axis=0)
        self._at_least, self._at_most = relative.min(axis=1), relative.max(axis=1)  # [K]

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if len(self._transitions) <= _FEW_TAGS:
            # Rows go last: NumPy is slow to take the highest along a short last axis.
            pairs = scores.T.copy()[:, None] + self._transitions[:, :, None]
            return np.asarray(pairs.max(axis=0)).T
        first, second = (scores.take(s, 1) + w for s, w in zip(self._sources, self._weights))
        best: np.ndarray = np.maximum(first, second)
        rows, assured, hopes = (
            np.arange(len(scores)),
            scores + self._at_least,
            scores + self._at_most,
        )
        sources = assured.argmax(axis=1)
        to_beat = assured[rows, sources]
        while len(rows):
            tried = scores[rows, sources, None] + self._transitions[sources]
            best[rows] = np.maximum(best[rows], tried)
            hopes[rows, sources] = -np.inf
            sources = hopes[rows].argmax(axis=1)
            goes_on = hopes[rows, sources] > to_beat[rows]
            rows, sources = rows[goes_on], sources[goes_on]
        return best


class AllSteps:
    """`rows @ weights`. Without a CRF, all but two entries of each column are the same."""

    def __init__(self, weights: np.ndarray, continues: np.ndarray) -> None:
        """`continues` marks the steps that go on inside an entity."""
        self._weights, inner = weights, weights * continues
        self._sources = np.argsort(-inner, axis=0)[:2]  # [2, K]
        self._inner = np.take_along_axis(inner, self._sources, 0)
        self._distinct, self._columns = np.unique(weights - inner, return_inverse=True, axis=1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if len(self._weights) <= max(_FEW_FOR_A_PRODUCT, 3 * self._distinct.shape[1]):
            return np.asarray(rows @ self._weights)
        first, second = (rows.take(s, 1) * w for s, w in zip(self._sources, self._inner))
        return np.asarray((rows @ self._distinct).take(self._columns.ravel(), 1) + first + second)
