"""What the processor can do, how many of its cores may be used, and how to keep to a share."""

from __future__ import annotations

import os
from pathlib import Path

_SIBLINGS = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
_INFO = Path("/proc/cpuinfo")
_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")


def has_instructions(name: str) -> bool:
    """As Linux names them. Elsewhere, False."""
    return _INFO.exists() and name in _INFO.read_text().split()


def thread_count() -> int:
    """One for each physical core that this process may use; 0 if the system does not say.

    ONNX Runtime would count the whole machine's, and 1.10 halves them even with no hyper-threading.
    """
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    if chosen.isdecimal():
        return int(chosen)
    if not hasattr(os, "sched_getaffinity"):
        return 0
    usable = os.sched_getaffinity(0)
    try:
        return len({Path(_SIBLINGS.format(cpu)).read_text() for cpu in usable})
    except OSError:
        return len(usable)


def core_count() -> int:
    return thread_count() or os.cpu_count() or 1


def limited_to(threads: int) -> dict[str, str]:
    """Environment variables, which each back end reads as it starts."""
    return dict.fromkeys(_LIMITS, str(max(threads, 1)))
