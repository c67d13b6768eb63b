"""Writes another date in the spelling of one that is there."""

from __future__ import annotations

import re

from spanwise.text.dates.column import cell_of
from spanwise.text.dates.numerals import MONTHS, ORDINAL_OF
from spanwise.text.dates.when import When
from spanwise.text.dates.written import Written
from spanwise.text.structure import fold

_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
_DIGITS = re.compile(r"(\d+)([a-z]*)")
_MILLISECONDS_A_DAY = 86_400_000


def moved_cell(value: object, days: int, order: str | None = None) -> str | None:
    """None if it is no date, or an ambiguous one. A time of day stays."""
    text = str(value)
    when, _, written = cell_of(text, order)
    if when and written:
        new = when.shifted(days)
        return new and text[: written.start] + respelt(text, written, new) + text[written.end :]
    whole, point, fraction = text.strip().partition(".")
    if not (when and whole.isdecimal()):
        return None
    return f"{int(whole) + days * (_MILLISECONDS_A_DAY if len(whole) > 5 else 1)}{point}{fraction}"


def respelt(text: str, written: Written, new: When) -> str:
    """The words of `written`, with the parts of another date."""
    parts = sorted((part, unit) for part, unit in zip(written[2:5], When._fields) if part)
    widths = [text[p.start : p.end] for p, unit in parts if unit != "year" and p.value < 10]
    is_numeric = re.fullmatch(r"\d+(?:[-/]\d+)*", text[written.start : written.end])
    # 2019-11-25 does not show whether it pads, and those with hyphens or slashes mostly do.
    pads = any(old[0] in "0０" for old in widths) or bool(is_numeric and not widths)
    pieces, done = [], written.start
    for part, unit in parts:
        old = text[part.start : part.end]
        is_padded = pads and (len(old) > 1 or old[0] in "0０")
        if old.lower() == "may" and len(parts) > 1 and " " not in text[written.start : written.end]:
            old = "MAR" if old.isupper() else f"{old[0]}ar"  # In 5-May-19 it is a short name.
        pieces += [text[done : part.start], _spelt(getattr(new, unit), unit, old, is_padded)]
        done = part.end
    return "".join(pieces) + text[done : written.end]


def _spelt(value: int, unit: str, old: str, is_padded: bool) -> str:
    """As `old` is."""
    digits = _DIGITS.fullmatch(fold(old))
    if digits and unit == "year":
        new = str(value)[-len(old) :]
    elif digits:
        ending = {1: "st", 2: "nd", 3: "rd"}.get(value % 10 if value // 10 != 1 else 0, "th")
        new = f"{value:0{1 + is_padded}}{ending if digits[2] else ''}"
    elif not fold(old).isascii():
        from cn2an import an2cn

        new = str(an2cn(str(value), "direct")[-len(old) :] if unit == "year" else an2cn(value))
        return new.replace("零", next((each for each in old if each in "零○Oo0Ｏ０"), "〇"))
    elif unit == "month":
        new = MONTHS.split()[value - 1][: None if fold(old) in MONTHS.split() else 3]
    else:
        new = (
            ORDINAL_OF.get(value)
            or f"{'thirty' if value > 30 else 'twenty'}-{ORDINAL_OF[value % 10]}"
        )
    new = new.upper() if old.isupper() else new.capitalize() if old[0].isupper() else new
    return new if old.isascii() else new.translate(_FULL_WIDTH)
