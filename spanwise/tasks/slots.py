"""Targets of entities that may overlap: each has a slot in the row of the unit where it starts."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Sequence

import numpy as np

from spanwise.formats import Corpus
from spanwise.text.units import find_units, unit_ranges


def most_at_a_start(corpus: Corpus) -> int:
    """Enough slots for every entity. A model's units are never wider than these."""
    most = 1
    for document in corpus.documents:
        ranges = unit_ranges(document.entities, find_units(document, corpus.units))
        most = max([most, *Counter(each.start for each in ranges).values()])
    return most


def in_slots(
    rows: Iterable[tuple[int, Sequence[float]]], shape: tuple[int, int, int]
) -> np.ndarray:
    """`[units, slots, values]`, from each row's unit and values. A unit keeps its first ones."""
    slots, used = np.zeros(shape, np.float32), [0] * shape[0]
    for unit, values in rows:
        if used[unit] < shape[1]:
            slots[unit, used[unit]] = values
            used[unit] += 1
    return slots
