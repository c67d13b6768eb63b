"""The one decoder: Viterbi and forward-backward over the legal label sequences.

N is the number of units in all the documents of a call, and K the number of tags (the labels
without their three markers).
"""

from __future__ import annotations

from itertools import repeat
from typing import Any, Callable, Iterable, NamedTuple, Sequence

import numpy as np

from spanwise.tasks.entities.stepping import AllSteps, BestSteps
from spanwise.tasks.entities.transitions import legal_transitions
from spanwise.text.document import Span
from spanwise.text.labels import LabelSet

# Keeps every legal step's weight above zero in float64, however far apart the scores are.
_LOWEST_EXPONENT = -150.0
_WALK = 200  # Rows between two places from which a long document is stepped through.
_TOLERANCE = 1e-10


class ExpectedCounts(NamedTuple):
    """How often each label, and each step between two, occurs in a document's average path."""

    tags: np.ndarray  # [units, labels]
    pairs: np.ndarray  # [from, to], with the steps from the start marker and to the stop marker.


class Decoder:
    """Turns emissions into spans. A softmax head is the case of zero transitions."""

    def __init__(self, labels: LabelSet, transitions: Any = None) -> None:
        """`transitions`: scores `[labels, labels]`, from and to."""
        self.labels = labels
        self._tag_ids = np.array([index for index, tag in enumerate(labels.tags) if tag])
        scores = np.where(legal_transitions(labels), 0.0, -np.inf)
        if transitions is not None:
            scores = scores + np.reshape(transitions, scores.shape)
        self._transitions = scores  # [labels, labels]
        self._first = scores[labels.start_id, self._tag_ids]  # [K]
        self._next = scores[np.ix_(self._tag_ids, self._tag_ids)]  # [K, K]
        self._steps = _weights(self._next - self._next.max())  # [K, K]
        self._last = scores[self._tag_ids, labels.stop_id]  # [K]
        self._continues = np.array([tag.role in "IE" for tag in labels.tags if tag])  # [K]
        self._best_steps = BestSteps(self._next, self._continues)
        self._forwards = AllSteps(self._steps, self._continues)
        self._backwards = AllSteps(self._steps.T, self._continues[:, None])
        self._types = np.array([tag.type for tag in labels.tags if tag], object)  # [K]
        self._is_outside = self._tag_ids == labels.outside_id  # [K]

    def decode(
        self,
        emissions: Sequence[np.ndarray],
        with_scores: bool = True,
        calibrate: Callable[[float], float] = float,
    ) -> list[list[Span]]:
        """The spans of each document's best path, from its emissions `[units, labels]`.

        A span's score is the probability of all the paths that hold exactly that span and type.
        """
        layout = _Layout([len(document) for document in emissions])
        if not layout.total:
            return [[] for _ in emissions]
        scores = self._tag_scores(emissions, layout)
        path = self._viterbi(scores, layout)  # [N]
        # The path is legal, so a stretch is a tag that continues nothing, and those that follow it.
        edges = np.append(np.flatnonzero(~self._continues[path]), layout.total)
        kept = np.flatnonzero(~self._is_outside[path[edges[:-1]]])
        starts, ends = edges[kept], edges[kept + 1]
        chances: Iterable[float | None] = repeat(None)
        if with_scores:
            probabilities = self._probabilities(scores, layout, path, edges)[kept]
            chances = map(calibrate, probabilities.tolist())
        offsets = layout.first_rows[np.searchsorted(layout.last_rows, starts)]
        places = ((starts - offsets).tolist(), (ends - offsets).tolist())
        spans = list(map(Span, *places, self._types[path[starts]].tolist(), repeat(""), chances))
        return [spans[slice(*each)] for each in np.searchsorted(starts, layout.bounds).tolist()]

    def confidence(self, emissions: np.ndarray) -> np.ndarray:
        """For each unit of one document, the probability of its likeliest tag."""
        layout = _Layout([len(emissions)])
        if not layout.total:
            return np.zeros(0)
        marginals, _ = self._forward_backward(self._tag_scores([emissions], layout), layout)
        return np.asarray(marginals.max(axis=1))

    def expected_counts(self, emissions: Sequence[np.ndarray]) -> list[ExpectedCounts]:
        """For each document, of which none may be empty."""
        layout, ids = _Layout([len(document) for document in emissions]), self._tag_ids
        marginals, after = self._forward_backward(self._tag_scores(emissions, layout), layout)
        # P(a, then b) is P(a) times b's share of the paths that go on from a.
        leaving = marginals[:-1] / np.maximum(self._backwards(after[1:]), 1e-300)  # [N - 1, K]
        counts = []
        for start, stop in layout.bounds:
            tags = np.zeros((stop - start, len(self.labels)))
            tags[:, ids] = marginals[start:stop]
            pairs = np.zeros_like(self._transitions)
            inner = leaving[start : stop - 1].T @ after[start + 1 : stop]
            pairs[np.ix_(ids, ids)] = inner * self._steps
            pairs[self.labels.start_id], pairs[:, self.labels.stop_id] = tags[0], tags[-1]
            counts.append(ExpectedCounts(tags, pairs))
        return counts

    def margin(
        self, emissions: np.ndarray, path: Sequence[int], start: int, stretch: Sequence[int]
    ) -> float:
        """The log-odds of a path of label ids against the same with `stretch` put in at `start`."""
        stop = start + len(stretch)
        before = path[start - 1] if start else self.labels.start_id
        after = path[stop] if stop < len(path) else self.labels.stop_id

        def score(ids: Sequence[int]) -> float:
            steps = self._transitions[[before, *ids], [*ids, after]]
            return float(steps.sum() + emissions[np.arange(start, stop), list(ids)].sum())

        return score(path[start:stop]) - score(stretch)

    def _tag_scores(self, emissions: Sequence[np.ndarray], layout: _Layout) -> np.ndarray:
        # [N, K]. Indexing would lay it out by columns, and each step reads rows.
        scores: np.ndarray = np.concatenate(emissions).take(self._tag_ids, 1).astype(np.float64)
        scores[layout.first_rows] += self._first
        scores[layout.last_rows] += self._last
        return scores

    def _viterbi(self, scores: np.ndarray, layout: _Layout) -> np.ndarray:
        into = np.ascontiguousarray(self._next.T)  # [to, from]
        # [N, K]: the best score of a path that ends here with this tag, less the row's highest.
        best = scores.copy()

        def extend(rows: np.ndarray) -> np.ndarray:
            totals = (self._best_steps(best.take(rows - 1, 0)) + scores.take(rows, 0)).T.copy()
            return np.asarray(totals - totals.max(axis=0)).T

        layout.scan(best, extend, 1)
        path: np.ndarray = best.argmax(axis=1)  # Right for last rows; the scan mends the others.

        def trace(rows: np.ndarray) -> np.ndarray:
            return np.asarray((best.take(rows, 0) + into.take(path[rows + 1], 0)).argmax(axis=1))

        layout.scan(path, trace, -1)
        return path

    def _forward_backward(
        self, scores: np.ndarray, layout: _Layout
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each tag's probability, and the weight of the paths that go on from it. Both `[N, K]`."""
        highest = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], 1)
        weights = _weights(scores - highest)  # [N, K]

        def paths(steps: AllSteps, way: int) -> np.ndarray:
            """Rows are normalised, so only ratios within a row mean anything."""
            held = _normalised(weights)

            def extend(rows: np.ndarray) -> np.ndarray:
                return _normalised(steps(held.take(rows - way, 0)) * weights.take(rows, 0))

            layout.scan(held, extend, way)
            return held

        before, after = paths(self._forwards, 1), paths(self._backwards, -1)  # With the unit's own.
        beyond = np.roll(self._backwards(after), -1, axis=0)
        beyond[layout.last_rows] = 1
        return _normalised(before * beyond), after

    def _probabilities(
        self, scores: np.ndarray, layout: _Layout, path: np.ndarray, edges: np.ndarray
    ) -> np.ndarray:
        """Of each stretch of the path, from one of `edges` to the next."""
        marginals, after = self._forward_backward(scores, layout)
        # Given the emissions, tags are a Markov chain: P(span) is P(its first tag), times
        # P(each next tag | the one before), times P(the tag after it continues nothing).
        firsts, lasts = edges[:-1], edges[1:] - 1
        following = _normalised(self._steps.take(path, 0) * np.roll(after, -1, axis=0))  # [N, K]
        factors = following[np.arange(layout.total), np.roll(path, -1)]  # [N]
        factors[lasts] = following.take(lasts, 0) @ ~self._continues
        factors[layout.last_rows] = 1.0
        chances = marginals[firsts, path[firsts]] * np.multiply.reduceat(factors, firsts)
        return np.asarray(np.minimum(chances, 1.0))


class _Layout:
    """Documents laid end to end in N rows, to be stepped through side by side."""

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array(lengths, dtype=np.int64)
        stops = np.cumsum(sizes)
        self.total = int(sizes.sum())
        self.bounds = list(zip((stops - sizes).tolist(), stops.tolist()))
        self.first_rows, self.last_rows = (stops - sizes)[sizes > 0], stops[sizes > 0] - 1
        self._long = (stops - sizes)[sizes > 2 * _WALK], stops[sizes > 2 * _WALK] - 1

    def scan(self, values: np.ndarray, step: Callable[[np.ndarray], np.ndarray], way: int) -> None:
        """Sets each row to what `step` makes of the one before it (`way` 1) or after it (-1).

        A long document is stepped through from many places at once, each with a wrong start. Each
        walk goes on over the next one's rows until it changes nothing: a start is soon forgotten.
        """
        starts, ends = (self.first_rows, self.last_rows)[::way]
        is_end, is_done, is_start = np.zeros((3, self.total), bool)
        is_end[ends] = is_start[starts] = True
        for first, last in zip(*self._long):
            is_start[first + _WALK : last - _WALK // 2 : _WALK] = True
        rows = np.flatnonzero(is_start & ~is_end) + way
        while len(rows):
            new, goes_on = step(rows), ~is_end[rows]
            again = np.flatnonzero(is_done[rows])
            if len(again):
                old = values.take(rows[again], 0)
                same = _is_close(new.take(again, 0), old)
                goes_on[again] &= ~(same if same.ndim == 1 else same.all(axis=1))
            values[rows], is_done[rows] = new, True
            rows = rows[goes_on] + way


def _is_close(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """As `np.isclose`, whose checks take longer than a step does."""
    with np.errstate(invalid="ignore"):
        return np.asarray((new == old) | (np.abs(new - old) < _TOLERANCE * np.abs(old)))


def _weights(scores: np.ndarray) -> np.ndarray:
    weights: np.ndarray = np.exp(np.maximum(scores, _LOWEST_EXPONENT))
    weights[scores == -np.inf] = 0
    return weights


def _normalised(rows: np.ndarray) -> np.ndarray:
    sums = rows @ np.ones(rows.shape[1])  # Several times as fast as a sum along a short axis.
    normalised: np.ndarray = rows * (1 / np.maximum(sums, 1e-300))[:, None]
    return normalised
