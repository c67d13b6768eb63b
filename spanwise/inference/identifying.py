"""In a chain with `rules:identifiers`, no step's find may keep another from covering a name."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterable, Mapping, Sequence

from spanwise.steps import Step
from spanwise.text.document import Document
from spanwise.text.identifiers import MISC, RENAMED, TYPES, with_identifiers
from spanwise.text.units import clear_of


def renamed(types: Iterable[str]) -> set[str]:
    return {RENAMED.get(name, name) for name in types if name != MISC}


def apply_joining(
    step: Step, documents: Sequence[Document], lowest: Mapping[str, float]
) -> list[Document]:
    """As `step.apply`. But its identifiers are joined to earlier ones, and give way to nothing."""
    if step.joins_identifiers or step.is_last or renamed(step.types).isdisjoint(TYPES):
        return step.apply(documents, lowest)
    alone = step.apply([each.with_entities(()) for each in documents], lowest)
    return list(map(_merged, documents, alone))


def _merged(document: Document, alone: Document) -> Document:
    from spanwise.rules.identifiers import Known, english, note

    if not alone.entities:
        return document
    read, found = note.Note(document.text), []
    for span in alone.entities:
        is_guess = span.type in RENAMED and span.score is not None  # A list is always believed.
        if span.type != MISC and not (is_guess and english.is_medicine(read, span.start, span.end)):
            found.append(replace(span, type=RENAMED.get(span.type, span.type)))
    others = clear_of(document.entities, (span for span in found if span.type not in TYPES))
    document = document.with_entities([*document.entities, *others])
    document, known = with_identifiers(document, (s for s in found if s.type in TYPES)), Known()
    known.learn(document)
    return known.sweep(document, read)
