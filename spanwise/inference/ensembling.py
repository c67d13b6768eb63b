"""Makes one model folder of several, which it holds whole."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Callable, Sequence

from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.files import file_digest
from spanwise.inference.cascade import LEAST_DOUBT
from spanwise.inference.model import Ensemble
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores, SeenIndex
from spanwise.store.model_folder import MANIFEST, ModelFolder, ModelInfo, replacing_model
from spanwise.tasks import find_task, task_of
from spanwise.tasks.task import Task
from spanwise.text.document import Document
from spanwise.text.sheets import layout_in


def check_members(members: Sequence[ModelFolder], output: Path) -> None:
    if len(members) < 2:
        raise InputError("an ensemble needs two models or more", "Name another.")
    first, target = members[0], output.resolve()
    seen: dict[str, ModelFolder] = {}
    for member in members:
        path = member.path
        traits, wanted = _traits(member), _traits(first)
        if member.info.members:
            raise InputError("this is an ensemble", "Name its members instead.", path)
        if seen.setdefault(member.digest(), member) is not member:
            cause = tr("this is the same model as {}", seen[member.digest()].path)
            raise InputError(cause, "Name each once. Another --seed gives another model.", path)
        for verb, trait in traits.items():
            if trait != wanted.get(verb):
                own, other = (tr("{} {}", tr(verb), each) for each in (trait, wanted.get(verb)))
                cause = tr("this model {}, but {} {}", own, first.path, other)
                raise InputError(cause, "Leave one of them out, or train it like the other.", path)
        if target in (path.resolve(), *path.resolve().parents) or path.resolve() in target.parents:
            raise InputError(
                "the ensemble would be written over or in this", "Choose another --output.", path
            )
    require_replaceable(output, lambda info: info.members)


def _traits(member: ModelFolder) -> dict[str, str]:
    task = member.info.task
    own = task_of(member).traits() if issubclass(find_task(task), Task) else {}
    if not own:
        raise InputError(tr("this model knows {}", tr(task)), "Give ones of entities.", member.path)
    return {"knows": task, tr("reads by"): member.info.units, **own}


def require_replaceable(output: Path, is_ours: Callable[[ModelInfo], object]) -> None:
    """A command may replace only a model of the kind that it makes."""
    earlier = ModelFolder.open(output) if (output / MANIFEST).is_file() else None
    if earlier and is_ours(earlier.info):
        for name, digest in earlier.files.items():
            if (output / name).is_file() and file_digest(output / name) != digest:
                raise InputError("this file was edited", "Name a new --output.", output / name)
    elif output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError("this holds other files", "Name a new --output.", output)


def make_ensemble(
    members: Sequence[ModelFolder],
    output: Path,
    dev: Sequence[Document],
    backend: str | None,
    batch_size: int,
) -> Scores | None:
    """Its scores on `dev`, if there is any, on which it is calibrated."""
    info, scores = calibrated(open_ensemble(members, backend, batch_size), dev)
    write_model(output, info, members)
    return scores


def open_ensemble(members: Sequence[ModelFolder], backend: str | None, batch_size: int) -> Ensemble:
    tasks, first = list(map(task_of, members)), members[0].info
    task, head = tasks[0].blended(tasks)
    info = ModelInfo(
        labels=task.labels,
        tag_style=first.tag_style,
        units=first.units,
        max_seq_length=first.max_seq_length,
        thin_overlap=first.thin_overlap,
        do_lower_case=first.do_lower_case,
        backbone={"model_type": "ensemble", "members": len(members)},
        head={"name": head},
        task=task.name,
        parameters=sum(each.info.parameters for each in members),
        further_arrays=dict(task.further_arrays),
        state=task.state,
    )
    if len({each.text_rules().line_breaks for each in members}) > 1:
        say("The members differ over line breaks. All will read them as {} does.", members[0].path)
    return Ensemble(info, task, members, backend, batch_size, {})


def calibrated(
    model: Ensemble, dev: Sequence[Document], seen: SeenIndex | None = None
) -> tuple[ModelInfo, Scores | None]:
    task = model.task
    predicted = Tagger([model]).tag(map(task.question, dev))
    fitted, kept = task.calibrate_blend([each.task for each in model.members], dev, predicted)
    scores = task.score(dev, kept, seen) if dev else None
    state = {**layout_in(model.members[0].info.state), **task.state, **fitted}
    if model.least_doubt:
        state[LEAST_DOUBT] = model.least_doubt
    return replace(model.info, state=state, dev_scores=scores.summary if scores else {}), scores


def write_model(output: Path, info: ModelInfo, members: Sequence[ModelFolder]) -> None:
    """An ensemble of the `members`, or else a copy of the only one."""
    with replacing_model(output, info) as folder:
        for member, name in zip(members, info.members or [""]):
            member.copy_files(folder / name)
            if name:
                shutil.copyfile(member.path / MANIFEST, folder / name / MANIFEST)
