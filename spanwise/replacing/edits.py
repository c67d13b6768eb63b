"""A text with some of its stretches replaced, and where each offset goes."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import Iterable, Sequence, Tuple

from spanwise.text.document import Offsets

Edit = Tuple[int, int, str]


class Edited:
    def __init__(self, text: str, edits: Iterable[Edit]) -> None:
        """No two edits overlap."""
        self._starts, self._ends = [0], [0]  # An empty edit comes first, so that one precedes all.
        self.places: list[Offsets] = [(0, 0)]  # Of each edit, in the new text.
        pieces = []
        for start, end, new in sorted(edits):
            pieces += [text[self._ends[-1] : start], new]
            at = self.places[-1][1] + start - self._ends[-1]
            self.places.append((at, at + len(new)))
            self._starts.append(start)
            self._ends.append(end)
        pieces.append(text[self._ends[-1] :])
        self.text = "".join(pieces)
        self.untouched = "\0".join(pieces[::2])

    def place(self, start: int, end: int) -> Offsets:
        """What covers a part of a replaced stretch covers all that replaces it."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end, 1) - 1
        lead, tail = start - self._ends[first], max(0, end - self._ends[last])
        new_start = self.places[first][0] if lead < 0 else self.places[first][1] + lead
        return new_start, self.places[last][1] + tail

    def stretches(self, places: Iterable[Offsets]) -> list[Offsets]:
        """Those that come to overlap are one."""
        merged: list[Offsets] = []
        for start, end in (self.place(*each) for each in sorted(places)):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def tokens(self, tokens: Sequence[Offsets]) -> tuple[Offsets, ...]:
        """New text is cut as the rest is: into characters, or else at white space."""
        token = re.compile(r"\S" if all(end - start == 1 for start, end in tokens) else r"\S+")
        cut: list[Offsets] = []
        same = {(start, start + b - a) for a, b in tokens for start in self.place(a, b)[:1]}
        for place in self.stretches(tokens):
            cut += (
                [place] if place in same else [m.span() for m in token.finditer(self.text, *place)]
            )
        return tuple(cut)
