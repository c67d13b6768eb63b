"""Entities as a tag for each unit, under a softmax or a CRF."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from spanwise.formats import Corpus
from spanwise.scoring.calibration import Calibration, fit_calibration, task_outcomes
from spanwise.settings import HeadConfig, Settings
from spanwise.tasks.entities import teaching
from spanwise.tasks.entities.decoder import Decoder
from spanwise.tasks.entities.labelling import choose_labels, require_known_types
from spanwise.tasks.entities.transitions import TRANSITIONS, legal_emissions
from spanwise.tasks.task import Batch, Lesson, Task, Teaching, Tensor, UnitScores
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.labels import LabelSet
from spanwise.text.units import align_entities, clear_of, to_characters
from spanwise.text.windows import SplitDocument


class Lattice(NamedTuple):
    """Every tag sequence that a model weighs for a document, and the best."""

    document: Document
    units: list[Offsets]
    emissions: np.ndarray  # [units, labels]
    spans: list[Span]  # The best path's, over unit indices, with calibrated scores.
    decoder: Decoder

    def found(self, lowest: Mapping[str, float]) -> list[Span]:
        kept = [span for span in self.spans if (span.score or 0.0) >= lowest.get(span.type, 0.0)]
        return to_characters(kept, self.units)


class Entities(Task):
    """Its state is a CRF's `transitions`, a `calibration`, and the `min_score` that it keeps."""

    name = "entities"
    fits_transformers = True
    kept_variables = {"transitions": TRANSITIONS}

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        self.label_set = LabelSet(labels)
        super().__init__(self.label_set.names, state)
        self.types = tuple(self.label_set.types)
        self.decoder = Decoder(self.label_set, self.state.get("transitions"))
        self._calibration = Calibration(**self.state.get("calibration", {}))
        self._min_score = self.state.get("min_score", 0.0)
        if not 0 <= self._min_score <= 1 or not 0 <= self._calibration.apply(0.5) <= 1:
            raise ValueError("a score is not from 0 to 1")

    @staticmethod
    def answers(document: Document) -> list[tuple[int, int, str]]:
        return [(span.start, span.end, span.type) for span in document.entities]

    @staticmethod
    def question(document: Document) -> Document:
        return document.with_entities(())

    @classmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Entities:
        known = {role: each.label_set for role, each in others.items() if isinstance(each, cls)}
        return cls(choose_labels(train, settings, LabelSet(listed), **known).names)

    def lessons(self, split: SplitDocument) -> list[Lesson]:
        labels = self.label_set
        require_known_types(split.document, labels, "the labels")
        spans = align_entities(split.document.entities, split.units).spans
        label_ids = labels.encode(spans, len(split.units))
        lessons = []
        for window in split.training_windows(spans):
            # Encoded anew, so that an entity longer than a window leaves a legal sequence in each.
            inside = labels.decode(label_ids[window.units.start : window.units.stop])
            lessons.append(Lesson(window, labels.encode(inside, len(window.units))))
        return lessons

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        return teaching.target_shapes(len(self.labels)) if taught else {}

    def label_keys(self) -> Sequence[Any]:
        return self.label_set.keys()

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor | None:
        from spanwise.layers.heads import HEADS
        from spanwise.tasks.entities.crf import loss_by_piece

        return loss_by_piece(batch, self.label_set) if HEADS[head.name].crf else None

    def lattices(self, scored: Sequence[UnitScores]) -> list[Lattice]:
        emissions = [legal_emissions(each, self.label_set.outside_id) for each in scored]
        best = self.decoder.decode(emissions, calibrate=self._calibration.apply)
        return [
            Lattice(each.document, each.units, scores, spans, self.decoder)
            for each, scores, spans in zip(scored, emissions, best)
        ]

    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        return [
            document.with_entities([*document.entities, *clear_of(document.entities, found)])
            for lattice in self.lattices(scored)
            for document, found in [(lattice.document, lattice.found(lowest))]
        ]

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        lowest, needed = max(min_score, self._min_score), self._calibration.threshold
        return {
            name: max(lowest, needed(name, min_precision) if min_precision else 0)
            for name in self.types
        }

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        calibration = fit_calibration(task_outcomes("entities", gold, predicted))
        if not settings.training.drop_doubtful:
            return {"calibration": asdict(calibration)}, predicted
        # An entity raises the expected F1 only if its chance of being right is over F1 / 2.
        lowest = round(self.score(gold, predicted).f1 / 2, 4)
        kept = [
            each.with_entities(
                span for span in each.entities if calibration.apply(span.score or 0.0) >= lowest
            )
            for each in predicted
        ]
        return {"calibration": asdict(calibration), "min_score": lowest}, kept

    def check_teacher(self, teacher: Task) -> None:
        teaching.require_same_labels(LabelSet(teacher.labels), self.label_set)

    def taught_by(
        self, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
    ) -> Teaching:
        return teaching.teach(self.label_set, teacher, scored, labelled, weight)
