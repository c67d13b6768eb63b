"""Works out each expression's date, from the note's own and from those before it."""

from __future__ import annotations

import re

from spanwise.rules.dates.expressions import (
    ADMISSION,
    DAY,
    DISCHARGE,
    HOUR,
    LATER,
    NOTE,
    OPERATION,
    PREVIOUS,
    UNKNOWN,
    WEEK,
    YEAR,
    Expression,
)
from spanwise.text.dates import When
from spanwise.text.structure import Structure

_NEAR = 40  # How far a cue is looked for.
_FURTHEST_PLAN = 183  # Days. Beyond that, a date with no year is more likely an old plan's.
_SAME_DAY_HOURS = 6  # So few are taken to be on the note's day, where its time is not known.

_PLAN = re.compile(
    r"(?:拟|计划|预约|[定将请]于|预计|建议|嘱|下次|\b(?:scheduled|planned|plan|will|next|due"
    r"|appointment"
    r"|return|follow up|booked|recheck|repeat|rtc)\b)[^,;。\n]*\Z"
)
_CHECK_UP = re.compile("[^,;。]{0,8}(?:复[查诊]|随[访诊]|拆线|来院|返院)")
_NARRATED = re.compile(r"\d|ed\b|\b(?:lost|had|was|were|times|twice|once|episodes?|first)\b")
_SENTENCE_ENDS = re.compile("[。\n]")
_OWN_DATE = re.compile(
    r"(?:(?:记录|书写|就诊)(?:日期|时间)|(?:\A|\n) *(?:日期|date)"
    r"|(?:note|visit) date|date of (?:service|visit))[ :]*\Z"
)
_LINE_START = re.compile(r"(?:\A|\n)[ 【\[]*\Z")
_ENTRY = re.compile(r"[ t,]*\d\d?:\d\d|[^\n,。]{0,14}(?:病程记录|查房)")
_BIRTH = re.compile(
    r"(?:出生[^,;。]{0,2}|生于|生日|\b(?:dob|birth|birth ?date|born(?: on| in)?))[ :]*\Z"
)
_STAYS = {  # What stands before such a date, and what after it.
    ADMISSION: (
        re.compile(
            r"(?:入院(?:日期|时间)|admi(?:t|ssion) date"
            r"|date of admission|admitted\b[^,;。]*)[ :为]*\Z"
        ),
        re.compile(r"[^,;。\n]{0,40}?(?:入院|收入|入住)(?![前后])|,? (?:\w+ ){0,3}admitted"),
    ),
    DISCHARGE: (
        re.compile(
            r"(?:出院(?:日期|时间)|discharge date|date of discharge|discharged\b[^,;。]*)[ :为]*\Z"
        ),
        re.compile(r"[^,;。\n]{0,10}?出院(?![前后])|,? (?:\w+ ){0,3}discharged"),
    ),
}
_NEW_STAY = re.compile(r"出院(?!日期|时间|诊断|记录|小结)|[此本这再]次入院|readmi|this admission")
_LATE_NOTE = re.compile(
    "出院(?:记录|小结|诊断|医嘱|情况)|病程记录|查房|discharge summary|hospital course"
)
_WHICH = re.compile(r"\b(last|this|next) \Z")


class Resolver:
    """Takes a note's expressions in order."""

    def __init__(self, note: Structure, today: When | None, time: str) -> None:
        self._text, self._hour = note.marked(), int(time[:2]) if time else None
        self._bases: dict[str, When | None] = {NOTE: today}
        self._last: Expression | None = None
        self._dated: When | None = None  # What a missing year is taken from.
        self._is_late = bool(_LATE_NOTE.search(self._text))

    @property
    def today(self) -> When | None:
        return self._bases[NOTE]

    def resolve(self, each: Expression, operation: When | None) -> None:
        """Sets `when` on it and on its list. `operation` is the day of the last one before it."""
        text, last = self._text, self._last
        before = text[max(0, each.start - _NEAR) : each.start]
        if (
            ADMISSION in self._bases
            and last
            and _NEW_STAY.search(text, last.last_end, each.start + 2)
        ):
            del self._bases[ADMISSION]
        self._bases[OPERATION] = operation
        if each.base == LATER:
            each.base = self._base_of_later(each, before)
        each.when = self._written(each, before) if each.written else self._counted(each, before)
        previous = each.when
        for member in each.listed:
            member.when = member.written and member.written.when(previous, previous and self.today)
            previous = member.when or previous
        if _BIRTH.search(before) or text.startswith("出生", each.end):
            return
        if each.written or (
            each.unit == YEAR and not text[each.start].isdigit() and each.count >= -2
        ):
            self._dated = previous or self._dated
        elif each.base == NOTE and self.today:  # The story has come back to the present.
            self._dated = None
        self._last = each
        self._note_bases(each, before)

    def _note_bases(self, each: Expression, before: str) -> None:
        text = self._text
        for name, (label, verb) in _STAYS.items():
            if each.base != name and (label.search(before) or verb.match(text, each.last_end)):
                self._bases[name] = each.when
        if each.written and each.when and each.when.day:
            is_entry = _LINE_START.search(before) and _ENTRY.match(text, each.end)
            if is_entry or (not self.today and _OWN_DATE.search(before)):
                self._bases[NOTE], self._hour = each.when, None

    def _written(self, each: Expression, before: str) -> When | None:
        written, today = each.written, self.today
        assert written
        month, day = (part.value if part else 0 for part in (written.month, written.day))
        if each.base != UNKNOWN:
            base = self._counted(each, before)
            return base and When(base.year, month or base.month, day).checked()
        which = None if written.year else _WHICH.search(before)
        if which and today:
            each.start -= len(which[0])
            is_past, is_next = which[1] == "last", which[1] == "next"
            years = (is_next and month <= today.month) - (is_past and month >= today.month)
            return When(today.year + years, month, day).checked()
        if today and not written.year and _PLAN.search(before):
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
            return base.plus(ahead if not ahead or _PLAN.search(before) else ahead - 7, DAY)
        if each.unit == HOUR:
            if each.base == NOTE and self._hour is not None:
                return base.plus((self._hour + each.count) // 24, DAY)
            return base.plus(0, DAY) if abs(each.count) <= _SAME_DAY_HOURS else None
        return base.plus(each.count, each.unit)

    def _stops_before(self, each: Expression) -> int:
        """How many sentences have ended since the last expression. Many, if there is none."""
        last = self._last
        return len(_SENTENCE_ENDS.findall(self._text, last.last_end, each.start)) if last else 9

    def _base_of_later(self, each: Expression, before: str) -> str:
        """3天后 and `in 3 days` count from today in a plan, and in a story from its last date."""
        text, clause = self._text, re.split("[,;。\n]", before)[-1]
        is_plan = _PLAN.search(before) or _CHECK_UP.match(text, each.end)
        if text.startswith("in ", each.start):
            return NOTE if is_plan or not _NARRATED.search(clause) else UNKNOWN
        if each.count < 0:  # `3 days earlier`
            return PREVIOUS if self._stops_before(each) < 2 else NOTE
        if is_plan and (_PLAN.search(before) or self._stops_before(each) > 0):
            return NOTE
        if re.search(r"[^\x00-\x7f于在约并者]\Z", clause):  # 服药3天后 counts from the first dose.
            return UNKNOWN
        return (
            PREVIOUS
            if self._last
            else NOTE
            if not before.strip() and "later" not in text[each.start : each.end]
            else UNKNOWN
        )
