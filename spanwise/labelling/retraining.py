"""Trains a quick model on the checked notes, in the background, and keeps it unless it is worse."""

from __future__ import annotations

import importlib.util
import shutil
import threading
import time
from typing import Any, Callable, Sequence

import numpy as np

from spanwise.console import say, warn
from spanwise.errors import InputError, RunError, from_os_error, tr
from spanwise.inference.model import Model
from spanwise.labelling.label_file import LabelFile
from spanwise.labelling.notes import key_of
from spanwise.labelling.order import FEWEST_DEV
from spanwise.labelling.project import Project
from spanwise.labelling.recipes import Recipes
from spanwise.labelling.refused import Refused
from spanwise.labelling.suggesting import Suggester
from spanwise.scoring.bootstrap import estimate, resample
from spanwise.text.dates import DATE
from spanwise.text.document import Document

_FEWEST_TRAIN = 5
_INSTALL = 'pip install "spanwise[tf2]"'


class Retraining:
    def __init__(
        self, file: LabelFile, project: Project, suggester: Suggester, recipes: Recipes, dev: int
    ) -> None:
        """`dev` is the number of notes that are set aside."""
        self._file, self._project, self._recipes = file, project, recipes
        self.suggester, self._fewest_dev = suggester, min(dev, FEWEST_DEV)
        self._started: float | None = None
        self._failure: Exception | None = None
        self._can_train = all(map(importlib.util.find_spec, ("tensorflow", "gensim")))
        if project["model"] and project["chain"] == suggester.digest:  # A new chain may be better.
            try:
                self.suggester = suggester.led_by(Model.load(file.folder / project["model"]))
            except InputError as error:
                warn("the retrained model is not used, so retrain it: {}", error.cause)

    def needs(self) -> dict[str, int]:
        """The checked notes that are still lacking. Some must have entities."""
        wanted = {"train": (False, _FEWEST_TRAIN), "dev": (True, self._fewest_dev)}
        return {
            name: max(least - len(notes), int(not any(each.entities for each in notes)))
            for name, (is_dev, least) in wanted.items()
            for notes in [self._file.checked(is_dev)]
        }

    def state(self) -> dict[str, Any]:
        started = self._started
        if not self._can_train:
            return {"state": "unavailable", "install": _INSTALL}
        if started:
            return {"state": "running", "seconds": round(time.monotonic() - started)}
        return {"state": "failed", "error": self._failure} if self._failure else {"state": "idle"}

    def start(self, adopted: Callable[[Suggester], None]) -> None:
        if not self._can_train:
            message = tr("retraining needs TensorFlow. Run `{}`, and start again.", _INSTALL)
            raise Refused("no_tensorflow", message)
        if self._started:
            raise Refused("training", tr("a model is being trained already"))
        if any(self.needs().values()):
            raise Refused("too_few", tr("too few notes are checked"), needs=self.needs())
        self._started, self._failure = time.monotonic(), None
        # The process that it starts ends with this one.
        threading.Thread(
            target=self._run, args=(self._file.checked(False), adopted), daemon=True
        ).start()

    def _run(self, train: list[Document], adopted: Callable[[Suggester], None]) -> None:
        try:
            if self._retrain(train):
                adopted(self.suggester)
        except Exception as error:
            known = from_os_error(error) if isinstance(error, OSError) else error
            is_told = isinstance(known, (InputError, RunError))  # Another may quote a note.
            cause = tr("retraining failed ({})", type(error).__name__)
            self._failure = known if is_told else RunError(cause)
            say("error: {}", tr(str(self._failure)))
        finally:
            self._started = None

    def _retrain(self, train: list[Document]) -> bool:
        folder, curve = self._file.folder, self._project["curve"]
        run, model = folder / "run", folder / f"model-{len(curve) + 1}"
        for old in (*folder.glob(run.name), *folder.glob("model-*")):
            if old.name != self._project["model"]:
                shutil.rmtree(old)
        self._recipes.train_quickly(train, run)
        (run / "model").rename(model)
        shutil.rmtree(run)
        new, dev = self.suggester.led_by(Model.load(model)), self._file.checked(True)
        ours, theirs = resample([_counts(each, dev) for each in (new, self.suggester)])
        f1, rival = estimate(ours), float(theirs.f1[0])
        point = {"notes": len(train), "dev_notes": len(dev), "f1": f1.value, "rival_f1": rival}
        point.update(low=f1.low, high=f1.high, adopted=f1.value >= rival)
        taken = {"model": model.name, "chain": new.digest} if point["adopted"] else {}
        self._project.update(curve=[*curve, point], **taken)
        if taken:
            self.suggester = new
            say("{} makes the suggestions now, with a dev F1 of {:.1%}.", str(model), f1.value)
        return bool(taken)


def _counts(suggester: Suggester, dev: Sequence[Document]) -> np.ndarray:
    """`[1, notes, 3]`, as `resample` takes them. Dates are a rule's, and no score counts them."""
    pairs = (
        [{span for span in side.entities if span.type != DATE} for side in (note, found)]
        for note in dev
        for found in [suggester.found(key_of(note))]
    )
    return np.array([[[len(gold), len(own), len(gold & own)] for gold, own in pairs]])
