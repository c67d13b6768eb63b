"""What each task's scores are called, for every table and page."""

from __future__ import annotations

from typing import Mapping, NamedTuple


class Words(NamedTuple):
    rule: str  # When a fact is right.
    row: str  # What its facts are grouped by.
    errors: Mapping[str, str]  # Each kind, with its meaning.
    recall: str = "Recall"


WORDS = {
    "entities": Words(
        "exact span and type",
        "Type",
        {
            "boundary": "right type, but the span only overlaps",
            "type": "right span, wrong type",
            "boundary_and_type": "wrong type, and the span only overlaps",
            "missed": "a gold entity with no prediction of its own",
            "spurious": "a prediction with no gold entity of its own",
        },
    ),
    "attributes": Words(
        "an entity's attribute has the gold's value",
        "Value",
        {
            "value": "another value than the gold's",
            "missed": "no value, where the gold has one",
            "spurious": "a value, where the gold has none",
        },
    ),
    "relations": Words(
        "a relation's type, direction and both ends are exact",
        "Relation",
        {
            "type": "right ends, wrong type",
            "direction": "head and tail are swapped",
            "missed": "a gold relation with no prediction of its own",
            "spurious": "a prediction with no gold relation of its own",
        },
    ),
    "codes": Words(
        "a mention has all of its codes and no other",
        "Type",
        {
            "codes": "other codes than the gold's",
            "missed": "no code, where the gold has one",
            "spurious": "a code for an entity that the gold lacks",
        },
        recall="Accuracy",
    ),
}
