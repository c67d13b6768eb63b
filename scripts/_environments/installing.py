"""Makes an environment's folder match its locks."""

from __future__ import annotations

import json
import shlex
import shutil
from pathlib import Path
from typing import Any, Sequence

from _environments import conda
from _environments.common import ENVS, ROOT, exclusively, run, say
from _environments.locks import Target
from _environments.tools import INDEX_ADVICE

COMMANDS = {"spanwise": "spanwise.cli.main", "run-sequence-labeling": "spanwise._recipe_entry"}

# What building seqeval and gast takes; they have no wheels.
_BUILD_TOOLS = (
    "importlib-metadata",
    "packaging",
    "pip",
    "setuptools",
    "setuptools-scm",
    "tomli",
    "typing-extensions",
    "wheel",
    "zipp",
)


def prepare(target: Target, key: str) -> None:
    """Ends by leaving the marker that scripts/run looks for."""
    prefix = ENVS / target.folder_name
    record, markers = prefix / "installed.json", prefix / ".ready"
    # Scripts and libraries hold the environment's own path, so it cannot move.
    wanted = {"root": str(ROOT), "conda": target.pins("conda"), "pip": target.pins("pip")}
    with exclusively(prefix):
        found = _read(record) if (prefix / "bin" / "python").exists() else {}
        if found != wanted:
            say(f"Setting up {target.folder_name} in {prefix}. This takes a few minutes, once.")
            # Until the record is back, the folder counts as broken.
            shutil.rmtree(markers, ignore_errors=True)
            if record.exists():
                record.unlink()
            if any(found.get(part) != wanted[part] for part in ("root", "conda")):
                found = {}
                install_python(target.pins("conda"), prefix)
            _install_packages(target.pins("pip"), found.get("pip", []), prefix)
            record.write_text(json.dumps(wanted, indent=1), encoding="utf-8")
        _link_checkout(prefix)
        if target.cuda:
            _link_cuda(prefix)
        markers.mkdir(exist_ok=True)
        (markers / key).touch()


def install_python(pins: Sequence[str], prefix: Path) -> None:
    if prefix.exists():
        shutil.rmtree(prefix)
    say("Installing from conda-forge.")
    conda.install(pins, prefix)
    run(
        [prefix / "bin" / "python", "-I", "-m", "ensurepip", "--default-pip"],
        "conda-forge's Python does not run here. It needs glibc 2.17 or macOS 13, or newer.",
    )


def _read(record: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(record.read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return {}


def _install_packages(pins: Sequence[str], earlier: Sequence[str], prefix: Path) -> None:
    pip = [str(prefix / "bin" / "python"), "-I", "-m", "pip"]
    failure = f"pip could not install the packages of {prefix.name}. {INDEX_ADVICE}"
    dropped = sorted(set(map(_name, earlier)) - set(map(_name, pins)))
    if dropped:
        run([*pip, "uninstall", "--yes", *dropped], failure)

    say(f"Installing {len(set(pins) - set(earlier))} packages with pip.")
    # Most modules are never imported, so compiling them all would double the time for nothing.
    install = [*pip, "install", "--no-deps", "--no-compile", "--no-warn-script-location"]
    # An isolated build would fetch tools that no lock pins.
    run([*install, *(pin for pin in pins if _name(pin) in _BUILD_TOOLS)], failure)
    run([*install, "--no-build-isolation", *pins], failure)


def _name(pin: str) -> str:
    return pin.split("==")[0]


def _link_checkout(prefix: Path) -> None:
    """What an editable install does, with no build and no stale copy of the top-level files."""
    packages = next(prefix.glob("lib/python3*/site-packages"))
    _write(packages / "spanwise-checkout.pth", f"{ROOT}\n", 0o644)
    python = shlex.quote(str(prefix / "bin" / "python"))
    for command, module in COMMANDS.items():
        # Both a shell script and a Python one, since a #! line cannot hold a path with spaces.
        script = (
            f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n"
            f"import sys\nfrom {module} import main\n"
            "if __name__ == '__main__':\n    sys.exit(main())\n"
        )
        _write(prefix / "bin" / command, script, 0o755)


def _write(path: Path, text: str, mode: int) -> None:
    """In one step, since commands may be starting from this environment."""
    unfinished = path.with_name(f".{path.name}.new")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.chmod(mode)
    unfinished.replace(path)


def _link_cuda(prefix: Path) -> None:
    """A folder for LD_LIBRARY_PATH. All of lib/ would replace the system's OpenSSL and more."""
    for library in prefix.glob("lib/libcu*.so*"):
        link = prefix / "lib" / "cuda" / library.name
        link.parent.mkdir(exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(library)
