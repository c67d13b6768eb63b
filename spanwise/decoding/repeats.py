"""Lets the repeats of a mention, within one document, share their evidence.

A window sees one use of a term, but in a long text the term tends to mean one thing throughout.
"""

from __future__ import annotations

from typing import Sequence, Tuple

import numpy as np

from spanwise.text.document import Span

_Mention = Tuple[str, ...]  # Its units.

_OWN_SHARE = 0.4  # Of a repeat's emissions. With none, context could no longer tell uses apart.


def pool_repeats(emissions: np.ndarray, units: Sequence[str], found: Sequence[Span]) -> np.ndarray:
    """Emissions `[units, labels]`, with each repeat's moved towards the mean of its mention's.

    `found` are the spans, over unit indices, that were decoded from `emissions`.
    """
    pooled = emissions.copy()
    for mention, starts in _repeats(tuple(units), found).items():
        if len(starts) > 1:
            rows = np.add.outer(starts, np.arange(len(mention)))  # [repeats, mention's units]
            own = emissions[rows]
            pooled[rows] = _OWN_SHARE * own + (1 - _OWN_SHARE) * own.mean(axis=0)
    return pooled


def _repeats(units: _Mention, found: Sequence[Span]) -> dict[_Mention, list[int]]:
    """Where each mention was found, and where it stands clear of all that was found."""
    starts: dict[_Mention, list[int]] = {}
    lengths: dict[str, set[int]] = {}  # Of the mentions that begin with a unit.
    taken = bytearray(len(units))
    for span in found:
        mention = units[span.start : span.end]
        starts.setdefault(mention, []).append(span.start)
        taken[span.start : span.end] = b"\1" * len(mention)
        if len("".join(mention)) > 1:  # A lone character is mostly part of some other word.
            lengths.setdefault(mention[0], set()).add(len(mention))
    missed = [
        (start, length)
        for start, unit in enumerate(units)
        if not taken[start]
        for length in lengths.get(unit, ())
        if start + length <= len(units) and units[start : start + length] in starts
    ]
    for start, length in sorted(missed, key=lambda each: -each[1]):
        if not any(taken[start : start + length]):
            taken[start : start + length] = b"\1" * length
            starts[units[start : start + length]].append(start)
    return starts
