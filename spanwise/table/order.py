"""Mentions in time. A date is an ISO string, so a month is the start of each of its days'."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from typing import Sequence

from spanwise.table.mentions import Mention
from spanwise.text.dates import When

_AFTER_ALL = "~"  # Sorts after any digit, so `2019-03~` is the end of that month.


def in_order(mentions: Sequence[Mention]) -> list[Mention]:
    """Those with no date come last."""
    return sorted(mentions, key=lambda each: _moment(each) or _AFTER_ALL)


def at_end(mentions: Sequence[Mention], is_last: bool) -> list[Mention]:
    """Each that may be the first, or the last. With no dated one, that is all of them."""
    dated = [each for each in mentions if each.date]
    if not dated:
        return list(mentions)
    if is_last:
        edge = max(map(_moment, dated))
        found = [each for each in dated if _moment(each) + _AFTER_ALL >= edge]
    else:
        edge = min(_moment(each) + _AFTER_ALL for each in dated)
        # An undated one is from before its note, so it is the earlier if that note is no later.
        starts = ((each, _moment(each) or each.note_date) for each in reversed(mentions))
        found = [each for each, start in starts if start and start <= edge]
    # A note tells of one date from first to last.
    return in_order(list({(each.note_number, each.date): each for each in found}.values()))


def by_event(mentions: Sequence[Mention]) -> dict[str, list[Mention]]:
    """By date. A rough, vaguer or undated mention retells an event from before its note."""
    known: dict[str, set[str]] = defaultdict(set)  # One with a value retells only that value.
    exact = sorted({each.date for each in mentions if each.date and not each.slack})
    told = [(each, each.date if each.value else _nearest(each, exact)) for each in mentions]
    for each, date in told:
        known[""].add(date)
        known[each.value].add(date)
    dates = {value: sorted(each) for value, each in known.items()}
    events = defaultdict(list)
    for each, date in told:
        at = bisect_right(dates[each.value], date)
        for finer in dates[each.value][at : at + 3]:  # A year, its month and its day.
            if finer.startswith(date) and finer < (each.note_date or _AFTER_ALL):
                date = finer
        events[date].append(each)
    return events


def _nearest(mention: Mention, exact: list[str]) -> str:
    """The exact date that it is rounded from, as 2周前 may be from 17 days ago, or else its own."""
    own, at = mention.slack and When.parse(mention.date), bisect_right(exact, mention.date)
    gaps = []
    for date in exact[max(0, at - 1) : at + 1]:
        other = len(date) >= len(mention.date) and date < mention.note_date and When.parse(date)
        if own and other:
            gaps.append((max(other.first - own.last, own.first - other.last).days, date))
    return min(gaps)[1] if gaps and min(gaps)[0] <= mention.slack else mention.date


def is_within(mention: Mention, start: When, days: int | None) -> bool | None:
    """Whether it is from the day `start` to so many days later. None if the dates cannot tell."""
    when, noted = When.parse(mention.date), When.parse(mention.note_date)
    first: float = when.first.toordinal() if when else -math.inf
    last: float = when.last.toordinal() if when else math.inf
    if noted and not when:
        last = noted.last.toordinal() - (mention.time == "past")
    least, most = first - start.last.toordinal(), last - start.first.toordinal()
    limit = math.inf if days is None else days
    return False if most < 0 or least > limit else (least >= 0 and most <= limit) or None


def _moment(mention: Mention) -> str:
    has_time = mention.note_time and mention.date == mention.note_date
    return f"{mention.date} {mention.note_time}" if has_time else mention.date
