"""A complaint's duration, as in 咳嗽3天, says when it began. A treatment's does not."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

from spanwise.rules.dates.expressions import AMOUNT, ENGLISH_AMOUNT, Expression, counted
from spanwise.text.document import Span

_CHINESE = re.compile(
    rf"(?:病?史|不适|症状|已经?|约|有|达|持续|[ ”\"]){{0,3}}{AMOUNT}(?![前后内次/\d]|[一两]次"
    r"|[以之][前后内])"
)
_ENGLISH = re.compile(rf"(?: for| ?[x×]) ?(?:the (?:past|last) |about |over )?{ENGLISH_AMOUNT}")
_COMPLAINT = re.compile(
    r"\b(?:ha(?:s|ve) (?:had|been)|has|presents?|presenting|complain\w+|c/o|reports|cc|complaint"
    r"|past|last)\b|[x×] ?\d"
)
_OTHER = re.compile(
    r"[予服用曾后孕每无]|[治化放]疗|疗程|静滴|注射|住院|否认|\b(?:no|denies|take|took|taking|on"
    r"|given|treat\w+|start\w*|course|continue|mg)\b"
)
_NO_COMPLAINT = re.compile(
    "(?i)drug|medic|treat|therap|operat|proced|test|exam|check|药|治疗|手术|检[查验]"
)
_JOINT = re.compile("[、及和与伴并]{0,2}|,? (?:and|with) |, ")
_NEAR = 40


def durations(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, Expression, str]]:
    """Each finding that has one after it or after its list, and the clause up to there."""
    duration, clause, following = None, "", 0
    for index in reversed(range(len(spans))):
        span = spans[index]
        found = _CHINESE.match(text, span.end) or _ENGLISH.match(text, span.end)
        if found:
            clause = re.split("[;。\n]|,(?! )", text[max(0, span.start - _NEAR) : span.start])[-1]
            is_complaint = found.re is _CHINESE or _COMPLAINT.search(clause + found[0])
            duration = counted(found) if is_complaint and not _OTHER.search(clause) else None
        elif duration and span.end <= following and not _JOINT.fullmatch(text, span.end, following):
            duration = None
        following = span.start
        if duration and not _NO_COMPLAINT.search(span.type):
            yield index, duration, clause
