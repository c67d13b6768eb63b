"""How far an export's answers are from the trained model's."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from spanwise.inference.backends import Backend
from spanwise.inference.emissions import window_inputs
from spanwise.inference.model_folder import ModelFolder
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet
from spanwise.text.windows import SplitDocument, Window

_MOST_PIECES = 4000  # A few seconds of BERT-base on a CPU.
_GENERATED_WINDOWS = 24
_BATCH_SIZE = 8


class Difference(NamedTuple):
    """Between two models' probabilities of each tag, taken unit by unit."""

    largest: float
    mean: float  # Of each unit's largest.


class Comparison:
    """The trained model's answers on a fixed sample of windows."""

    def __init__(
        self, folder: ModelFolder, documents: Sequence[Document], trained: Backend
    ) -> None:
        windows = _dev_windows(folder, documents)
        self.source = "dev text" if windows else "generated text"
        windows = windows or _generated_windows(folder)
        self._windows = sorted(windows, key=lambda window: len(window.input_ids))
        self._is_tag = [tag is not None for tag in LabelSet(folder.info.labels).tags]
        self._expected = self._probabilities(trained)
        self.unit_count = len(self._expected)

    def difference(self, exported: Backend) -> Difference:
        gaps = np.abs(self._probabilities(exported) - self._expected).max(axis=1)  # [units]
        return Difference(float(gaps.max()), float(gaps.mean()))

    def _probabilities(self, backend: Backend) -> np.ndarray:
        rows = []
        for start in range(0, len(self._windows), _BATCH_SIZE):
            inputs = window_inputs(self._windows[start : start + _BATCH_SIZE])
            rows.append(backend(inputs)[inputs["unit_mask"] > 0])
        scores = np.concatenate(rows)[:, self._is_tag].astype(np.float64)  # [units, tags]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: np.ndarray = weights / weights.sum(axis=1, keepdims=True)
        return probabilities


def _dev_windows(folder: ModelFolder, documents: Sequence[Document]) -> list[Window]:
    info, piece_map = folder.info, folder.piece_map()
    windows, pieces = [], 0
    for index in np.random.RandomState(0).permutation(len(documents)):
        split = SplitDocument(documents[index], piece_map, info.units, info.max_seq_length)
        for window in split.prediction_windows():
            windows.append(window)
            pieces += len(window.input_ids)
            if pieces >= _MOST_PIECES:
                return windows
    return windows


def _generated_windows(folder: ModelFolder) -> list[Window]:
    """Random pieces in random units, from the shortest window to the longest."""
    piece_map, random = folder.piece_map(), np.random.RandomState(0)
    windows = []
    for length in np.geomspace(1, folder.info.max_seq_length - 2, _GENERATED_WINDOWS):
        pieces = random.randint(piece_map.tokenizer.get_vocab_size(), size=int(round(length)))
        firsts = [1, *(place for place in range(2, len(pieces) + 1) if random.rand() < 0.8)]
        input_ids = [piece_map.cls_id, *pieces.tolist(), piece_map.sep_id]
        windows.append(Window(range(len(firsts)), range(len(firsts)), input_ids, firsts))
    return windows
