"""Scores pairs from the graph's per-unit arrays, in NumPy. loss.py is the same in TensorFlow.

Two small networks judge each pair, and learn apart. One reads the text and the other only the
clues. The first tends to learn the training text by heart, which their mean tempers.

P = pairs, U = units, K = relation types, W = TEXT_WIDTH, H = the hidden width.
"""

from __future__ import annotations

import base64
from typing import Any, Mapping, NamedTuple

import numpy as np

from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.relations.clues import CLUE_ROWS

TEXT, TEXT_WIDTH = "text", 48  # The array that is pooled over a pair's ends and what lies between.
_HIDDEN = 64
JUDGES = ("text", "layout")
# Each judge's weights. What `shared` learns from one type of relation serves them all.
PARTS = ("kinds", "clues", "rivalry", "bias", "shared", "output")
WEIGHTS = ("reading", *(f"{judge}_{part}" for judge in JUDGES for part in PARTS))


class Inputs(NamedTuple):
    """Integers that describe pairs. Each head has all of its pairs here, one after another."""

    heads: Any  # [P]: from 0, the same for pairs that share a head.
    kinds: Any  # [P]: twice the link's number, and 1 more if the head comes first.
    starts: Any  # [P, 3]: the first unit of the head, the tail, and what lies between.
    stops: Any  # [P, 3]
    clues: Any  # [P, CLUES]


def weight_shapes(links: int, types: int) -> dict[str, tuple[int, int]]:
    rows = (2 * links, CLUE_ROWS, 2 * _HIDDEN, 1)
    of_a_judge = [*((count, _HIDDEN) for count in rows), (_HIDDEN, 1), (_HIDDEN, types)]
    return dict(zip(WEIGHTS, [(4 * TEXT_WIDTH, _HIDDEN), *of_a_judge * len(JUDGES)]))


def pack(values: Any) -> str:
    """A manifest would give each number a line."""
    return base64.b64encode(np.asarray(values, "<f4").tobytes()).decode()


def unpack(packed: str, shape: tuple[int, int]) -> np.ndarray:
    values = np.frombuffer(base64.b64decode(packed), "<f4").reshape(shape)
    if not np.isfinite(values).all():
        raise ValueError("a weight is not a number")
    return values


def log_odds(
    weights: Mapping[str, np.ndarray], arrays: Mapping[str, np.ndarray], inputs: Inputs
) -> np.ndarray:
    """`[P, K]`: of each type of relation, whether or not the pair's link has it."""
    head, tail, between = _pooled(arrays[TEXT], inputs.starts, inputs.stops).swapaxes(0, 1)
    read = np.hstack([head, tail, between, head * tail]) @ weights["reading"]  # [P, H]
    odds: np.ndarray = _pooled(arrays[EMISSIONS], inputs.starts[:, 0], inputs.stops[:, 0])
    firsts = np.flatnonzero(np.diff(inputs.heads, prepend=-1))
    for judge, seen in zip(JUDGES, (read, 0)):
        kinds, clues, rivalry, bias, shared, output = (weights[f"{judge}_{n}"] for n in PARTS)
        own = kinds[inputs.kinds] + seen
        for rows in inputs.clues.T:
            own += clues[rows]
        np.maximum(own, 0, out=own)
        best = np.maximum.reduceat(own, firsts)[inputs.heads]  # Of the pairs that share the head.
        odds += np.maximum(np.hstack([own, best]) @ rivalry + bias, 0) @ (shared + output)
    odds /= len(JUDGES)
    return odds


def _pooled(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The mean of `[U, any]` over each range; zero over none."""
    first, last = starts.min(), stops.max()
    sums = np.zeros((last - first + 1, values.shape[1]))
    np.cumsum(values[first:last], axis=0, dtype=sums.dtype, out=sums[1:])
    totals = sums[stops - first] - sums[starts - first]
    means: np.ndarray = totals / np.maximum(stops - starts, 1)[..., None]
    return means.astype(np.float32)
