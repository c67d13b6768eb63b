"""Learns from a whole sheet which occurrence of a string its reviewer meant.

It is the one beside such words as 转移: those that stand by the strings that a row names, and not
by the same strings in the rows that leave them out.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from typing import Iterator, Mapping, NamedTuple, Sequence

from spanwise.text.document import Offsets
from spanwise.text.placing.choosing import Mention, Placing, choose
from spanwise.text.placing.occurrences import Occurrences, plain
from spanwise.text.placing.rewording import LETTER

_WORD = re.compile(rf"{LETTER}+|\S")
_CLAUSE_END = re.compile(r"[;。\n]")
_BEFORE, _AFTER, _REACH = 3, 10, 60  # Words on each side, within so many characters.
_PRIOR = 5  # How many sightings of a word count as much as the column's whole record.


class Reviewed(NamedTuple):
    text: str
    mentions: Sequence[Mention]
    found: Mapping[str, Occurrences]


def place_all(rows: Sequence[Reviewed]) -> Iterator[list[Placing]]:
    from ahocorasick_rs import AhoCorasick, MatchKind

    types: dict[str, set[str]] = defaultdict(set)
    for mention in (each for row in rows for each in row.mentions):
        types[plain(mention.text)].add(mention.type)
    strings = sorted(types)
    search = AhoCorasick(strings, matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes
    # By type and clue. The empty clue counts them all.
    named: dict[tuple[str, str], float] = defaultdict(float)
    passed: Counter[tuple[str, str]] = Counter()
    for text, mentions, found in rows:
        folded = plain(text)
        own = {(each.type, at) for each in mentions for at in found[each.text].places}
        for mention in mentions:
            places = found[mention.text].places
            for clue in (clue for at in places for clue in _clues(folded, at)):
                named[mention.type, clue] += 1 / len(places)
        for index, start, end in search(folded):
            for name in (each for each in types[strings[index]] if (each, (start, end)) not in own):
                passed.update((name, clue) for clue in _clues(folded, (start, end)))

    def weight(name: str, clue: str) -> float:
        usual = named[name, ""] / (named[name, ""] + passed[name, ""])
        share = (named[name, clue] + _PRIOR * usual) / (
            named[name, clue] + passed[name, clue] + _PRIOR
        )
        return math.log(share / usual)

    for text, mentions, found in rows:
        folded = plain(text)

        def merit(mention: Mention, at: Offsets, folded: str = folded) -> float:
            return round(math.fsum(weight(mention.type, each) for each in _clues(folded, at)), 6)

        yield choose(text, mentions, found, merit=merit)


def _clues(folded: str, at: Offsets) -> set[str]:
    start, end = at
    before = _WORD.findall(_CLAUSE_END.split(folded[max(0, start - _REACH) : start])[-1])[-_BEFORE:]
    after = _WORD.findall(_CLAUSE_END.split(folded[end : end + _REACH])[0])[:_AFTER]
    beside = ["".join(before[-1:]) + "|", "|" + "".join(after[:1]), "|" + " ".join(after[:2])]
    return {"", *beside, *(f"<{word}" for word in before), *(f">{word}" for word in after)}
