"""The types of entity that identify a person, and how those that overlap become one."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter
from typing import Iterable

from spanwise.text.document import Document, Span

NAME, ID, PHONE, EMAIL, ADDRESS, ORGANISATION, DATE, AGE = TYPES = (
    "NAME",
    "ID",
    "PHONE",
    "EMAIL",
    "ADDRESS",
    "ORGANISATION",
    "DATE",
    "AGE",
)
# What taggers of news call them. Their MISC, which holds nationalities and diseases, is none.
RENAMED, MISC = {"PER": NAME, "LOC": ADDRESS, "ORG": ORGANISATION}, "MISC"


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order. Those that overlap become the longest of them, stretched over the rest."""
    groups: list[list[Span]] = []
    ends: list[int] = []
    for span in sorted(spans, key=attrgetter("start")):
        if groups and span.start < ends[-1]:
            groups[-1].append(span)
            ends[-1] = max(ends[-1], span.end)
        else:
            groups.append([span])
            ends.append(span.end)
    return list(map(_as_one, groups, ends))


def with_identifiers(document: Document, found: Iterable[Span]) -> Document:
    """With `found` joined to its own identifiers. Its other entities stay as they are."""
    own = [span for span in document.entities if span.type in TYPES]
    others = [span for span in document.entities if span.type not in TYPES]
    return document.with_entities([*others, *joined([*own, *found])])


def _as_one(group: list[Span], end: int) -> Span:
    best = max(group, key=lambda span: (span.end - span.start, span.score or 1.0))
    if (best.start, best.end) == (group[0].start, end):
        return best
    # A date that overlaps something else must not be moved as if it were all of it.
    kind = next((span.type for span in (best, *group) if span.type != DATE), DATE)
    return replace(best, start=group[0].start, end=end, type=kind)
