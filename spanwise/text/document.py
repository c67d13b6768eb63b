"""The data model: text as given, and spans over it in code points."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Iterable, Mapping, Tuple

from spanwise.errors import InputError

Offsets = Tuple[int, int]  # [start, end)


@dataclass(frozen=True, order=True)
class Span:
    """An entity over `[start, end)`. Two spans are equal when offsets and type are."""

    start: int
    end: int
    type: str
    text: str = field(default="", compare=False)  # Its Document fills this in.
    score: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Document:
    """A sentence or a whole note. Its entities are kept sorted, and may overlap."""

    text: str
    entities: tuple[Span, ...] = ()
    id: str = ""
    tokens: tuple[Offsets, ...] | None = None  # Given only by pre-tokenised input.
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)
    path: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "entities", tuple(sorted(map(self._checked, self.entities))))
        previous_end = 0
        for start, end in self.tokens or ():
            if not previous_end <= start < end <= len(self.text):
                raise self.error(
                    f"token [{start}, {end}) is empty, out of order or outside the text",
                    "List tokens as [start, end) offsets, from left to right.",
                )
            previous_end = end

    def _checked(self, span: Span) -> Span:
        if not 0 <= span.start < span.end <= len(self.text):
            raise self.error(
                f"entity [{span.start}, {span.end}) is empty or outside the text of "
                f"{len(self.text)} characters",
                "Offsets count code points from 0, and the end is exclusive.",
            )
        mention = self.text[span.start : span.end]
        if span.text == mention:
            return span
        return Span(span.start, span.end, span.type, mention, span.score)

    def error(self, cause: str, advice: str) -> InputError:
        """An error that points at this document's file and line."""
        return InputError(cause, advice, self.path, self.line)

    def with_entities(self, entities: Iterable[Span]) -> Document:
        return replace(self, entities=tuple(entities))

    def to_record(self) -> dict[str, Any]:
        """This document as a JSON Lines record."""
        entities = []
        for span in self.entities:
            entity = {"start": span.start, "end": span.end, "type": span.type, "text": span.text}
            entities.append(entity if span.score is None else {**entity, "score": span.score})
        record: dict[str, Any] = {"id": self.id, "text": self.text, "entities": entities}
        if self.tokens is not None:
            record["tokens"] = [list(token) for token in self.tokens]
        if self.meta:
            record["meta"] = dict(self.meta)
        return record
