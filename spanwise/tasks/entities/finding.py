"""What models of entities share, whether they give tags or spans."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Mapping, Sequence

import numpy as np

from spanwise.scoring.calibration import fit_calibration, task_outcomes
from spanwise.settings import Settings
from spanwise.tasks.calibrated import Calibrated
from spanwise.tasks.task import Task, UnitScores
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.units import clear_of, to_characters


@dataclass(frozen=True)
class Lattice(ABC):
    """Every answer that a model weighs for a document, and the best."""

    document: Document
    units: list[Offsets]
    spans: list[Span]  # The best answer's, over unit indices, with calibrated scores.

    def found(self, lowest: Mapping[str, float]) -> list[Span]:
        kept = [span for span in self.spans if (span.score or 0.0) >= lowest.get(span.type, 0.0)]
        return to_characters(kept, self.units, self.document.text)

    @abstractmethod
    def confidence(self) -> np.ndarray:
        """For each unit, the probability that the model is right about it."""


class EntityTask(Calibrated, Task):
    name = "entities"
    _LIKELY = 0.0  # The least score of the entities by which the F1 is first estimated.

    @staticmethod
    def answers(document: Document) -> list[tuple[int, int, str]]:
        return [(span.start, span.end, span.type) for span in document.entities]

    @staticmethod
    def question(document: Document) -> Document:
        return document.with_entities(())

    @abstractmethod
    def lattices(self, scored: Sequence[UnitScores]) -> Sequence[Lattice]: ...

    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        return [
            document.with_entities([*document.entities, *clear_of(document.entities, found)])
            for lattice in self.lattices(scored)
            for document, found in [(lattice.document, lattice.found(lowest))]
        ]

    def _thresholded(self) -> Sequence[str]:
        return self.types

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        return self.calibrate_on(gold, predicted, settings.training.drop_doubtful)

    def calibrate_on(
        self, gold: Sequence[Document], predicted: Sequence[Document], drop_doubtful: bool
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        calibration = fit_calibration(task_outcomes(self.name, gold, predicted))
        if not drop_doubtful:
            return {"calibration": asdict(calibration)}, predicted

        def kept(lowest: float) -> list[Document]:
            return [
                each.with_entities(
                    span for span in each.entities if calibration.apply(span.score or 0.0) >= lowest
                )
                for each in predicted
            ]

        # An entity raises the expected F1 only if its chance of being right is over F1 / 2.
        lowest = round(self.score(gold, kept(self._LIKELY)).f1 / 2, 4)
        return {"calibration": asdict(calibration), "min_score": lowest}, kept(lowest)
