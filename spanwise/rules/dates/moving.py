"""Moves a note's calendar dates by a number of days, so that it reads as before but for those."""

from __future__ import annotations

import re
from typing import Optional, Sequence, Tuple

from spanwise.rules.dates.expressions import Expression, find_expressions
from spanwise.rules.dates.resolving import Resolver
from spanwise.text.dates import When
from spanwise.text.dates.numerals import MONTHS
from spanwise.text.dates.spelling import respelt
from spanwise.text.structure import Structure

Edit = Tuple[int, int, Optional[str]]

_MOST_READINGS = 3


def moved_dates(
    text: str, days: int, note: When | None = None, order: str | None = None
) -> list[Edit]:
    """The place and new text of each written date but a bare year. None where it is not sure.

    Each keeps its spelling, unless it leaves out a year or month that would now be misread.
    """
    dates = [
        each for each in _written(text, note, order) if each.written and any(each.written[3:5])
    ]
    wanted = [each.when and each.when.shifted(days) for each in dates]
    new = [when and _spelt(text, each, when) for each, when in zip(dates, wanted)]
    loose = [at for at, each in enumerate(dates) if new[at] and not _is_whole(each)]
    for reading in range(1, _MOST_READINGS + 1) if loose else ():
        moved, starts = _edited(text, dates, new)
        read = {
            each.start: each.when for each in _written(moved, note and note.shifted(days), order)
        }
        if all(read.get(starts[at]) == wanted[at] for at in loose):
            break
        # Writing one out may mend those after it. In the end, all that are misread are written out.
        was_right = True
        for at in loose:
            when, is_right = wanted[at], read.get(starts[at]) == wanted[at]
            if when and not is_right and (was_right or reading == _MOST_READINGS):
                new[at] = _in_full(text[dates[at].start : dates[at].end], when)
            was_right = is_right
    return [(each.start, each.end, spelt) for each, spelt in zip(dates, new)]


def _written(text: str, today: When | None, order: str | None) -> list[Expression]:
    note = Structure(text)
    expressions = find_expressions(note.folded, order)
    resolver = Resolver(note, today, "")
    for each in expressions:
        resolver.resolve(each)
    return [each for first in expressions for each in (first, *first.listed) if each.written]


def _is_whole(each: Expression) -> bool:
    return bool(each.written and each.written.year and each.written.month)


def _spelt(text: str, each: Expression, when: When) -> str:
    written = each.written
    assert written
    return (
        text[each.start : written.start]
        + respelt(text, written, when)
        + text[written.end : each.end]
    )


def _edited(
    text: str, dates: Sequence[Expression], new: Sequence[str | None]
) -> tuple[str, list[int]]:
    """The text with the new dates, and where each starts in it."""
    pieces, starts, done, length = [], [], 0, 0
    for each, spelt in zip(dates, new):
        pieces += [text[done : each.start], spelt or "?"]
        starts.append(length + len(pieces[-2]))
        done, length = each.end, starts[-1] + len(pieces[-1])
    return "".join(pieces) + text[done:], starts


def _in_full(old: str, when: When) -> str:
    if re.search("[A-Za-z]", old):
        month = MONTHS.split()[when.month - 1].capitalize()
        return f"{month} {when.day}, {when.year}" if when.day else f"{month} {when.year}"
    if re.search("[年月日号]", old):
        return "".join(f"{part}{unit}" for part, unit in zip(when, "年月日") if part)
    return str(when).replace("-", "." if "." in old else "/" if "/" in old else "-")
