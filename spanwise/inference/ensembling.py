"""Makes one model folder of several, which it holds whole."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Sequence

from spanwise.console import say
from spanwise.errors import InputError
from spanwise.inference.model import Ensemble
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores
from spanwise.store.model_folder import MANIFEST, ModelFolder, ModelInfo, replacing_model
from spanwise.tasks import task_of
from spanwise.tasks.entities.blending import blended_task
from spanwise.text.document import Document

# What all members must share.
_SHARED: dict[str, Callable[[ModelFolder], Any]] = {
    "gives": lambda folder: "spans" if task_of(folder).nests else "tags",
    "reads by": lambda folder: folder.info.units,
    "has the types": lambda folder: ", ".join(task_of(folder).types),
}


def check_members(members: Sequence[ModelFolder], output: Path) -> None:
    if len(members) < 2:
        raise InputError("an ensemble needs two models or more", "Name another.")
    first, target = members[0], output.resolve()
    seen: dict[str, ModelFolder] = {}
    for member in members:
        path = member.path
        if member.info.task != "entities":
            raise InputError(f"this model knows {member.info.task}", "Give ones of entities.", path)
        if member.info.members:
            raise InputError("this is an ensemble", "Name its members instead.", path)
        if seen.setdefault(member.digest(), member) is not member:
            cause = f"this is the same model as {seen[member.digest()].path}"
            raise InputError(cause, "Name each once. Another --seed gives another model.", path)
        for verb, read in _SHARED.items():
            if read(member) != read(first):
                cause = f"this model {verb} {read(member)}, but {first.path} {verb} {read(first)}"
                raise InputError(cause, "Leave one of them out, or train it like the other.", path)
        if target in (path.resolve(), *path.resolve().parents) or path.resolve() in target.parents:
            raise InputError(
                "the ensemble would be written over or in this", "Choose another --output.", path
            )
    is_ours = (output / MANIFEST).is_file() and ModelFolder.open(output).info.members
    if output.exists() and not is_ours and (output.is_file() or any(output.iterdir())):
        raise InputError("this holds other files", "Name a new --output.", output)


def make_ensemble(
    members: Sequence[ModelFolder],
    output: Path,
    dev: Sequence[Document],
    backend: str | None,
    batch_size: int,
) -> Scores | None:
    """Its scores on `dev`, if there is any, on which it is calibrated."""
    task, first = blended_task(list(map(task_of, members))), members[0].info
    info = ModelInfo(
        labels=task.labels,
        tag_style=first.tag_style,
        units=first.units,
        max_seq_length=first.max_seq_length,
        do_lower_case=first.do_lower_case,
        backbone={"model_type": "ensemble", "members": len(members)},
        head={"name": "span" if task.nests else "crf"},
        parameters=sum(each.info.parameters for each in members),
        further_arrays=dict(task.further_arrays),
        state=task.state,
    )
    if len({each.text_rules().line_breaks for each in members}) > 1:
        say(f"The members differ over line breaks. All will read them as {members[0].path} does.")
    lowest, scores = [each.info.state.get("min_score", 0.0) for each in members], None
    fitted: dict[str, Any] = {"min_score": round(sum(lowest) / len(lowest), 4)}
    if dev:
        model = Ensemble(info, task, members, backend, batch_size, {})
        predicted = Tagger([model]).tag(map(task.question, dev))
        fitted, kept = task.calibrate_on(dev, predicted, drop_doubtful=any(lowest))
        scores = task.score(dev, kept)
    info = replace(
        info, state={**task.state, **fitted}, dev_scores=scores.summary if scores else {}
    )
    with replacing_model(output, info) as folder:
        for member, name in zip(members, info.members):
            member.copy_files(folder / name)
            shutil.copyfile(member.path / MANIFEST, folder / name / MANIFEST)
    return scores
