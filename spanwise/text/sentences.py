"""Where sentences and clauses end. A lone line break is no end: text is often hard-wrapped."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from spanwise.text.document import Offsets

# A full stop ends a sentence only before white space and no digit: `7. 2` is a number.
SENTENCE_END = re.compile(r"[。！？!?]+[”’」』）)\"']*|\.(?=\s+[^\s\da-z])|\n[^\S\n]*\n")
CLAUSE_END = re.compile(r"[，；：,;:]")
# On each side of a quoted stretch. A note with no full stops would be copied whole for each one.
MOST_CONTEXT = 200


def split_sentences(text: str) -> list[Offsets]:
    """The offsets of each sentence, without the white space around it."""
    sentences, start = [], 0
    for end in [*(match.end() for match in SENTENCE_END.finditer(text)), len(text)]:
        stretch = text[start:end]
        if stretch.strip():
            sentences.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
        start = end
    return sentences


class Quotes:
    def __init__(self, text: str) -> None:
        self._text, sentences = text, split_sentences(text)
        self._starts, self._ends = [start for start, _ in sentences], [end for _, end in sentences]

    def around(self, start: int, end: int) -> str:
        """The sentences that a stretch lies in, with an ellipsis where they are cut."""
        before, after = bisect_right(self._starts, start) - 1, bisect_left(self._ends, end)
        opening = self._starts[before] if before >= 0 else start
        closing = self._ends[after] if after < len(self._ends) else end
        first, last = max(opening, start - MOST_CONTEXT), min(closing, end + MOST_CONTEXT)
        return "…" * (first > opening) + self._text[first:last] + "…" * (last < closing)
