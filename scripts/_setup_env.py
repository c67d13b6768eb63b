"""The slow path of scripts/run: makes an environment match its locks, and marks it ready."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from pathlib import Path

from _environments import conda
from _environments.targets import Target, choose
from _environments.tools import CARRIED, ENVS, PIP_INSTALL, ROOT, run, setting_up

# What building seqeval and gast takes; they have no wheels.
_BUILD_TOOL = "importlib-metadata|packaging|pip|setuptools|tomli|typing-extensions|wheel|zipp"
_TOO_OLD = "conda-forge's Python does not run here. It needs glibc 2.17 or macOS 13, or newer."


def prepare(target: Target) -> Path:
    prefix = ENVS / f"{target.name}{target.suffix}"
    python, record = prefix / "bin" / "python", prefix / "installed.json"
    wanted = {
        "base": [str(ROOT), *target.pins("conda")],  # Its files hold its path, so it cannot move.
        "pip": target.pins("pip"),
        "commands": re.findall(r'"[\w.]+:main"', (ROOT / "pyproject.toml").read_text("utf-8")),
    }
    found = json.loads(record.read_bytes()) if record.exists() and python.exists() else {}
    if found == wanted:
        return prefix
    print(f"Setting up {prefix.name} in {prefix}. This takes a few minutes, once.", flush=True)
    shutil.rmtree(prefix / ".ready", ignore_errors=True)
    if record.exists():
        record.unlink()  # Until it is back, the folder counts as broken.
    if found.get("base") != wanted["base"]:
        found = {}
        if prefix.exists():
            shutil.rmtree(prefix)
        conda.install(target.pins("conda"), prefix)
        run(python, "-Im", "ensurepip", "--default-pip", failure=_TOO_OLD)
    if wanted["pip"]:
        _sync(python, wanted["pip"], found.get("pip", []))
    record.with_suffix(".new").write_text(json.dumps(wanted))
    record.with_suffix(".new").replace(record)
    return prefix


def _link_cuda(prefix: Path) -> None:
    """For LD_LIBRARY_PATH, where all of lib/ would replace the system's OpenSSL, and for XLA."""
    for pattern, folder in (("libcu*.so*", "cuda"), ("libdevice*.bc", "cuda/nvvm/libdevice")):
        for library in (prefix / "lib").glob(pattern):
            link = prefix / "lib" / folder / library.name
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(library)


def _sync(python: Path, pins: list[str], earlier: list[str]) -> None:
    """`uv pip sync` would do this, but it ignores pip.conf, where users name their mirror."""
    dropped = {pin.split("==")[0] for pin in earlier} - {pin.split("==")[0] for pin in pins}
    if dropped:
        run(python, "-Im", "pip", "uninstall", "--yes", *sorted(dropped))
    # An isolated build would fetch unpinned tools.
    options = [*PIP_INSTALL, "--no-build-isolation", "--no-warn-script-location"]
    if CARRIED.exists():
        options += ["--no-index", f"--find-links={(CARRIED / 'wheels').as_uri()}"]
    for batch in ([pin for pin in pins if re.match(_BUILD_TOOL, pin)], pins, ["-e", str(ROOT)]):
        run(python, "-Im", "pip", *options, *batch)


if __name__ == "__main__":
    with setting_up():
        environment = prepare(choose(os.getenv("SPANWISE_ENV", "")))
        _link_cuda(environment)
        markers = environment / ".ready"
        markers.mkdir(exist_ok=True)
        (markers / sys.argv[1]).touch()
