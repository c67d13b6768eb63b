"""TensorFlow 1.15 and 2.15 under one name. Import `tf` from here and nowhere else."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from typing import Any, Callable

from spanwise.cpu import has_instructions
from spanwise.errors import InputError, tr

# Estimator narrates every step and warns of every 1.x name. TF_CPP_MIN_LOG_LEVEL=0 restores it.
_QUIET = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0"
if _QUIET:
    warnings.filterwarnings("ignore", module=r"(tensorflow|tensorboard|keras)")
    logging.getLogger("tensorflow").addFilter(lambda record: record.levelno > logging.ERROR)
# A forked process has none of its parent's threads, so a session there needs a pool of its own.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")
# TensorFlow 2 waits for VNNI before it chooses oneDNN, whose products are quicker from AVX-512 on.
if has_instructions("avx512f"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

try:
    import tensorflow.compat.v1 as tf
except ImportError as error:
    raise InputError(
        tr("this needs TensorFlow, which cannot be imported ({})", error),
        "Install Spanwise with its `tf1` or `tf2` extra, or start the command with scripts/run.",
    ) from error

IS_TF1: bool = tf.__version__.startswith("1.")

if IS_TF1:
    # On a CPU, 1.15's XLA reorders sums, and so loses attention's scores beside the mask's 1e9.
    _xla_flags = "--xla_cpu_enable_fast_math=false"
    if os.path.isdir(f"{sys.prefix}/lib/cuda/nvvm"):  # Where scripts/run puts libdevice.
        _xla_flags += f' --xla_gpu_cuda_data_dir="{sys.prefix}/lib/cuda"'
    os.environ["XLA_FLAGS"] = f"{_xla_flags} {os.environ.get('XLA_FLAGS', '')}"

if _QUIET:
    warnings.filterwarnings("ignore", message=r"`(tf\.|layer\.apply)")


def tpu_shard_count() -> int | None:
    """How many TPU cores run the graph being built; None off a TPU."""
    from tensorflow.python.tpu import tpu_function

    count: int | None = tpu_function.get_tpu_context().number_of_shards
    return count


def cause_of(error: tf.errors.OpError) -> str:
    """The line that says what went wrong. 2.15 buries it in a stack trace, just above the node."""
    lines = str(error.message).split("[[")[0].strip().splitlines() or [type(error).__name__]
    return lines[0] if IS_TF1 else lines[-1]


def run_on_replicas(strategy: Any, build: Callable[[], Any]) -> Any:
    return strategy.experimental_run_v2(build) if IS_TF1 else strategy.run(build)


def static_shape(tensor: tf.Tensor) -> list[int | None]:
    """Plain integers, where 1.15 has `Dimension` objects."""
    return list(tensor.shape.as_list())


def shape_of(tensor: tf.Tensor) -> list[int | tf.Tensor]:
    """Each dimension as an integer where it is known, else as a scalar tensor."""
    dynamic = tf.shape(tensor)
    return [
        dynamic[axis] if size is None else size for axis, size in enumerate(static_shape(tensor))
    ]


__all__ = [
    "IS_TF1",
    "cause_of",
    "run_on_replicas",
    "shape_of",
    "static_shape",
    "tf",
    "tpu_shard_count",
]
