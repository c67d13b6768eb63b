"""What puts a finding before its note without a date: a duration, or a word such as 上次.

Where no date can be worked out, the finding still gets the words, so that no table gives it the
note's own date.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import Dict, Optional, Sequence

from spanwise.rules.dates.expressions import HOUR, NOTE, UNKNOWN, WORDS, Expression, counted
from spanwise.text.dates import When
from spanwise.text.document import Offsets, Span
from spanwise.text.structure import Structure

Owners = Dict[Offsets, Optional[Expression]]  # What dates the finding at each place.

_NEAR = 40  # Characters of a clause before a finding.
_LONG_AGO = 30  # Days. What follows so old an event is not taken to be on the note's day.


def add_onsets(owners: Owners, text: str, findings: Sequence[Span], today: When) -> None:
    """A complaint's duration, as in 咳嗽、咳痰3天, says when it began. A treatment's does not."""
    duration, clause, following = None, "", 0
    for span in reversed(findings):
        found = WORDS.HAN_DURATION.match(text, span.end)
        is_complaint = bool(found)
        found = found or WORDS.LATIN_DURATION.match(text, span.end)
        if found:
            clause = re.split("[;。\n]|,(?! )", text[max(0, span.start - _NEAR) : span.start])[-1]
            is_complaint = is_complaint or bool(WORDS.COMPLAINT.search(clause + found[0]))
            is_complaint = is_complaint and not WORDS.NO_COMPLAINT.search(clause)
            duration = counted(found) if is_complaint else None
        elif span.end <= following and not WORDS.LISTING.fullmatch(text, span.end, following):
            duration = None
        following, place = span.start, (span.start, span.end)
        if duration and not WORDS.OTHER_TYPE.search(span.type):
            # 3月5日因咳嗽3天入院 counts from that day, and 3天前咳嗽1天 began 3 days ago.
            owner = owners.get(place)
            if owner and "因" in clause:
                owners[place] = _counted_back(duration, owner.when)
            elif not owner or owner.last_end < span.start - len(clause):
                owners[place] = _counted_back(duration, today)


def _counted_back(duration: Expression, base: When | None) -> Expression:
    if not base or duration.base == UNKNOWN or duration.unit == HOUR:
        return replace(duration, may_be_today=duration.unit == HOUR)
    return replace(duration, when=base.plus(-abs(duration.count), duration.unit), is_onset=True)


def add_things_over(owners: Owners, text: str, findings: Sequence[Span], today: When) -> None:
    """胃切除术后 tells of an operation that is over, and 胃切除术后3月 says how long ago it was."""
    for span in findings:
        found = WORDS.OVER.match(text, span.end)
        owner = owners.get((span.start, span.end)) if found else None
        if found and (not owner or (owner.base == NOTE and owner.when == today)):
            since = WORDS.SINCE.match(text, found.end())
            words = Expression(span.end, found.end())
            owners[span.start, span.end] = _counted_back(counted(since), today) if since else words


def add_stories(
    owners: Owners, note: Structure, expressions: Sequence[Expression], today: When
) -> None:
    """Marks the undated findings of a clause about another time, or of an old story's sequel."""
    text = note.folded
    cues = list(WORDS.ANOTHER_TIME.finditer(text))
    if not cues:
        return
    places = sorted(at for at, by in owners.items() if not by or (by.may_be_today and not by.when))
    starts, done = [each.start for each in expressions], 0
    has_moved_on = bool(WORDS.MOVED_ON.search(text))
    for found in cues:
        index = bisect_right(starts, found.start()) - 1
        when = expressions[index].when if index >= 0 else None
        is_old = when and (today.first - when.last).days > _LONG_AGO
        counts = is_old or (has_moved_on if found["before"] else not found["sequel"])
        if found.end() < done or not counts:
            continue
        stretches = note.sentences() if found["sequel"] else note.clauses()
        end = stretches.around(found.end())[1]
        now = WORDS.PRESENT.search(text, found.end(), end)
        done = now.start() if now else end
        for place in places[
            bisect_left(places, (found.start(), 0)) : bisect_left(places, (done, 0))
        ]:
            owners[place] = Expression(*found.span())
