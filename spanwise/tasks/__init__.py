"""What a model can learn: a folder for each task. See docs/architecture.md."""

from __future__ import annotations

import sys
from importlib import import_module
from pathlib import Path

from spanwise.errors import InputError, tr
from spanwise.store.model_folder import DAMAGE, ModelFolder, damaged_manifest
from spanwise.tasks.base import BaseTask
from spanwise.tasks.task import Task

# Each is the class of that name in its folder's task.py, imported when it is first needed.
TASKS = ("entities", "attributes", "relations", "codes")


def find_task(name: str) -> type[BaseTask]:
    """Ours, or one that an installed package offers. A model folder can only name one of these."""
    if name in TASKS:
        ours: type[BaseTask] = getattr(import_module(f"{__name__}.{name}.task"), name.title())
        return ours
    if sys.version_info >= (3, 10):
        from importlib.metadata import entry_points
    else:
        from importlib_metadata import entry_points
    offered = {each.name: each for each in entry_points(group="spanwise.tasks")}
    if name not in offered:
        advice = tr(
            "Choose from {}, or install the package that has it.", ", ".join([*TASKS, *offered])
        )
        raise InputError(tr("there is no task {!r}", name), advice)
    task: type[BaseTask] = offered[name].load()
    return task


def graph_task(name: str, path: Path | None = None) -> type[Task]:
    """`path` is the model that names it."""
    kind = find_task(name)
    if not issubclass(kind, Task):
        cause = tr("a model of {} has no backbone, and scores no units", tr(name))
        raise InputError(cause, "Give a model of another task.", path)
    return kind


def task_of(folder: ModelFolder) -> Task:
    info, kind = folder.info, graph_task(str(folder.info.task), folder.path)
    try:
        task = kind.with_head(info.head["name"])(info.labels, info.state)
        if task.labels != info.labels or task.further_arrays != info.further_arrays:
            raise ValueError("the labels or the outputs are incomplete")
    except DAMAGE as error:
        raise damaged_manifest(folder.path, error) from None
    return task
