"""A softmax for each attribute of each entity. B = batch, U = units, S = slots, K = labels."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from spanwise.compat import shape_of, tf
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.task import Batch

# The recipe divides by all the units. This keeps gradients well above Adam's epsilon.
_UNITS_FOR_AN_ENTITY = 10.0


def variable(name: str, start: np.ndarray) -> tf.Tensor:
    return tf.get_variable(name, start.shape, initializer=tf.constant_initializer(start))


def loss_by_piece(batch: Batch, hints: tf.Tensor, sizes: Sequence[int], slots: int) -> tf.Tensor:
    """`[B, L]`: at a unit, the loss of the entities that start there.

    A slot holds an entity's length, its rows of `hints`, and each value's number plus one, or 0.
    """
    arrays, _, (starting,), units = batch
    rows, count = shape_of(units.mask)
    columns = shape_of(starting)[2] // slots
    starting = tf.reshape(units.to_units(starting), [rows, count, slots, columns])
    numbers = tf.cast(starting, tf.int32)
    lengths, hinted, answers = tf.split(numbers, [1, columns - 1 - len(sizes), len(sizes)], axis=3)

    steps = tf.range(count) - tf.range(count)[:, None, None]  # [U, 1, U]: from the start.
    inside = tf.cast((steps >= 0) & (steps < lengths), tf.float32)  # [B, U, S, U]
    shares = tf.reshape(inside / tf.maximum(starting[..., :1], 1.0), [rows, count * slots, count])
    means = tf.matmul(shares, units.to_units(arrays[EMISSIONS]))
    logits = tf.reshape(means, [rows, count, slots, sum(sizes)])
    logits += tf.reduce_sum(tf.gather(hints, hinted), axis=3)  # [B, U, S, K]

    loss = tf.add_n(
        [
            -tf.reduce_sum(tf.one_hot(answers[..., index] - 1, size) * tf.nn.log_softmax(own), 3)
            for index, (size, own) in enumerate(zip(sizes, tf.split(logits, list(sizes), axis=3)))
        ]
    )
    return units.to_pieces(tf.reduce_sum(loss, 2, keepdims=True))[:, :, 0] * _UNITS_FOR_AN_ENTITY
