"""Works out each expression's date, from the note's own and from those before it."""

from __future__ import annotations

import re

from spanwise.rules.dates.expressions import (
    ADMISSION,
    COURSE,
    DAY,
    DISCHARGE,
    HOUR,
    LATER,
    NOTE,
    OPERATION,
    PREVIOUS,
    UNKNOWN,
    WEEK,
    WORDS,
    YEAR,
    Expression,
)
from spanwise.text.dates import When
from spanwise.text.structure import Structure

_NEAR = 40  # How far a cue is looked for.
_FURTHEST_PLAN = 183  # Days. Beyond that, a date with no year is more likely an old plan's.
_SAME_DAY_HOURS = 6  # So few are taken to be on the note's day, where its time is not known.


class Resolver:
    """Takes a note's expressions in order."""

    def __init__(self, note: Structure, today: When | None, time: str) -> None:
        self._text, self._hour = note.marked(), int(time[:2]) if time else None
        self._bases: dict[str, When | None] = {NOTE: today}
        self.operations: list[Expression | None] = []  # The dates of those named so far.
        self._last: Expression | None = None
        self._dated: When | None = None  # What a missing year is taken from.
        self._is_late = bool(WORDS.LATE_NOTE.search(self._text))

    @property
    def today(self) -> When | None:
        return self._bases[NOTE]

    def resolve(self, each: Expression) -> None:
        """Sets `when` on it and on its list."""
        text, done = self._text, self._last.last_end if self._last else 0
        before = text[max(0, each.start - _NEAR) : each.start]
        if ADMISSION in self._bases and WORDS.NEW_STAY.search(text, done, each.start + 2):
            del self._bases[ADMISSION]
        for operation in self.operations[-1:]:
            self._bases[OPERATION] = operation.when if operation else None
        each.may_be_today = self._may_be_today(each)
        if each.base == LATER:
            each.base = self._base_of_later(each, before)
        each.when = self._written(each, before) if each.written else self._counted(each, before)
        previous = each.when
        for member in each.listed:
            member.when = member.written and member.written.when(previous, previous and self.today)
            previous = member.when or previous
        if WORDS.BIRTH.search(before) or text.startswith("出生", each.end):
            return
        if each.written or (each.is_named and each.unit == YEAR):
            self._dated = previous or self._dated
        elif each.base == NOTE and self.today:  # The story has come back to the present.
            self._dated = None
        self._last = each
        self._note_bases(each, before)

    def _may_be_today(self, each: Expression) -> bool:
        """With nothing older to count from, 术后第3天 or 化疗第3天 is what a note calls today."""
        if each.base == COURSE or (each.unit == HOUR and each.base == OPERATION):
            told = self._last.when if self._last and self._stops_before(each) < 2 else None
            base = self._bases.get(each.base, told)
            return not (base and self.today) or (self.today.first - base.last).days <= 1
        is_loose = each.base in (OPERATION, ADMISSION) and each.base not in self._bases
        return each.unit == HOUR or (is_loose and each.count >= 0)

    def _note_bases(self, each: Expression, before: str) -> None:
        text = self._text
        for name in (ADMISSION, DISCHARGE):
            label, verb = (getattr(WORDS, f"{side}/{name}") for side in ("before", "after"))
            if each.base != name and (label.search(before) or verb.match(text, each.last_end)):
                self._bases[name] = each.when
        if each.written and each.when and each.when.day:
            is_entry = WORDS.LINE_START.search(before) and WORDS.ENTRY.match(text, each.end)
            if is_entry or (not self.today and WORDS.OWN_DATE.search(before)):
                self._bases[NOTE], self._hour = each.when, None

    def _written(self, each: Expression, before: str) -> When | None:
        written, today = each.written, self.today
        assert written
        month, day = (part.value if part else 0 for part in (written.month, written.day))
        if each.base != UNKNOWN:
            base = self._counted(each, before)
            return base and When(base.year, month or base.month, day).checked()
        which = None if written.year else WORDS.WHICH.search(before)
        if which and today:
            each.start -= len(which[0])
            is_past, is_next = which[1] == "last", which[1] == "next"
            years = (is_next and month <= today.month) - (is_past and month >= today.month)
            return When(today.year + years, month, day).checked()
        if today and not written.year and WORDS.PLAN.search(before):
            planned = written.when(None, today, ahead=True)
            if planned and (planned.first - today.first).days <= _FURTHEST_PLAN:
                return planned
        return written.when(self._dated, today)

    def _counted(self, each: Expression, before: str) -> When | None:
        base = self._bases.get(each.base)
        if each.base == PREVIOUS and self._last:
            is_near = each.unit == YEAR or self._stops_before(each) < 2
            base = (self._last.listed or [self._last])[-1].when if is_near else None
        elif each.base == ADMISSION and ADMISSION not in self._bases and each.count < 0:
            base = None if self._is_late else self.today  # An admission note is of that day.
        if not base:
            return None
        if each.weekday is not None:
            ahead = (each.weekday - base.first.weekday()) % 7
            if each.unit == WEEK:
                return base.plus(7 * each.count + each.weekday - base.first.weekday(), DAY)
            if each.count:
                return base.plus(ahead - 7 if each.count < 0 else ahead or 7, DAY)
            return base.plus(ahead if not ahead or WORDS.PLAN.search(before) else ahead - 7, DAY)
        if each.unit == HOUR:
            if each.base == NOTE and self._hour is not None:
                return base.plus((self._hour + each.count) // 24, DAY)
            is_today = each.base == NOTE and -_SAME_DAY_HOURS <= each.count <= 0
            return base.plus(0, DAY) if is_today else None
        return base.plus(each.count, each.unit)

    def _stops_before(self, each: Expression) -> int:
        """How many sentences have ended since the last expression. Many, if there is none."""
        last = self._last
        return len(re.findall("[。\n]", self._text[last.last_end : each.start])) if last else 9

    def _base_of_later(self, each: Expression, before: str) -> str:
        """3天后 and `in 3 days` count from today in a plan, and in a story from its last date."""
        text, clause = self._text, re.split("[,;。\n]", before)[-1]
        is_plan = WORDS.PLAN.search(before) or WORDS.CHECK_UP.match(text, each.end)
        is_later = text.endswith("later", each.start, each.end) and self._last
        if text.startswith("in ", each.start):
            return NOTE if is_plan or not WORDS.NARRATED.search(clause) else UNKNOWN
        if each.count < 0:  # `3 days earlier`
            return PREVIOUS if self._stops_before(each) < 2 else NOTE
        if WORDS.PLAN.search(before) or (is_plan and self._stops_before(each) > 0 and not is_later):
            return NOTE
        return UNKNOWN if WORDS.AFTER_A_VERB.search(clause) else PREVIOUS
