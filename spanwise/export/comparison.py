"""How far an export's answers are from the trained model's."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from spanwise.export.samples import document_batches, generated_batches
from spanwise.inference.backends import Backend
from spanwise.store.model_folder import ModelFolder
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet


class Difference(NamedTuple):
    """Between two models' probabilities of each tag, taken unit by unit."""

    largest: float
    mean: float  # Of each unit's largest.


class Comparison:
    """The trained model's answers on a fixed sample of windows."""

    def __init__(
        self, folder: ModelFolder, documents: Sequence[Document], trained: Backend
    ) -> None:
        batches = document_batches(folder, documents)
        self.source = "dev text" if batches else "generated text"
        self._batches = batches or generated_batches(folder, seed=0)
        self._is_tag = [tag is not None for tag in LabelSet(folder.info.labels).tags]
        self._expected = self._probabilities(trained)
        self.unit_count = len(self._expected)

    def difference(self, exported: Backend) -> Difference:
        gaps = np.abs(self._probabilities(exported) - self._expected).max(axis=1)  # [units]
        return Difference(float(gaps.max()), float(gaps.mean()))

    def _probabilities(self, backend: Backend) -> np.ndarray:
        rows = [backend(batch)[batch["unit_mask"] > 0] for batch in self._batches]
        scores = np.concatenate(rows)[:, self._is_tag].astype(np.float64)  # [units, tags]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: np.ndarray = weights / weights.sum(axis=1, keepdims=True)
        return probabilities
