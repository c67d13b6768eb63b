"""Measures what int8 loses on dev, which decides whether the model tags in it by default."""

from __future__ import annotations

from typing import Iterable, Sequence

from spanwise.console import say
from spanwise.errors import tr
from spanwise.inference.backends import BACKENDS, MOST_INT8_LOSS
from spanwise.inference.model import Model
from spanwise.inference.tagger import Tagger
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import task_of
from spanwise.text.document import Document

_MOST_BY_CHANCE = 1.0  # Points of F1.


def choose_int8(folder: ModelFolder, dev: Sequence[Document], written: Iterable[None]) -> None:
    """Each step of `written` puts another rounding in the folder. The first that will do stays.

    Close calls alone move the F1 of a few thousand entities by as much as int8 may lose.
    """
    floats = None
    for _ in written:
        folder = ModelFolder.open(folder.path).with_files([], int8_dev_loss=None)
        if not any(map(task_of(folder).answers, dev)):
            say("With no labelled dev set to score it on, onnx_int8 is not the default back end.")
            return
        floats = _merit_in_training(folder, dev) if floats is None else floats
        if floats is None:
            floats = _merit(folder, "onnx" if folder.has(BACKENDS["onnx"]) else "tensorflow", dev)
        int8 = _merit(folder, "onnx_int8", dev)
        loss = round(100 * (floats - int8), 4)
        folder.with_files([], int8_dev_loss=loss)
        say("Dev F1 is {:.2%} in int8, and {:.2%} in float.", int8, floats)
        if not MOST_INT8_LOSS < loss <= _MOST_BY_CHANCE:
            break
    verdict = tr("is") if loss <= MOST_INT8_LOSS else tr("is not")
    say("It may lose {} in int8, so onnx_int8 {} the default back end.", MOST_INT8_LOSS, verdict)


def _merit_in_training(folder: ModelFolder, dev: Sequence[Document]) -> float | None:
    """None unless its run scored it on this very dev set."""
    run, wanted = RunFolder.around(folder.path), (folder.info.step, task_of(folder).digest(dev))
    for each in run.history() if run else ():
        if (each.step, each.dev_digest) == wanted:
            return float(each.scores.get("merit", each.scores["f1"]))
    return None


def _merit(folder: ModelFolder, backend: str, dev: Sequence[Document]) -> float:
    model = Model.load(folder.path, backend)
    return model.task.score(dev, Tagger([model]).apply(list(map(model.task.question, dev)))).merit
