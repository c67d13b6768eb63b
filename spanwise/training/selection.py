"""Scores each epoch's checkpoint on dev, keeps the best as `model/`, and says when to stop."""

from __future__ import annotations

from dataclasses import replace

from spanwise.console import say, warn
from spanwise.errors import RunError
from spanwise.inference.model import Model
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores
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

DIVERGED_ADVICE = (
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
        has_model = (run.model / MANIFEST).exists()
        self._kept_step = ModelFolder.open(run.model).info.step if has_model else None

    @property
    def best(self) -> Evaluation | None:
        """The evaluation of the kept model."""
        return next((entry for entry in self._history if entry.step == self._kept_step), None)

    @property
    def should_stop(self) -> bool:
        if not self._patience or self.best is None:
            return False
        return sum(entry.step > self.best.step for entry in self._history) >= self._patience

    def has_scored(self, step: int) -> bool:
        return self.best is not None and any(entry.step == step for entry in self._history)

    def rescore_if_dev_changed(self) -> None:
        """Later epochs must beat the kept model on the dev set that they are scored on."""
        if self.best is None or self.best.dev_digest == self._dev_digest:
            return
        warn("the dev set has changed since this run began; scoring the kept model on the new one.")
        model = Model.load(self._run.model, "tensorflow", self._batch_size)
        scores = model.task.score(self._dev, self._predicted(model))
        self._history = [
            replace(entry, dev_digest=self._dev_digest, scores=summary_of(scores))
            if entry.step == self._kept_step
            else entry
            for entry in self._history
        ]
        self._run.write_history(self._history)

    def evaluate(self, checkpoint: str, tally: Tally, epoch: float) -> Scores:
        self.graph.restore(checkpoint)
        if not self.graph.is_finite():
            raise RunError(f"the weights became NaN by step {tally.step}. {DIVERGED_ADVICE}")
        job, info = self._job, replace(self._job.info, step=tally.step)
        kept = {key: self.graph.read(name) for key, name in job.task.kept_variables.items()}
        task = type(job.task)(info.labels, {**info.state, **kept})
        model = Model(info, task, self._piece_map, self.graph.backend, self._batch_size)
        fitted, predicted = task.calibrate(self._dev, self._predicted(model), job.settings)
        scores = task.score(self._dev, predicted)

        # At F1 0 nothing tells models apart, and the later one has learnt more.
        to_beat = self.best.scores.get("merit", self.best.scores["f1"]) if self.best else 0.0
        is_best = scores.merit > to_beat or to_beat == 0
        if is_best:
            self._keep(replace(info, dev_scores=summary_of(scores), state={**task.state, **fitted}))
        loss = tally.loss_sum / tally.units if tally.units else None
        entry = Evaluation(
            tally.step, epoch, round(tally.seconds, 1), loss, self._dev_digest, summary_of(scores)
        )
        others = [earlier for earlier in self._history if earlier.step != tally.step]
        self._history = sorted([*others, entry], key=lambda each: each.step)
        self._run.write_history(self._history)
        say(
            f"Epoch {epoch:.3g}, step {tally.step}: dev {scores.headline}"
            f"{' (best so far, saved)' if is_best else ''}"
        )
        return scores

    def _predicted(self, model: Model) -> list[Document]:
        return Tagger([model]).tag(map(model.task.question, self._dev))

    def _keep(self, info: ModelInfo) -> None:
        with replacing_model(self._run.model, info, self._piece_map) as folder:
            self.graph.save(folder / SAVED_MODEL)
        self._kept_step = info.step


def summary_of(scores: Scores) -> dict[str, object]:
    everything = scores.to_dict()
    wanted = ("precision", "recall", "f1", "merit", "accuracy", "per_type")
    return {key: everything[key] for key in wanted if key in everything}
