"""Sizes, lengths and types of a split."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Sequence

from spanwise.audit.types import count_types
from spanwise.scoring.passages import find_passages, squeeze
from spanwise.text.document import Document
from spanwise.text.units import find_units


@dataclass(frozen=True)
class Lengths:
    """Percentiles by nearest rank, so each is a length that occurs."""

    median: int
    p95: int
    longest: int

    @classmethod
    def of(cls, lengths: Iterable[int]) -> Lengths:
        ordered = sorted(lengths) or [0]
        return cls(*(ordered[(len(ordered) * percent - 1) // 100] for percent in (50, 95, 100)))


@dataclass(frozen=True)
class Sizes:
    records: int
    blank_records: int
    records_without_entities: int
    sentences: int
    units: int
    entities: int
    types: dict[str, int]
    record_units: Lengths
    entity_characters: Lengths


def measure_sizes(documents: Sequence[Document], unit_kind: str) -> Sizes:
    lengths = [_count_units(document, unit_kind) for document in documents]
    return Sizes(
        records=len(documents),
        blank_records=lengths.count(0),
        records_without_entities=sum(not document.entities for document in documents),
        sentences=sum(len(find_passages(document)) for document in documents),
        units=sum(lengths),
        entities=sum(len(document.entities) for document in documents),
        types=dict(sorted(count_types(documents).items())),
        record_units=Lengths.of(filter(None, lengths)),
        entity_characters=Lengths.of(
            span.end - span.start for document in documents for span in document.entities
        ),
    )


def _count_units(document: Document, unit_kind: str) -> int:
    if document.tokens is None and unit_kind == "char":
        return len(squeeze(document.text))  # The same count, without a list of offsets.
    return len(find_units(document, unit_kind))
