"""Decides which entity of a note each value belongs to. Each entity takes a bounded time."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Sequence

from spanwise.rules.values import words
from spanwise.rules.values.quantities import Quantity, is_date, read_number, read_signs, with_unit
from spanwise.text.document import Offsets

_MOST_LINKS = 10
_LONGEST_NAME = 20  # Only this much of an entity's end is looked at.
_LINK = re.compile(words.LINK)
_ASIDE = re.compile(rf"[(\[] ?(?:({words.UNIT})|[^()\[\]。\n]{{1,40}}) ?[)\]]")
_MEASURE = re.compile(rf"(?<![a-z\d])\d{{1,9}}\)? ?{words.UNIT}\Z")
_RANGE = re.compile(r"\d ?[-~] ?\d")
_SUFFIX = re.compile(r"[+-]|(?<=[a-zα-ω])\d(?!\d)")  # IL-6, TGF-β1
_CUT_NUMBER = re.compile(r"(?<![a-z\d.-])\d[\d.]*$")  # A model's 血糖1 in 血糖11.2, but not FT3.
_AFTER = re.compile(f" ?{words.AFTER}")
_CLOSED = re.compile(r" ?(?:[;,、。.)\]\n]|\Z|[a-z][a-z\d]{0,9}[ :=-]{1,2}\d)")
_NO_VALUE = re.compile(f" ?{words.NO_VALUE}")
_SEVERAL = re.compile(rf"\)? ?{words.SEVERAL} ?\(?")
_DOSE = re.compile(rf"{words.DOSE}(?! ?/ ?[dm]?l\b)")
_LEADING = re.compile(f"{words.DOSE}|{words.AMOUNT}|{words.LENGTH}")
_OPENING = re.compile(rf"{words.OPENING} ?(?=\d)")
_OF = re.compile(" ?(?:的|of )? ?")
_ITEM = re.compile(r"(?<![\d.])(\d\d?)[.、)](?! ?\Z|\d)")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_TIMED = [(re.compile(name), re.compile(f" ?({unit})")) for name, unit in words.TIMED.items()]


class ValueFinder:
    def __init__(self, text: str, entities: Sequence[Offsets], crosses_lines: bool) -> None:
        """`text` is squeezed, and `entities` are sorted."""
        self._text, self._entities, self._crosses_lines = text, entities, crosses_lines
        self._starts = [start for start, _ in entities]
        self._reach = list(accumulate((end for _, end in entities), max))
        self._longest = dict(entities)
        self._ends = {end for _, end in entities}
        self._items = {int(number) for number in _ITEM.findall(text)}

    def values(self) -> list[Quantity | None]:
        named = [each for each in self._entities if self._is_name(*each)]
        found = {each: self._following(*each) for each in named}
        leading = self._leading({each.value[1] for each in found.values() if each})
        found = {each: value or leading.get(each[0]) for each, value in found.items()}
        return [found.get(each) for each in self._entities]

    def _is_name(self, start: int, end: int) -> bool:
        """Some corpora also mark the value, or the 口服 before it."""
        if _MEASURE.search(self._text, max(start, end - _LONGEST_NAME), end):
            return False
        number = read_number(self._text, start)
        if number:
            return self._goes_on(with_unit(self._text, number, end).end, end)
        return not _LINK.fullmatch(self._text, start, end)

    def _goes_on(self, at: int, end: int) -> bool:
        has_letters = _LETTERS.search(self._text, at, min(end, at + _LONGEST_NAME))
        return bool(has_letters) and not _AFTER.match(self._text, at)

    def _following(self, start: int, end: int) -> Quantity | None:
        text, at, passed = self._text, end, ""  # `passed` are the marks that a value must earn.
        named_unit = bracketed = None
        for _ in range(_MOST_LINKS):
            at += text.startswith(" ", at)
            link = _LINK.match(text, at)
            is_open = text[at : at + 1] in ("(", "[")
            found = None if link else self._at(at + is_open, start, end)
            aside = _ASIDE.match(text, at)
            if found and self._is_earned(found, passed + "(" * is_open):
                if not (aside and _RANGE.search(text, *found.value)):
                    return found if found.unit else found._replace(unit=named_unit)
                bracketed = found  # If a value follows, this was only the normal range.
            if link:
                at = link.end()
            elif aside:
                at, named_unit = aside.end(), aside.span(1) if aside[1] else named_unit
            elif text[at : at + 1] in (")", "]", ",", ";", "\n" if self._crosses_lines else ")"):
                at, passed = at + 1, passed + text[at]
            else:
                break
        return bracketed

    def _is_earned(self, found: Quantity, passed: str) -> bool:
        """The further from its entity, the more a number must look like a value."""
        text = self._text
        if found.is_plain and passed:
            return False
        if "," in passed or ";" in passed:
            return bool(found.unit and _DOSE.match(text, found.unit[0])) and not self._leads(found)
        return "\n" not in passed or not self._leads(found)

    def _leads(self, found: Quantity) -> bool:
        return self._after_of(found) in self._longest

    def _after_of(self, found: Quantity) -> int:
        of = _OF.match(self._text, found.end)
        return of.end() if of else found.end

    def _at(self, at: int, start: int, end: int) -> Quantity | None:
        """The value at `at`, if the entity from `start` to `end` can have it."""
        text = self._text
        signs = read_signs(text, at)
        if signs:
            return signs
        at += text.startswith(" ", at)
        name = text[max(start, end - _LONGEST_NAME) : end]
        found = None if at == end and _CUT_NUMBER.search(name) else self._quantity(at, name)
        if not found or self._is_one_of_several(found):
            return None
        if text[start - 1 : start] == "/" and start - 1 in self._ends:  # AST/ALT 45/60
            return None if "/" in text[slice(*found.value)] else found
        is_in_name = self._reach[bisect_right(self._starts, start) - 1] >= found.end  # [[CA]125]
        is_suffix = at == end and _SUFFIX.match(text, at)
        return None if found.is_plain and (is_in_name or is_suffix) else found

    def _quantity(self, at: int, name: str = "") -> Quantity | None:
        text = self._text
        number = read_number(text, at)
        if not number:
            return None
        following = bisect_left(self._starts, number.end + 1)  # Its name is no part of a unit.
        stop = self._starts[following] if following < len(self._starts) else len(text)
        found = with_unit(text, number, stop if text[stop - 1] != " " else len(text))
        if found.unit and not self._crosses_lines and "\n" in text[number.end : found.end]:
            found = number
        for names, units in _TIMED:
            unit = names.search(name) and units.match(text, number.end)
            if unit:
                return Quantity(number.value, unit.span(1))
        if self._goes_on(found.end, self._longest.get(at, 0)):  # 5%葡萄糖, 24小时尿蛋白
            return None
        return found if found.unit or self._stands_alone(found) else None

    def _stands_alone(self, number: Quantity) -> bool:
        text, (start, end) = self._text, number.value
        value = text[start:end]
        if is_date(value) or _NO_VALUE.match(text, end):
            return False
        if not number.is_plain:
            return True
        is_next = end + text.startswith(" ", end) in self._longest
        could_be_item = value.isdecimal() and (len(value) == 1 or int(value) - 1 in self._items)
        if could_be_item and (_ITEM.match(text, start) or end in self._longest):
            return False
        return is_next or bool(_CLOSED.match(text, end) or _AFTER.match(text, end))

    def _is_one_of_several(self, found: Quantity) -> bool:
        """As in `AST and ALT were 45 and 60 U/L`, where the nearest number is another's."""
        text = self._text
        joined = _SEVERAL.match(text, found.end)
        other = self._quantity(joined.end()) if joined else None
        if not other or (other.unit and self._leads(other)):
            return False
        ours, theirs = (text[slice(*each.unit or (0, 0))] for each in (found, other))
        return ours in ("", theirs)

    def _leading(self, taken: set[int]) -> dict[int, Quantity]:
        """Doses and sizes that no entity before them has taken, by where theirs would start."""
        leading = {}
        for opening in _OPENING.finditer(self._text):
            found = self._quantity(opening.end())
            if not found or not found.unit or found.value[1] in taken:
                continue
            if _LEADING.match(self._text, found.unit[0]):
                leading[self._after_of(found)] = found
        return leading
