"""Fetches the tools that set-up itself needs, with whatever pip this machine can offer."""

from __future__ import annotations

import importlib.util
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from _environments.common import CACHE, SetupError, exclusively, run, say

# 0.25 is the last py-rattler for Python 3.8, and its one wheel serves every later Python.
RATTLER = "py-rattler==0.25.0"
UV = "uv==0.13.15"

INDEX_ADVICE = (
    "See pip's message above. Check the network and the free disk space, or name a mirror in "
    "PIP_INDEX_URL, then repeat the command. docs/environments.md covers machines with no network."
)
_NO_PIP = (
    f"{sys.executable} has no pip, and none could be fetched. Install it (on Debian or Ubuntu: "
    "sudo apt-get install python3-pip), then repeat the command."
)


def fetch(pin: str) -> Path:
    """Returns the folder that holds the package."""
    folder = CACHE / pin.replace("==", "-")
    with exclusively(folder):
        if not folder.exists():
            say(f"Fetching {pin}.")
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                unfinished = Path(scratch, "package")
                options = ["--no-deps", "--no-compile", "--only-binary=:all:"]
                run(
                    [*_pip(Path(scratch)), "install", *options, f"--target={unfinished}", pin],
                    f"pip could not install {pin}. {INDEX_ADVICE}",
                )
                unfinished.rename(folder)
    return folder


def _pip(scratch: Path) -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    folders = (
        Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"),
        Path("/usr/share/python-wheels"),
    )
    wheels = [wheel for folder in folders for wheel in folder.glob("pip-*.whl")]
    return [sys.executable, str((wheels[0] if wheels else _debian_wheel(scratch)) / "pip")]


def _debian_wheel(scratch: Path) -> Path:
    """Debian's python3 comes without pip or ensurepip, but apt downloads pip without root."""
    if not shutil.which("apt-get"):
        raise SetupError(_NO_PIP)
    say("This Python has no pip. Borrowing the system's package of it.")
    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
    run([*apt, "update"], _NO_PIP)
    run([*apt, "download", "python3-pip-whl"], _NO_PIP, cwd=scratch)
    run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "files"], _NO_PIP)
    return next(scratch.glob("files/**/pip-*.whl"))
