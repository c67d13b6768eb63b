"""Which device TensorFlow will really use, and sessions that share it politely."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from spanwise.compat import IS_TF1, tf
from spanwise.console import warn
from spanwise.cpu import has_instructions, usable_cpus
from spanwise.errors import InputError, tr

# TensorFlow 2.15 keeps back 1,536 MiB of an Ampere card, besides what is in use when it starts.
CARD_OF_8_GB = 5400 * 2**20
_FIRST_CAPABILITY_BEYOND_CUDA_10 = 8
_FIRST_CAPABILITY_WITHOUT_KERNELS = 9  # TensorFlow 2.15's last are for 8.0, and serve every 8.x.
_FIRST_CAPABILITY_BEYOND_CUDA_12_2 = 10
_CUDA_ROOTS = ("cuda_sdk_lib", "/usr/local/cuda", ".")  # Where 1.15's XLA looks unless told.


def session_config() -> tf.ConfigProto:
    _gpus()
    return _config()


def has_gpu() -> bool:
    """Without opening it, which would take memory from a process that is to train there."""
    return bool(tf.config.experimental.list_physical_devices("GPU"))


def gpu_count() -> int:
    return len(_gpus())


def describe_device(count: int = 1) -> str:
    """Names the first `count` devices."""
    if gpu_count():
        return tr(" and ").join(
            tr("{} with {:,} MiB", name, size >> 20) for name, size in _gpus()[:count]
        )
    return tr(
        "CPU ({} cores{})", usable_cpus(), tr(", as {} virtual devices", count) if count > 1 else ""
    )


def offered_bytes(count: int = 1) -> int | None:
    """The most that TensorFlow may allocate on each of the first `count` devices.

    A CPU has such a limit only when it stands in for a GPU, with that kind of allocator.
    """
    if gpu_count():
        return min(size for _, size in _gpus()[:count])
    if os.environ.get("TF_CPU_ALLOCATOR_USE_BFC", "").lower() not in ("true", "1"):
        return None
    limit = os.environ.get("TF_CPU_BFC_MEM_LIMIT_IN_MB", "")
    return int(limit) * 2**20 if limit.isdecimal() else CARD_OF_8_GB


def has_quick_bfloat16() -> bool:
    """Only oneDNN, on a CPU with instructions for it, multiplies bfloat16 faster than float32."""
    if IS_TF1 or has_gpu():
        return False
    from tensorflow.python.util import _pywrap_util_port

    return bool(_pywrap_util_port.IsMklEnabled()) and has_instructions("avx512_bf16")


def require_xla() -> None:
    """On a GPU, 1.15's XLA needs CUDA's libdevice. Without ptxas, it has the driver compile."""
    if not IS_TF1 or not gpu_count():
        return
    named = re.findall(r"""cuda_data_dir=("[^"]*"|'[^']*'|\S+)""", os.environ.get("XLA_FLAGS", ""))
    roots = [*(root.strip("\"'") for root in named[-1:]), *_CUDA_ROOTS]
    if not any(any(Path(root).glob("nvvm/libdevice/libdevice*.bc")) for root in roots):
        raise InputError(
            "--use_xla needs CUDA 10.0's libdevice on a GPU, and TensorFlow 1.15 will not find it",
            "Start with scripts/run, which provides it, or set XLA_FLAGS=--xla_gpu_cuda_data_dir="
            "FOLDER, where FOLDER holds nvvm/libdevice. Or leave the flag out.",
        )


@lru_cache(maxsize=None)
def _gpus() -> list[tuple[str, int]]:
    """Each one's name and memory. Refuses a GPU on which 1.15 would hang or compute NaN."""
    physical = tf.config.experimental.list_physical_devices("GPU")
    if not physical:
        return []
    from tensorflow.python.client import device_lib

    if not IS_TF1:  # Before the devices are opened, as the compiling may start then.
        _warn_of_missing_kernels(list(map(tf.config.experimental.get_device_details, physical)))
    return [
        (check_gpu(device.physical_device_desc, IS_TF1), device.memory_limit)
        for device in device_lib.list_local_devices(_config())
        if device.device_type == "GPU"
    ]


def _warn_of_missing_kernels(gpus: list[dict[str, Any]]) -> None:
    newest = max(gpus, key=lambda gpu: gpu.get("compute_capability", (0, 0)))
    major, minor = newest.get("compute_capability", (0, 0))
    if major < _FIRST_CAPABILITY_WITHOUT_KERNELS:
        return
    warn(
        "TensorFlow {} has no kernels for the {}, "
        "of compute capability {}.{}, so the driver compiles them. The first start can "
        "show nothing for 30 minutes. CUDA_CACHE_MAXSIZE=4294967296 leaves room to keep them.",
        tf.__version__,
        newest.get("device_name", "GPU"),
        major,
        minor,
    )
    if major >= _FIRST_CAPABILITY_BEYOND_CUDA_12_2:
        warn(
            "this GPU is also newer than that TensorFlow's CUDA 12.2. If it fails with "
            "CUDA_ERROR_INVALID_PTX or CUDA_ERROR_INVALID_HANDLE, use an older card, or set "
            "CUDA_VISIBLE_DEVICES= for the CPU."
        )


def check_gpu(description: str, is_tf1: bool) -> str:
    """`description` reads `device: 0, name: ..., pci bus id: ..., compute capability: 7.5`."""
    name = re.search(r"name: ([^,]+)", description)
    capability = re.search(r"compute capability: (\d+)\.\d+", description)
    gpu = tr("GPU ({})", name.group(1) if name else description)
    if is_tf1 and capability and int(capability.group(1)) >= _FIRST_CAPABILITY_BEYOND_CUDA_10:
        raise InputError(
            tr("TensorFlow 1.15 cannot use this {}, of {}", gpu, capability.group(0)),
            "Run with SPANWISE_ENV=tf2, or with CUDA_VISIBLE_DEVICES= for the CPU.",
        )
    return gpu


def _config() -> tf.ConfigProto:
    config = tf.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    return config
