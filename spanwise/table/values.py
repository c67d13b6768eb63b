"""Values as numbers, where they are any, and units as multiples, where that is certain."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any, Iterable, Sequence

from spanwise.table.mentions import Mention

_NUMBER = re.compile(
    r"(?:(?P<below>[<≤≦⩽]=?|[小低少]于|lessthan)|(?P<above>[>≥≧⩾]=?|[大高多]于|(?:more|greater)than))?"
    r"(?P<number>[+-]?(?:(?P<grouped>[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?)|\d+,\d\d?|\d*\.?\d+)"
    r"(?:e[+-]?\d\d?)?)",
    re.ASCII,
)
_MOST_DIGITS = 15  # A spreadsheet would round a longer number.
_INFINITY = Decimal("Infinity")
_PREFIXES = dict(zip("kdcmμunpf", (3, -1, -2, -3, -6, -6, -9, -12, -15)), mc=-6)
_MULTIPLE = re.compile(r"(mc|[kdcmμunpf])?(g|l|mol|iu|u|m)")
_POWER = re.compile(r"[x×*]?10[\^*~e∧]?(\d\d?)")
_SPELLINGS = {
    **{"摩尔": "mol", "国际单位": "iu", "单位": "u", "公斤": "kg", "公分": "cm", "摄氏度": "°c"},
    "汞柱": "hg",
    **dict(zip("克升米千厘毫微纳皮", "glmkcmμnp")),
}
_SPELLING = re.compile("|".join(_SPELLINGS))


def valued(mentions: Iterable[Mention]) -> list[Mention]:
    """Those that count and have a value. Each value of the text is there once."""
    found = (each for each in mentions if each.counted and each.value)
    return list({(each.note_number, each.value_start): each for each in found}.values())


def before_change(mention: Mention) -> Mention:
    """With the value that its own has changed from, if the note gives one."""
    value, unit = mention.changed_from or (mention.value, mention.unit)
    return mention._replace(value=value, unit=unit)


def as_text(mention: Mention) -> str:
    return f"{mention.value} {mention.unit}".strip()


def as_cell(value: str) -> Decimal | str:
    """A plain number keeps the digits that were written. `<0.01` and `130/80` stay text."""
    bounds = _bounds(value)
    return bounds[0] if bounds and bounds[0] == bounds[1] else value


def plain_rows(rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
    """For a frame or JSON, whose numbers are Python's own."""

    def plain(number: Decimal) -> float:
        return int(number) if number.as_tuple().exponent == 0 else float(number)

    return [[plain(cell) if type(cell) is Decimal else cell for cell in row] for row in rows]


def converted(mention: Mention, unit: str) -> Mention | None:
    """With its value in `unit`, if that is certain."""
    (kind, power), (wanted, its_power) = scale_of(mention.unit), scale_of(unit)
    bounds, value = _bounds(mention.value), mention.value
    if kind != wanted or (power != its_power and not (bounds and bounds[0] == bounds[1])):
        return None
    if bounds and power != its_power:
        value = f"{bounds[0].scaleb(power - its_power).normalize():f}"
    return mention._replace(value=value, unit=unit)


def extreme(mentions: Sequence[Mention], is_greatest: bool | None) -> Mention | None:
    """The greatest or the least, or with None the one value that they all are, if there is any.

    A value with no unit is taken to have the others', if those have only one.
    """
    scales = {scale_of(each.unit) for each in mentions if each.unit}
    is_mixed = len(scales) > 1
    if len({kind for kind, _ in scales}) > 1 or (is_mixed and not all(m.unit for m in mentions)):
        return None
    mentions = sorted(mentions, key=lambda each: not each.unit)
    if not is_mixed and len({_plain(each.value) for each in mentions}) == 1:
        return mentions[0]
    found: dict[tuple[Decimal, ...], Mention] = {}
    for each in mentions:
        bounds = _bounds(each.value)
        if not bounds:
            return None
        power = scale_of(each.unit)[1] * is_mixed
        found.setdefault(tuple(end.scaleb(power) for end in bounds), each)
    if is_greatest is None:
        return mentions[0] if len(found) == 1 else None
    # Of `<5` and `3` the greatest is from 3 to 5, which neither of them says.
    return found.get(tuple(map(max if is_greatest else min, zip(*found))))


@lru_cache(maxsize=1024)
def scale_of(unit: str) -> tuple[str, int]:
    """Its kind and its power of ten: mg/dL is `g/l` and -2. Any unknown unit is its own kind."""
    kinds, power = [], 0
    spelt = _SPELLING.sub(lambda found: _SPELLINGS[found[0]], _plain(unit))
    if spelt in ("mu", "miu"):  # MU may be a million units, and mU a thousandth of one.
        return unit.strip()[0] + spelt[1:], 0
    for number, part in enumerate(spelt.split("/")):
        multiple, counted = _MULTIPLE.fullmatch(part), _POWER.fullmatch(part)
        own = _PREFIXES.get(multiple[1], 0) if multiple else int(counted[1]) if counted else 0
        kinds.append(multiple[2] if multiple else "" if counted else part)
        power += -own if number else own
    return "/".join(kinds) or "1" * bool(unit), power


def _bounds(value: str) -> tuple[Decimal, Decimal] | None:
    """The least and the greatest number that it may be."""
    found = _NUMBER.fullmatch(_plain(value))
    is_two = re.search(r"\d\s+(?!\d{3}\b)\d", value)  # But 1 000 is one number.
    if not found or is_two or _has_small_digits(value):
        return None
    number = Decimal(found["number"].replace(",", "" if found["grouped"] else "."))
    if len(number.as_tuple().digits) > _MOST_DIGITS:
        return None
    return -_INFINITY if found["below"] else number, _INFINITY if found["above"] else number


def _has_small_digits(value: str) -> bool:
    """Folding would make 109 of 10⁹."""
    return any(unicodedata.category(each) == "No" for each in value)


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())
