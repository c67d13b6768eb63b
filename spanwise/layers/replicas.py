"""What a `model_fn` needs in order to run on several devices. On one, each is the identity."""

from __future__ import annotations

from typing import Any, Sequence

from spanwise.compat import tf, tpu_shard_count


def sum_over_replicas(tensors: Sequence[tf.Tensor]) -> list[tf.Tensor]:
    if tf.distribute.has_strategy():
        # The context's own `all_reduce` fails on 1.15, in looking for variables to differentiate.
        def add(strategy: Any, values: Sequence[Any]) -> Any:
            pairs = [(value, value) for value in values]
            return strategy.extended.batch_reduce_to(tf.distribute.ReduceOp.SUM, pairs)

        return list(tf.distribute.get_replica_context().merge_call(add, args=(list(tensors),)))
    if (tpu_shard_count() or 1) > 1:
        return [tf.tpu.cross_replica_sum(tensor) for tensor in tensors]
    return list(tensors)


def own_copy(variable: tf.Variable) -> tf.Variable:
    """This device's copy of a mirrored variable. Every device must make the same change to it."""
    if not tf.distribute.has_strategy():
        return variable
    copies = tf.distribute.get_strategy().experimental_local_results(variable)
    return next(each for each in copies if each.handle is variable.handle)


def name_of(variable: tf.Variable) -> str:
    """The name in a checkpoint, which is the same on every device."""
    return str(variable.name.rpartition(":")[0])
