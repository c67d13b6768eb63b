"""Entity types that a split lacks."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Mapping, Sequence

from spanwise.audit.entities import place_of
from spanwise.audit.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.text.document import Document

_NAMED_TYPES = 8


def count_types(documents: Sequence[Document]) -> Counter[str]:
    return Counter(span.type for document in documents for span in document.entities)


def _first_places(splits: Mapping[str, Sequence[Document]]) -> dict[str, Place]:
    """The first entity of each type, sorted by type."""
    places = {}
    for documents in splits.values():
        for document in documents:
            for span in document.entities:
                if span.type not in places:
                    places[span.type] = place_of(document, span)
    return dict(sorted(places.items()))


def _listed(types: Sequence[str]) -> str:
    return ", ".join(types[:_NAMED_TYPES]) + (", ..." if len(types) > _NAMED_TYPES else "")


def check_missing_types(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    first = _first_places(splits)
    for split, documents in splits.items():
        present = count_types(documents)
        missing = [name for name in first if name not in present]
        if split == "train":
            severity, advice = WARNING, "A model cannot learn them, so they will count as missed."
        else:
            severity, advice = NOTE, "Its scores say nothing about them."
        yield from finding_if_any(
            "missing_type",
            severity,
            split,
            (first[name] for name in missing),
            f"types that it lacks and another split has ({_listed(missing)})",
            f"{advice} Check their spelling, add examples, or balance with `spanwise split`.",
        )
