"""Scores each epoch's checkpoint on dev, keeps the best as `model/`, and says when to stop."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from spanwise.console import say, warn
from spanwise.errors import RunError
from spanwise.files import write_json
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores, score_documents
from spanwise.scoring.calibration import fit_calibration
from spanwise.store.model_folder import (
    MANIFEST,
    SAVED_MODEL,
    TERMS,
    TOKENIZER,
    ModelFolder,
    ModelInfo,
    replacing_model,
)
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.training.checkpoints import Tally
from spanwise.training.data import digest_documents
from spanwise.training.serving_graph import ServingGraph


class ModelSelection:
    def __init__(
        self,
        run: RunFolder,
        graph: ServingGraph,
        info: ModelInfo,
        piece_map: PieceMap,
        dev: Sequence[Document],
        batch_size: int,
        patience: int,
    ) -> None:
        """Stops after `patience` epochs with no better F1; 0 is never."""
        self._run = run
        self._graph = graph
        self._info = info
        self._piece_map = piece_map
        self._dev = dev
        self._dev_digest = digest_documents(dev)
        self._batch_size = batch_size
        self._patience = patience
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
        tagger = Tagger.load(self._run.model, "tensorflow", batch_size=self._batch_size)
        scores = score_documents(self._dev, tagger.tag(self._dev))
        self._history = [
            replace(entry, dev_digest=self._dev_digest, scores=_summary(scores))
            if entry.step == self._kept_step
            else entry
            for entry in self._history
        ]
        self._run.write_history(self._history)

    def evaluate(self, checkpoint: str, tally: Tally, epoch: float) -> Scores:
        self._graph.restore(checkpoint)
        if not self._graph.is_finite():
            raise RunError(f"the weights became NaN by step {tally.step}. {DIVERGED_ADVICE}")
        info = replace(self._info, step=tally.step, transitions=self._graph.transitions())
        tagger = Tagger(info, self._piece_map, self._graph.backend, batch_size=self._batch_size)
        predicted = tagger.tag(self._dev)
        scores = score_documents(self._dev, predicted)
        info = replace(info, calibration=fit_calibration(self._dev, predicted))
        if info.training.get("drop_doubtful"):
            # An entity raises the expected F1 only if its chance of being right is over F1 / 2.
            info = replace(info, min_score=round(scores.f1 / 2, 4))
            scores = score_documents(self._dev, [_kept(each, info) for each in predicted])

        # At F1 0 nothing tells models apart, and the later one has learnt more.
        best_f1 = self.best.scores["f1"] if self.best else 0.0
        is_best = scores.f1 > best_f1 or best_f1 == 0
        if is_best:
            self._keep(replace(info, dev_scores=_summary(scores)))
        loss = tally.loss_sum / tally.units if tally.units else None
        entry = Evaluation(
            tally.step, epoch, round(tally.seconds, 1), loss, self._dev_digest, _summary(scores)
        )
        others = [earlier for earlier in self._history if earlier.step != tally.step]
        self._history = sorted([*others, entry], key=lambda each: each.step)
        self._run.write_history(self._history)
        say(
            f"Epoch {epoch:.3g}, step {tally.step}: dev precision {scores.precision:.2%}, recall "
            f"{scores.recall:.2%}, F1 {scores.f1:.2%}{' (best so far, saved)' if is_best else ''}"
        )
        return scores

    def _keep(self, info: ModelInfo) -> None:
        with replacing_model(self._run.model, info) as folder:
            self._graph.save(folder / SAVED_MODEL)
            (folder / TOKENIZER).write_bytes(self._piece_map.tokenizer.to_str().encode())
            if self._piece_map.terms:
                write_json(folder / TERMS, self._piece_map.terms.entries)
        self._kept_step = info.step


DIVERGED_ADVICE = (
    "The best model so far, if any, is kept. Train again in a new --output_dir with a lower "
    "--learning_rate or --head_learning_rate."
)


def _kept(document: Document, info: ModelInfo) -> Document:
    """What the saved model will keep of entities whose scores are not yet calibrated."""
    calibrate = info.calibration.apply
    return document.with_entities(
        [span for span in document.entities if calibrate(span.score or 0.0) >= info.min_score]
    )


def _summary(scores: Scores) -> dict[str, object]:
    everything = scores.to_dict()
    return {key: everything[key] for key in ("precision", "recall", "f1", "per_type")}
