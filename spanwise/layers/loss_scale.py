"""Dynamic loss scaling, which keeps float16 gradients between underflow and overflow."""

from __future__ import annotations

from typing import Callable

from spanwise.compat import tf
from spanwise.layers.replicas import own_copy

FIRST_SCALE = 2.0**15
STEPS_BEFORE_DOUBLING = 2000


class LossScale:
    """TensorFlow's own cannot be updated inside a replica's `tf.cond`, where accumulation is."""

    def __init__(self) -> None:
        self._scale = _scalar("loss_scale/scale", FIRST_SCALE)
        self._good_steps = _scalar("loss_scale/good_steps", 0.0)
        self.value = self._scale + 0.0  # A copy, which `guard` does not change.

    def guard(self, norm: tf.Tensor, update: Callable[[], tf.Operation]) -> tf.Tensor:
        """Calls `update` if the gradient's norm is finite, and else halves the scale.

        Returns the norm to report: 0 for a step left out, unless scaling cannot be the cause.
        """

        def proceed() -> tf.Tensor:
            with tf.control_dependencies([update()]):
                good_steps = self._good_steps + 1
            doubles = tf.cast(good_steps >= STEPS_BEFORE_DOUBLING, tf.float32)
            return finish(norm, self.value * (1 + doubles), good_steps * (1 - doubles))

        def skip() -> tf.Tensor:
            reported = tf.where(self.value > 1, 0.0, norm)
            return finish(reported, tf.maximum(self.value / 2, 1.0), tf.constant(0.0))

        def finish(reported: tf.Tensor, scale: tf.Tensor, good_steps: tf.Tensor) -> tf.Tensor:
            changes = [self._scale.assign(scale), self._good_steps.assign(good_steps)]
            with tf.control_dependencies(changes):
                return tf.identity(reported)

        return tf.cond(tf.is_finite(norm), proceed, skip)


def _scalar(name: str, value: float) -> tf.Variable:
    initializer = tf.constant_initializer(value)
    return own_copy(tf.get_variable(name, [], initializer=initializer, trainable=False))
