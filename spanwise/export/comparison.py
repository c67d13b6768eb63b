"""How far an export's answers are from the trained model's."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from spanwise.errors import tr
from spanwise.export.samples import document_batches, generated_batches
from spanwise.inference.arrays import Backend
from spanwise.scoring.calibration import sigmoid
from spanwise.store.model_folder import EMISSIONS, ModelFolder
from spanwise.text.document import Document
from spanwise.text.labels import MARKERS


class Difference(NamedTuple):
    """Between two models' probabilities of each tag, taken unit by unit."""

    largest: float
    mean: float  # Of each unit's largest for a tag, or its average with the further values.


class Comparison:
    """The trained model's answers on a fixed sample of windows."""

    def __init__(
        self, folder: ModelFolder, documents: Sequence[Document], trained: Backend
    ) -> None:
        batches = document_batches(folder, documents, seed=0, most_pieces=2000)
        self.source = tr("dev text") if batches else tr("generated text")
        self._batches = batches or generated_batches(folder, seed=0)
        self._is_tag = [name not in MARKERS for name in folder.info.labels]
        self._names = [EMISSIONS, *folder.info.further_arrays]
        self._expected = self._probabilities(trained)
        self.unit_count = len(self._expected)

    def difference(self, exported: Backend) -> Difference:
        gaps = np.abs(self._probabilities(exported) - self._expected)  # [units, any]
        tags = gaps[:, : sum(self._is_tag)].max(axis=1)
        return Difference(float(gaps.max()), float(np.maximum(tags, gaps.mean(axis=1)).mean()))

    def _probabilities(self, backend: Backend) -> np.ndarray:
        """`[units, any]`: a softmax of the emissions, and a sigmoid of each further value."""
        outputs = [(backend(batch), batch["unit_mask"] > 0) for batch in self._batches]
        emissions, *further = (
            np.concatenate([arrays[name][is_unit] for arrays, is_unit in outputs]).astype(float)
            for name in self._names
        )
        scores = emissions[:, self._is_tag]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.hstack([weights / weights.sum(axis=1, keepdims=True), *map(sigmoid, further)])
