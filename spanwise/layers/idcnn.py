"""Iterated dilated convolutions (Strubell et al. 2017).

B = batch, U = units in a row, C = B * U cells, F = filters.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from spanwise.compat import shape_of, tf
from spanwise.layers.basic import layer_norm
from spanwise.layers.dropout import Dropout
from spanwise.settings import HeadConfig

_DILATIONS = (1, 1, 2)


def idcnn(units: tf.Tensor, mask: tf.Tensor, config: HeadConfig, dropout: Dropout) -> tf.Tensor:
    """`[B, U, H]` to `[B, U, idcnn_blocks * F]`.

    One block of convolutions is applied again and again, and every round's output is kept. A
    residual connection and a layer norm keep the repeated block stable.
    """
    batch, length, width = shape_of(units)
    taps = {dilation: _taps(mask, dilation) for dilation in sorted(set(_DILATIONS))}
    convolve = partial(_convolution, filters=config.idcnn_filters, is_training=dropout.is_training)
    rounds = []
    with tf.variable_scope("idcnn", reuse=tf.AUTO_REUSE):
        hidden = convolve(tf.reshape(units, [-1, width]), taps[1], "input")  # [C, F]
        for _ in range(config.idcnn_blocks):
            block = hidden
            for index, dilation in enumerate(_DILATIONS):
                block = tf.nn.relu(convolve(block, taps[dilation], f"conv_{index}"))
            hidden = layer_norm(hidden + block, 1e-5, is_training=dropout.is_training)
            rounds.append(hidden)
    features = config.idcnn_blocks * config.idcnn_filters
    return tf.reshape(tf.concat(rounds, axis=1), [batch, length, features])


def _taps(mask: tf.Tensor, dilation: int) -> tf.Tensor:
    """`[C, 3]`: the cells that each cell reads, counted from 1. Padding and beyond are 0."""
    batch, length = shape_of(mask)
    is_unit = tf.cast(mask, tf.int32)
    cells = (tf.reshape(tf.range(batch * length), [batch, length]) + 1) * is_unit
    padded = tf.pad(cells, [[0, 0], [dilation, dilation]])
    taps = tf.stack([padded[:, : -2 * dilation], cells, padded[:, 2 * dilation :]], axis=2)
    return tf.reshape(taps * is_unit[:, :, None], [-1, 3])


def _convolution(
    inputs: tf.Tensor, taps: tf.Tensor, name: str, filters: int, is_training: bool
) -> tf.Tensor:
    """Width 3, as one gather and one matrix product, which suits every device and ONNX."""
    width = shape_of(inputs)[1]
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [3 * width, filters])
        bias = tf.get_variable("bias", [filters], initializer=tf.zeros_initializer())

    def beside(rows: tf.Tensor, size: int) -> tf.Tensor:
        with_zeros = tf.concat([tf.zeros([1, size]), rows], axis=0)
        return tf.reshape(tf.gather(with_zeros, taps), [-1, 3 * size])

    def multiply(rows: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, Any]:
        read = beside(rows, width)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            """The mirrored convolution, where a gather's own gradient is a serial scatter."""
            mirrored = tf.concat(tf.split(weights, 3)[::-1], axis=1)  # [width, 3 * F]
            return (
                tf.matmul(beside(upstream, filters), mirrored, transpose_b=True),
                tf.matmul(read, upstream, transpose_a=True),
            )

        return tf.matmul(read, weights), gradient

    if is_training:
        return tf.nn.bias_add(tf.custom_gradient(multiply)(inputs, tf.identity(kernel)), bias)
    return tf.nn.bias_add(multiply(inputs, kernel)[0], bias)
