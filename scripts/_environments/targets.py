"""Which environment suits this machine, and what its locks pin."""

from __future__ import annotations

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from _environments.tools import CARRIED, ROOT

PLATFORM = {
    "Linux x86_64": "linux-64",
    "Linux aarch64": "linux-aarch64",
    "Darwin x86_64": "osx-64",
    "Darwin arm64": "osx-arm64",
}.get(f"{platform.system()} {platform.machine()}", "")
_WSL_DRIVER = "/usr/lib/wsl/lib/nvidia-smi"  # WSL2 leaves it off the PATH of root and services.
# Old drivers report no compute capability, and know nothing newer than Ampere.
_AMPERE_OR_LATER = r"(?m)^([89]|\d\d)\.\d+$|\bA\d{1,4}[A-Z]?\b|GeForce RTX 30\d\d"


class Target(NamedTuple):
    name: str
    platform: str = PLATFORM
    suffix: str = ""  # `-cuda`, whose locks hold only what they add to the plain ones.

    @classmethod
    def named(cls, folder: str) -> Target:
        name, dash, cuda = folder.partition("-")
        return cls(name, PLATFORM, dash + cuda)

    def lock(self, installer: str) -> Path:
        return ROOT / "requirements" / self.name / f"{self.platform}{self.suffix}.{installer}.txt"

    def pins(self, installer: str) -> list[str]:
        plain = self._replace(suffix="").pins(installer) if self.suffix else []
        return plain + read_pins(self.lock(installer))


def read_pins(path: Path) -> list[str]:
    return re.findall(r"(?m)^\w.*", path.read_text(encoding="utf-8")) if path.exists() else []


def choose(requested: str, system: str = PLATFORM) -> Target:
    """CUDA 10.0 ends before Ampere. On such a GPU, tf1 is still good for the CPU."""
    if not system:
        sys.exit("error: set-up needs Linux (on Windows, WSL) or macOS, on x86-64 or 64-bit Arm.")
    if (CARRIED / "environment").exists():
        carried = Target.named((CARRIED / "environment").read_text())
        if requested not in ("", carried.name):
            sys.exit(f"error: only {carried.name} was packed. Unset SPANWISE_ENV, or pack again.")
        return carried
    if system != "linux-64":
        return Target("tf2", system)
    gpus = _ask_driver("compute_cap") + _ask_driver("name")
    too_new = re.search(_AMPERE_OR_LATER, gpus)
    name = requested or ("tf2" if too_new else "tf1")
    return Target(name, system, "-cuda" if gpus and (name == "tf2" or not too_new) else "")


def _ask_driver(field: str) -> str:
    program = shutil.which("nvidia-smi") or _WSL_DRIVER
    command = [program, f"--query-gpu={field}", "--format=csv,noheader"]
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return ""
