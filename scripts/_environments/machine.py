"""Which environment suits this machine."""

from __future__ import annotations

import platform
import re
import subprocess

from _environments.common import SetupError, UsageError
from _environments.locks import Target

_PLATFORMS = {
    ("Linux", "x86_64"): "linux-64",
    ("Linux", "aarch64"): "linux-aarch64",
    ("Darwin", "x86_64"): "osx-64",
    ("Darwin", "arm64"): "osx-arm64",
}
_TURING, _AMPERE = 7.5, 8.0  # CUDA 10.0 ends with Turing.
_AMPERE_NAME = re.compile(r"\bA\d{1,4}[A-Z]?\b|GeForce RTX 30\d\d")


def choose(requested: str, conda_name: str, capability: float | None) -> Target:
    """`requested` is SPANWISE_ENV. On a GPU too new for it, tf1 is still good for the CPU."""
    if requested not in ("", "tf1", "tf2"):
        raise UsageError(f"SPANWISE_ENV is {requested!r}. Set it to tf1 or tf2, or unset it.")
    if conda_name != "linux-64":
        if requested == "tf1":
            raise UsageError("TensorFlow 1.15 runs only on x86-64 Linux. Use SPANWISE_ENV=tf2.")
        return Target("tf2", conda_name)
    has_gpu = capability is not None
    too_new = capability is not None and capability >= _AMPERE
    if requested == "tf2" or (too_new and not requested):
        return Target("tf2", conda_name, cuda=has_gpu)
    return Target("tf1", conda_name, cuda=has_gpu and not too_new)


def conda_platform() -> str:
    here = (platform.system(), platform.machine())
    if here not in _PLATFORMS:
        raise SetupError(
            f"there is no environment for {' on '.join(here)}. "
            "Use Linux (on Windows, WSL) or macOS, on x86-64 or 64-bit Arm."
        )
    return _PLATFORMS[here]


def gpu_capability() -> float | None:
    """The compute capability of the newest NVIDIA GPU; None without one that works."""
    numbers = [float(line) for line in _query("compute_cap") if re.fullmatch(r"\d+\.\d+", line)]
    # Old drivers do not report it, and they know nothing newer than Ampere.
    numbers = numbers or [
        _AMPERE if _AMPERE_NAME.search(name) else _TURING for name in _query("name")
    ]
    return max(numbers, default=None)


def _query(field: str) -> list[str]:
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return []
    return [line.strip() for line in result.stdout.splitlines() if line.strip()]
