"""The negative log-likelihood of a linear-chain CRF. B = batch, U = units, K = labels."""

from __future__ import annotations

import numpy as np

from spanwise.compat import shape_of, tf
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.entities.transitions import TRANSITIONS, legal_transitions
from spanwise.tasks.task import Batch
from spanwise.text.labels import LabelSet


def loss_by_piece(batch: Batch, labels: LabelSet) -> tf.Tensor:
    """`[B, 1]`: each row's loss, shared evenly by its units."""
    arrays, label_ids, targets, units = batch
    row_loss = crf_loss(
        units.to_units(arrays[EMISSIONS]),
        units.to_units(label_ids[:, :, None])[:, :, 0],
        units.mask,
        # [from, to]; the start marker's row and the stop marker's column score the ends.
        tf.get_variable(TRANSITIONS, [len(labels)] * 2, initializer=tf.zeros_initializer()),
        labels,
        tf.float32 if units.is_static else tf.float64,
        (units.to_units(targets[0]), targets[1]) if targets else None,
    )
    return (row_loss / tf.maximum(tf.reduce_sum(units.mask, axis=1), 1.0))[:, None]


def crf_loss(
    emissions: tf.Tensor,
    label_ids: tf.Tensor,
    mask: tf.Tensor,
    transitions: tf.Tensor,
    labels: LabelSet,
    dtype: tf.DType = tf.float64,
    targets: tuple[tf.Tensor, tf.Tensor] | None = None,
) -> tf.Tensor:
    """The loss of each row, `[B]`, over the sequences that the decoder allows.

    Args:
        emissions: float `[B, U, K]`.
        label_ids: integers `[B, U]`. The padding marker's stands for any tag: the loss is then
            that of all the sequences which agree with the other units, together.
        mask: float `[B, U]`, ones and then zeros.
        transitions: float `[K, K]`.
        dtype: of the recursion. A TPU has only float32, which clips score gaps above 30.
        targets: instead of `label_ids`, a distribution's expected tags `[B, U, K]` and pairs
            `[B, K, K]`. The loss is then the cross-entropy with it, over whole sequences.
    """
    legal = legal_transitions(labels).astype(np.float32)
    # Past its end a row rests in the stop marker at no cost, so the recursion needs no mask.
    resting = np.zeros_like(legal)
    resting[labels.stop_id, labels.stop_id] = 1
    transitions = transitions * legal
    is_tag = np.array([tag is not None for tag in labels.tags], np.float32)
    stop = tf.one_hot(labels.stop_id, len(labels))
    mask = tf.pad(mask, [[0, 0], [0, 1]])[:, :, None]  # [B, U + 1, 1]
    emissions = tf.pad(emissions, [[0, 0], [0, 1], [0, 0]]) * mask
    possible = mask * is_tag + (1 - mask) * stop  # [B, U + 1, K]

    gold = mask * tf.one_hot(tf.pad(label_ids, [[0, 0], [0, 1]]), len(labels)) + (1 - mask) * stop
    start = tf.zeros_like(gold[:, :1]) + tf.one_hot(labels.start_id, len(labels))  # [B, 1, K]
    gold_pairs = tf.matmul(tf.concat([start, gold[:, :-1]], axis=1), gold, transpose_a=True)

    def expected(allowed: tf.Tensor) -> list[tf.Tensor]:
        constants = (emissions, allowed, transitions, legal + resting, start[:, 0], stop)
        results = _forward_backward(*(tf.cast(tf.stop_gradient(each), dtype) for each in constants))
        return [tf.cast(result, tf.float32) for result in results]

    def score(tag_counts: tf.Tensor, pair_counts: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(tag_counts * emissions, [1, 2]) + tf.reduce_sum(
            pair_counts * transitions, [1, 2]
        )

    if targets:
        gold = mask * tf.pad(targets[0], [[0, 0], [0, 1], [0, 0]]) + (1 - mask) * stop
        known = [score(gold, targets[1]), gold, targets[1]]
    else:
        is_unknown = gold[:, :, labels.padding_id, None]  # [B, U + 1, 1]
        known = [score(gold, gold_pairs), gold, gold_pairs]
        known = tf.cond(
            tf.reduce_any(is_unknown > 0),
            lambda: expected((gold + is_unknown) * possible),
            lambda: known,
        )
    loss, tags, pairs = (tf.stop_gradient(a - b) for a, b in zip(expected(possible), known))
    # The gradient is expected counts less gold counts. Saying so spares differentiating the loop.
    slope = score(tags, pairs)
    return loss + (slope - tf.stop_gradient(slope))


def _forward_backward(
    emissions: tf.Tensor,
    possible: tf.Tensor,
    transitions: tf.Tensor,
    legal: tf.Tensor,
    start: tf.Tensor,
    stop: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The log partition `[B]`, tag marginals `[B, T, K]` and expected pair counts `[B, K, K]`.

    Works on rescaled weights and not on logarithms, so that a step is one matrix product.
    """
    lowest = -200.0 if emissions.dtype == tf.float64 else -30.0
    peaks = tf.reduce_max(emissions + (possible - 1) * 1e9, axis=2, keepdims=True)  # [B, T, 1]
    weights = tf.exp(tf.clip_by_value(emissions - peaks, lowest, 0.0)) * possible
    weights = tf.transpose(weights, [1, 0, 2])  # [T, B, K]
    steps = tf.exp(transitions) * legal

    # Both directions share one loop: axis 1 of these is forward, then backward.
    both_weights = tf.stack([weights, tf.reverse(weights, [0])], axis=1)  # [T, 2, B, K]
    both_steps = tf.stack([steps, tf.transpose(steps)])  # [2, K, K]

    def advance(arriving: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        return tf.matmul(_normalised(arriving * weight), both_steps)

    first = tf.stack([tf.matmul(start, steps), tf.zeros_like(start) + stop])  # [2, B, K]
    later = tf.scan(advance, both_weights, first, back_prop=False)
    arriving = tf.concat([first[None], later[:-1]], axis=0)  # [T, 2, B, K], before the weight.
    forward = arriving[:, 0] * weights  # [T, B, K]
    beyond = tf.reverse(arriving[:, 1], [0])  # [T, B, K]

    tiny = np.finfo(emissions.dtype.as_numpy_dtype).tiny
    scales = tf.log(tf.maximum(tf.reduce_sum(forward, axis=2), tiny))  # [T, B]
    log_partition = tf.reduce_sum(scales, axis=0) + tf.reduce_sum(peaks, [1, 2])
    total = tf.maximum(tf.reduce_sum(forward * beyond, axis=2, keepdims=True), tiny)
    sources = tf.concat([start[None], _normalised(forward)[:-1]], axis=0)
    pairs = steps * tf.matmul(
        tf.transpose(sources, [1, 2, 0]), tf.transpose(weights * beyond / total, [1, 0, 2])
    )
    marginals = tf.transpose(forward * beyond / total, [1, 0, 2])
    return log_partition, tf.reshape(marginals, shape_of(emissions)), pairs


def _normalised(rows: tf.Tensor) -> tf.Tensor:
    tiny = np.finfo(rows.dtype.as_numpy_dtype).tiny
    return rows / (tf.reduce_sum(rows, axis=-1, keepdims=True) + tiny)
