"""A small network that picks one of several choices by their measures, in NumPy."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import numpy as np

_HIDDEN, _BATCH = 48, 32
_EPOCHS, _FEWEST_STEPS, _WARMUP_STEPS = 20, 300, 20
_LEAST_SPREAD = 0.2  # A measure that barely varied in training must not swamp the rest later.
_RATE, _DECAY, _PRIOR = 4e-3, 3e-3, 3.0


class Network(NamedTuple):
    """A layer of ReLUs beside a linear map. It sees each measure, and its gap to the highest.

    The first measure is a logit that it only corrects, so with few lessons it stays near that.
    """

    mean: np.ndarray
    spread: np.ndarray
    hidden: np.ndarray
    bias: np.ndarray
    output: np.ndarray
    linear: np.ndarray

    def logits(self, measures: np.ndarray) -> np.ndarray:
        """From `[choices, measures]` to `[choices]`."""
        return self._forward(_with_gaps(measures))[-1]

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        start, inputs = inputs[:, 0], (inputs - self.mean) / self.spread
        active = np.maximum(inputs @ self.hidden + self.bias, 0)
        return inputs, active, start + active @ self.output + inputs @ self.linear

    @classmethod
    def fit(cls, measures: Sequence[np.ndarray], right: Sequence[np.ndarray], seed: int) -> Network:
        """Adam on the cross-entropy. Each of `right` marks one or more of its choices."""
        random = np.random.RandomState(seed)
        given = list(map(_with_gaps, measures))
        sample = np.concatenate(given[:: 1 + len(given) // 2000])
        width = sample.shape[1]
        start = (
            *(sample.mean(0), sample.std(0) + _LEAST_SPREAD),
            *(random.randn(width, _HIDDEN) / 2 / math.sqrt(width), np.zeros(_HIDDEN)),
            *(random.randn(_HIDDEN) / 10, np.zeros(width)),
        )
        network = cls(*(each.astype(np.float32) for each in start))
        learnt = [(each, np.zeros_like(each), np.zeros_like(each)) for each in network[2:]]
        steps = max(_EPOCHS * len(given) // _BATCH, _FEWEST_STEPS)
        epochs = range(1 + steps * _BATCH // len(given))
        order = np.concatenate([random.permutation(len(given)) for _ in epochs])
        for step in range(steps):
            batch = order[step * _BATCH : (step + 1) * _BATCH]
            gradients = network._gradients([given[i] for i in batch], [right[i] for i in batch])
            rate = _RATE * min((step + 1) / _WARMUP_STEPS, 1 - step / steps)
            for gradient, (weights, mean, square) in zip(gradients, learnt):
                gradient += (_DECAY + _PRIOR / len(given)) * weights
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weights -= rate * mean / (np.sqrt(square) + 1e-8)
        return network

    def _gradients(
        self, given: Sequence[np.ndarray], right: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        inputs, active, logits = self._forward(np.concatenate(given))
        apart = np.split(logits, np.cumsum(list(map(len, given)))[:-1])
        errors = np.concatenate(list(map(error_of, apart, right))) / len(given)
        inner = np.outer(errors, self.output) * (active > 0)
        return [inputs.T @ inner, inner.sum(0), errors @ active, errors @ inputs]


def softmax(logits: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(logits - logits.max())
    odds /= odds.sum()
    return odds


def error_of(logits: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The cross-entropy's gradient, where the right choices share the target."""
    errors = softmax(logits)
    errors -= right / right.sum()
    return errors


def _with_gaps(measures: np.ndarray) -> np.ndarray:
    return np.hstack([measures, measures - measures.max(0)]).astype(np.float32)
