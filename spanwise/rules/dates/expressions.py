"""Finds what says when: a written date, or a count of days, months or years from some base."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Match

from spanwise.text.dates import When, Written, find_written
from spanwise.text.dates.numerals import WEEKDAYS, value_of
from spanwise.text.dates.patterns import Patterns
from spanwise.text.units import HAN_CHARACTER

WORDS = Patterns(Path(__file__).with_name("words.txt"))

# What an expression counts from. LATER is the date before it or, in a plan, the note's.
# COURSE is the start of an illness or a treatment, which is never known.
NOTE, PREVIOUS, LATER, COURSE, UNKNOWN = "note", "previous", "later", "course", "unknown"
OPERATION, ADMISSION, DISCHARGE = "operation", "admission", "discharge"
DAY, MONTH, YEAR, HOUR, WEEK = "day", "month", "year", "hour", "week"


@dataclass
class Expression:
    start: int
    end: int
    base: str = UNKNOWN
    count: int = 0
    unit: str = DAY
    written: Written | None = None  # With a base, it is in that year or month, as in 去年3月.
    weekday: int | None = None  # In the week that is counted to, or else the nearest.
    is_onset: bool = False  # A duration, which is no date itself.
    is_named: bool = False  # As 去年 is, and 1年前 is not.
    slack: int = 0  # Days by which a round count may miss, as 2周前 does.
    may_be_today: bool = False  # If it has no date, the note's own is likelier than none.
    listed: list[Expression] = field(default_factory=list)  # The rest of its list or range.
    when: When | None = None

    @property
    def last_end(self) -> int:
        return self.listed[-1].end if self.listed else self.end


_UNITS = {  # By how each starts.
    **dict.fromkeys(("天", "日", "d"), (1.0, DAY)),
    **dict.fromkeys(("周", "星期", "礼拜", "we", "wk"), (7.0, DAY)),
    **dict.fromkeys(("月", "mo"), (1.0, MONTH)),
    **dict.fromkeys(("年", "ye", "yr"), (1.0, YEAR)),
    **dict.fromkeys(("小时", "h", "ho", "hr"), (1.0, HOUR)),
    **dict.fromkeys(("分钟", "mi"), (1 / 60, HOUR)),
    "da": (1.0, DAY),
    "fo": (14.0, DAY),
    "de": (10.0, YEAR),
}
_HALVES = {YEAR: (12, MONTH), MONTH: (30, DAY)}
_SLACK = {DAY: 6, MONTH: 15, YEAR: 182}
_STEPS = {"上上": -2, "上": -1, "last": -1, "yesterday": -1, "下": 1, "next": 1, "tomorrow": 1}
_NAMED = WORDS.family("named")
_ANY_NAMED = re.compile(
    WORDS.source("NAMED_START")
    + f"(?:{'|'.join(f'({WORDS.source(name)})' for name in _NAMED)})(?!(?<=[a-z])[a-z])"
)
_HAN, _LATIN, _BASES = map(WORDS.family, ("han", "latin", "base"))


def find_expressions(folded: str, order: str | None) -> list[Expression]:
    """From left to right, and none overlaps another. The rest of a list is under its first."""
    found: list[Expression] = []
    for written in find_written(folded, order):
        each = Expression(written.start, written.end, written=written)
        (found[-1].listed if written.is_listed else found).append(each)
    found += _relative(folded)
    kept: list[Expression] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or (each.start >= kept[-1].last_end and not _absorbs(kept[-1], each, folded)):
            kept.append(each)
    return kept


def _absorbs(first: Expression, second: Expression, folded: str) -> bool:
    """Makes one of 去年 and 3月, of `March` and `last year`, and of a date and its weekday."""
    dated, other = (first, second) if first.written else (second, first)
    if not dated.written or other.written:
        return False
    gap = folded[first.last_end : second.start]
    if other.weekday is not None and WORDS.BESIDE_WEEKDAY.fullmatch(gap):
        vars(first).update(vars(dated))
        return True
    lacking = MONTH if not dated.written.month else YEAR
    if (
        dated.written.year
        or other.unit != lacking
        or other.is_onset
        or not WORDS.JOINING.fullmatch(gap)
    ):
        return False
    first.written, first.base, first.count, first.unit = (
        dated.written,
        other.base,
        other.count,
        lacking,
    )
    first.end, first.listed = first.end if first.listed else second.end, dated.listed
    return True


def _relative(folded: str) -> Iterator[Expression]:
    for found in _ANY_NAMED.finditer(folded):
        _, base, count, unit = _NAMED[(found.lastindex or 0) - 1].split("/")
        yield Expression(found.start(), found.end(), base, int(count), unit, is_named=True)
    has_han, has_latin = HAN_CHARACTER.search(folded), WORDS.HAS_LATIN.search(folded)
    for name in _HAN * bool(has_han) + _LATIN * bool(has_latin):
        if f"{name}?" in WORDS.sources and not getattr(WORDS, f"{name}?").search(folded):
            continue
        for found in getattr(WORDS, name).finditer(folded):
            if name.endswith("unsure"):
                yield Expression(found.start(), found.end(), unit=WEEK)
            elif name.endswith("weekday"):
                yield _of_week(found)
            elif not WORDS.TODAY_IS.search(folded, max(0, found.start() - 12), found.start()):
                yield counted(found)


def _of_week(found: Match[str]) -> Expression:
    name, week = found["weekday"], found["week"]
    weekday = WEEKDAYS.split().index(name) if name.isascii() else (value_of(name) or 7) - 1
    # 上周五 is in last week, but `last Friday` is the latest that there was.
    unit = WEEK if week and (week == "this" or not week.isascii()) else DAY
    return Expression(*found.span(), NOTE, _STEPS.get(week, 0), unit, weekday=weekday)


def counted(found: Match[str]) -> Expression:
    """Of a pattern with an amount. With no `way`, no `event` and no `nth`, it is a duration."""
    said = {name: text for name, text in found.groupdict().items() if text is not None}
    if "course" in said:
        return Expression(*found.span(), COURSE)
    way, number = said.get("way", ""), said["n"]
    is_onset = not ("way" in said or "nth" in said)
    bases = (name for name in _BASES if getattr(WORDS, name).search(said.get("event", way)))
    base = NOTE if is_onset else next(bases, f"/{LATER}").split("/")[1]
    following = found.string[found.end() : found.end() + 2]
    if base == LATER and WORDS.OPEN.fullmatch(way) and following[1:].isalpha():
        base = UNKNOWN
    size, unit = _UNITS[said.get("unit", "d")[:2]]
    is_half = number == "半" or number.startswith("half")
    is_exact = WORDS.EXACT.fullmatch(number)
    count = 0.5 if is_half else value_of(number) + 0.5 * number.endswith(".5") if is_exact else 0
    if "vague" in said or not (is_half or is_exact) or ("over" in said and count >= 10):
        return Expression(*found.span(), is_onset=is_onset, unit=WEEK)  # 10余年 may be 19.
    count = size * (count + 0.5 * ("half" in said or "half2" in said))
    count += (12 if unit == MONTH else 7) * value_of(said.get("larger", "0"))
    is_round = size > 1 or unit in _HALVES
    if count % 1 and unit in _HALVES:
        count, unit = count * _HALVES[unit][0], _HALVES[unit][1]
    if unit == HOUR and count % 24 == 0:
        count, unit = count / 24, DAY
    if base == ADMISSION and "nth" in said and not way:
        count -= 1  # The first day in hospital is the day of admission.
    sign = -1 if is_onset or WORDS.BACKWARDS.match(way) else 1
    count = sign * round(count) + (unit == DAY) * _STEPS.get(said.get("event", ""), 0)
    slack = _SLACK[unit] if is_round else 0
    return Expression(*found.span(), base, count, unit, is_onset=is_onset, slack=slack)
