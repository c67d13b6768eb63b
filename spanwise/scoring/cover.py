"""Identifiers are scored by what would leak: types and boundaries do not matter."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from spanwise.text.document import Document, Span
from spanwise.text.identifiers import DATE, TYPES
from spanwise.text.units import Claims


class Cover(NamedTuple):
    identifiers: int
    covered: int  # Those with every letter and digit inside predicted entities of any type.
    notes: int
    clean_notes: int  # Those in which no identifier is left.
    harmless_notes: int  # Those that had none.
    altered_notes: int  # Harmless ones that have a prediction.

    def to_dict(self) -> dict[str, float]:
        shares = {
            "covered_share": self.covered / self.identifiers,
            "clean_share": self.clean_notes / self.notes,
        }
        return {**self._asdict(), **shares}


def score_cover(gold: Sequence[Document], predicted: Sequence[Document]) -> Cover | None:
    """None unless the gold is one of identifiers. A corpus of news may have a type `NAME` too."""
    types = {span.type for each in gold for span in each.entities} - {DATE}
    own = types.intersection(TYPES)
    if not own or (len(own) == 1 and own != types):
        return None
    leaks = list(map(leaked, gold, predicted))
    counts = [sum(span.type in TYPES for span in each.entities) for each in gold]
    harmless = [guess for guess, count in zip(predicted, counts) if not count]
    return Cover(
        identifiers=sum(counts),
        covered=sum(counts) - sum(map(len, leaks)),
        notes=len(gold),
        clean_notes=leaks.count([]),
        harmless_notes=len(harmless),
        altered_notes=sum(any(s.type in TYPES for s in each.entities) for each in harmless),
    )


def leaked(gold: Document, predicted: Document) -> list[Span]:
    claims = Claims(predicted.entities, len(gold.text))
    return [
        span
        for span in gold.entities
        if span.type in TYPES
        if any(
            c.isalnum() and claims.is_free(at, at + 1) for at, c in enumerate(span.text, span.start)
        )
    ]
