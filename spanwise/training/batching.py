"""Every batch of a run, decided beforehand from the seed, so that any step can be resumed."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

# Windows are sorted by length within shuffled pools of this many steps. Larger pools would pad
# less, but put the same windows, and a sentence's duplicates, together in every epoch.
_STEPS_PER_POOL = 16


class WindowSizes(NamedTuple):
    pieces: np.ndarray  # [windows], with [CLS] and [SEP].
    units: np.ndarray  # [windows]


class BatchPlan:
    """A step is one update of the weights, made from one batch or, with accumulation, several."""

    def __init__(
        self,
        sizes: WindowSizes,
        batch_size: int,
        epochs: float,
        seed: int,
        batches_per_step: int = 1,
    ) -> None:
        self.window_count = len(sizes.pieces)
        step_size = batch_size * batches_per_step
        self.steps_per_epoch = math.ceil(self.window_count / step_size)
        self.step_count = max(1, round(self.steps_per_epoch * epochs))
        self.units_per_step = float(sizes.units.sum()) / self.steps_per_epoch

        steps: list[np.ndarray] = []
        for epoch in range(math.ceil(self.step_count / self.steps_per_epoch)):
            steps += _epoch_steps(sizes.pieces, step_size, seed, epoch)
        del steps[self.step_count :]
        self.step_pieces = [int(sizes.pieces[step].sum()) for step in steps]
        self.step_units = [int(sizes.units[step].sum()) for step in steps]

        by_step = [np.split(step, range(batch_size, len(step), batch_size)) for step in steps]
        batches = [batch for step in by_step for batch in step]
        self.batch_count = len(batches)
        self.windows = np.concatenate(batches).astype(np.int32)  # Batch after batch.
        self.bounds = np.cumsum([0, *map(len, batches)])  # [batches + 1], into `windows`.
        self._first_batches = np.cumsum([0, *map(len, by_step)])  # [steps + 1]
        self.ends_step = np.zeros(self.batch_count, bool)
        self.ends_step[self._first_batches[1:] - 1] = True

    def first_batch(self, step: int) -> int:
        return int(self._first_batches[step])

    def epoch_of(self, step: int) -> float:
        """How many epochs are done after `step` steps."""
        return step / self.steps_per_epoch


def _epoch_steps(pieces: np.ndarray, step_size: int, seed: int, epoch: int) -> list[np.ndarray]:
    random = np.random.RandomState([seed, epoch])  # Its sequence is fixed across NumPy releases.
    shuffled = random.permutation(len(pieces))
    pool_size = step_size * _STEPS_PER_POOL
    steps = []
    for pool in np.split(shuffled, range(pool_size, len(shuffled), pool_size)):
        pool = pool[np.argsort(-pieces[pool], kind="stable")]
        steps += np.split(pool, range(step_size, len(pool), step_size))
    steps = [steps[index] for index in random.permutation(len(steps))]
    if epoch == 0:
        # The largest step goes first: if memory is short, the run fails at once. Attention and
        # the heads grow with its padded size, and the dense layers with its real pieces.
        sizes = [(len(step) * pieces[step].max(), pieces[step].sum()) for step in steps]
        steps.insert(0, steps.pop(sizes.index(max(sizes))))
    return steps
