"""One run's errors in their context. Text is cut here, as JavaScript would count in UTF-16."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, Iterator, Mapping, Sequence

from spanwise.reports.runs import ScoredRun
from spanwise.scoring.facts import Fact, paired_facts
from spanwise.scoring.matching import CORRECT, FactMatch, inner_entities, match_facts
from spanwise.scoring.views import carried_facts
from spanwise.text.document import Document, Offsets, Span

_CONTEXT = {"char": 24, "word": 50}  # Characters on each side of an error.
_INNER = "inner entity"

Part = Mapping[str, Any]  # `text`, or an entity's `label` and its own `parts`.


def errors_in_context(run: ScoredRun) -> Iterator[dict[str, Any]]:
    """Those of its task, and those in what its right entities carry."""
    own, gold, reach = run.scores.task, run.gold.documents, _CONTEXT[run.gold.units]
    facts = [(own, paired_facts(own, gold, run.predicted))]
    facts += [(k.task, carried_facts(k, gold, run.predicted).matched) for k in run.scores.carried]
    for index, (truth, guess) in enumerate(zip(gold, run.predicted)):
        inner = inner_entities(truth.entities) if own == "entities" else set()
        errors = [
            (task, match)
            for task, sides in facts
            for match in match_facts(task, sides[index])
            if match.kind != CORRECT
        ]
        for task, match in sorted(errors, key=lambda error: _facts_of(error[1])):
            spans = [span for fact in _facts_of(match) for span in fact.spans]
            stretches = _stretches(spans, reach, len(truth.text))
            kind = match.kind if task == own else f"{task}: {match.kind}"
            is_inner = task == own and match.gold and match.gold.spans[0] in inner
            yield {
                "record": truth.id,
                "kinds": [kind, _INNER] if is_inner else [kind],
                "types": sorted({fact.type for fact in _facts_of(match)}),
                "gold": _line(truth, stretches, _marks(task, match.gold)),
                "predicted": _line(guess, stretches, _marks(task, match.predicted)),
            }


def _facts_of(match: FactMatch) -> list[Fact]:
    return [fact for fact in (match.gold, match.predicted) if fact]


def _stretches(spans: Sequence[Span], reach: int, length: int) -> list[Offsets]:
    """The text near `spans`. What lies between a relation's far ends is left out."""
    stretches: list[Offsets] = []
    for span in sorted(spans):
        start, end = max(span.start - reach, 0), min(span.end + reach, length)
        if stretches and start <= stretches[-1][1] + 2 * reach:
            start, reached = stretches.pop()
            end = max(end, reached)
        stretches.append((start, end))
    return stretches


def _marks(task: str, fact: Fact | None) -> dict[Span, Part]:
    """What to say on each of a fact's entities."""
    if not fact:
        return {}
    score = "" if fact.score is None else f" {fact.score:.2f}"
    if task == "relations":
        head, tail = fact.spans
        labels = {tail: f"{tail.type}, tail", head: f"{head.type}, head of {fact.type}{score}"}
    else:
        said = {"attributes": "=", "codes": " + "}.get(task, "").join(fact.answer)
        labels = {fact.spans[0]: (said or fact.type) + score}
    return {span: {"label": label, "error": True} for span, label in labels.items()}


def _line(
    document: Document, stretches: Sequence[Offsets], marks: Mapping[Span, Part]
) -> list[Part]:
    """Other entities are marked too, inside and around, where they fit and cross none."""
    parts: list[Part] = []
    for start, end in stretches:
        first, stop = (bisect_left(document.entities, Span(at, 0, "")) for at in (start, end))
        shown: list[Span] = []
        for span in dict.fromkeys([*marks, *document.entities[first:stop]]):
            if start <= span.start and span.end <= end and not any(_cross(span, o) for o in shown):
                shown.append(span)
        shown.sort(key=lambda span: (span.start, -span.end), reverse=True)
        parts += [{"text": "…"}] if start else []
        parts += _nested(document.text, start, end, shown, marks)
    return parts + ([{"text": "…"}] if stretches[-1][1] < len(document.text) else [])


def _cross(one: Span, other: Span) -> bool:
    first, last = sorted((one, other))
    return first.start < last.start < first.end < last.end


def _nested(
    text: str, start: int, end: int, waiting: list[Span], marks: Mapping[Span, Part]
) -> list[Part]:
    """Takes the spans that start before `end` off the end of `waiting`."""
    parts: list[Part] = []
    while waiting and waiting[-1].start < end:
        span = waiting.pop()
        inside = _nested(text, span.start, span.end, waiting, marks)
        parts += [{"text": text[start : span.start]}] if start < span.start else []
        parts.append({**marks.get(span, {"label": span.type}), "parts": inside})
        start = span.end
    return parts + ([{"text": text[start:end]}] if start < end else [])
