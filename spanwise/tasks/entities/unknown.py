"""A record's unknown stretches: no head learns from them."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from spanwise.text.document import Document, Offsets


def unknown_units(document: Document, units: Sequence[Offsets]) -> np.ndarray:
    """Booleans `[units]`: which touch an unknown stretch, and no entity."""
    marks = np.zeros(len(document.text) + 1, np.int8)
    for start, end in document.unknown:
        marks[start:end] = 1
    for span in document.entities:
        marks[span.start : span.end] = 2
    # Every other maximum is of the gap between two units.
    return np.asarray(np.maximum.reduceat(marks, np.ravel(units).astype(int))[::2] == 1)
