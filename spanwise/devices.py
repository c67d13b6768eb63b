"""Which device TensorFlow will really use, and sessions that share it politely."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from spanwise.compat import IS_TF1, tf
from spanwise.errors import InputError

_FIRST_CAPABILITY_BEYOND_CUDA_10 = 8


def session_config() -> tf.ConfigProto:
    describe_device()
    return _config()


@lru_cache(maxsize=None)
def describe_device() -> str:
    """Names the device. Refuses a GPU on which TensorFlow 1.15 would hang or compute NaN."""
    if not tf.config.experimental.list_physical_devices("GPU"):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return f"CPU ({cores} cores)"
    from tensorflow.python.client import device_lib

    devices = device_lib.list_local_devices(_config())
    gpus = [device.physical_device_desc for device in devices if device.device_type == "GPU"]
    return check_gpu(gpus[0], IS_TF1) if gpus else "CPU"


def check_gpu(description: str, is_tf1: bool) -> str:
    """`description` reads `device: 0, name: ..., pci bus id: ..., compute capability: 7.5`."""
    name = re.search(r"name: ([^,]+)", description)
    capability = re.search(r"compute capability: (\d+)\.\d+", description)
    gpu = f"GPU ({name.group(1) if name else description})"
    if is_tf1 and capability and int(capability.group(1)) >= _FIRST_CAPABILITY_BEYOND_CUDA_10:
        raise InputError(
            f"TensorFlow 1.15 cannot use this {gpu}, of {capability.group(0)}",
            "Run with SPANWISE_ENV=tf2, or with CUDA_VISIBLE_DEVICES= for the CPU.",
        )
    return gpu


def _config() -> tf.ConfigProto:
    config = tf.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    return config
