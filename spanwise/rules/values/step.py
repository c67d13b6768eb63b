"""`rules:values`: gives an entity the value and the unit that the note has for it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any, Mapping, Sequence

from spanwise.formats import ReadOptions
from spanwise.rules.values import words
from spanwise.rules.values.finding import ValueFinder
from spanwise.rules.values.quantities import Quantity
from spanwise.rules.values.squeezing import Squeezed
from spanwise.steps import Step
from spanwise.text.document import Document, Span
from spanwise.text.rules import END


class ValueStep(Step):
    def __init__(self, path: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """It takes no file."""
        self._line_breaks = line_breaks

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return [self._annotate(each) if each.entities else each for each in documents]

    def describe(self) -> dict[str, Any]:
        patterns = [value for name, value in vars(words).items() if name.isupper()]
        digest = hashlib.sha256(repr(patterns).encode()).hexdigest()
        return {"kind": "values", "digest": digest, "line_breaks": self._line_breaks}

    def _annotate(self, document: Document) -> Document:
        note = Squeezed(document.text, self._line_breaks)
        places = [(note.place(span.start), note.place(span.end)) for span in document.entities]
        values = ValueFinder(note.text, places, self._line_breaks != END).values()
        spans = [
            _with(span, found, note, document.text) if found else span
            for span, found in zip(document.entities, values)
        ]
        return document.with_facts(spans) if any(values) else document


def _with(span: Span, found: Quantity, note: Squeezed, text: str) -> Span:
    """An entity that has either keeps it, and gets no other half that may not go with it."""
    if "value" in span.attributes or "unit" in span.attributes:
        return span
    attributes, evidence = dict(span.attributes), dict(span.evidence)
    for name, place in (("value", found.value), ("unit", found.unit)):
        if place:
            start, end = note.offsets(place)
            attributes[name], evidence[name] = text[start:end], {"start": start, "end": end}
    return replace(span, attributes=attributes, evidence=evidence)
