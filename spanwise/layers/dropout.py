"""Dropout as a pure function of the seed, the step, the window and the place in the model."""

from __future__ import annotations

import zlib
from typing import Callable

from spanwise.compat import shape_of, static_shape, tf, tpu_shard_count

# Each step draws this many masks of each width, and every vector picks one of them. That takes a
# twentieth of the random numbers of a mask each, and every value is still dropped at the same rate.
_POOL_SIZE = 1024  # A power of two.


class Dropout:
    """`tf.nn.dropout` restarts its sequence after a restore, and depends on the batch's shape.

    Here a window gets the same masks whichever batch or device it is in. So a run resumes exactly,
    a step can be split without changing it, and a `copy.copy` of this object repeats its masks.
    """

    def __init__(
        self,
        is_training: bool,
        seed: int = 0,
        step: tf.Tensor | None = None,
        windows: tf.Tensor | None = None,
    ) -> None:
        """
        Args:
            step: without it, each run of the graph draws new masks.
            windows: int32 `[batch]`, the number of each row's window; by default the row's own.
        """
        self.is_training = is_training
        self._seed = seed
        self._windows = windows
        self._sites = 0
        self._pools: dict[str, tf.Tensor] = {}
        if is_training and step is None:
            step = tf.random.uniform([], maxval=2**62, dtype=tf.int64)
        self._step = step

    def __call__(self, inputs: tf.Tensor, rate: float) -> tf.Tensor:
        """`inputs` is `[batch, length, width]`, or attention's `[batch, heads, length, length]`."""
        if not self.is_training or rate == 0:
            return inputs
        batch, *heads, length, _ = shape_of(inputs)
        choices = self._choices(batch, heads[0] if heads else 1, length)
        return self._masked(inputs, rate, choices if heads else choices[:, 0])

    def of_packed(
        self,
        inputs: tf.Tensor,
        rate: float,
        padded_shape: tuple[tf.Tensor, tf.Tensor],
        pack: Callable[[tf.Tensor], tf.Tensor],
    ) -> tf.Tensor:
        """For `[pieces, width]`, which `pack` makes of `[batch, length]`."""
        if not self.is_training or rate == 0:
            return inputs
        batch, length = padded_shape
        return self._masked(inputs, rate, pack(self._choices(batch, 1, length)[:, 0]))

    def _choices(self, batch: tf.Tensor, heads: int, length: tf.Tensor) -> tf.Tensor:
        """Rows of the pool, `[batch, heads, length]`.

        A GPU leaves int32 arithmetic to the host, and TensorFlow 1.15 every `%`. Each site would
        then wait for a copy there and back. These operations on int64 stay on the device.
        """
        self._sites += 1
        offsets = tf.cast(self._noise(f"site {self._sites}", length, heads) * _POOL_SIZE, tf.int64)
        windows = tf.cast(tf.range(batch) if self._windows is None else self._windows, tf.int64)
        return tf.bitwise.bitwise_and(windows[:, None, None] + offsets[None], _POOL_SIZE - 1)

    def _masked(self, inputs: tf.Tensor, rate: float, choices: tf.Tensor) -> tf.Tensor:
        name = f"pool {rate} {static_shape(inputs)[-1]} {inputs.shape.ndims == 4}"
        if name not in self._pools:
            noise = self._noise(f"pool {rate}", shape_of(inputs)[-1], _POOL_SIZE)
            self._pools[name] = tf.cast(noise >= rate, inputs.dtype) * (1 / (1 - rate))
        with tf.control_dependencies([inputs]):  # Or all masks would be made, and held, at once.
            mask = tf.gather(self._pools[name], choices)
        mask.set_shape(inputs.shape)
        return inputs * mask

    def _noise(self, purpose: str, columns: tf.Tensor | int, rows: int) -> tf.Tensor:
        """Uniform `[rows, columns]`, drawn column by column: padding changes no earlier value."""
        purpose_key = zlib.crc32(f"{self._seed}/{purpose}".encode())
        with tf.xla.experimental.jit_scope(compile_ops=False):  # XLA would draw other numbers.
            with tf.device("" if tpu_shard_count() else "/device:CPU:0"):  # The host reads a key.
                key = tf.stack([tf.constant(purpose_key, tf.int64), tf.cast(self._step, tf.int64)])
            return tf.transpose(tf.random.stateless_uniform([columns, rows], seed=key))
