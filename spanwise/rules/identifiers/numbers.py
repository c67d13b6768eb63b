"""What has a shape, in either language: numbers, phones, e-mail, dates and ages."""

from __future__ import annotations

import re
from typing import Iterator

from spanwise.rules.identifiers.note import DOUBTFUL, LIKELY, SURE, Note
from spanwise.rules.identifiers.words import pattern
from spanwise.text.dates.written import find_written, read_at
from spanwise.text.document import Span
from spanwise.text.identifiers import ADDRESS, AGE, DATE, EMAIL, ID, PHONE

# Patterns and their types, each under a quick test of whether a note can hold a match at all.
_SHAPES = {
    "@": {"email": EMAIL},
    r"www\.|://|\.(?:c[on]|org|net|edu|gov)": {"web address": EMAIL},
    r"\.\d{1,3}\.\d{1,3}\.\d": {"ip address": ID},
    r"\d\d\d[ ().-]{0,3}[\d*x]{3}|\d \d\d? \d\d? \d": {"resident id": ID, "phone": PHONE},
    "床": {"bed": ID},
    "[春明阳庆宵动诞]节|元旦|除夕|中秋|端午|大年": {"holiday": DATE},
    "字.{0,7}第": {"document": ID},
    "[九百]|(?:9|10|11)\\d(?!\\d)|ninety": {"age": AGE},
    "": {
        "labelled phone": PHONE,
        "labelled phone in english": PHONE,
        "spoken phone": PHONE,
        "postal code": ADDRESS,
        "labelled id": ID,
        "labelled id in english": ID,
        "loosely labelled id": ID,
        "account": ID,
        "plate": ID,
    },
}


def by_shape(note: Note) -> Iterator[Span]:
    for test, shapes in _SHAPES.items():
        for name, kind in shapes.items() if re.search(test, note.plain) else ():
            yield from note.spans(name, kind)
    dates = {span.start: span for span in sorted(_dates(note), key=lambda span: span.end)}
    yield from dates.values()
    for found in note.every("long number"):
        start, end = found.span()
        is_date = start in dates and dates[start].end >= end - 2  # An hour may be glued to it.
        is_medical = pattern("medical code").match(found[0]) or note.before("measured", start, 12)
        if not is_date and not is_medical:
            yield Span(start, end, ID, score=DOUBTFUL)


def _dates(note: Note) -> Iterator[Span]:
    for found in note.every("perhaps date"):
        perhaps = read_at(note.plain, found.start(), None, is_due=True)
        if perhaps:
            yield Span(perhaps.start, perhaps.end, DATE, score=DOUBTFUL)
    yield from note.spans("other date", DATE, LIKELY)
    yield from note.spans("weekday", DATE, DOUBTFUL)
    for date in find_written(note.plain):
        if date.month or date.day:
            year = note.before("before date", date.start, 5)
            yield Span(year.start() if year else date.start, date.end, DATE, score=SURE)
