"""A note as the finders read it. Every form has the offsets of the text as given."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate
from typing import Iterator, Match, NamedTuple

from spanwise.rules.identifiers.words import pattern
from spanwise.text.document import Span
from spanwise.text.expressions import folded
from spanwise.text.structure import fold

# A find's score ranks it for review, and is no probability.
SURE, LIKELY, DOUBTFUL = 1.0, 0.8, 0.5


class Word(NamedTuple):
    start: int
    end: int
    text: str
    tag: str  # jieba's: `nr` for a person and `ns` for a place, though often wrongly.

    @property
    def is_place(self) -> bool:
        return self.tag == "ns" and len(self.text) > 1


class Note:
    """Its methods take a pattern as `words.pattern` does."""

    def __init__(self, text: str) -> None:
        text = text.replace("於", "于")  # Folding leaves it, as it is also a surname.
        self.cased, self.plain = folded(text), fold(text)
        self._words: list[tuple[str, str]] = []
        self._starts: list[int] = []

    def at(self, name: str, start: int) -> Match[str] | None:
        return pattern(name).match(self.plain, start)

    def before(self, name: str, end: int, reach: int) -> Match[str] | None:
        return pattern(name).search(self.plain, max(end - reach, 0), end)

    def is_all(self, name: str, start: int, end: int) -> bool:
        return bool(pattern(name).fullmatch(self.plain, start, end))

    def every(self, name: str) -> Iterator[Match[str]]:
        return pattern(name).finditer(self.plain)

    def spans(self, name: str, kind: str, score: float = SURE) -> Iterator[Span]:
        for found in self.every(name):
            yield Span(*found.span(found.lastgroup or 0), kind, score=score)

    def word_at(self, at: int) -> Word:
        """The dictionary word that holds a character, or else that character."""
        if not self._words:
            import rjieba  # It loads its dictionary, which English notes never need.

            self._words = rjieba.tag(self.cased + "\n", False)  # Its guesses differ by release.
            self._starts = [0, *accumulate(len(word) for word, _ in self._words)]
        index = bisect_right(self._starts, at) - 1
        return Word(self._starts[index], self._starts[index + 1], *self._words[index])

    def splits_word(self, at: int) -> bool:
        """The 日常 of 12日常乐 is no word."""
        return self.word_at(at).start != at and not self.before(r"\d[日号床]$", at, 2)
