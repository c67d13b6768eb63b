"""A record's unknown stretches: no head learns from them, and no score counts them."""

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


def without_unknown(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Document]:
    """The predictions, without those that are neither right nor wrong."""
    return [
        _judged(labelled, found) if labelled.unknown else found
        for labelled, found in zip(gold, predicted)
    ]


def _judged(gold: Document, found: Document) -> Document:
    is_unknown = unknown_units(gold, [(at, at + 1) for at in range(len(gold.text))])
    is_unknown |= [character.isspace() for character in gold.text]
    return found.with_entities(s for s in found.entities if not is_unknown[s.start : s.end].all())
