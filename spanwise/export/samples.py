"""Small, repeatable batches of input on which to measure a model."""

from __future__ import annotations

from typing import Dict, List, Sequence

import numpy as np

from spanwise.inference.arrays import window_inputs
from spanwise.store.model_folder import ModelFolder
from spanwise.text.document import Document
from spanwise.text.windows import SplitDocument, Window

Batches = List[Dict[str, np.ndarray]]

_GENERATED_WINDOWS = 24
_BATCH_SIZE = 8


def document_batches(
    folder: ModelFolder, documents: Sequence[Document], seed: int, most_pieces: int
) -> Batches:
    """Windows of randomly chosen documents. BERT-base reads 1,000 pieces in about a second."""
    info, piece_map = folder.info, folder.piece_map()
    windows, pieces = [], 0
    for index in np.random.RandomState(seed).permutation(len(documents)):
        split = SplitDocument(documents[index], piece_map, info.units, info.max_seq_length)
        for window in split.prediction_windows:
            windows.append(window)
            pieces += len(window.input_ids)
            if pieces >= most_pieces:
                return _batched(windows)
    return _batched(windows)


def generated_batches(folder: ModelFolder, seed: int) -> Batches:
    """Random pieces in random units, from the shortest window to the longest."""
    piece_map, random = folder.piece_map(), np.random.RandomState(seed)
    windows = []
    for length in np.geomspace(1, folder.info.max_seq_length - 2, _GENERATED_WINDOWS):
        pieces = random.randint(piece_map.tokenizer.get_vocab_size(), size=int(round(length)))
        firsts = [1, *(place for place in range(2, len(pieces) + 1) if random.rand() < 0.8)]
        input_ids = [piece_map.cls_id, *pieces.tolist(), piece_map.sep_id]
        windows.append(Window(range(len(firsts)), range(len(firsts)), input_ids, firsts))
    return _batched(windows)


def _batched(windows: Sequence[Window]) -> Batches:
    ordered = sorted(windows, key=lambda window: len(window.input_ids))
    starts = range(0, len(ordered), _BATCH_SIZE)
    return [window_inputs(ordered[start : start + _BATCH_SIZE]) for start in starts]
