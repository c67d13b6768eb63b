"""A trained model that scores a student's text, once: its scores are kept in the run folder."""

from __future__ import annotations

import hashlib
import json
import time
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from spanwise.console import say, warn
from spanwise.devices import gpu_count
from spanwise.errors import InputError, tr
from spanwise.files import atomic_path
from spanwise.inference.backends import HASTY
from spanwise.inference.model import Model
from spanwise.settings import Settings
from spanwise.steps import chunks
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import task_of
from spanwise.tasks.task import Task, Teaching, UnitScores
from spanwise.text.document import Document
from spanwise.text.rules import TextRules
from spanwise.training.data import TrainingData

_CHARACTERS_PER_FILE = 10_000  # A kill costs BERT-base under a minute of a CPU's work.
_SECONDS_BETWEEN_REPORTS = 30


class Teacher:
    def __init__(
        self, settings: Settings, unlabelled: Sequence[Document], rules: TextRules
    ) -> None:
        """It reads by the student's `rules` where those decide the units."""
        self._settings, self._rules = settings, rules
        self._folder = folder = ModelFolder.open(*settings.training.teacher or ())
        RunFolder(settings.actions.output_dir).require_apart(folder.path, tr("its teacher"))
        self.task = task_of(folder)
        self._unlabelled = list(map(self.task.question, unlabelled))
        kept = map(self.task.state.get, self.task.kept_variables)
        identity = [folder.own_files(), folder.info.labels, *kept, folder.info.max_seq_length]
        self._digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def check(self, student: Task, data: TrainingData) -> None:
        info, path = self._folder.info, self._folder.path
        if info.task != student.name:
            cause = tr(
                "this teacher knows {}, and the student is to learn {}",
                tr(info.task),
                tr(student.name),
            )
            raise InputError(cause, "Check --teacher and --learn.", path)
        if info.units != data.train.units:
            raise InputError(
                tr(
                    "this teacher tags by {}, but the student's text is tagged by {}",
                    info.units,
                    data.train.units,
                ),
                tr("Give --units={}, or train a teacher on this corpus.", info.units),
                path,
            )
        try:
            student.check_teacher(self.task)
        except InputError as error:
            raise InputError(error.cause, error.advice, path) from None
        if data.dev_is_held_out and info.training.get("seed") != self._settings.training.seed:
            warn(
                "the teacher had another --seed, so it may have trained on what is now held out, "
                "and dev F1 would flatter the student. Give both the same --dev_file or --seed."
            )

    def identity(self) -> dict[str, object]:
        """What must be the same for the student's run to resume."""
        weight = self._settings.training.teacher_weight
        identity = {"teacher_digest": self._digest, "teacher_weight": weight}
        if self._unlabelled:
            identity["unlabelled_text_digest"] = self.task.digest(self._unlabelled)
        return identity

    def teach(self, student: Task, labelled: Sequence[Document], store: Path) -> Teaching:
        """Runs over whatever text has no scores in `store` yet."""
        documents = [*labelled, *self._unlabelled]
        distinct = {(each.text, each.tokens): self.task.question(each) for each in documents}
        scores = dict(zip(distinct, self._score_units(list(distinct.values()), store)))
        scored = [scores[each.text, each.tokens]._replace(document=each) for each in documents]
        weight = self._settings.training.teacher_weight
        return student.taught_by(self.task, scored, len(labelled), weight)

    def _score_units(self, documents: Sequence[Document], store: Path) -> Iterator[UnitScores]:
        """A file holds the graph's arrays side by side, for a chunk's units."""
        info, model, done, reported = self._folder.info, None, 0, time.monotonic()
        total = sum(len(document.text) for document in documents)
        edges = np.cumsum(list(info.arrays.values()))
        for chunk in chunks(documents, _CHARACTERS_PER_FILE):
            units = [self._rules.units(each, info.units) for each in chunk]
            ends = np.cumsum(list(map(len, units)))
            file = store / f"{self._digest[:16]}-{self.task.digest(chunk)[:16]}.npy"
            scores = _stored(file, (ends[-1], edges[-1]))
            if scores is None:
                if model is None:
                    batch_size = self._settings.actions.predict_batch_size
                    cuts = self._rules.for_units()
                    backend = "tensorflow" if gpu_count() else HASTY  # The exports run on a CPU.
                    model = Model.load(self._folder.path, backend, batch_size, **cuts)
                    say("The teacher reads {:,} characters, on {}.", total - done, model.backend)
                parts = model.score_units(chunk)
                scores = np.block([list(each.arrays.values()) for part in parts for each in part])
                with atomic_path(file) as scratch, scratch.open("wb") as stream:
                    np.save(stream, scores)
            for document, own, rows in zip(chunk, units, np.split(scores, ends[:-1])):
                yield UnitScores(document, own, dict(zip(info.arrays, np.hsplit(rows, edges[:-1]))))
            done += sum(len(document.text) for document in chunk)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                say("The teacher has read {:.0%}.", done / total)
                reported = time.monotonic()


def _stored(file: Path, shape: tuple[int, int]) -> np.ndarray | None:
    if not file.exists():
        return None
    try:
        with file.open("rb") as stream:
            scores: np.ndarray = np.lib.format.read_array(stream, allow_pickle=False)
        if scores.shape == shape and scores.dtype == np.float32 and np.isfinite(scores).all():
            return scores
    except Exception:  # A spoilt header raises nearly anything.
        pass
    warn("{} is damaged, so the teacher reads that text again.", file)
    return None
