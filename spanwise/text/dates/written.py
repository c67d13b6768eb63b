"""Finds the calendar dates that a text spells out, and where each has its year, month and day."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Match, NamedTuple, Pattern

from spanwise.text.dates.numerals import value_of
from spanwise.text.dates.patterns import Patterns
from spanwise.text.dates.when import ORDERS, When
from spanwise.text.units import HAN_CHARACTER

_FORMS = Patterns(Path(__file__).with_name("forms.txt"))

_LISTED = _FORMS.family("listed")
_BEFORE, _AFTER = 60, 40  # How far a cue is looked for.
_ANY_DAY = When(2003, 12, 31)  # Its month and the next year have every day that there is.


class Part(NamedTuple):
    start: int
    end: int
    value: int  # Under 100 for a year of two digits.


class Written(NamedTuple):
    start: int
    end: int
    year: Part | None
    month: Part | None
    day: Part | None
    orders: tuple[str, ...] = ()  # If it is all numbers, those in which it is a date.
    is_ambiguous: bool = False  # They give different dates, so its parts are only one reading.
    is_listed: bool = False  # It goes on a list or ends a range.
    closing: Written | None = None  # The end of its list, which has the year in `5-7 March 2019`.

    def when(self, previous: When | None, note: When | None, ahead: bool = False) -> When | None:
        """What it leaves out comes from the date before it, or else from the note's.

        It is then the latest that is not after the note or, if `ahead`, the first from it on.
        """
        year, month, day = (part.value if part else 0 for part in self[2:5])
        if self.is_ambiguous:
            return None
        if self.year:
            if year < 100:
                year += 2000 if 2000 + year <= (note.year + 5 if note else 2049) else 1900
            month = month or (previous.month if day and previous else 0)  # March 5-7, 2019
            return When(year, month, day).checked()
        is_first = month and self.closing and not self.closing.month
        last = self.closing and self.closing.when(
            When(0, month) if is_first else previous, note, ahead
        )
        if last:
            return _nearest(month, day, last, ahead=False)
        if previous and self.is_listed:
            return _nearest(month, day, previous, ahead=True)
        if previous and not (ahead and note):
            is_new_year = 0 < month <= 3 and previous.month >= 10
            found = When(previous.year + is_new_year, month or previous.month, day).checked()
            if not (found and note and found.first > note.last):
                return found
        return _nearest(month, day, note, ahead) if note else None


def _nearest(month: int, day: int, base: When, ahead: bool) -> When | None:
    """The first such month or day from `base` on, or else the last up to it."""
    for step in (0, 1 if ahead else -1):
        near = base.plus(step, "year" if month else "month")
        found = near and When(near.year, month or near.month, day).checked()
        if found and (found.last >= base.first if ahead else found.first <= base.last):
            return found
    return None


def find_written(folded: str, order: str | None = None) -> list[Written]:
    """In the order of the text, which is from `fold`. Each member of a list or range is one."""
    dates: list[Written] = []
    starts, place = _FORMS.START, 0
    while True:
        start = starts.search(folded, place)
        if not start:
            return dates
        first = read_at(folded, start.start(), order)
        dates += _list_from(first, folded, order) if first else ()
        place = dates[-1].end if first else start.start() + 1


def read_at(folded: str, start: int, order: str | None, is_due: bool = False) -> Written | None:
    """The date that starts there. Where one `is_due`, as in a date column, it needs no cue."""
    for form, cue in _forms_from(folded[start : start + 1]):
        found = form.match(folded, start)
        if found and (is_due or not cue or getattr(_FORMS, cue).search(_around(found))):
            written = _written(found, order, is_due)
            if written and _FORMS.AFTER_A_YEAR.match(folded, start) and not written.year:
                return written._replace(is_ambiguous=True)
            if written or "d" in form.groupindex:  # 2019-02-30 is not 2019-02 either.
                return written
    return None


@lru_cache(maxsize=256)
def _forms_from(character: str) -> list[tuple[Pattern[str], str]]:
    """Those that may start so, each with the name of its cue if it has one."""
    families = ["day", "name"] if character.isascii() else ["han"]
    names = _FORMS.family(
        *(["han", "digits", "day", "pair"] if character.isdecimal() else families)
    )
    return [(getattr(_FORMS, name), f"{name}?" * (f"{name}?" in _FORMS.sources)) for name in names]


def _around(found: Match[str]) -> str:
    text, (start, end) = found.string, found.span()
    before = "…" * (start > _BEFORE) + text[max(0, start - _BEFORE) : start]
    return f"{before}⟦{found[0]}⟧{text[end : end + _AFTER]}"


def _list_from(first: Written, folded: str, order: str | None) -> list[Written]:
    members = [first]
    while True:
        joint = _FORMS.JOINT.match(folded, members[-1].end)
        following = joint and _following(members[-1], joint, order)
        if not following:
            break
        members.append(following._replace(is_listed=True))
    fuller = next(
        (each for each in members if each.year or (each.month and not first.month)), first
    )
    return [each._replace(closing=fuller) if each.end < fuller.end else each for each in members]


def _following(last: Written, joint: Match[str], order: str | None) -> Written | None:
    text, is_comma = joint.string, joint[0].strip() in ",/"
    own = read_at(text, joint.end(), order)
    if own and (own.year or not own.orders):
        return own
    for name in _LISTED:
        found = getattr(last, name.split("/")[-1]) and getattr(_FORMS, name).match(
            text, joint.end()
        )
        if found and (not is_comma or getattr(_FORMS, f"{name}?").search(_around(found))):
            is_day_first = last.day and last.month and last.day.start < last.month.start
            written = _written(found, "dmy" if is_day_first else "mdy", True)
            return written and written._replace(is_ambiguous=last.is_ambiguous)
    return None


def _written(found: Match[str], order: str | None, is_due: bool) -> Written | None:
    parts = {
        name[0]: Part(*found.span(name), value_of(text))
        for name, text in found.groupdict().items()
        if text and name != "s"
    }
    if "a" not in parts:
        written = Written(*found.span(), parts.get("y"), parts.get("m"), parts.get("d"))
        return written if _exists(written) else None
    readings = {}
    for each in ORDERS:
        letters = each if "c" in parts else each.replace("y", "")
        named = dict(zip(letters, (parts[name] for name in "abc" if name in parts)))
        written = Written(*found.span(), named.get("y"), named["m"], named["d"])
        if _exists(written):
            readings[each] = written
    if order not in readings and not is_due and len(found.groupdict().get("c") or "") < 4:
        # Chinese puts the year first and the day last, and English never leads with a short year.
        if HAN_CHARACTER.search(found.string, max(0, found.start() - 3), found.end() + 3):
            order = "ymd"
        elif len(readings) > 1:
            readings.pop("ymd", None)
    chosen = [readings[order]] if order in readings else list(readings.values())
    is_ambiguous = len({each.when(_ANY_DAY, None) for each in chosen}) > 1
    return chosen[0]._replace(orders=tuple(readings), is_ambiguous=is_ambiguous) if chosen else None


def _exists(written: Written) -> bool:
    year, month, day = written[2:5]
    if any(part and not part.value for part in (month, day)) or (
        year and year.end - year.start < 2
    ):
        return False
    return bool(written.when(_ANY_DAY, None))
