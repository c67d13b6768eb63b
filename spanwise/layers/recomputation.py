"""Trades time for memory: a layer's activations are made again when its gradient needs them."""

from __future__ import annotations

import copy
from typing import Any, Callable

from spanwise.compat import tf
from spanwise.layers.dropout import Dropout


def recomputed(
    layer: Callable[[tf.Tensor, Dropout], tf.Tensor], inputs: tf.Tensor, dropout: Dropout
) -> tf.Tensor:
    """`layer(inputs, dropout)`, of which the backward pass holds only `inputs`.

    `tf.recompute_grad` cannot serve: on 1.15 it takes neither these variables nor shared ones.
    """
    scope, same_dropout = tf.get_variable_scope(), copy.copy(dropout)
    weights: dict[str, tf.Tensor] = {}

    def noting(getter: Callable[..., tf.Variable], name: str, **options: Any) -> tf.Tensor:
        if name not in weights:
            # The layer's own view, so that its gradient stays apart from that of one sharing it.
            weights[name] = tf.identity(getter(name, **options))
        return weights[name]

    def run(tensor: tf.Tensor, masks: Dropout) -> tf.Tensor:
        with tf.variable_scope(scope, custom_getter=noting, auxiliary_name_scope=False):
            return layer(tensor, masks)

    def gradient(upstream: tf.Tensor) -> list[tf.Tensor | None]:
        upstream = tf.convert_to_tensor(upstream)
        # Waiting for the gradient also keeps the optimiser from merging the two passes.
        with tf.control_dependencies([upstream]):
            again = tf.identity(inputs)
            outputs = run(again, same_dropout)
        sources = [again, *weights.values()]
        gradients = tf.gradients(outputs, sources, upstream, stop_gradients=sources)
        # Or the layer below could start while this one's activations still wait to be used.
        with tf.control_dependencies(gradients[1:]):
            return [None, tf.identity(gradients[0]), *gradients[1:]]

    first_pass = tf.stop_gradient(run(inputs, dropout))
    attach = tf.custom_gradient(lambda result, *_: (tf.identity(result), gradient))
    return attach(first_pass, inputs, *weights.values())
