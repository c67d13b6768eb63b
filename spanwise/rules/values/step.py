"""`rules:values`: gives an entity the value and the unit that the note has for it."""

from __future__ import annotations

import hashlib
from typing import Any, Mapping, Sequence

from spanwise.formats import ReadOptions
from spanwise.rules.values import words
from spanwise.rules.values.columns import cells_below
from spanwise.rules.values.finding import ValueFinder
from spanwise.rules.values.quantities import Quantity, changed_from
from spanwise.rules.values.squeezing import Squeezed
from spanwise.steps import Step
from spanwise.text.document import Document, Span
from spanwise.text.rules import END
from spanwise.text.structure import structure_of
from spanwise.text.verdicts import decide, reopen

_AUTHOR, _NAMES = "rules:values", ("value", "unit")


class ValueStep(Step):
    def __init__(self, path: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """It takes no file."""
        self._line_breaks = line_breaks

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return [self._annotate(each) if each.entities else each for each in documents]

    def reopen(self, document: Document) -> Document:
        return reopen(document, _AUTHOR, lambda span: _quoted(span, document.text), as_one=True)

    def describe(self) -> dict[str, Any]:
        patterns = [value for name, value in vars(words).items() if name.isupper()]
        digest = hashlib.sha256(repr(patterns).encode()).hexdigest()
        return {"kind": "values", "digest": digest, "line_breaks": self._line_breaks}

    def _annotate(self, document: Document) -> Document:
        structure = structure_of(document, self._line_breaks)
        note = Squeezed(structure)
        given = [(span.start, span.end) for span in document.entities]
        crosses_lines = self._line_breaks != END
        columns = cells_below(structure, note, given) if crosses_lines else ()
        finder = ValueFinder(note.text, list(map(note.stretch, given)), crosses_lines)
        values = finder.values(columns)
        spans = [
            _with(span, found, note, document.text) if found else span
            for span, found in zip(document.entities, values)
        ]
        return document.with_facts(spans) if any(values) else document


def _with(span: Span, found: Quantity, note: Squeezed, text: str) -> Span:
    """An entity that has either keeps it, and gets no other half that may not go with it."""
    if "value" in span.attributes or "unit" in span.attributes:
        return span
    facts: dict[str, str] = {}
    evidence: dict[str, dict[str, Any]] = {}
    for name, place in zip(_NAMES, (found.value, found.unit)):
        if place:
            start, end = note.offsets(place)
            facts[name], evidence[name] = text[start:end], {"start": start, "end": end}
    earlier = changed_from(note.text, note.stretch((span.start, span.end))[1], found)
    if earlier:
        places = (earlier.value, earlier.unit or found.unit)
        written = [text[slice(*note.offsets(place))] if place else "" for place in places]
        evidence["value"]["changed_from"] = dict(zip(_NAMES, written))
    return decide(span, _AUTHOR, facts, evidence)


def _quoted(span: Span, text: str) -> dict[str, str]:
    """What evidence that names no author points at: only this step gives a value offsets."""
    places = {name: span.evidence.get(name) for name in _NAMES}
    return {
        name: text[place["start"] : place["end"]]
        for name, place in places.items()
        if isinstance(place, dict) and [type(place.get(e)) for e in ("start", "end")] == [int, int]
    }
