"""Copies a chain's files into a folder, to be loaded on another machine."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path

from spanwise.bundle.start import HERE
from spanwise.errors import InputError, tr
from spanwise.inference.chain import Chain, StepName, rule_of
from spanwise.store.model_folder import MANIFEST as MODEL_MANIFEST
from spanwise.store.model_folder import ModelFolder


def copy_steps(chain: Chain, folder: Path) -> Chain:
    """The same chain, in whose names HERE stands for the folder."""
    names = (_copy_step(name, folder, f"steps/{at}") for at, name in enumerate(chain.steps, 1))
    return replace(chain, steps=tuple(names))


def _copy_step(name: StepName, folder: Path, place: str) -> str:
    rule = rule_of(name)
    if rule is None:
        return _copy_model(name, folder, place)
    if not rule.file:
        return str(name)
    copy = f"{place}/{Path(rule.file).name}"  # The suffix tells the format.
    own, *named = rule.files()
    _copy(own, folder / copy)
    for file in named:
        if file.parent != own.parent or not file.is_file():
            raise InputError(
                tr("{} names this, and it is no file beside it", own), "Move it there.", file
            )
        _copy(file, folder / place / file.name)
    return f"{str(name)[: -len(rule.argument)]}{HERE}/{copy}{rule.argument[len(rule.file) :]}"


def _copy_model(name: StepName, folder: Path, place: str) -> str:
    """Only the model's own files: a run folder also holds training text."""
    model = ModelFolder.open(name)
    _copy(model.path / MODEL_MANIFEST, folder / place / MODEL_MANIFEST)
    for file in filter(model.has, model.files):
        _copy(model.verified(file), folder / place / file)
    return f"{HERE}/{place}"


def _copy(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)  # Not its mode, as the service is another user.
