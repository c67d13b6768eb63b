"""Finds a mention that its text words a little differently."""

from __future__ import annotations

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Sequence

from spanwise.text.document import Offsets

LETTER = "[a-z\xe0-\xf6\xf8-\u052f]"

# Punctuation is no word, but a mark that ends a clause is, and so is a sign such as + or <.
_WORD = re.compile(rf"{LETTER}+\d*|\d+(?:\.\d+)?|[^\W_]|[,;。!?、+<>≤≥↑↓]|(?<=\()-(?=\))|\.(?=\s)")
_SPELLINGS = (
    (r"ies$", "y"),
    (r"(?<=...)e?s$|(?<=...)e$", ""),
    (r"[ao]e(?=..)", "e"),
    (r"(?<=..)our", "or"),
    (r"(\D)\1", r"\1"),
)
_CLAUSE_ENDS = frozenset(",;。!?.")
_LIKENESS = 0.8  # The share of both sides' words that must agree.
_FEWEST_BEFORE_SUFFIX = 3  # 高血压 is 高血压病, but 心脏 is not 心脏病, nor 手 手术.
# For each mention, so that a long note takes linear time.
_MOST_WORDS, _MOST_STARTS, _MOST_TRIES = 40, 500, 50


class Words:
    """Those of a folded text."""

    def __init__(self, folded: str) -> None:
        self._stems, self._places = _split(folded)
        self._indices: dict[str, list[int]] = defaultdict(list)
        for index, stem in enumerate(self._stems):
            self._indices[stem].append(index)

    def find(self, mention: str) -> list[Offsets]:
        """The likest stretches that start and end as it does, and differ in nothing decisive."""
        stems, _ = _split(mention)
        optional = _listed("optional") | _CLAUSE_ENDS
        if len(stems) > _FEWEST_BEFORE_SUFFIX:
            optional |= _listed("suffix")
        kept = [index for index, stem in enumerate(stems) if stem not in optional]
        if not kept or len(stems) > _MOST_WORDS:
            return []
        return self._likest(stems) or self._likest(stems[kept[0] : kept[-1] + 1])

    def _likest(self, stems: list[str]) -> list[Offsets]:
        stretches = (
            (first, last)
            for first in self._indices.get(stems[0], [])[:_MOST_STARTS]
            for last, stem in enumerate(self._stems[first : first + 3 * len(stems)], first)
            if stem == stems[-1]
        )
        likeness = {
            (self._places[a][0], self._places[b][1]): _likeness(stems, self._stems[a : b + 1])
            for a, b in islice(stretches, _MOST_TRIES)
        }
        best = max([_LIKENESS, *likeness.values()])
        return [place for place, each in likeness.items() if each == best]


def _likeness(mention: Sequence[str], stretch: Sequence[str]) -> float:
    for cut in range(1, len(mention)):
        # `breast cancer` is the whole of `breast and ovarian cancer`.
        between = stretch[cut : cut - len(mention)]
        if len(between) > 1 and [*mention[:cut], *between, *mention[cut:]] == stretch:
            is_one_phrase = (_CLAUSE_ENDS | _listed("negation")).isdisjoint(between)
            if between[0] in _listed("conjunction") and is_one_phrase:
                return _LIKENESS
    matcher = SequenceMatcher(None, mention, stretch, autojunk=False)
    for change, first, last, start, end in matcher.get_opcodes():
        for stem in (*mention[first:last], *stretch[start:end]) if change != "equal" else ():
            is_sign = not stem.isalpha() or (stem.isascii() and len(stem) == 1 and stem != "s")
            if is_sign or stem in _listed("decisive") or stem in _listed("negation"):
                return 0.0
    return matcher.ratio()


def _split(folded: str) -> tuple[list[str], list[Offsets]]:
    words = list(_WORD.finditer(folded))
    return [_stem(word[0]) for word in words], [word.span() for word in words]


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    """One form for a plural and its singular, and for British and American spellings."""
    for pattern, plain in _SPELLINGS if len(word) > 4 else ():
        word = re.sub(pattern, plain, word)
    return word


@lru_cache(maxsize=None)
def _listed(kind: str) -> frozenset[str]:
    lines = Path(__file__).with_name("words.tsv").read_text("utf-8").splitlines()
    rows = [line.split() for line in lines if line.startswith(kind)]
    return frozenset(_stem(word) for row in rows for word in row[1:])
