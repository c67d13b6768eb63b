"""The span head's loss: a yes or no for every span of a window and every type.

`span_scores.py` describes the sum. B = batch, U = units, T = types, S = spans that share a start.
"""

from __future__ import annotations

from spanwise.compat import shape_of, tf
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.entities.span_scores import (
    BEGINS,
    ENDS,
    FIRST,
    INSIDE,
    LAST,
    PARTS,
    PRIOR,
    VECTOR_SIZE,
    angles,
    turned,
)
from spanwise.tasks.task import Batch

_ROLE_WEIGHT = 0.3  # At 1, roles crowd out spans.


def loss_by_piece(batch: Batch) -> tf.Tensor:
    """`[B, L]`: at a unit, the loss of its roles and of the spans that start there."""
    arrays, is_unknown, (roles, starting), units = batch
    known = 1 - tf.cast(is_unknown, tf.float32)  # [B, L]
    size, count = shape_of(units.mask)
    type_count = shape_of(roles)[2] // 3
    parts, first, last = (units.to_units(arrays[name]) for name in (PARTS, FIRST, LAST))

    parts = tf.transpose(tf.reshape(parts, [size, count, type_count, 3]), [3, 0, 2, 1])
    inside = -tf.nn.softplus(PRIOR - parts[INSIDE])  # [B, T, U]
    so_far = tf.cumsum(inside, axis=2)
    as_first, as_last = parts[BEGINS] - so_far + inside + PRIOR, parts[ENDS] + so_far
    positions = tf.range(count)
    turn = angles(tf.cast(positions, tf.float32))
    first, last = (tf.concat(turned(each, tf.cos(turn), tf.sin(turn)), 2) for each in (first, last))
    products = tf.matmul(first * VECTOR_SIZE**-0.5, last, transpose_b=True)  # [B, U, U]

    # The cross-entropy of log-odds z and a chance y is softplus(z) - y z, and few y are not 0.
    is_span = tf.cast(positions[:, None] <= positions, tf.float32) * units.mask[:, None, :]
    # A span of unknown units alone is neither. One that holds a known unit is judged by it.
    own = units.to_units(known[:, :, None])  # [B, U, 1]
    so_many = tf.cumsum(own, axis=1)
    is_span *= tf.cast(tf.transpose(so_many, [0, 2, 1]) > so_many - own, tf.float32)
    every = as_first[:, :, :, None] + as_last[:, :, None, :] + products[:, None]  # [B, T, U, U]
    loss = tf.reduce_sum(tf.reduce_sum(tf.nn.softplus(every), axis=1) * is_span, axis=2)  # [B, U]

    starting = tf.reshape(units.to_units(starting), [size, count, -1, 3])
    steps, types, chances = tf.unstack(starting, 3, axis=3)  # Each [B, U, S].
    at_last = tf.one_hot(tf.cast(steps, tf.int32) + positions[:, None], count)  # [B, U, S, U]
    of_type = tf.one_hot(tf.cast(types, tf.int32), type_count)  # [B, U, S, T]
    lasts = tf.matmul(tf.reshape(at_last, [size, -1, count]), as_last, transpose_b=True)
    ends = tf.reshape(lasts, tf.shape(of_type)) + tf.transpose(as_first, [0, 2, 1])[:, :, None]
    gold = tf.reduce_sum(ends * of_type, 3) + tf.reduce_sum(at_last * products[:, :, None], 3)
    loss -= tf.reduce_sum(chances * gold * tf.reduce_sum(at_last * is_span[:, :, None], 3), axis=2)

    by_role = tf.nn.sigmoid_cross_entropy_with_logits(
        labels=roles, logits=arrays[EMISSIONS] + PRIOR
    )
    role_loss = _ROLE_WEIGHT * known * tf.reduce_sum(by_role, 2)
    return units.to_pieces(loss[:, :, None])[:, :, 0] + role_loss
