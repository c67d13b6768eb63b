"""Runs documents through a back end: windows, batched by length, stitched back together."""

from __future__ import annotations

from typing import Callable, Iterator, Mapping, Sequence

import numpy as np

from spanwise.store.model_folder import INPUTS
from spanwise.text.windows import SplitDocument, Window

# From the graph's inputs to its named outputs, each [batch, length, width].
Backend = Callable[[Mapping[str, np.ndarray]], Mapping[str, np.ndarray]]

_CELLS_PER_ROW = 128  # Longer windows make smaller batches, so that memory stays level.


def document_arrays(
    documents: Sequence[SplitDocument], backend: Backend, widths: Mapping[str, int], batch_size: int
) -> list[dict[str, np.ndarray]]:
    """For each document, each of the graph's outputs as `[units, width]`."""
    arrays = [
        {name: np.zeros((len(split.units), width), np.float32) for name, width in widths.items()}
        for split in documents
    ]
    # Clinical text repeats itself, and equal windows give equal scores: each is run once.
    uses: dict[tuple[tuple[int, ...], ...], list[tuple[Window, dict[str, np.ndarray]]]] = {}
    for split, scores in zip(documents, arrays):
        for window in split.prediction_windows:
            key = (tuple(window.input_ids), tuple(window.first_pieces))
            uses.setdefault(key, []).append((window, scores))
    groups = sorted(uses.values(), key=lambda group: -len(group[0][0].input_ids))
    for batch in _batches([len(group[0][0].input_ids) for group in groups], batch_size):
        outputs = backend(window_inputs([group[0][0] for group in groups[batch]]))
        for row, group in enumerate(groups[batch]):
            for window, scores in group:
                kept, skipped = window.kept, window.kept.start - window.units.start
                positions = window.first_pieces[skipped : skipped + len(kept)]
                for name, values in scores.items():
                    values[kept.start : kept.stop] = outputs[name][row, _as_index(positions)]
    return arrays


def window_inputs(windows: Sequence[Window]) -> dict[str, np.ndarray]:
    """The graph's inputs, padded to the longest window."""
    shape = (len(windows), max(len(window.input_ids) for window in windows))
    inputs = {name: np.zeros(shape, np.int32) for name in INPUTS}
    for row, window in enumerate(windows):
        inputs["input_ids"][row, : len(window.input_ids)] = window.input_ids
        inputs["input_mask"][row, : len(window.input_ids)] = 1
        inputs["unit_mask"][row, _as_index(window.first_pieces)] = 1
    return inputs


def _as_index(positions: Sequence[int]) -> slice | Sequence[int]:
    """Chinese has a piece for each unit, and NumPy would read such a range number by number."""
    return slice(positions.start, positions.stop) if isinstance(positions, range) else positions


def batch_rows(length: int, batch_size: int) -> int:
    return max(1, batch_size * _CELLS_PER_ROW // max(length, _CELLS_PER_ROW))


def _batches(falling_lengths: Sequence[int], batch_size: int) -> Iterator[slice]:
    start = 0
    while start < len(falling_lengths):
        rows = batch_rows(falling_lengths[start], batch_size)
        yield slice(start, start + rows)
        start += rows
