"""Every batch of a run, decided beforehand from the seed, so that any step can be resumed."""

from __future__ import annotations

import math
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

# Windows are sorted by length within shuffled pools of this many steps. Larger pools would pad
# less, but put the same windows, and a sentence's duplicates, together in every epoch.
_STEPS_PER_POOL = 16
FILLER = -1  # Stands in a batch that would be empty, and counts for nothing.


class WindowSizes(NamedTuple):
    pieces: np.ndarray  # [windows], with [CLS] and [SEP].
    units: np.ndarray  # [windows]
    taught: int = 0  # The first so many have only a teacher's labels.


class BatchPlan:
    """A step is one update of the weights. It takes one pass or, with accumulation, several.

    In a pass, each replica of the model runs one batch. Which windows make a step depends on
    neither `max_pieces` nor `replicas`.
    """

    def __init__(
        self,
        sizes: WindowSizes,
        batch_size: int,
        epochs: float,
        seed: int,
        batches_per_step: int = 1,
        *,
        max_pieces: int = 0,
        replicas: int = 1,
    ) -> None:
        """
        Args:
            batch_size: the most windows in a pass, over all replicas.
            max_pieces: the most in one batch, padding included; 0 is no limit.
        """
        self._like_this = partial(BatchPlan, sizes, batch_size, epochs, seed, batches_per_step)
        self.window_count = len(sizes.pieces)
        self.replicas = replicas
        step_size = batch_size * batches_per_step
        self.steps_per_epoch = math.ceil(self.window_count / step_size)
        self.step_count = max(1, round(self.steps_per_epoch * epochs))
        self.units_per_step = float(sizes.units.sum()) / self.steps_per_epoch

        # All of a teacher's labels come first, so that true ones have the last word.
        steps: list[np.ndarray] = []
        for start, stop in ((0, sizes.taught), (sizes.taught, self.window_count)):
            end, epochs_done = round(self.step_count * stop / self.window_count), count()
            while len(steps) < end:
                own = _epoch_steps(sizes.pieces[start:stop], step_size, seed, next(epochs_done))
                steps += [step + start for step in own]
            del steps[end:]
        self.step_pieces = [int(sizes.pieces[step].sum()) for step in steps]
        self.step_units = [int(sizes.units[step].sum()) for step in steps]

        batches, passes = [], []
        for step in steps:
            rows = math.ceil(batch_size / replicas)
            if max_pieces:
                rows = min(rows, max(1, max_pieces // int(sizes.pieces[step].max())))
            passes.append(math.ceil(len(step) / (rows * replicas)))
            # A step's windows are sorted by length. Dealing them out gives replicas equal work.
            for part in np.array_split(step, passes[-1]):
                hands = (part[replica::replicas] for replica in range(replicas))
                batches += [hand if len(hand) else np.array([FILLER]) for hand in hands]
        self.windows = np.concatenate(batches).astype(np.int32)  # Batch after batch.
        self.bounds = np.cumsum([0, *map(len, batches)])  # [passes * replicas + 1], into `windows`.
        self.first_passes = np.cumsum([0, *passes])  # [steps + 1]
        self.pass_steps = np.repeat(np.arange(self.step_count), passes)  # [passes]
        self.ends_step = np.diff(self.pass_steps, append=self.step_count) > 0  # [passes]
        # Half of the largest batch that can be split, padding included; 0 if none can be.
        splittable = [len(each) * int(sizes.pieces[each[0]]) for each in batches if len(each) > 1]
        self.half_budget = max(splittable, default=0) // 2

    def split_anew(self, max_pieces: int) -> BatchPlan:
        """The same steps, within another budget."""
        return self._like_this(max_pieces=max_pieces, replicas=self.replicas)

    @property
    def accumulates(self) -> bool:
        return len(self.pass_steps) > self.step_count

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
