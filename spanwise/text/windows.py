"""Cuts a document into windows that fit a model, for training and for tagging alike."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Sequence

from spanwise.text.document import Document, Offsets, Span
from spanwise.text.pieces import PieceMap, Pieces
from spanwise.text.rules import break_units
from spanwise.text.sentences import CLAUSE_END, SENTENCE_END

MIN_SEQ_LENGTH = 4

# How good a place the gap before a unit is for a cut.
_INSIDE_ENTITY, _ANYWHERE, _AFTER_CLAUSE, _AFTER_SENTENCE = range(4)
# At prediction, the share of a window that is only context beyond each kind of cut. Without
# `thin_overlap`, every cut counts as the first kind.
_CONTEXT = {_ANYWHERE: 1 / 8, _AFTER_CLAUSE: 1 / 32, _AFTER_SENTENCE: 0}


@dataclass(frozen=True)
class Window:
    """Some consecutive units of a document, as the model reads them."""

    units: range  # Indices into the document's units.
    kept: range  # Those that this window answers for; the others are context.
    input_ids: list[int]  # [CLS], the units' pieces, [SEP].
    first_pieces: Sequence[int]  # For each unit, its first position in `input_ids`.


class SplitDocument:
    """A document with its units and their pieces."""

    def __init__(
        self,
        document: Document,
        piece_map: PieceMap,
        unit_kind: str,
        max_seq_length: int,
        thin_overlap: bool = False,
    ) -> None:
        self.document = document
        self.units: list[Offsets] = piece_map.rules.units(document, unit_kind)
        self._piece_map, self._thin_overlap = piece_map, thin_overlap
        self._capacity = max_seq_length - 2  # Less [CLS] and [SEP].
        whole = piece_map.split(document.text, self.units, unit_kind)
        # A unit wider than the window keeps its tag, and is read by its first pieces.
        sizes, self.oversized_units = list(map(len, whole)), 0
        self.pieces: list[Pieces] = whole
        if max(sizes, default=0) > self._capacity:
            self.oversized_units = sum(size > self._capacity for size in sizes)
            self.pieces = [pieces[: self._capacity] for pieces in whole]
            sizes = list(map(len, self.pieces))
        self._pieces_before = [0, *accumulate(sizes)]  # [units + 1]
        self._ids = list(chain.from_iterable(self.pieces))
        self._overlapping: list[Window] | None = None

    @property
    def piece_count(self) -> int:
        return self._pieces_before[-1]

    def training_windows(self, spans: Sequence[Span] = ()) -> list[Window]:
        """Windows that share no unit, and cut none of `spans` that fits in one."""
        if self.piece_count <= self._capacity:
            parts = [range(len(self.units))] if self.units else []
        else:
            parts = self._cut(self._capacity, self._cut_quality(spans))
        return [self._window(part, part) for part in parts]

    def fits(self, units: range) -> bool:
        return self._pieces_before[units.stop] - self._pieces_before[units.start] <= self._capacity

    def window_around(self, units: range, cuts: Sequence[int] = (_ANYWHERE, _ANYWHERE)) -> Window:
        """With what context there is room for. If the units do not fit, it keeps the first."""
        before = self._pieces_before
        end = min(before[units.stop], before[units.start] + self._capacity)
        kept = range(units.start, bisect_right(before, end) - 1)
        room = self._capacity - (before[kept.stop] - before[kept.start])
        left, right = (min(int(self._capacity * _CONTEXT[cut]), room // 2) for cut in cuts)
        start = bisect_left(before, before[kept.start] - left)
        stop = bisect_right(before, before[kept.stop] + right) - 1
        return self._window(range(start, stop), kept)

    @property
    def prediction_windows(self) -> list[Window]:
        """Windows whose `kept` ranges cover each unit once, with context around."""
        if self._overlapping is None:
            self._overlapping = self._overlapping_windows()
        return self._overlapping

    def read_only(self, windows: list[Window]) -> None:
        """Leaves out the other prediction windows, whose units then get no scores."""
        self._overlapping = windows

    def _overlapping_windows(self) -> list[Window]:
        if self.piece_count <= self._capacity:
            return self.training_windows()
        margin, quality = int(self._capacity * _CONTEXT[_ANYWHERE]), self._cut_quality(())
        parts = self._cut(self._capacity - 2 * margin, quality)
        if not self._thin_overlap:
            return list(map(self.window_around, parts))
        return [
            self.window_around(each, (quality[each.start], quality[each.stop])) for each in parts
        ]

    def _cut(self, budget: int, quality: bytearray) -> list[range]:
        """Consecutive ranges of units, each of at most `budget` pieces or of one unit."""
        count, before = len(self.units), self._pieces_before
        parts, start = [], 0
        while start < count:
            stop = max(start + 1, bisect_right(before, before[start] + budget) - 1)
            if stop < count:
                # The best kind of cut, as late as possible, but not so early as to leave a scrap.
                earliest = start + 1 + (stop - start - 1) // 4
                late = _last_best(quality, earliest, stop)
                if quality[late] == _INSIDE_ENTITY:
                    late = _last_best(quality, start + 1, stop)
                stop = late
            parts.append(range(start, stop))
            start = stop
        return parts

    def _cut_quality(self, spans: Sequence[Span]) -> bytearray:
        quality = bytearray([_ANYWHERE]) * (len(self.units) + 1)
        for index in break_units(self.document.text, self.units):
            quality[index + 1] = _AFTER_CLAUSE
        for pattern, grade in ((CLAUSE_END, _AFTER_CLAUSE), (SENTENCE_END, _AFTER_SENTENCE)):
            for match in pattern.finditer(self.document.text):
                quality[bisect_left(self.units, (match.end(), 0))] = grade
        for span in spans:
            quality[span.start + 1 : span.end] = [_INSIDE_ENTITY] * (span.end - span.start - 1)
        return quality

    def _window(self, units: range, kept: range) -> Window:
        first, stop = self._pieces_before[units.start], self._pieces_before[units.stop]
        input_ids = [self._piece_map.cls_id, *self._ids[first:stop], self._piece_map.sep_id]
        first_pieces: Sequence[int] = range(1, len(units) + 1)
        if stop - first > len(units):
            first_pieces = [at + 1 - first for at in self._pieces_before[units.start : units.stop]]
        return Window(units, kept, input_ids, first_pieces)


def _last_best(quality: bytearray, first: int, last: int) -> int:
    places = (quality.rfind(grade, first, last + 1) for grade in range(_AFTER_SENTENCE, -1, -1))
    return next(place for place in places if place >= 0)
