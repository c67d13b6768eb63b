"""The pair scorer of scorer.py in TensorFlow, and its loss.

B = batch, P = pairs in a row, U = units, K = relation types, H = the hidden width.
"""

from __future__ import annotations

from typing import Mapping

from spanwise.compat import shape_of, tf
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.relations.clues import CLUES
from spanwise.tasks.relations.scorer import JUDGES, PARTS, TEXT, Inputs
from spanwise.tasks.task import Batch


def loss_by_piece(batch: Batch, shapes: Mapping[str, tuple[int, int]]) -> tf.Tensor:
    """`[B, 1]`: each judge's cross-entropy on a row's pairs, shared evenly by its units."""
    units, (described, answers) = batch.units, batch.targets
    if not units.is_static:  # Most rows are padding.
        used = tf.reduce_max(tf.count_nonzero(tf.reduce_any(tf.not_equal(answers, 0), 2), 1))
        described, answers = (each[:, : tf.maximum(used, 1)] for each in (described, answers))
    heads, kinds, *others = tf.split(tf.cast(described, tf.int32), [1, 1, 3, 3, CLUES], axis=2)
    is_weighed = tf.abs(answers)  # [B, P, K]
    small = tf.random_normal_initializer(0, 0.03)
    with tf.variable_scope("relations"):
        weights = {
            name: tf.get_variable(
                name,
                shape,
                initializer=None if name.endswith(("reading", "rivalry", "shared")) else small,
            )
            for name, shape in shapes.items()
        }
    odds = _log_odds(
        weights,
        {name: units.to_units(values) for name, values in batch.arrays.items()},
        Inputs(heads[:, :, 0], kinds[:, :, 0], *others),
        tf.reduce_max(is_weighed, axis=2, keepdims=True),
    )
    row_loss = tf.reduce_sum(tf.nn.softplus(-answers * odds) * is_weighed, axis=[0, 2, 3])
    return (row_loss / tf.maximum(tf.reduce_sum(units.mask, axis=1), 1.0))[:, None]


def _log_odds(
    weights: Mapping[str, tf.Tensor],
    arrays: Mapping[str, tf.Tensor],
    inputs: Inputs,
    is_pair: tf.Tensor,
) -> tf.Tensor:
    """`[judges, B, P, K]`, from arrays `[B, U, any]` and the float mask `is_pair` `[B, P, 1]`."""
    batch, pairs = shape_of(inputs.heads)
    places = tf.range(shape_of(arrays[TEXT])[1])
    shares = []  # For the head, the tail and what lies between: [B, P, U].
    for starts, stops in zip(tf.unstack(inputs.starts, 3, 2), tf.unstack(inputs.stops, 3, 2)):
        inside = tf.cast((starts[:, :, None] <= places) & (places < stops[:, :, None]), tf.float32)
        shares.append(inside / tf.cast(tf.maximum(stops - starts, 1), tf.float32)[:, :, None])
    head, tail, between = (tf.matmul(each, arrays[TEXT]) for each in shares)
    read = tf.tensordot(tf.concat([head, tail, between, head * tail], 2), weights["reading"], 1)
    heads, odds = inputs.heads + tf.range(batch)[:, None] * pairs, []
    for judge, seen in zip(JUDGES, (read, 0.0)):
        kinds, clues, rivalry, bias, shared, output = (weights[f"{judge}_{n}"] for n in PARTS)
        own = tf.gather(kinds, inputs.kinds) + tf.reduce_sum(tf.gather(clues, inputs.clues), 2)
        own = tf.nn.relu(own + seen) * is_pair  # [B, P, H]. Padding is zero, and no head's best.
        best = tf.gather(tf.math.unsorted_segment_max(own, heads, batch * pairs), heads)
        hidden = tf.nn.relu(tf.tensordot(tf.concat([own, best], 2), rivalry, 1) + bias)
        odds.append(tf.tensordot(hidden, shared + output, 1))
    odds[0] += tf.matmul(shares[0], arrays[EMISSIONS])
    return tf.stack(odds)
