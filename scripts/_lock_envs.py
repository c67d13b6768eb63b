"""Rewrites the locks in requirements/ from pyproject.toml and requirements/development.in."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Sequence

from _environments import conda, tools
from _environments.common import ROOT, report_failures, run, say
from _environments.locks import REQUIREMENTS, Target, read_pins

# Each target's Python, and the oldest system that its wheels must suit.
TARGETS = {
    Target("tf1", "linux-64"): ("3.7", "x86_64-manylinux_2_17"),
    Target("tf2", "linux-64"): ("3.11", "x86_64-manylinux_2_28"),
    Target("tf2", "linux-aarch64"): ("3.11", "aarch64-manylinux_2_28"),
    Target("tf2", "osx-64"): ("3.11", "x86_64-apple-darwin"),
    Target("tf2", "osx-arm64"): ("3.11", "aarch64-apple-darwin"),
}
# The newest Python with onnxruntime wheels. The packaging tests tag on it.
NEWEST_PYTHON = "3.14"

_WITHOUT_WHEELS = ("gast", "seqeval")
_HEADER = "# Written by scripts/lock.sh. Do not edit."


def lock_conda(target: Target, specs: Sequence[str], upgrade: bool) -> None:
    if upgrade or not target.lock_file("conda").exists():
        _write(target, "conda", conda.solve(specs, target.platform))


def lock_pip(target: Target, more: Sequence[str], options: Sequence[str]) -> None:
    plain = Target(target.name, target.platform)
    python, platform = TARGETS[plain]
    with tempfile.TemporaryDirectory() as scratch:
        added, output = Path(scratch, "added.in"), Path(scratch, "output.txt")
        added.write_text("\n".join(more), encoding="utf-8")
        if plain.lock_file("pip").exists():  # uv keeps the pins that it finds in its output.
            output.write_text("\n".join(target.pins("pip")), encoding="utf-8")
        command: list[str | Path] = [
            tools.fetch(tools.UV) / "bin" / "uv",
            *("pip", "compile", "--quiet", "--no-header", "--no-annotate"),
            *(ROOT / "pyproject.toml", REQUIREMENTS / "development.in", added),
            f"--extra={target.name}",
            f"--python={sys.executable}",
            f"--python-version={python}",
            f"--python-platform={platform}",
            "--only-binary=:all:",
            *(f"--no-binary={name}" for name in _WITHOUT_WHEELS),
            f"--output-file={output}",
            *options,
        ]
        run(command, f"no packages suit {target.name} on {target.platform}. See above.")
        _write(target, "pip", read_pins(output))


def _write(target: Target, installer: str, pins: Sequence[str]) -> None:
    shared = Target(target.name, target.platform).pins(installer) if target.cuda else []
    path = target.lock_file(installer)
    path.parent.mkdir(exist_ok=True)
    lines = [_HEADER, *(pin for pin in pins if pin not in shared)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    say(f"Wrote {path.relative_to(ROOT)}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/lock.sh", description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="take the newest of everything")
    parser.add_argument("--upgrade-package", action="append", default=[], metavar="NAME")
    arguments = parser.parse_args()
    upgrade = arguments.upgrade
    options = [f"--upgrade-package={name}" for name in arguments.upgrade_package]
    options += ["--upgrade"] if upgrade else []

    for target, (python, _) in TARGETS.items():
        lock_conda(target, [f"python {python}.*"], upgrade)
        lock_pip(target, [], options)

    lock_conda(Target("newest", "linux-64"), [f"python {NEWEST_PYTHON}.*"], upgrade)
    cuda_10 = ["python 3.7.*", "cudatoolkit 10.0.*", "cudnn 7.6.*"]
    lock_conda(Target("tf1", "linux-64", cuda=True), cuda_10, upgrade)
    plain = Target("tf2", "linux-64").pins("pip")
    lock_pip(Target("tf2", "linux-64", cuda=True), [*plain, "tensorflow[and-cuda]"], options)


if __name__ == "__main__":
    sys.exit(report_failures(main))
