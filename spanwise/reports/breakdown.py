"""One run's entities, cut by length and by familiarity, and its errors in their context."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Any, Iterator

from spanwise.reports.runs import ScoredRun
from spanwise.scoring import Counts
from spanwise.scoring.matching import CORRECT, match_entities
from spanwise.text.document import Document, Span
from spanwise.text.units import find_units

_LENGTHS = {1: "1", 2: "2", 3: "3", 4: "4", 5: "5 to 6", 7: "7 to 10", 11: "11 or more"}
_CONTEXT = {"char": 24, "word": 50}  # Characters on each side of an error.


def by_length(run: ScoredRun) -> dict[str, Counts]:
    """By the number of units. A prediction counts under its own length, not its gold's."""
    rows = {name: Counts() for name in _LENGTHS.values()}
    shortest, counts = list(_LENGTHS), list(rows.values())
    for gold, predicted in zip(run.gold, run.predicted):
        units = find_units(gold, run.info.units)
        starts, ends = [start for start, _ in units], [end for _, end in units]
        wanted, found = set(gold.entities), set(predicted.entities)
        for span in wanted | found:
            length = max(bisect_left(starts, span.end) - bisect_right(ends, span.start), 1)
            counts[bisect_right(shortest, length) - 1].add(span in wanted, span in found)
    return {name: row for name, row in rows.items() if row.gold or row.found}


def by_familiarity(run: ScoredRun) -> dict[str, Counts]:
    if run.scores.unseen is None:
        return {}
    rows, every = {}, run.scores.micro
    for name in ("mentions", "sentences"):
        new: Counts = getattr(run.scores.unseen, name)
        rows[f"Seen {name}"] = Counts(
            every.gold - new.gold, every.found - new.found, every.correct - new.correct
        )
        rows[f"Unseen {name}"] = new
    return rows


def errors_in_context(run: ScoredRun) -> Iterator[dict[str, Any]]:
    """Text is cut here, as JavaScript would count offsets in UTF-16."""
    reach = _CONTEXT[run.info.units]
    for gold, predicted in zip(run.gold, run.predicted):
        matches = match_entities(gold.entities, predicted.entities)
        errors = [
            ([span for span in (wanted, found) if span], kind, wanted, found)
            for kind, wanted, found in matches
            if kind != CORRECT
        ]
        for spans, kind, wanted, found in sorted(errors, key=lambda error: error[0]):
            start = max(min(span.start for span in spans) - reach, 0)
            end = max(span.end for span in spans) + reach
            yield {
                "record": gold.id,
                "kind": kind,
                "gold": _marked(gold, start, end, wanted),
                "predicted": _marked(predicted, start, end, found),
            }


def _marked(document: Document, start: int, end: int, error: Span | None) -> list[dict[str, Any]]:
    """A stretch of text in parts. Its other entities are marked too, where they fit."""
    shown = [error] if error else []
    for span in document.entities[bisect_left(document.entities, Span(start, 0, "")) :]:
        if span.start >= end:
            break
        if span.end <= end and all(span.end <= o.start or o.end <= span.start for o in shown):
            shown.append(span)
    parts: list[dict[str, Any]] = [{"text": "…"}] if start else []
    for span in sorted(shown):
        parts += [
            {"text": document.text[start : span.start]},
            {"text": span.text, "type": span.type},
        ]
        if span is error:
            parts[-1].update(error=True, score=span.score)
        start = span.end
    return [*parts, {"text": document.text[start:end] + "…" * (end < len(document.text))}]
