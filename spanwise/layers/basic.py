"""Dense layers and layer norm, under the variable names of BERT's checkpoints."""

from __future__ import annotations

from typing import Any, Callable

from spanwise.compat import shape_of, tf


def dense(
    inputs: tf.Tensor, size: int, name: str, initializer: Any = None, half: tf.DType | None = None
) -> tf.Tensor:
    """`[..., in]` to `[..., size]`. The default initializer is Glorot's.

    The product and its gradients are in `half`, if given; the weights and the result stay float32.
    """
    *leading, width = shape_of(inputs)
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [width, size], initializer=initializer)
        bias = tf.get_variable("bias", [size], initializer=tf.zeros_initializer())
    rows = inputs if len(leading) == 1 else tf.reshape(inputs, [-1, width])
    if half:
        product = tf.cast(tf.matmul(tf.cast(rows, half), tf.cast(kernel, half)), tf.float32)
    else:
        product = tf.matmul(rows, kernel)
    outputs = tf.nn.bias_add(product, bias)
    return outputs if len(leading) == 1 else tf.reshape(outputs, [*leading, size])


def layer_norm(
    inputs: tf.Tensor, epsilon: float, name: str = "LayerNorm", is_training: bool = False
) -> tf.Tensor:
    """Normalises the last axis. `is_training` asks for a quicker gradient, of a matrix only."""
    width = shape_of(inputs)[-1]
    with tf.variable_scope(name):
        beta = tf.get_variable("beta", [width], initializer=tf.zeros_initializer())
        gamma = tf.get_variable("gamma", [width], initializer=tf.ones_initializer())

    def normalise(
        rows: tf.Tensor, gains: tf.Tensor
    ) -> tuple[tf.Tensor, Callable[[tf.Tensor], Any]]:
        centred = rows - tf.reduce_mean(rows, axis=-1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
        shrink = tf.rsqrt(variance + epsilon)  # [P, 1]
        normal = centred * shrink  # [P, H]

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            """Half the passes of the automatic one, and it holds one matrix instead of three."""
            upstream = tf.convert_to_tensor(upstream)
            aligned = upstream * normal
            averaging = gains[:, None] / width  # [H, 1]
            inside = upstream * gains - tf.matmul(upstream, averaging)
            inside -= normal * tf.matmul(aligned, averaging)
            return inside * shrink, tf.reduce_sum(aligned, axis=0)

        return normal * gains, gradient

    if is_training:
        return tf.nn.bias_add(tf.custom_gradient(normalise)(inputs, tf.identity(gamma)), beta)
    return tf.nn.bias_add(normalise(inputs, gamma)[0], beta)


def attention_bias(mask: tf.Tensor) -> tf.Tensor:
    """Added to scores: 0 for a real key, and for padding enough to make its weight exactly 0."""
    return (tf.cast(mask, tf.float32) - 1.0) * 1e9
