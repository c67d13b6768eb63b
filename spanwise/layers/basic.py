"""Dense layers and layer norm, under the variable names of BERT's checkpoints."""

from __future__ import annotations

from typing import Any

from spanwise.compat import shape_of, tf


def dense(inputs: tf.Tensor, size: int, name: str, initializer: Any = None) -> tf.Tensor:
    """`[..., in]` to `[..., size]`. The default initializer is Glorot's."""
    *leading, width = shape_of(inputs)
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [width, size], initializer=initializer)
        bias = tf.get_variable("bias", [size], initializer=tf.zeros_initializer())
    if len(leading) == 1:
        return tf.nn.bias_add(tf.matmul(inputs, kernel), bias)
    outputs = tf.nn.bias_add(tf.matmul(tf.reshape(inputs, [-1, width]), kernel), bias)
    return tf.reshape(outputs, [*leading, size])


def layer_norm(inputs: tf.Tensor, epsilon: float, name: str = "LayerNorm") -> tf.Tensor:
    """Normalises the last axis."""
    width = shape_of(inputs)[-1]
    with tf.variable_scope(name):
        beta = tf.get_variable("beta", [width], initializer=tf.zeros_initializer())
        gamma = tf.get_variable("gamma", [width], initializer=tf.ones_initializer())
    centred = inputs - tf.reduce_mean(inputs, axis=-1, keepdims=True)
    variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
    return tf.nn.bias_add(centred * tf.rsqrt(variance + epsilon) * gamma, beta)


def attention_bias(mask: tf.Tensor) -> tf.Tensor:
    """Added to scores: 0 for a real key, and for padding enough to make its weight exactly 0."""
    return (tf.cast(mask, tf.float32) - 1.0) * 1e9
