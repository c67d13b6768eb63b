"""Rewrites the locks in requirements/ from pyproject.toml and requirements/development.in."""

from __future__ import annotations

import argparse
import asyncio
import sys
from typing import Any

from _environments import conda
from _environments.targets import Target, read_pins
from _environments.tools import CACHE, ROOT, load, run, setting_up

# Each target's conda packages, and the oldest system that its wheels must suit, if it takes any.
TARGETS = {
    Target("tf1", "linux-64"): ("python 3.7.*", "x86_64-manylinux_2_17"),
    Target("tf1", "linux-64", "-cuda"): ("python 3.7.*, cudatoolkit 10.0.*, cudnn 7.6.*", ""),
    Target("tf2", "linux-64"): ("python 3.11.*", "x86_64-manylinux_2_28"),
    Target("tf2", "linux-64", "-cuda"): ("", "x86_64-manylinux_2_28"),
    Target("tf2", "linux-aarch64"): ("python 3.11.*", "aarch64-manylinux_2_28"),
    Target("tf2", "osx-64"): ("python 3.11.*", "x86_64-apple-darwin"),
    Target("tf2", "osx-arm64"): ("python 3.11.*", "aarch64-apple-darwin"),
    # For the tests: the newest Python that onnxruntime has, a CPU's PyTorch, a proxy, Java,
    # and Firefox's driver, which Debian lacks.
    Target("newest", "linux-64"): ("python 3.14.*", ""),
    Target("peer", "linux-64"): ("python 3.11.*, pytorch * cpu_generic*, transformers", ""),
    Target("proxy", "linux-64"): ("python 3.11.*, nginx", ""),  # Set-up expects a Python.
    Target("java", "linux-64"): ("python 3.11.*, openjdk 17.*", ""),
    Target("gecko", "linux-64"): ("python 3.11.*, geckodriver", ""),
}


def solve_conda(rattler: Any, target: Target, specs: str) -> list[str]:
    glibc = "2.28" if target.name == "peer" else "2.17"
    oldest = {"__unix": "0", "__linux": "3.10", "__glibc": glibc, "__osx": "12.0"}
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), "0")
        for name, version in oldest.items()
    ]
    gateway = rattler.Gateway(cache_dir=CACHE / "conda-index")
    options = {"platforms": [target.platform, "noarch"], "virtual_packages": system}
    records = asyncio.run(rattler.solve([conda.channel()], specs.split(", "), gateway, **options))
    return sorted(f"{each.subdir}/{each.file_name} {each.sha256.hex()}" for each in records)


def solve_pip(target: Target, system: str, upgrades: list[str]) -> list[str]:
    added, output = CACHE / "added.in", CACHE / "resolved.txt"
    gpu = [*target._replace(suffix="").pins("pip"), "tensorflow[and-cuda]"]
    added.write_text("\n".join(gpu if target.suffix else []))
    output.write_text("\n".join(target.pins("pip")))  # uv keeps the pins that it finds there.
    run(
        *(load("uv").find_uv_bin(), "pip", "compile", "--quiet", "--no-annotate", *upgrades),
        *(ROOT / "pyproject.toml", ROOT / "requirements/development.in", added),
        *(f"--extra={target.name}", f"--output-file={output}", f"--python={sys.executable}"),
        f"--python-version={'3.7' if target.name == 'tf1' else '3.11'}",
        *(f"--python-platform={system}", "--only-binary=:all:", "--no-binary=gast,seqeval"),
        failure=f"no packages suit {target.name} on {target.platform}. See above.",
    )
    return read_pins(output)


def write(target: Target, installer: str, pins: list[str]) -> None:
    shared = target._replace(suffix="").pins(installer) if target.suffix else []
    lines = ["# Written by scripts/lock.sh. Do not edit.", *(p for p in pins if p not in shared)]
    target.lock(installer).parent.mkdir(exist_ok=True)
    target.lock(installer).write_text("\n".join(lines) + "\n")
    print(f"Wrote {target.lock(installer).relative_to(ROOT)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/lock.sh", description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="take the newest of everything")
    parser.add_argument("--upgrade-package", action="append", default=[], metavar="NAME")
    upgrade = parser.parse_args().upgrade
    with setting_up():
        for target, (specs, system) in TARGETS.items():
            if specs and (upgrade or not target.lock("conda").exists()):
                with conda.library() as rattler:
                    write(target, "conda", solve_conda(rattler, target, specs))
            if system:
                write(target, "pip", solve_pip(target, system, sys.argv[1:]))
