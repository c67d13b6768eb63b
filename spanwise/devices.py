"""Which device TensorFlow will really use, and sessions that share it politely."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path

from spanwise.compat import IS_TF1, tf
from spanwise.errors import InputError

_FIRST_CAPABILITY_BEYOND_CUDA_10 = 8
_CPU_INFO = Path("/proc/cpuinfo")


def session_config() -> tf.ConfigProto:
    _gpu_names()
    return _config()


def gpu_count() -> int:
    return len(_gpu_names())


def describe_device(count: int = 1) -> str:
    """Names the first `count` devices."""
    if gpu_count():
        return " and ".join(_gpu_names()[:count])
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"CPU ({cores} cores{f', as {count} virtual devices' if count > 1 else ''})"


def has_quick_bfloat16() -> bool:
    """Only oneDNN, on a CPU with instructions for it, multiplies bfloat16 faster than float32."""
    if IS_TF1 or gpu_count() or not _CPU_INFO.exists():
        return False
    from tensorflow.python.util import _pywrap_util_port

    return bool(_pywrap_util_port.IsMklEnabled()) and "avx512_bf16" in _CPU_INFO.read_text()


@lru_cache(maxsize=None)
def _gpu_names() -> list[str]:
    """Refuses a GPU on which TensorFlow 1.15 would hang or compute NaN."""
    if not tf.config.experimental.list_physical_devices("GPU"):
        return []
    from tensorflow.python.client import device_lib

    devices = device_lib.list_local_devices(_config())
    gpus = [device.physical_device_desc for device in devices if device.device_type == "GPU"]
    return [check_gpu(description, IS_TF1) for description in gpus]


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
