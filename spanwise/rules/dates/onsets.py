"""A complaint's duration, as in 咳嗽3天, says when it began. A treatment's does not."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

from spanwise.rules.dates.expressions import WORDS, Expression, counted
from spanwise.text.document import Span

_NEAR = 40


def durations(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, Expression, str]]:
    """Each finding that has one after it or after its list, and the clause up to there."""
    duration, clause, following = None, "", 0
    for index in reversed(range(len(spans))):
        span = spans[index]
        found = WORDS.HAN_DURATION.match(text, span.end) or WORDS.LATIN_DURATION.match(
            text, span.end
        )
        if found:
            clause = re.split("[;。\n]|,(?! )", text[max(0, span.start - _NEAR) : span.start])[-1]
            is_complaint = found.re is WORDS.HAN_DURATION or WORDS.COMPLAINT.search(
                clause + found[0]
            )
            duration = (
                counted(found) if is_complaint and not WORDS.NO_COMPLAINT.search(clause) else None
            )
        elif (
            duration
            and span.end <= following
            and not WORDS.LISTING.fullmatch(text, span.end, following)
        ):
            duration = None
        following = span.start
        if duration and not WORDS.OTHER_TYPE.search(span.type):
            yield index, duration, clause
