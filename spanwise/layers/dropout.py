"""Dropout as a pure function of the seed, the batch's number and the place in the model."""

from __future__ import annotations

import zlib

from spanwise.compat import tf


class Dropout:
    """`tf.nn.dropout` restarts its sequence after a restore; this lets a run resume exactly."""

    def __init__(self, is_training: bool, seed: int = 0, step: tf.Tensor | None = None) -> None:
        """Without a `step`, each run of the graph draws new masks."""
        self._is_training = is_training
        self._seed = seed
        self._sites = 0
        if is_training and step is None:
            step = tf.random.uniform([], maxval=2**62, dtype=tf.int64)
        self._step = step

    def __call__(self, inputs: tf.Tensor, rate: float) -> tf.Tensor:
        if not self._is_training or rate == 0:
            return inputs
        self._sites += 1
        site_key = zlib.crc32(f"{self._seed}/{self._sites}".encode())
        key = tf.stack([tf.constant(site_key, tf.int64), tf.cast(self._step, tf.int64)])
        noise = tf.random.stateless_uniform(tf.shape(inputs), seed=key)
        scaled_mask = tf.cast(noise >= rate, inputs.dtype) * (1 / (1 - rate))
        scaled_mask.set_shape(inputs.shape)
        return inputs * scaled_mask
