"""A document's pairs as the scorer's inputs: all of them to tag it, or by window to train on it."""

from __future__ import annotations

from typing import Iterator, Sequence

import numpy as np

from spanwise.tasks.relations.candidates import Link, Pairs, Places
from spanwise.tasks.relations.clues import Clues
from spanwise.tasks.relations.scorer import Inputs
from spanwise.text.document import Document, Offsets
from spanwise.text.units import unit_ranges
from spanwise.text.windows import SplitDocument, Window


class Pairing:
    """A pair that covers more than `sight` units is judged without its tail's or its inner text."""

    def __init__(
        self, document: Document, units: Sequence[Offsets], links: Sequence[Link], sight: int
    ) -> None:
        self._links, self._sight = links, sight
        self._places = Places(document)
        self._clues = Clues(document, self._places)
        touched = unit_ranges(document.entities, units)
        self._starts = np.array([each.start for each in touched], int)
        self._stops = np.array([each.stop for each in touched], int)
        self._everywhere = range(len(units))

    def whole(self) -> Iterator[tuple[Pairs, Inputs]]:
        for pairs in self._places.all_pairs(self._links):
            yield pairs, self._inputs(pairs, self._clues.of(pairs), self._everywhere)

    def by_window(
        self, split: SplitDocument, most_pairs: int
    ) -> Iterator[tuple[Window, Pairs, Inputs]]:
        """Each pair once, in a window that holds its head and all that head's near tails.

        So windows overlap, no pair is lost at an edge, and text with no pair is left out.
        """
        for pairs in self._places.all_pairs(self._links) if split.units else ():
            clues = self._clues.of(pairs)
            for rows, units in self._runs_of_heads(pairs, split, most_pairs):
                window, own = split.window_around(units), pairs.take(rows)
                yield window, own, self._inputs(own, clues[rows], window.units)

    def _runs_of_heads(
        self, pairs: Pairs, split: SplitDocument, most_pairs: int
    ) -> Iterator[tuple[slice, range]]:
        starts, stops = self._extents(pairs)
        is_near, firsts = stops - starts <= self._sight // 2, pairs.head_starts()
        # Even a head of white space needs a unit, for its window to have a loss.
        own_starts = np.minimum(self._starts[pairs.heads], len(split.units) - 1)
        own_stops = np.maximum(self._stops[pairs.heads], own_starts + 1)
        starts = np.minimum.reduceat(
            np.where(is_near, starts, own_starts).clip(max=own_starts), firsts
        )
        stops = np.maximum.reduceat(np.where(is_near, stops, own_stops).clip(min=own_stops), firsts)
        rows, units = slice(0, 0), range(starts[0], stops[0])
        for end, start, stop in zip([*firsts[1:], len(pairs.heads)], starts, stops):
            wider = range(min(units.start, start), max(units.stop, stop))
            if rows.stop and (end - rows.start > most_pairs or not split.fits(wider)):
                yield rows, units
                rows, wider = slice(rows.stop, end), range(start, stop)
            rows, units = slice(rows.start, end), wider
        yield rows, units

    def _extents(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        ends = np.stack([pairs.heads, pairs.tails])
        return self._starts[ends].min(axis=0), self._stops[ends].max(axis=0)

    def _inputs(self, pairs: Pairs, clues: np.ndarray, units: range) -> Inputs:
        """Counted from the first of `units`, beyond which nothing is in sight."""
        heads, tails, links = pairs
        first, last = self._extents(pairs)
        is_seen = (last - first <= self._sight) & (units.start <= first) & (last <= units.stop)
        left, right = np.minimum(heads, tails), np.maximum(heads, tails)
        starts = np.stack([self._starts[heads], self._starts[tails], self._stops[left]], axis=1)
        stops = np.stack([self._stops[heads], self._stops[tails], self._starts[right]], axis=1)
        stops = np.maximum(starts, stops)
        starts[~is_seen, 1:] = stops[~is_seen, 1:] = starts[~is_seen, :1]
        starts, stops = (np.clip(each - units.start, 0, len(units)) for each in (starts, stops))
        return Inputs(pairs.head_numbers(), 2 * links + (heads < tails), starts, stops, clues)
