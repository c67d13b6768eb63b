"""The models that a run may keep: each stage's, and ensembles and cascades of two of them."""

from __future__ import annotations

import time
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from spanwise.errors import tr
from spanwise.inference.ensembling import calibrated, open_ensemble
from spanwise.inference.model import Ensemble, Model
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores, SeenIndex
from spanwise.scoring.agreement import is_by_teacher
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.text.document import Document

MOST_LOSS = 0.005  # Of F1, for the fast model.
_SHARES_READ = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6)  # By a cascade's second model.
_BATCH_SIZE = 32


class Candidate(NamedTuple):
    name: str
    members: tuple[ModelFolder, ...]
    info: ModelInfo
    scores: Scores
    # In layers of BERT-base in int8. It is worked out, so that no choice depends on a timing.
    cost: float

    def __str__(self) -> str:
        if self.scores.is_agreement:
            return tr("{} agrees with the teacher at an F1 of {:.2%}", self.name, self.scores.f1)
        unseen = self.scores.unseen
        on_unseen = tr(", and {:.2%} on unseen mentions", unseen.mentions.f1) if unseen else ""
        return tr("{} has a dev F1 of {:.2%}{}", self.name, self.scores.f1, on_unseen)


class Candidates:
    """All are scored as they will tag, on their default back ends."""

    def __init__(self, dev: Sequence[Document], seen: SeenIndex | None) -> None:
        self.dev, self._seen = dev, seen
        self.named: dict[str, Candidate] = {}

    @property
    def best(self) -> Candidate:
        """Agreement with a teacher ranks nothing, and the larger model is then the better."""
        if is_by_teacher(self.dev):
            return max(self.named.values(), key=lambda each: each.cost)
        return max(self.named.values(), key=lambda each: (each.scores.f1, -each.cost))

    @property
    def fastest(self) -> Candidate:
        if is_by_teacher(self.dev):  # Of two alike, the later has learnt from the larger.
            return min(list(self.named.values())[::-1], key=lambda each: each.cost)
        near = filter(self._is_near, self.named.values())
        return min(near, key=lambda each: (each.cost, -each.scores.f1))

    def add(self, name: str, folder: ModelFolder) -> Candidate:
        model = Model.load(folder.path)
        scores = model.task.score(self.dev, self._tagged(model), self._seen)
        return self._kept(Candidate(name, (folder,), folder.info, scores, _cost(model)))

    def add_ensemble(self, first: Candidate, second: Candidate) -> Candidate:
        name = tr("the ensemble of {} and {}", first.name, second.name)
        return self._blended(name, self._ensemble(first, second), first, second, 1.0, 0.0)

    def add_cascade(self, first: Candidate, second: Candidate) -> Candidate | None:
        """The one in which `second` reads least, if any is near enough and the fastest so far."""
        ensemble, fastest = self._ensemble(first, second), self.fastest
        doubts, pieces = np.array(sorted(ensemble.window_doubts(self.dev), reverse=True)).T
        read = np.cumsum(pieces) / pieces.sum()
        for at in sorted({int(np.searchsorted(read, share)) for share in _SHARES_READ}):
            if first.cost + read[at] * second.cost >= fastest.cost:
                break
            name = tr(
                "{}, with {} for the {:.0%} that it doubts,", first.name, second.name, read[at]
            )
            cascade = self._blended(name, ensemble, first, second, read[at], doubts[at])
            if self._is_near(cascade):
                return cascade
            del self.named[name]
        return None

    def speed(self, path: Path, backend: str | None = None) -> float:
        """Characters a second, from the dev set's raw text to entities."""
        model = Model.load(path, backend)
        Tagger([model]).apply([model.task.question(self.dev[0])])  # The first call is slow.
        started = time.perf_counter()
        self._tagged(model)
        return sum(len(each.text) for each in self.dev) / (time.perf_counter() - started)

    def _ensemble(self, first: Candidate, second: Candidate) -> Ensemble:
        return open_ensemble([*first.members, *second.members], None, _BATCH_SIZE)

    def _blended(
        self,
        name: str,
        ensemble: Ensemble,
        first: Candidate,
        second: Candidate,
        share: float,
        least_doubt: float,
    ) -> Candidate:
        ensemble.least_doubt = float(least_doubt)
        info, scores = calibrated(ensemble, self.dev, self._seen)
        assert scores
        members, cost = (*first.members, *second.members), first.cost + share * second.cost
        return self._kept(Candidate(name, members, info, scores, cost))

    def _kept(self, candidate: Candidate) -> Candidate:
        self.named[candidate.name] = candidate
        return candidate

    def _is_near(self, candidate: Candidate) -> bool:
        return candidate.scores.f1 >= self.best.scores.f1 - MOST_LOSS

    def _tagged(self, model: Model) -> list[Document]:
        return Tagger([model]).apply(list(map(model.task.question, self.dev)))


def _cost(model: Model) -> float:
    backbone, head = model.info.backbone, 0.2 * (model.info.head["lstm_units"] / 100) ** 1.5
    if backbone["model_type"] == "word2vec":
        return float(head)
    layers = backbone["num_hidden_layers"] * (backbone["hidden_size"] / 768) ** 2
    return float(head + layers * (1 if model.backend == "onnx_int8" else 2.5))
