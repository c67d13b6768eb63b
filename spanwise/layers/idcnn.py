"""Iterated dilated convolutions (Strubell et al. 2017)."""

from __future__ import annotations

from spanwise.compat import tf
from spanwise.layers.basic import dense, layer_norm
from spanwise.layers.dropout import Dropout
from spanwise.layers.head_config import HeadConfig

_DILATIONS = (1, 1, 2)


def idcnn(units: tf.Tensor, mask: tf.Tensor, config: HeadConfig, dropout: Dropout) -> tf.Tensor:
    """`[batch, units, H]` to `[batch, units, idcnn_blocks * idcnn_filters]`.

    One block of convolutions is applied again and again, and every round's output is kept. A
    residual connection and a layer norm keep the repeated block stable.
    """
    mask = mask[:, :, None]
    rounds = []
    with tf.variable_scope("idcnn", reuse=tf.AUTO_REUSE):
        hidden = _convolution(units * mask, config.idcnn_filters, 1, "input")
        for _ in range(config.idcnn_blocks):
            block = hidden
            for index, dilation in enumerate(_DILATIONS):
                # Padding is zeroed each time, or a row would read its batch's width.
                block = _convolution(block * mask, config.idcnn_filters, dilation, f"conv_{index}")
                block = tf.nn.relu(block)
            hidden = layer_norm(hidden + block, 1e-5)
            rounds.append(hidden)
    return tf.concat(rounds, axis=2)


def _convolution(inputs: tf.Tensor, filters: int, dilation: int, name: str) -> tf.Tensor:
    """Width 3, as one matrix product, which suits every device and ONNX."""
    padded = tf.pad(inputs, [[0, 0], [dilation, dilation], [0, 0]])
    left, right = padded[:, : -2 * dilation], padded[:, 2 * dilation :]
    return dense(tf.concat([left, inputs, right], axis=2), filters, name)
