"""Scalars that a graph offers to the training loop, which did not build it."""

from __future__ import annotations

from spanwise.compat import tf

_PREFIX = "spanwise_signal/"


def publish(**tensors: tf.Tensor) -> None:
    for name, tensor in tensors.items():
        tf.add_to_collection(_PREFIX + name, tensor)


def published() -> dict[str, tf.Tensor]:
    keys = tf.get_default_graph().get_all_collection_keys()
    return {
        key[len(_PREFIX) :]: tf.get_collection(key)[0] for key in keys if key.startswith(_PREFIX)
    }
