"""Scores each epoch's checkpoint on dev, keeps the best as `model/`, and says when to stop."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.console import say, warn
from spanwise.errors import RunError, tr
from spanwise.inference.model import Model
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Counts, Scores
from spanwise.scoring.agreement import NOT_ACCURACY, f1_name, is_by_teacher
from spanwise.scoring.seen import is_seen
from spanwise.store.model_folder import (
    MANIFEST,
    SAVED_MODEL,
    ModelFolder,
    ModelInfo,
    replacing_model,
)
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.training.checkpoints import Tally
from spanwise.training.job import Job
from spanwise.training.serving_graph import ServingGraph

_PARENT = 0  # The step of the model that a run continues.
_MOSTLY = 0.8

DIVERGED_ADVICE = tr(
    "The best model so far, if any, is kept. Train again in a new --output_dir with a lower "
    "--learning_rate or --head_learning_rate."
)


class ModelSelection:
    def __init__(self, run: RunFolder, graph: ServingGraph, job: Job, piece_map: PieceMap) -> None:
        self.graph = graph
        self._run, self._job, self._piece_map, self._dev = run, job, piece_map, job.data.dev
        self._dev_digest = job.task.digest(job.data.dev)
        self._batch_size = job.settings.actions.eval_batch_size
        self._patience = job.settings.training.early_stopping_patience
        self._history = run.history()
        self._is_like_parent = bool(job.parent and job.parent.can_stand_in_for(job.info, job.task))
        has_model = (run.model / MANIFEST).exists()
        self._kept_step = ModelFolder.open(run.model).info.step if has_model else None

    @property
    def best(self) -> Evaluation | None:
        """The evaluation of the kept model."""
        return next((entry for entry in self._history if entry.step == self._kept_step), None)

    @property
    def _before(self) -> Evaluation | None:
        """That of the model which the run continues."""
        return next((entry for entry in self._history if entry.step == _PARENT), None)

    @property
    def should_stop(self) -> bool:
        if not self._patience or self.best is None:
            return False
        return sum(entry.step > self.best.step for entry in self._history) >= self._patience

    def has_scored(self, step: int) -> bool:
        return self.best is not None and any(entry.step == step for entry in self._history)

    def score_the_rivals(self) -> None:
        """An epoch must beat the parent and the kept model, on the dev set that it is scored on."""
        parent, before = self._job.parent, self._before
        is_stale = not before or before.dev_digest != self._dev_digest
        is_rival = parent and parent.info.task == self._job.info.task
        if parent and is_rival and is_stale and not is_by_teacher(self._dev):
            scores = self._score_stored(parent.folder.path)
            self._record(Evaluation(_PARENT, 0, 0, None, self._dev_digest, scores.summary))
            say("Before training: dev {}", scores.headline)
            sentences = set((parent.seen or {}).get("sentences", ()))
            if sum(is_seen(each, sentences) for each in self._dev) > _MOSTLY * len(self._dev):
                warn("the earlier model was trained on most of this dev set. Give a new one.")
        if self.best is None or self.best.dev_digest == self._dev_digest:
            return
        warn("the dev set has changed since this run began; scoring the kept model on the new one.")
        scores = self._score_stored(self._run.model)
        self._record(replace(self.best, dev_digest=self._dev_digest, scores=scores.summary))

    def evaluate(self, checkpoint: str, tally: Tally, epoch: float) -> Scores:
        self.graph.restore(checkpoint)
        if not self.graph.is_finite():
            raise RunError("the weights became NaN by step {}. {}", tally.step, DIVERGED_ADVICE)
        job, info = self._job, replace(self._job.info, step=tally.step)
        kept = {key: self.graph.read(name) for key, name in job.task.kept_variables.items()}
        task = type(job.task)(info.labels, {**info.state, **kept})
        model = Model(info, task, self._piece_map, self.graph.backend, self._batch_size)
        fitted, predicted = task.calibrate(self._dev, self._predicted(model), job.settings)
        scores = task.score(self._dev, predicted)

        self._keep_the_parent_over(scores.merit)
        # At F1 0 nothing tells models apart, and the later one has learnt more.
        to_beat = _merit(self.best.scores) if self.best else 0.0
        is_level = scores.merit == to_beat and (to_beat == 0 or self._kept_step == _PARENT)
        # To agree most with a teacher is to have learnt its mistakes, so the last epoch is kept.
        is_best = scores.merit > to_beat or is_level or scores.is_agreement
        if is_best:
            self._keep(replace(info, dev_scores=scores.summary, state={**task.state, **fitted}))
        loss = tally.loss_sum / tally.units if tally.units else None
        seconds = round(tally.seconds, 1)
        self._record(Evaluation(tally.step, epoch, seconds, loss, self._dev_digest, scores.summary))
        say(
            "Epoch {:.3g}, step {}: dev {}{}",
            epoch,
            tally.step,
            scores.headline,
            tr(" (best so far, saved)") if is_best and (not scores.is_agreement) else "",
        )
        return scores

    def conclude(self) -> None:
        """Says which model was kept and, in a continued run, how that compares with its parent."""
        self._keep_the_parent_over(0.0)  # The dev set may have changed since the last epoch.
        best, before, path = self.best, self._before, self._run.model
        if best and is_by_teacher(self._dev):
            say("The last epoch is in {}, with dev {}. {}", path, _named(best.scores), NOT_ACCURACY)
        elif best and best.step != _PARENT:
            say("Best dev {}, at epoch {:.3g}, is in {}", _named(best.scores), best.epoch, path)
        epochs = [entry for entry in self._history if entry.step != _PARENT]
        if not (best and before and epochs):
            return
        after = max(epochs, key=lambda each: _merit(each.scores)) if best is before else best
        say(
            "Dev {} before this run, and {:.2%} after.", _named(before.scores), _merit(after.scores)
        )
        if best is before:
            warn(
                "training made it worse, so {} is a copy of the earlier model. Train on the "
                "old and the new labels together (`spanwise merge`), or lower the learning rates.",
                path,
            )
            return
        known = [name for name, row in before.scores["per_type"].items() if row["found"]]
        old, new = (_f1_on(known, each.scores) for each in (before, after))
        if new < old and not (self._is_like_parent or self._job.teacher):
            warn(
                "on what the earlier model knew, F1 fell from {:.2%} to {:.2%}. That one "
                "has other types or layers, so it could not be kept instead.",
                old,
                new,
            )

    def _keep_the_parent_over(self, merit: float) -> None:
        """If it beats that, and the kept model. So `model/` is never the worse of the two."""
        parent, before, best = self._job.parent, self._before, self.best
        if not (parent and before and self._is_like_parent):
            return
        if _merit(before.scores) > max(merit, _merit(best.scores) if best else 0.0):
            info = replace(parent.info, step=_PARENT, dev_scores=before.scores)
            with replacing_model(self._run.model, info) as folder:
                parent.folder.copy_files(folder)
            self._kept_step = _PARENT

    def _record(self, entry: Evaluation) -> None:
        others = [earlier for earlier in self._history if earlier.step != entry.step]
        self._history = sorted([*others, entry], key=lambda each: each.step)
        self._run.write_history(self._history)

    def _score_stored(self, path: Path) -> Scores:
        model = Model.load(path, "tensorflow", self._batch_size)
        return self._job.task.score(self._dev, self._predicted(model))

    def _predicted(self, model: Model) -> list[Document]:
        return Tagger([model]).tag(map(model.task.question, self._dev))

    def _keep(self, info: ModelInfo) -> None:
        with replacing_model(self._run.model, info, self._piece_map) as folder:
            self.graph.save(folder / SAVED_MODEL)
        self._kept_step = info.step


def _merit(scores: Mapping[str, Any]) -> float:
    return float(scores.get("merit", scores["f1"]))


def _named(scores: Mapping[str, Any]) -> str:
    name = f1_name(scores) if _merit(scores) == scores["f1"] else tr("mean F1 of values")
    return name + f" {_merit(scores):.2%}"


def _f1_on(types: Sequence[str], scores: Mapping[str, Any]) -> float:
    rows = [row for name, row in scores["per_type"].items() if name in types]
    return Counts(*(sum(row[key] for row in rows) for key in ("gold", "found", "correct"))).f1
