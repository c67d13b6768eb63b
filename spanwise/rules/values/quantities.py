"""Reads the value that starts at some place, and its unit."""

from __future__ import annotations

import re
from typing import NamedTuple

from spanwise.rules.values import words
from spanwise.text.document import Offsets

_WHOLE = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,3}|[1-9]\d? \d{3}|\d{1,9})"
_NUMBER = rf"(?:{_WHOLE}(?:\.\d{{1,9}})?|\.\d{{1,9}})(?:e[+-]?\d\d?)?(?!\d)"
_JOIN = rf" ?(?!{words.POWER})(?:[-~〜]{{1,2}}|[/\\±至到x×*]|\+/-|to) ?"
_NUMBERS = rf"{_NUMBER}(?:{_JOIN}{_NUMBER}){{0,3}}"
_VALUE = re.compile(
    rf"(?P<bound>{words.BOUND} ?)?(?:"
    r"1 ?: ?(?:[248]0?|16|32|64|\d{3,5})(?!\d)"  # A titre.
    rf"|\d{{1,3}},\d\d?(?= ?{words.UNIT})"  # A decimal comma.
    r"|(?:[0-5ⅰ-ⅵ]|i{1,3}|iv|v)[+-]?(?= ?[级度])"
    rf"|[+-]?{_NUMBERS})"
)
_MARK = r"(?:\+/?-|±|\+{1,4}|[1-4]\+|\+[1-4]|-)"
_MARKS = rf"{_MARK}(?:~{_MARK})?"
# Alone, a + may join two drugs and a - two words. So they need a bracket or the end of a clause.
_SIGNS = re.compile(
    rf"(?:(?<=\()|(?<=score)|(?<=评分)) ?({_MARKS}) ?\)"
    rf"|({_MARKS})(?= ?(?:[;,、。]|\.(?!\d)|\Z)|(?<!-)\n| ?[|│])"
    r"|(\+{2,4}|[1-4]\+)(?![\d+~/-])"
)
_MORE = re.compile(rf"{_JOIN}({_NUMBERS})")
_MAGNESIUM = r"(?<=\s)mg[ :-]{1,2}\d\.\d"  # Na 140 Mg 2.0
_UNIT = re.compile(
    rf"(?: ?\))? ?(?:[↑↓]{{1,2}}|[hl](?= [a-z×10]{{1,4}}[/^]))?"
    rf"\s?(?:[|│] ?|-(?=[cm]m))?(?!{_MAGNESIUM})({words.UNIT})"
)
_BOUND_AFTER = re.compile(words.BOUND_AFTER)
_DATE = re.compile(r"\d+([-/])\d+\1\d|(?:19|20)\d\d(?:$|[-/.~])|0\d")
_FRACTION = re.compile(r"(\d+) ?/ ?(\d+)")
_FROM = re.compile(r"(?:由|从|\bfrom )(?:[^\d;,。至到]{0,8}的)? ?(?=[<>≤≥]?\d)")
_TO = re.compile(r"[^\d,;个年月日号]{0,8}(?:[至到为]|\bto )\D{0,8}")
_SCALES = (5, 6, 10)  # Of strength, murmurs and pain. Any other 3/12 is a day.
_LAST_DAY = 31


class Quantity(NamedTuple):
    value: Offsets
    unit: Offsets | None = None
    is_plain: bool = False  # A whole number or a range of them, with no bound or unit.

    @property
    def end(self) -> int:
        return max(self.value[1], self.unit[1] if self.unit else 0)


def read_signs(text: str, at: int, stop: int) -> Quantity | None:
    found = _SIGNS.match(text, at, stop)
    return Quantity(found.span(found.lastindex or 0)) if found else None


def read_number(text: str, at: int, stop: int) -> Quantity | None:
    found = _VALUE.match(text, at, stop)
    if not found:
        return None
    return Quantity(
        found.span(), is_plain=not found["bound"] and not re.search(r"[./\\:]", found[0])
    )


def with_unit(text: str, number: Quantity, stop: int) -> Quantity:
    """No unit runs past `stop`. A unit may be repeated inside the value: 5%~10%, 3cm×2cm."""
    (start, end), unit = number.value, _UNIT.match(text, number.end, stop)
    if not unit:
        return number
    for _ in range(2):
        more = _MORE.match(text, unit.end())
        again = more and _UNIT.match(text, more.end())
        if more and again and again[1] == unit[1]:
            end, unit = more.end(), again
    bound = _BOUND_AFTER.match(text, unit.end())
    return Quantity((start, bound.end() if bound else end), unit.span(1))


def changed_from(text: str, at: int, value: Quantity) -> Quantity | None:
    """The 18 of 由18降至5, between `at` and the value."""
    word = _FROM.search(text, at, value.value[0])
    number = word and read_number(text, word.end(), value.value[0])
    if not number or is_date(text[slice(*number.value)], True):
        return None
    found = with_unit(text, number, value.value[0])
    return found if _TO.fullmatch(text, found.end, value.value[0]) else None


def is_date(value: str, can_be_score: bool) -> bool:
    fraction = _FRACTION.fullmatch(value)
    if fraction and not _DATE.match(value):
        above, below = map(int, fraction.groups())
        return above <= _LAST_DAY and not (can_be_score and below in _SCALES and above <= below)
    return bool(_DATE.match(value))
