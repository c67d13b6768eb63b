"""Decides which entity of a note each value belongs to. Each entity takes a bounded time."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Iterable, Sequence

from spanwise.rules.values import words
from spanwise.rules.values.quantities import Quantity, is_date, read_number, read_signs, with_unit
from spanwise.rules.values.sizes import Sizes
from spanwise.text.document import Offsets
from spanwise.text.structure import ITEM
from spanwise.text.units import HAN, HAN_CHARACTER

_MOST_LINKS = 10
_DEEPEST = 8  # Of entities inside one another.
_LONGEST_NAME = 20  # Only this much of an entity's end is looked at.
# Most entities have no value, which the next character or the lack of any figure shows.
_LINKING = "".join(HAN_CHARACTER.findall(words.LINK + words.FORM + words.BOUND))
_FIGURE_NEAR = re.compile(rf"(?=[{_LINKING}]|[^{HAN}])[^。、\d+±级度(-]{{0,60}}[\d+±级度(-]")
_LINK, _FORM, _REGIMEN = map(re.compile, (words.LINK, words.FORM, words.REGIMEN))
_DEAD_END = re.compile(f"(?!{words.BOUND})[{HAN}]")
_OPEN = re.compile(rf"[(\[](?: ?(?!-){words.LINK}){{0,3}}")
_ASIDE = re.compile(rf"[(\[] ?(?:({words.UNIT})|[^()\[\]。\n]{{1,40}}) ?[)\]]")
_MEASURE = re.compile(rf"(?<![a-z\d])\d{{1,9}}\)? ?{words.UNIT}\Z")
_RANGE = re.compile(r"\d ?[-~] ?\d")
_SUFFIX = re.compile(r"[+-]|(?<=[a-zα-ω])\d(?!\d)")  # IL-6, TGF-β1
_CUT_NUMBER = re.compile(r"(?<![a-z\d.-])\d[\d.]*$")  # A model's 血糖1 in 血糖11.2, but not FT3.
_AFTER = re.compile(f" ?{words.AFTER}")
_CLOSED = re.compile(rf" ?(?:[;,、。.)\]\n|│”{ITEM}]|\Z|[hl]\b|[a-z][a-z\d]{{0,9}}[ :=-]{{1,2}}\d)")
_NO_VALUE = re.compile(f" ?{words.NO_VALUE}")
_SEVERAL = re.compile(rf"\)? ?{words.SEVERAL} ?\(?")
_DOSE = re.compile(rf"{words.DOSE}(?! ?/ ?[dm]?l\b)")
_FIGURES = r"\d(?<![\d.]\d)(?=[\d.,~ -]{0,12}"
_LEADING = re.compile(rf"{_FIGURES}(?:{words.DOSE}|{words.AMOUNT}|{words.LENGTH}))")
_SIZE = re.compile(rf"{_FIGURES}[\d.x×* -]{{0,20}}{words.LENGTH})")
_LENGTH = re.compile(words.LENGTH)
_OPENING = re.compile(rf"{words.OPENING} ?$")
_OF = re.compile(f"(?: ?{words.OF}){{0,2}} ?")
_GOAL = re.compile(f"{words.GOAL}(?: ?(?:[:为是]|of|is|an?))? ?$")
_GOAL_AFTER = re.compile(words.GOAL_AFTER)
_VOLUME, _EXAMINATION = re.compile(words.VOLUME), re.compile(f"{words.EXAMINATION}$")
_SCORE = re.compile(r"[(\[] ?(?:0|(?:(?<=[a-z\d]\()|score |评分)[0-3]) ?[)\]]")
_SCALE = re.compile(f"{words.SCALE} ?$")
_STRAY_ITEM = re.compile(r"(?<= )[2-9][。、]|\d(?:\) )?")  # Of a list that is numbered unevenly.
_FLAGS = re.compile(r"[↑↓(]{1,2} ?")
_HEADER_UNIT = re.compile(rf" ?[(\[,] ?({words.UNIT})")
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

    def values(self, columns: Iterable[tuple[Offsets, Offsets | None]]) -> list[Quantity | None]:
        """`columns` are a table's cells that hold names, each with the cell of its value."""
        found = {each: self._following(*each) for each in self._entities}
        self._take_leading(found)
        self._take_sizes(found)
        for name, cell in columns:
            first, stop = (bisect_left(self._starts, edge) for edge in name)
            for each in self._entities[first:stop]:
                found[each] = cell and self._in_cell(cell, each)
        return [
            found[each] and (found[each] if self._is_name(*each) else None)
            for each in self._entities
        ]

    def _is_name(self, start: int, end: int) -> bool:
        """Some corpora also mark the value, or the 口服 before it."""
        if _MEASURE.search(self._text, max(start, end - _LONGEST_NAME), end):
            return False
        number = read_number(self._text, start, len(self._text))
        if number:
            return self._goes_on(with_unit(self._text, number, end).end, end)
        return not _REGIMEN.fullmatch(self._text, start, end)

    def _goes_on(self, at: int, end: int) -> bool:
        has_letters = _LETTERS.search(self._text, at, min(end, at + _LONGEST_NAME))
        return bool(has_letters) and not _AFTER.match(self._text, at)

    def _following(self, start: int, end: int) -> Quantity | None:
        text = self._text
        found = self._linked(start, end) if _FIGURE_NEAR.match(text, end) else None
        if not found or _GOAL.search(text, max(start - _LONGEST_NAME, 0), start):
            return None
        if _GOAL_AFTER.match(text, found.end):
            return None
        is_salt = _FORM.fullmatch(text, start, end) and {start, start - 1} & self._ends
        return None if is_salt and self._is_dose(found) else found  # Losartan potassium 50 mg.

    def _linked(self, start: int, end: int) -> Quantity | None:
        text, at, passed = self._text, end, ""  # `passed` are the marks that a value must earn.
        named_unit = bracketed = None
        for _ in range(_MOST_LINKS):
            at += text.startswith(" ", at)
            link = _LINK.match(text, at) or _FORM.match(text, at)
            if link:
                at, passed = link.end(), passed + "," * (link.re is _FORM)
                continue
            if _DEAD_END.match(text, at):
                break
            opening, aside = _OPEN.match(text, at), _ASIDE.match(text, at)
            found = self._at(opening.end() if opening else at, start, end)
            is_aside = bool(opening) and not (
                _SCORE.match(text, at) or _SCALE.search(text, max(at - _LONGEST_NAME, 0), at)
            )
            if found and self._is_earned(found, passed + "(" * is_aside):
                is_label = aside and text[aside.end() : aside.end() + 1].isdecimal()
                if not (is_label or (aside and _RANGE.search(text, *found.value))):
                    return found if found.unit else found._replace(unit=named_unit)
                bracketed = found  # If a value follows, this was only the normal range or a date.
            if aside:
                at, named_unit = aside.end(), aside.span(1) if aside[1] else named_unit
            elif text[at : at + 1] in (")", "]", ",", ";", "\n" if self._crosses_lines else ")"):
                at, passed = at + 1, passed + text[at]
            else:
                break
        return bracketed

    def _is_dose(self, found: Quantity) -> bool:
        return bool(found.unit and _DOSE.match(self._text, found.unit[0]))

    def _is_earned(self, found: Quantity, passed: str) -> bool:
        """The further from its entity, the more a number must look like a value."""
        if found.is_plain and passed:
            return False
        if "," in passed or ";" in passed:
            return self._is_dose(found) and not self._leads(found)
        return "\n" not in passed or not self._leads(found)

    def _leads(self, found: Quantity) -> bool:
        return self._after_of(found) in self._longest

    def _after_of(self, found: Quantity) -> int:
        of = _OF.match(self._text, found.end)
        return of.end() if of else found.end

    def _at(self, at: int, start: int, end: int) -> Quantity | None:
        """The value at `at`, if the entity from `start` to `end` can have it."""
        text = self._text
        signs = read_signs(text, at, len(text))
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
        number = read_number(text, at, len(text))
        if not number:
            return None
        following = bisect_left(self._starts, number.end + 1)  # Its name is no part of a unit.
        stop = self._starts[following] if following < len(self._starts) else len(text)
        found = with_unit(text, number, stop if text[stop - 1] != " " else len(text))
        if found.unit and not self._crosses_lines and "\n" in text[number.end : found.end]:
            found = number
        if name and text[number.end : found.end] == " l" and not _VOLUME.search(name):
            found = number
        for names, units in _TIMED:
            unit = names.search(name) and units.match(text, number.end)
            if unit:
                return Quantity(number.value, unit.span(1))
        if self._goes_on(found.end, self._longest.get(at, 0)):  # 5%葡萄糖, 24小时尿蛋白
            return None
        return found if found.unit or self._stands_alone(found, name) else None

    def _stands_alone(self, number: Quantity, name: str) -> bool:
        text, (start, end) = self._text, number.value
        value = text[start:end]
        if is_date(value, not _EXAMINATION.search(name)) or _NO_VALUE.match(text, end):
            return False
        if not number.is_plain:
            return True
        is_next = end + text.startswith(" ", end) in self._longest
        item = _STRAY_ITEM.match(text, start)
        if item and item.end() in self._longest:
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

    def _take_leading(self, found: dict[Offsets, Quantity | None]) -> None:
        """A dose before its drug. In a list of such, the dose after a drug is the next one's."""
        taken = {each.value[0] for each in found.values() if each}
        opened = -1
        for number in _LEADING.finditer(self._text):
            at = number.start()
            is_next = opened in (at, at - 1)
            if at in taken and not is_next:
                continue
            if not (is_next or _OPENING.search(self._text, max(at - _LONGEST_NAME, 0), at)):
                continue
            dose = self._quantity(at)
            if not (dose and dose.unit and self._leads(dose)):
                continue
            for entity in self._covering(self._after_of(dose)):
                following = found[entity]
                if not following or self._leads(following):
                    found[entity], opened = dose, entity[1]
                    taken.discard(following.value[0] if following else -1)

    def _take_sizes(self, found: dict[Offsets, Quantity | None]) -> None:
        sizes, owners, done = Sizes(self._text, self._covering), {}, 0
        for number in _SIZE.finditer(self._text):
            size = self._quantity(number.start()) if number.start() >= done else None
            if size and size.unit and _LENGTH.fullmatch(self._text, *size.unit):
                done, chosen = size.end, sizes.owners(size)
                if chosen is not None:
                    owners[size.unit] = size, chosen
        for entity, value in found.items() if owners else ():
            if value and value.unit in owners and entity not in owners[value.unit][1]:
                found[entity] = None
        for size, chosen in owners.values():
            found.update({each: size for each in chosen if not found[each]})

    def _covering(self, at: int) -> list[Offsets]:
        stop = bisect_right(self._starts, at)
        first = max(bisect_right(self._reach, at), stop - _DEEPEST)
        return [each for each in self._entities[first:stop] if each[1] > at]

    def _in_cell(self, cell: Offsets, entity: Offsets) -> Quantity | None:
        """The name's cell may give the unit: 体重(kg)."""
        text, (at, stop) = self._text, cell
        lead, aside = _FLAGS.match(text, at), _HEADER_UNIT.match(text, entity[1])
        at = lead.end() if lead else at
        number = read_signs(text, at, stop) or read_number(text, at, stop)
        if not number or is_date(text[slice(*number.value)], True):
            return None
        found = with_unit(text, number, stop)
        if not found.unit and _NO_VALUE.match(text, number.end, stop):
            return None
        return found._replace(unit=found.unit or (aside and aside.span(1)))
