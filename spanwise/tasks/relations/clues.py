"""What the layout of a document says of a pair, as rows of an embedding table.

The encoder reads neither the given entities nor white space. These tell the scorer of both, at any
distance. A stored model depends on their order and sizes. E = entities, P = pairs.
"""

from __future__ import annotations

import re

import numpy as np

from spanwise.tasks.relations.candidates import Pairs, Places
from spanwise.text.document import Document
from spanwise.text.sentences import SENTENCE_END

# Where each class of gaps, and of counts, begins. Below the first are overlaps, and none.
_GAPS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33, 41, 50, 60, 72, 86, 102, 120, 140, 165, 200, 300)
_COUNTS = (1, 2, 3, 4, 6, 9, 14, 24)
_GAP, _COUNT = len(_GAPS) + 1, len(_COUNTS) + 1
# Each is counted between the two entities.
_MARKS = (
    *("[,，]", "[;；]", "[:：]", "、", r"\d+", r"\.(?!\s?\d)", "\n"),
    r"[。.!?！？][^\S\n]*\n",  # A paragraph's end, as it looks in wrapped text.
    r"\n[^\S\n]*\n",
    r"\n.{0,12}(?=\n)",  # A heading, or a table's cell.
    r"\n[^\S\n]*[\d一二三四五六七八九十(（]{1,4}[.、)）]",  # An item of a list.
)
_OPENS, _CLOSES = r"[(（\[]", r"[)）\]]"
_SIZES = (
    *(2 * _GAP, 2 * _COUNT, 2 * _COUNT, 2 * _COUNT),  # With the direction.
    *[_COUNT] * (5 + len(_MARKS)),
    *(3, 4),
    *[_GAP, 12] * 4,
)
CLUES, CLUE_ROWS = len(_SIZES), sum(_SIZES)


class Clues:
    def __init__(self, document: Document, places: Places) -> None:
        self._places, text = places, document.text
        self._types = _Groups([span.type for span in document.entities])
        self._mentions = _Groups(["".join(s.text.split()).casefold() for s in document.entities])
        self._sentences, self._opens, self._closes, *self._marks = (
            np.array([found.end() for found in re.finditer(pattern, text)], int)
            for pattern in (SENTENCE_END, _OPENS, _CLOSES, *_MARKS)
        )

    def of(self, pairs: Pairs) -> np.ndarray:
        """`[P, CLUES]`. Each head must come with all of its pairs."""
        heads, tails, _ = pairs
        starts, ends, gaps = self._places.starts, self._places.ends, self._places.gaps(heads, tails)
        head_of = pairs.head_numbers()
        rank = np.lexsort((gaps, heads)).argsort() - pairs.head_starts()[head_of]
        directed = [
            _gap(gaps),
            _count(self._between(self._sentences, heads, tails)),
            *(_count(self._types.between(end, heads, tails)) for end in (heads, tails)),
        ]
        counts = [
            rank,
            np.bincount(head_of)[head_of],
            np.abs(heads - tails) - 1,
            *(self._mentions.between(end, heads, tails) for end in (heads, tails)),
            *(self._between(marks, heads, tails) for marks in self._marks),
        ]
        opened = self._between(self._opens, heads, tails)
        holds, is_held = (
            (starts[outer] <= starts[inner]) & (ends[inner] <= ends[outer])
            for outer, inner in ((heads, tails), (tails, heads))
        )
        columns = [
            *(2 * classes + (heads < tails) for classes in directed),
            *map(_count, counts),
            np.sign(opened - self._between(self._closes, heads, tails)) + 1,
            2 * holds + is_held,
            *self._rivals(heads, tails),
            *self._rivals(tails, heads),
        ]
        rows: np.ndarray = np.stack(columns, axis=1) + np.cumsum([0, *_SIZES[:-1]])
        return rows

    def _rivals(self, ones: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        """On each side of one end, the nearest entity of the other's type: how far, and which."""
        columns = []
        for side in ("left", "right"):
            rivals, exists = self._types.nearest(others, ones, side)
            sentences = np.minimum(self._between(self._sentences, ones, rivals), 2)
            is_alike = self._mentions.ids[rivals] == self._mentions.ids[others]
            columns += [
                np.where(exists, _gap(self._places.gaps(ones, rivals)), _GAP - 1),
                np.where(exists, 3 * sentences + is_alike + (rivals == others), 9),
            ]
        return columns

    def _between(self, marks: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        start = self._places.ends[np.minimum(ones, others)]
        end = self._places.starts[np.maximum(ones, others)]
        before_start, before_end = np.searchsorted(marks, [start, end], "right")
        counts: np.ndarray = np.maximum(before_end - before_start, 0)
        return counts


class _Groups:
    """Entities that share a name. One sorted array answers for every group."""

    def __init__(self, names: list[str]) -> None:
        numbers: dict[str, int] = {}
        self.ids = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
        self._firsts = self.ids * len(names)  # [E]: where the keys of each one's group begin.
        self._keys = np.sort(self._firsts + np.arange(len(names)))

    def between(self, like: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        low, high = np.minimum(ones, others) + 1, np.maximum(ones, others)
        before_low, before_high = np.searchsorted(self._keys, self._firsts[like] + [low, high])
        counts: np.ndarray = before_high - before_low
        return counts

    def nearest(self, like: np.ndarray, to: np.ndarray, side: str) -> tuple[np.ndarray, np.ndarray]:
        """The entities, and whether each exists."""
        after = np.searchsorted(self._keys, self._firsts[like] + to + (side == "right"))
        wanted = after - (side == "left")
        at = np.clip(wanted, 0, len(self._keys) - 1)
        found = self._keys[at] % len(self._keys)
        return found, (at == wanted) & (self.ids[found] == self.ids[like])


def _gap(gaps: np.ndarray) -> np.ndarray:
    return np.searchsorted(_GAPS, gaps, "right")


def _count(counts: np.ndarray) -> np.ndarray:
    return np.searchsorted(_COUNTS, counts, "right")
