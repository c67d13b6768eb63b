"""Activations, with hand-derived GELU gradients that pass over the widest tensor fewer times."""

from __future__ import annotations

import math
from typing import Any, Callable

from spanwise.compat import tf
from spanwise.errors import InputError

# Both GELUs are x * sigmoid(x * p(x ** 2)). These are p's coefficients, lowest power first.
_TANH_FORM = (2 * math.sqrt(2 / math.pi), 2 * math.sqrt(2 / math.pi) * 0.044715)
# A minimax fit that is within 4e-6 of the erf GELU everywhere. On a CPU, TensorFlow 1.15's own
# erf is not vectorised, and costs as much as the matrix product before it.
_ERF_FIT = (1.5957043, 0.0728626367, -2.18031932e-4, -6.58110699e-5, 2.44719418e-6)


def activate(inputs: tf.Tensor, name: str, is_training: bool) -> tf.Tensor:
    """Outside training, GELU is written in the textbook form, which ONNX Runtime fuses."""
    if name in ("gelu", "gelu_tanh"):
        if is_training:
            return tf.custom_gradient(_gelu_tanh)(inputs)
        inner = math.sqrt(2 / math.pi) * (inputs + 0.044715 * inputs * inputs * inputs)
        return inputs * 0.5 * (1.0 + tf.tanh(inner))
    if name == "gelu_erf":
        if is_training:
            return tf.custom_gradient(_gelu_erf)(inputs)
        return inputs * 0.5 * (1.0 + tf.erf(inputs / math.sqrt(2)))
    others = {"relu": tf.nn.relu, "tanh": tf.tanh, "linear": tf.identity}
    if name not in others:
        raise InputError(
            f"the activation {name!r} is not supported",
            f"Set hidden_act to gelu, gelu_erf, gelu_tanh, {', '.join(others)}.",
        )
    return others[name](inputs)


def _gate(inputs: tf.Tensor, coefficients: tuple[float, ...]) -> tf.Tensor:
    squares = tf.square(inputs)
    polynomial = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        polynomial = polynomial * squares + coefficient
    return tf.sigmoid(polynomial * inputs)


def _gelu_tanh(inputs: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], Any]]:
    gate = _gate(inputs, _TANH_FORM)

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        late = _after(upstream, inputs)
        slope = (tf.square(late) * (3 * _TANH_FORM[1]) + _TANH_FORM[0]) * late
        return (tf.raw_ops.SigmoidGrad(y=gate, dy=slope) + gate) * upstream

    return inputs * gate, gradient


def _gelu_erf(inputs: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], Any]]:
    gate = _gate(inputs, _ERF_FIT)

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        late = _after(upstream, inputs)
        density = tf.exp(late * late * -0.5) * (2 * math.pi) ** -0.5
        return (density * late + gate) * upstream

    return inputs * gate, gradient


def _after(event: tf.Tensor, tensor: tf.Tensor) -> tf.Tensor:
    """Without this, work on `tensor` would run in the forward pass and its result be held."""
    with tf.control_dependencies([event]):
        return tf.identity(tensor)
