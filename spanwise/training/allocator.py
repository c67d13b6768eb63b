"""Keeps freed memory in the process, which saves about a tenth of a CPU training step."""

from __future__ import annotations

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and faults it in again at the next step.

    This changes the whole process, so only a program's entry point should call it.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_MAX, 0)
    mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(_M_ARENA_MAX, 1)  # Other arenas are 64 MB maps, which come and go the same way.
