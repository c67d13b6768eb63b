"""What each task's scores are called, for every table and page."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from spanwise.errors import tr


class Words(NamedTuple):
    rule: str  # When a fact is right.
    row: str  # What its facts are grouped by.
    errors: Mapping[str, str]  # Each kind, with its meaning.
    recall: str = tr("Recall")


WORDS = {
    "entities": Words(
        tr("exact span and type"),
        tr("Type"),
        {
            "boundary": tr("right type, but the span only overlaps"),
            "type": tr("right span, wrong type"),
            "boundary_and_type": tr("wrong type, and the span only overlaps"),
            "missed": tr("a gold entity with no prediction of its own"),
            "spurious": tr("a prediction with no gold entity of its own"),
        },
    ),
    "attributes": Words(
        tr("an entity's attribute has the gold's value"),
        tr("Value"),
        {
            "value": tr("another value than the gold's"),
            "missed": tr("no value, where the gold has one"),
            "spurious": tr("a value, where the gold has none"),
        },
    ),
    "relations": Words(
        tr("a relation's type, direction and both ends are exact"),
        tr("Relation"),
        {
            "type": tr("right ends, wrong type"),
            "direction": tr("head and tail are swapped"),
            "missed": tr("a gold relation with no prediction of its own"),
            "spurious": tr("a prediction with no gold relation of its own"),
        },
    ),
    "codes": Words(
        tr("a mention has all of its codes and no other"),
        tr("Type"),
        {
            "codes": tr("other codes than the gold's"),
            "missed": tr("no code, where the gold has one"),
            "spurious": tr("a code for an entity that the gold lacks"),
        },
        recall=tr("Accuracy"),
    ),
}
