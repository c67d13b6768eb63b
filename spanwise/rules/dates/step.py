"""`rules:dates[:KEY]`: finds dates, and gives each finding the one that the note gives it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any, Iterable, Mapping, Sequence

from spanwise.formats import ReadOptions
from spanwise.rules.dates.earlier import Owners, add_onsets, add_stories, add_things_over
from spanwise.rules.dates.expressions import (
    COURSE,
    OPERATION,
    UNKNOWN,
    WORDS,
    Expression,
    find_expressions,
)
from spanwise.rules.dates.reach import Reach
from spanwise.rules.dates.resolving import Resolver
from spanwise.rules.dates.series import further_values
from spanwise.steps import Step
from spanwise.text.dates import DATE, When, with_dates
from spanwise.text.document import Document, Span
from spanwise.text.structure import Structure, structure_of
from spanwise.text.units import clear_of
from spanwise.text.verdicts import decide, reopen

_AUTHOR, _NAME = "rules:dates", "date"
_FOUND = "found_by"  # In the evidence of an entity that this step made.


class DateStep(Step):
    types, is_last = (DATE,), True

    def __init__(self, key: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """`key` has the note's own date in `meta`. If it is empty, the usual column does."""
        self.key, self._order, self._line_breaks = key or None, options.date_order, line_breaks

    def prepare(self, documents: Iterable[Document], date_order: str | None) -> Iterable[Document]:
        return with_dates(documents, self.key, date_order or self._order)

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return list(map(self._annotate, documents))

    def reopen(self, document: Document) -> Document:
        if not any(span.type == DATE or _NAME in span.evidence for span in document.entities):
            return document
        spans = list(map(_without_doubt, reopen(document, _AUTHOR).entities))
        kept = [s for s in spans if s.evidence.get(_FOUND) != _AUTHOR or _NAME in s.attributes]
        document = document.with_facts(spans)
        return document if len(kept) == len(spans) else document.with_entities(kept)

    def describe(self) -> dict[str, Any]:
        settings = {"key": self.key, "date_order": self._order, "line_breaks": self._line_breaks}
        digest = hashlib.sha256(repr((WORDS.sources, settings)).encode()).hexdigest()
        return {"kind": "dates", "digest": digest, **settings}

    def _annotate(self, document: Document) -> Document:
        note, today = structure_of(document, self._line_breaks), When.parse(document.date)
        expressions = find_expressions(note.folded, self._order)
        findings = [span for span in document.entities if span.type != DATE]
        owners: Owners = {(span.start, span.end): None for span in findings}
        if expressions:
            resolver = Resolver(note, today, document.time)
            owners = _resolved(note, expressions, findings, resolver)
            today = today or resolver.today
        if today and findings:
            add_onsets(owners, note.folded, findings, today)
            add_things_over(owners, note.folded, findings, today)
            add_stories(owners, note, expressions, today)
        if not (expressions or any(owners.values())):
            return document
        dates = [each for first in expressions for each in (first, *first.listed) if _is_date(each)]
        own = {(each.start, each.end): each for each in dates}
        starting, spans = {each.start: each for each in dates}, []
        for span in document.entities:
            by = (own if span.type == DATE else owners).get((span.start, span.end))
            has_value = starting and "value" in span.attributes
            further = list(further_values(span, by, starting, note, today)) if has_value else []
            if further and not by:  # Its own value is from before those.
                by = Expression(further[0]["start"], further[0]["end"])
            spans.append(_dated(span, by, note, further))
        found = (Span(*place, DATE, evidence={_FOUND: _AUTHOR}) for place in own)
        new = [_dated(span, own[span.start, span.end], note) for span in clear_of(spans, found)]
        document = document.with_facts(spans)
        return document.with_entities([*document.entities, *new]) if new else document


def _resolved(
    note: Structure, expressions: list[Expression], findings: list[Span], resolver: Resolver
) -> Owners:
    """Resolves the expressions, and gives the one that dates each finding's place."""
    text, operations = note.folded, []
    if any(each.base == OPERATION for each in expressions):  # A step may have found none.
        named = [found.span() for found in WORDS.OPERATION.finditer(text)]
        named += [(each.start, each.end) for each in findings if WORDS.SURGICAL.search(each.type)]
        inside = {at for each in expressions for at in range(each.start, each.end)}
        operations = [
            (start, end)
            for start, end in sorted(named)
            if end - 1 not in inside and not WORDS.NOT_DONE.search(text, max(0, start - 30), start)
        ]
    places = sorted({*operations, *((span.start, span.end) for span in findings)})
    owners = dict(zip(places, Reach(note, expressions, places).owners)) if places else {}
    operations.reverse()
    for each in expressions:
        while operations and operations[-1][0] < each.start:
            place = operations.pop()
            is_again = resolver.operations and WORDS.ANY_OPERATION.match(text, place[0])
            resolver.operations += [owners[place]] if owners[place] or not is_again else []
        resolver.resolve(each)
    return owners


def _is_date(each: Expression) -> bool:
    """Whether it names a day, month or year, known or not. 术后3月 alone is more of a duration."""
    return not each.is_onset and bool(
        each.when
        or each.written
        or (each.base not in (UNKNOWN, OPERATION, COURSE) and not each.may_be_today)
    )


def _dated(span: Span, by: Expression | None, note: Structure, further: Sequence[Any] = ()) -> Span:
    if not by or _NAME in span.attributes:
        return span
    cue = {"cue": note.text[by.start : by.end], "start": by.start, "end": by.end}
    more = {"onset": by.is_onset, "give_or_take": by.when and by.slack, "further": further}
    evidence = {_NAME: {**cue, **{name: each for name, each in more.items() if each}}}
    if by.when:
        return decide(span, _AUTHOR, {_NAME: str(by.when)}, evidence)
    if span.type == DATE or by.may_be_today:
        return span
    # The text puts it at another time, so a table must not take the note's own date for it.
    return replace(span, evidence={**span.evidence, **evidence})


def _without_doubt(span: Span) -> Span:
    if _NAME in span.attributes or _NAME not in span.evidence:
        return span
    return replace(span, evidence={k: v for k, v in span.evidence.items() if k != _NAME})
