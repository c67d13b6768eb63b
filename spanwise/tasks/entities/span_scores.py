"""How the span head's arrays score a span, in NumPy. `span_loss.py` trains the same sum.

A span's log-odds add up its first unit's score, its last unit's, those of the units in it, and the
product of a vector of each end. The vectors are turned by their positions, as in GlobalPointer, so
that the product knows the span's length. U = units, T = types.
"""

from __future__ import annotations

from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from spanwise.scoring.calibration import sigmoid
from spanwise.store.model_folder import EMISSIONS

# The emissions [U, 3T] say if any entity of a type begins, goes on, or ends at a unit. They are
# learnt sooner than spans are, and spare scoring nearly all of those.
BEGINS, INSIDE, ENDS = range(3)
PARTS, FIRST, LAST = "span_parts", "span_first", "span_last"  # [U, 3T], and twice [U, VECTOR_SIZE].
VECTOR_SIZE = 64
PRIOR = -5.0  # What log-odds start from, as nearly every answer is no.

_LEAST_EDGE = -4.6  # A begin or an end with less than 1% is not tried.
_PAIRS_AT_ONCE = 2**11
_TURNS = 10_000.0 ** -np.linspace(0, 1, VECTOR_SIZE // 2, endpoint=False)  # Radians for each unit.


def angles(positions: Any) -> Any:
    return positions[:, None] * _TURNS


def turned(vectors: Any, cosines: Any, sines: Any) -> tuple[Any, Any]:
    """The two halves of each vector, in NumPy or in TensorFlow."""
    left, right = vectors[..., : VECTOR_SIZE // 2], vectors[..., VECTOR_SIZE // 2 :]
    return left * cosines - right * sines, left * sines + right * cosines


class SpanScores:
    """Of documents laid end to end. Spans come as arrays of first units, last units and types."""

    def __init__(self, *documents: Mapping[str, np.ndarray]) -> None:
        sizes = [len(each[EMISSIONS]) for each in documents]
        self.edges = np.cumsum([0, *sizes])  # Where each document starts, and the last one stops.
        roles, parts, first, last = (
            np.concatenate([each[name] for each in documents])
            for name in (EMISSIONS, PARTS, FIRST, LAST)
        )
        count, width = roles.shape
        self.roles = roles.reshape(count, width // 3, 3) + PRIOR  # [U, T, 3]
        # An ensemble has its members' arrays side by side, and the mean of their log-odds.
        members = parts.shape[1] // width
        self._parts = parts.reshape(count, members, width // 3, 3)
        self._first, self._last = (v.reshape(count, members, VECTOR_SIZE) for v in (first, last))
        # A unit inside a span can only speak against it, by a softplus. np.logaddexp is slow.
        doubts = PRIOR - self._parts[..., INSIDE]
        against = (np.maximum(doubts, 0) + np.log1p(np.exp(-np.abs(doubts)))).mean(axis=1)
        self._against_before = np.zeros((count + 1, width // 3))  # [U + 1, T]
        np.cumsum(against, axis=0, dtype=np.float64, out=self._against_before[1:])

    def log_odds(self, first: np.ndarray, last: np.ndarray, types: np.ndarray) -> np.ndarray:
        steps, which = np.unique(last - first, return_inverse=True)
        turn = (f(angles(steps)).astype(np.float32)[which, None] for f in (np.cos, np.sin))
        vectors = np.concatenate(turned(self._last[last], *turn), axis=2)
        products = (self._first[first] * vectors).sum(axis=2) * VECTOR_SIZE**-0.5
        ends = self._parts[first, :, types, BEGINS] + self._parts[last, :, types, ENDS]
        inside = self._against_before[first, types] - self._against_before[last + 1, types]
        return np.asarray((ends + products).mean(axis=1) + inside + PRIOR)

    def likely(
        self, least: float, longest: int, breaks: Sequence[int] = ()
    ) -> Iterator[tuple[int, int, int, float]]:
        """Start, end, type and probability of each span above `least` that holds no break."""
        count = len(self.roles)
        # Numbered type by type, so that a begin's ends are one run of them.
        begins, ends = (np.flatnonzero(self.roles[:, :, r].T > _LEAST_EDGE) for r in (BEGINS, ENDS))
        walls, places = np.array([*breaks, count]), begins % max(count, 1)
        stops = self.edges[np.searchsorted(self.edges, places, "right")]
        room = np.minimum(walls[np.searchsorted(walls, places)], stops) - places
        lows = np.searchsorted(ends, begins)
        sizes = np.searchsorted(ends, begins + np.minimum(room, longest)) - lows
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _PAIRS_AT_ONCE))
        for some, low, size in zip(*(np.split(each, cuts) for each in (begins, lows, sizes))):
            chosen = np.arange(size.sum()) + np.repeat(low + size - np.cumsum(size), size)
            (types, first), last = np.divmod(np.repeat(some, size), count), ends[chosen] % count
            chances = sigmoid(self.log_odds(first, last, types))
            columns = (first, last + 1, types, chances)
            yield from zip(*(column[chances >= least].tolist() for column in columns))
