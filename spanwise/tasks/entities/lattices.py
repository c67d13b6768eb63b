"""Every answer that a model of entities weighs for a document, and the best."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Mapping, Sequence

import numpy as np

from spanwise.scoring.calibration import sigmoid
from spanwise.tasks.entities.decoder import Decoder
from spanwise.tasks.entities.span_scores import SpanScores
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.units import to_characters, unit_ranges


@dataclass(frozen=True)
class Lattice(ABC):
    document: Document
    units: list[Offsets]
    spans: list[Span]  # The best answer's, over unit indices, with calibrated scores.

    def found(self, lowest: Mapping[str, float]) -> list[Span]:
        kept = [span for span in self.spans if (span.score or 0.0) >= lowest.get(span.type, 0.0)]
        return to_characters(kept, self.units, self.document.text)

    @abstractmethod
    def confidence(self) -> np.ndarray:
        """For each unit, the probability that the model is right about it."""


@dataclass(frozen=True)
class TagLattice(Lattice):
    emissions: np.ndarray  # [units, labels]
    decoder: Decoder

    def confidence(self) -> np.ndarray:
        return self.decoder.confidence(self.emissions)


@dataclass(frozen=True)
class SpanLattice(Lattice):
    scores: SpanScores
    offset: int  # Of its first unit there.
    types: Sequence[str]
    longest: int  # The most units in an entity.

    def confidence(self) -> np.ndarray:
        return sigmoid(np.abs(self.scores.roles[self.offset :][: len(self.units)]).min(axis=(1, 2)))

    def log_odds(self, span: Span) -> float:
        """Of a span over unit indices."""
        columns = [
            self.offset + span.start,
            self.offset + span.end - 1,
            self.types.index(span.type),
        ]
        return float(self.scores.log_odds(*np.array(columns)[:, None])[0])


def over_units(document: Document, units: Sequence[Offsets]) -> dict[Span, Span]:
    """The entities as spans over the units that they touch, each with what it stands for."""
    pairs = zip(unit_ranges(document.entities, units), document.entities)
    return {Span(own.start, own.stop, entity.type): entity for own, entity in pairs if own}
