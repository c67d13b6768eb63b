"""Copies a chain's files into a folder, to be loaded on another machine."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.bundle.start import HERE
from spanwise.inference.tagger import find_rule
from spanwise.store.model_folder import MANIFEST as MODEL_MANIFEST
from spanwise.store.model_folder import ModelFolder


def copy_steps(names: Sequence[str], steps: Sequence[Mapping[str, Any]], folder: Path) -> list[str]:
    """`steps` are as `Tagger.describe` has them. In the new names, HERE stands for the folder."""
    return [
        (_copy_model if step["kind"] == "model" else _copy_list)(name, folder, f"steps/{number}")
        for number, (name, step) in enumerate(zip(names, steps), 1)
    ]


def _copy_model(name: str, folder: Path, place: str) -> str:
    """Only the model's own files: a run folder also holds training text."""
    model = ModelFolder.open(name)
    _copy(model.path / MODEL_MANIFEST, folder / place / MODEL_MANIFEST)
    for file in filter(model.has, model.files):
        _copy(model.verified(file), folder / place / file)
    return f"{HERE}/{place}"


def _copy_list(name: str, folder: Path, place: str) -> str:
    """Returns the step's name, with its file, if it has one, in the bundle."""
    argument = find_rule(name)[1]
    if not argument:
        return name
    # Entity types may follow the file.
    file = argument if Path(argument).expanduser().exists() else argument.rpartition(":")[0]
    copy = f"{place}/{Path(file).name}"  # The suffix tells the format.
    _copy(Path(file).expanduser(), folder / copy)
    return f"{name[: -len(argument)]}{HERE}/{copy}{argument[len(file) :]}"


def _copy(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)  # Not its mode, as the service is another user.
