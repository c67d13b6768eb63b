"""Writes the bundle. start.py is its other half, and reads it."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Sequence

from packaging.requirements import InvalidRequirement, Requirement

from spanwise import __version__
from spanwise.bundle.start import CHECKSUMS, MANIFEST, WHEELS
from spanwise.bundle.steps import copy_steps
from spanwise.bundle.target import Target
from spanwise.bundle.wheels import add_needed_wheels, write_own_wheel
from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.files import atomic_path, file_digest, write_json
from spanwise.inference.backends import how_to_export
from spanwise.inference.chain import Chain
from spanwise.inference.tagger import Tagger

_SHIPPED = ("start.py", "spanwise.service")


def write_bundle(output: Path, chain: Chain, target: Target, also: Sequence[str]) -> str:
    """Returns the digest of the list of checksums."""
    if output.exists():
        raise InputError("this already exists", "Name a new folder with --output.", output)
    further = list(map(_requirement, also))
    steps = Tagger.of(chain).describe()["steps"]
    for name, step in zip(chain.steps, steps):
        if step.get("backend") == "onnx_cuda":
            raise InputError("a bundle's onnxruntime is for the CPU", "Leave --backend out.")
        if "tensorflow" in step.get("backend", ""):
            cause = tr(
                "a bundle has no TensorFlow, so this model needs an ONNX export and back end"
            )
            raise InputError(cause, how_to_export("onnx"), name)
    extra = "onnx" if any("onnx" in step.get("backend", "") for step in steps) else "serve"
    with atomic_path(output, private=False) as folder:
        (folder / WHEELS).mkdir(parents=True)
        first, *rest = copy_steps(chain, folder).steps
        say(
            "Fetching wheels for Python {} on {}.",
            target.python,
            target.platform or tr("this platform"),
        )
        write_own_wheel(folder / WHEELS)
        # pip too, as Debian's Python comes without it.
        needed = [Requirement(f"spanwise[{extra}]"), Requirement("pip"), *further]
        add_needed_wheels(folder / WHEELS, needed, target)
        settings = {name: value for name, value in vars(chain).items() if value and name != "steps"}
        flags = [
            f"--{name}" + f"={value}" * (value is not True) for name, value in settings.items()
        ]
        manifest = {
            "spanwise": __version__,
            **vars(target),
            "serve": [first, *(f"--then={each}" for each in rest), *flags],
            "steps": steps,
        }
        write_json(folder / MANIFEST, manifest)
        for name in _SHIPPED:
            shutil.copyfile(Path(__file__).with_name(name), folder / name)
        _write_checksums(folder)
    return file_digest(output / CHECKSUMS)


def _requirement(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        advice = tr("Write it as pyarrow, or as 'mine @ file:///path/to/mine-1-py3-none-any.whl'.")
        raise InputError(tr("--also is {!r}", text), advice) from None


def _write_checksums(folder: Path) -> None:
    """As `sha256sum` writes them."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    lines = [f"{file_digest(path)}  {path.relative_to(folder).as_posix()}\n" for path in files]
    (folder / CHECKSUMS).write_bytes("".join(lines).encode())
