"""Where a string occurs in a text, whatever its width, script, letter case and white space."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Iterable, NamedTuple

from spanwise.text.document import Offsets
from spanwise.text.placing.rewording import LETTER, Words
from spanwise.text.structure import fold

_VISIBLE = re.compile("[^\\s\u200b\ufeff\xad]")
# Matches at a place that is inside a word or a number. A result may touch its test: WBC5.6, 5mg.
_INSIDE = re.compile(
    rf"(?<={LETTER})(?:{LETTER}|\d(?!\d{{0,8}}(?:[.,/]\d|[%×*]|[a-zμµ]{{1,4}}/|[cm][mgl])))"
    r"|(?<=\d)\.?\d|(?<=\d\.)\d"
)
_LONGEST_ABBREVIATION = 5
_ECHO_SHARE, _ECHO_LENGTH = (
    0.75,
    60,
)  # Past both, a string repeats the text and names nothing in it.


class Occurrences(NamedTuple):
    places: list[Offsets]  # From left to right. They may overlap.
    is_reworded: bool = False


def find_occurrences(text: str, strings: Iterable[str]) -> dict[str, Occurrences]:
    """Other wordings are tried only for a string that the text does not have as it is."""
    from ahocorasick_rs import AhoCorasick

    folded = plain(text)
    offsets = [found.start() for found in _VISIBLE.finditer(folded)]
    keys = {string: _squeezed(plain(string)) for string in strings}
    wanted = sorted({key for key in keys.values() if 0 < len(key) <= len(offsets)})
    places: dict[str, list[Offsets]] = defaultdict(list)
    search = AhoCorasick(wanted).find_matches_as_indexes
    for index, first, last in search(_squeezed(folded), overlapping=True):
        start, end = offsets[first], offsets[last - 1] + 1
        if not (_INSIDE.match(folded, start) or _INSIDE.match(folded, end)):
            places[wanted[index]].append((start, end))
    found, words = {}, None
    for string, key in keys.items():
        if len(key) > max(_ECHO_SHARE * len(offsets), _ECHO_LENGTH):
            found[string] = Occurrences([])
        elif places[key]:
            found[string] = Occurrences(_in_its_case(string, places[key], text))
        else:
            words = words or Words(folded)
            found[string] = Occurrences(words.find(plain(string)), True)
    return found


def is_abbreviation(string: str) -> bool:
    return len(string) <= _LONGEST_ABBREVIATION and string.isascii() and string.isupper()


def plain(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", fold(text))  # The search takes only UTF-8.


def _squeezed(text: str) -> str:
    return "".join(_VISIBLE.findall(text))


def _in_its_case(string: str, places: list[Offsets], text: str) -> list[Offsets]:
    """`ALL` is not `all`, if the text has both."""
    if len(string) > _LONGEST_ABBREVIATION:
        return places
    return [at for at in places if text[slice(*at)].isupper() == string.isupper()] or places
