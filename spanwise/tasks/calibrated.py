"""What the built-in tasks share: they are scored by their name, and dev calibrates their scores."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, Mapping, Sequence

from spanwise.scoring import Scores, SeenIndex, score_task
from spanwise.scoring.calibration import Calibration, fit_calibration, task_outcomes
from spanwise.settings import Settings
from spanwise.tasks.base import BaseTask
from spanwise.text.document import Document


class Calibrated(BaseTask):
    """Its state has a `calibration`, and may have the `min_score` that it keeps."""

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        super().__init__(labels, state)
        self._calibration = Calibration(**self.state.get("calibration", {}))
        self._min_score = self.state.get("min_score", 0.0)
        if not 0 <= self._min_score <= 1 or not 0 <= self._calibration.apply(0.5) <= 1:
            raise ValueError("a score is not from 0 to 1")

    def _thresholded(self) -> Sequence[str]:
        """The types whose doubtful answers can be left out."""
        return self.labels

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        lowest, needed = max(min_score, self._min_score), self._calibration.threshold
        return {
            name: max(lowest, needed(name, min_precision) if min_precision else 0)
            for name in self._thresholded()
        }

    def score(
        self, gold: Sequence[Document], predicted: Sequence[Document], seen: SeenIndex | None = None
    ) -> Scores:
        return score_task(self.name, gold, predicted, seen)

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        calibration = fit_calibration(task_outcomes(self.name, gold, predicted))
        return {"calibration": asdict(calibration)}, predicted
