"""Writes a note anew. Only what is named here is carried over, so a new field cannot leak."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Callable, Iterator, Mapping, Sequence

from spanwise.formats.io.cells import cell_text
from spanwise.formats.io.json_values import plain_value
from spanwise.replacing.edits import Edit, Edited
from spanwise.replacing.key import Key
from spanwise.replacing.patients import Patient, whose
from spanwise.rules.dates.expressions import find_expressions
from spanwise.rules.dates.moving import moved_dates
from spanwise.rules.identifiers import column_type, joined
from spanwise.text.dates import DATE, When, find_written, moved_cell, read_cell
from spanwise.text.document import Document, Relation, Span
from spanwise.text.structure import fold
from spanwise.text.verdicts import CODES

Find = Callable[[str], Sequence[Span]]  # The identifiers of a short text.

MOVED = "moved"  # Among the counts by type: the dates that were not replaced.
NO_DATE = f"[{DATE}]"

_DATED = re.compile(
    r"date|time|birth|dob|admitted|discharged|death|died|日|时间|年月|出生"
    r"|(?:[\W_](?:at|on|dt|ts)|dttm|rq|sj)$|^(?:admit|discharge|onset|[入出]院|手术|就诊|随访|死亡)$"
)
_ONLY_DATES = re.compile(r"(?:(?<!up)(?<!di)date|dob|日期|生日|年月日?)$|^date")
_COMPACT_DATE = re.compile(r"(?:19|20)\d{6}")  # Such a cell is a date under any header.
_BIRTH = re.compile(r"出生|生于|生日|birth|\bborn\b|\bd\.?o\.?b")
_LATEST_OLD_YEAR = 1960  # Without it, a slip such as 2109 would make each other date 90 years old.
_OLD_YEAR = re.compile(r"19[0-6]\d|一九")
_TYPE = "type"
_LABELS = (_TYPE, CODES, "code")
_TELLING = re.compile(r"\d|[^\W_]{2}")
_FREE = re.compile(b"\0+")
_FULL_DATE, _LONGEST_CODE = 8, 14  # In characters.


class Rewriter:
    """For one note. Call `rewritten` first. `counts` has what was replaced in the text."""

    def __init__(
        self, note: Document, patient: Patient, key: Key, find: Find, orders: Sequence[str | None]
    ) -> None:
        """The `orders` of day and month are the text's, and the cells', which a column settles."""
        self._note, self._patient, self._key = note, patient, key
        self._find, (self._order, self._cell_order) = find, orders
        self._who = whose(note, patient.key)
        self._days, self._date = key.shift(self._who), When.parse(note.date)
        self._safe: dict[tuple[str, str], str] = {}  # Most attributes and types repeat.
        self.counts: Counter[str] = Counter()

    def rewritten(self, found: Sequence[Span]) -> tuple[Document, Edited]:
        """The text and all that points into it, without the id and `meta`."""
        note = self._note
        self._edited = edited = Edited(note.text, self._edits(note.text, found, self.counts))
        spans = {id(span): self._span(span) for span in note.entities}
        relations = tuple(
            Relation(
                spans[id(each.head)],
                spans[id(each.tail)],
                self._value(_TYPE, each.type),
                each.score,
            )
            for each in note.relations
        )
        new = Document(
            edited.text,
            tuple(spans[id(span)] for span in note.entities),
            tokens=note.tokens and edited.tokens(note.tokens),
            relations=relations,
            unknown=tuple(edited.stretches(note.unknown)),
        )
        return new, edited

    def column(self, name: str, value: Any) -> Any:
        """A column of identifiers gets pseudonyms, by which its rows still group and join."""
        text = cell_text(plain_value(value)).strip()
        kind = column_type(name)
        if text and kind not in (None, DATE, "AGE"):
            return self._key.pseudonym("X", text)
        is_date = (
            _COMPACT_DATE.fullmatch(text) and read_cell(text) and not _DATED.search(fold(name))
        )
        return self._value(
            "age" if kind == "AGE" else "date" if is_date else name, plain_value(value)
        )

    def _label(self, text: str) -> str:
        """A type, a code or the name of a field. Many a code looks like a date or a number."""
        found = self._find(text)
        if not text.isdigit() and any(s.type == DATE and len(s.text) >= _FULL_DATE for s in found):
            return self._cell("", text)  # As where results are listed under their dates.
        return self._without_names(text)

    def _without_names(self, text: str) -> str:
        found = self._find(text)
        sure = (s for s in found if s.type not in (DATE, "ID") or len(s.text) > _LONGEST_CODE)
        spans = joined(self._patient.known.sweep(Document(text, tuple(sure))).entities)
        return Edited(text, [(s.start, s.end, self._placeholder(s)) for s in spans]).text

    def _span(self, span: Span) -> Span:
        return Span(
            *self._edited.place(span.start, span.end),
            self._value(_TYPE, span.type),
            score=span.score,
            attributes=self._value("", span.attributes),
            codes=tuple(self._value(CODES, list(span.codes))),
            evidence=self._value("", plain_value(span.evidence)),
        )

    def _value(self, name: str, value: Any) -> Any:
        """Any JSON, under its column's or its field's name."""
        if isinstance(value, Mapping):
            return self._fields(value, name == CODES)
        if isinstance(value, list):
            return [self._value(name, item) for item in value]
        if value is None or isinstance(value, bool) or (type(value) is float and abs(value) <= 1):
            return value
        text = cell_text(value)
        if (name, text) not in self._safe:
            self._safe[name, text] = (
                self._label(text) if name in _LABELS else self._cell(name, text)
            )
        return value if self._safe[name, text] == text else self._safe[name, text]

    def _fields(self, fields: Mapping[Any, Any], are_codes: bool) -> dict[str, Any]:
        """Under `codes`, a `name` is a disease's."""
        own: dict[str, Any] = {}
        start, end, text = fields.get("start"), fields.get("end"), self._note.text
        if type(start) is type(end) is int and 0 <= start <= end <= len(text):
            place = self._edited.place(start, end) if start < end else (0, 0)
            quotes = (name for name, value in fields.items() if value == text[start:end])
            own = dict.fromkeys(quotes, self._edited.text[slice(*place)])
            own["start"], own["end"] = place
        for name in fields.keys() - own.keys():
            own[name] = self._value(CODES if are_codes else str(name), fields[name])
        return {self._value(_TYPE, str(name)): own[name] for name in fields}

    def _cell(self, name: str, text: str) -> str:
        if _DATED.search(fold(name)):
            when = read_cell(text, self._cell_order)
            if when and self._tells_great_age(when.year, fold(name)):
                return NO_DATE
            if when:  # A signature may follow it.
                moved = moved_cell(text, self._days, self._cell_order) if when.month else text
                has_words = moved and re.search(r"[^\W\d]{2}", moved)
                return self._without_names(moved) if moved and has_words else moved or NO_DATE
            # In a spelling that the grammar lacks, or as a count of seconds.
            if re.search(r"\d" if _ONLY_DATES.search(fold(name)) else r"(?<![\d.])\d{6}", text):
                return NO_DATE
        elif text in self._edited.untouched and not column_type(name):
            return text  # It tells nothing that the note does not.
        lead = len(name) + 2  # The rules read the name as a field's: 93 is an age only after `age`.
        found = [
            Span(max(0, span.start - lead), span.end - lead, span.type)
            for span in self._find(f"{name}: {text}")
            if span.end > lead
        ]
        spans = self._patient.known.sweep(Document(text, tuple(found))).entities
        return Edited(text, self._edits(text, spans, Counter())).text

    def _edits(self, text: str, found: Sequence[Span], counts: Counter[str]) -> Iterator[Edit]:
        taken = bytearray(len(text))

        def edit(start: int, end: int, new: str, kind: str) -> Edit:
            taken[start:end] = b"\1" * (end - start)
            counts[kind] += 1
            return start, end, new

        for span in joined([span for span in found if span.type != DATE]):
            span = Span(span.start, span.end, span.type, text[span.start : span.end])
            yield edit(span.start, span.end, self._placeholder(span), span.type)
        folded = fold(text)
        may_be_old = self._patient.is_over_89 or _OLD_YEAR.search(folded)
        for each in find_written(folded, self._order) if may_be_old else ():
            near = folded[max(0, each.start - 16) : each.end + 2]
            is_free = not any(taken[each.start : each.end])
            if each.year and is_free and self._tells_great_age(each.year.value, near):
                yield edit(each.start, each.end, NO_DATE, DATE)
        rest = [(span.start, span.end) for span in found if span.type == DATE]
        for start, end, new in moved_dates(text, self._days, self._date, self._order):
            if new is None or any(taken[start:end]):
                rest.append((start, end))
            else:
                yield edit(start, end, new, MOVED)
        for place in rest:
            for start, end in [free.span() for free in _FREE.finditer(bytes(taken[slice(*place)]))]:
                if _tells_date(folded[place[0] + start : place[0] + end]):
                    yield edit(place[0] + start, place[0] + end, NO_DATE, DATE)

    def _tells_great_age(self, year: int, near: str) -> bool:
        """A date of birth, moved by less than a year, would still give an age over 89."""
        patient = self._patient
        if year < 100:
            return patient.is_over_89 and bool(_BIRTH.search(near))
        is_birth = patient.is_over_89 and _BIRTH.search(near)
        return year <= _LATEST_OLD_YEAR and bool(is_birth or patient.last_year - year >= 90)

    def _placeholder(self, span: Span) -> str:
        if span.type == "AGE":
            return "[AGE]"
        return self._key.placeholder(span.type, self._who, self._patient.known.person(span.text))


def _tells_date(folded: str) -> bool:
    """A step may take a bare year, 3天前 or `last Friday` for a date. They hold after the shift."""
    for each in find_expressions(folded, None):
        is_dated = each.is_onset or (each.written and (each.written.month or each.written.day))
        if (each.start, each.end) == (0, len(folded)) and not is_dated:
            return False
    return bool(_TELLING.search(folded))
