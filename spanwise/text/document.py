"""The one record: text as given, spans over it in code points, and what is known of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Dict, Iterable, Mapping, Sequence, Tuple

from spanwise.errors import InputError, tr
from spanwise.text.drawing import draw_record

Offsets = Tuple[int, int]  # [start, end)


ID_IS_POSITION = "id_is_position"  # In a record whose id would otherwise be taken amiss.


class PositionId(str):
    """The id of a record that had none. It must not be joined to anything outside its input."""


class LatePositionId(PositionId):
    """The first position among a file's ids, where that is not 0. Its record says what it is."""


class OwnId(str):
    """An id from the user's table that looks like a position. Its record says that it is none."""


def stated_id(text: str, is_position: object) -> str:
    """The id of a record that has `is_position` under ID_IS_POSITION, or None."""
    return text if is_position is None else LatePositionId(text) if is_position else OwnId(text)


class _Nothing(Dict[str, Any]):
    """Shared by every span with no facts, as a dict of its own would double a span's size."""

    def _refuse(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("A Span cannot be changed. Make another with dataclasses.replace.")

    __setitem__ = __ior__ = setdefault = update = _refuse


_NOTHING = _Nothing()
_ORDER = attrgetter("start", "end", "type")  # A Span's own, without a call for each comparison.
_PLACE = attrgetter("start", "end", "type", "text")


@dataclass(frozen=True, order=True)
class Span:
    """An entity over `[start, end)`. Two spans are equal when offsets and type are."""

    start: int
    end: int
    type: str
    text: str = field(default="", compare=False)  # Its Document fills this in.
    score: float | None = field(default=None, compare=False)
    attributes: Mapping[str, str] = field(default_factory=lambda: _NOTHING, compare=False)
    codes: tuple[str, ...] = field(default=(), compare=False)
    # What a step knows besides, under an attribute's name or "codes". No score looks at it.
    evidence: Mapping[str, Any] = field(default_factory=lambda: _NOTHING, compare=False)

    def to_record(self) -> dict[str, Any]:
        record = {"start": self.start, "end": self.end, "type": self.type, "text": self.text}
        if self.score is not None:
            record["score"] = self.score
        for name, kind in (("attributes", dict), ("codes", list), ("evidence", dict)):
            if getattr(self, name):
                record[name] = kind(getattr(self, name))
        return record


@dataclass(frozen=True, order=True)
class Relation:
    """A typed link from one of a document's entities to another."""

    head: Span
    tail: Span
    type: str
    score: float | None = field(default=None, compare=False)


class _Linked(Tuple[Relation, ...]):
    """A document's own relations. In a copy with fewer entities, they go with those dropped."""


@dataclass(frozen=True)
class Document:
    """A sentence or a whole note. Its entities and relations are kept sorted, and may overlap."""

    text: str
    entities: tuple[Span, ...] = ()
    id: str = ""
    tokens: tuple[Offsets, ...] | None = None  # Given only by pre-tokenised input.
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)
    path: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)
    relations: tuple[Relation, ...] = ()
    header: str = field(default="", compare=False)  # Of the column that it comes from.
    # Stretches that nobody has judged. Outside the entities, training takes them for nothing.
    unknown: tuple[Offsets, ...] = ()
    # When it was written, in ISO 8601, once `text.dates.with_dates` has read that from `meta`.
    date: str = field(default="", compare=False)
    time: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        given = list(self.entities)
        entities = list(map(self._checked, given))
        object.__setattr__(self, "entities", tuple(sorted(entities, key=_ORDER)))
        object.__setattr__(self, "relations", self._link(given, entities) if self.relations else ())
        previous_end = 0
        for start, end in self.tokens or ():
            if not previous_end <= start < end <= len(self.text):
                raise self.error(
                    tr("token [{}, {}) is empty, out of order or outside the text", start, end),
                    "List tokens as [start, end) offsets, from left to right.",
                )
            previous_end = end

    def _checked(self, span: Span) -> Span:
        if not 0 <= span.start < span.end <= len(self.text):
            raise self.error(
                tr(
                    "entity [{}, {}) is empty or outside the text of {} characters",
                    span.start,
                    span.end,
                    len(self.text),
                ),
                "Offsets count code points from 0, and the end is exclusive.",
            )
        if isinstance(span.codes, str):  # It would be written as a code for each character.
            raise self.error("an entity's codes are one string", 'Write codes=("E14.9",).')
        mention = self.text[span.start : span.end]
        return span if span.text == mention else Span(**{**vars(span), "text": mention})

    def _link(self, given: list[Span], entities: list[Span]) -> tuple[Relation, ...]:
        """The relations, with this document's own spans as their ends."""
        # By identity first: two entities with the same offsets and type may differ in their facts.
        same, equal = dict(zip(map(id, given), entities)), dict(zip(given, entities))
        linked = []
        for relation in self.relations:
            head, tail = (
                same.get(id(end), equal.get(end)) for end in (relation.head, relation.tail)
            )
            if head and tail:
                linked.append(Relation(head, tail, relation.type, relation.score))
            elif not isinstance(self.relations, _Linked):
                cause = tr("an end of a {} relation is not among the entities", relation.type)
                raise self.error(cause, "Give it two of the document's own entities.")
        return _Linked(sorted(linked))

    def error(self, cause: str, advice: str) -> InputError:
        """An error that points at this document's file and line."""
        return InputError(cause, advice, self.path, self.line)

    def with_entities(self, entities: Iterable[Span]) -> Document:
        """A copy with other entities, and the relations between those that remain."""
        return replace(self, entities=tuple(entities))

    def with_facts(self, entities: Sequence[Span]) -> Document:
        """A copy in which each entity is the one at its place in `entities`, relations and all."""
        if not self.relations and list(map(_PLACE, entities)) == list(map(_PLACE, self.entities)):
            # Each step does this to each note, and there is nothing to check.
            same = object.__new__(type(self))
            vars(same).update(vars(self), entities=tuple(entities))
            return same
        # By identity, as two entities may be equal and have different relations.
        new = dict(zip(map(id, self.entities), entities))
        relations = tuple(
            replace(each, head=new[id(each.head)], tail=new[id(each.tail)])
            for each in self.relations
        )
        return replace(self, entities=tuple(entities), relations=relations)

    def to_record(self) -> dict[str, Any]:
        """This document as a JSON Lines record."""
        entities = [span.to_record() for span in self.entities]
        record: dict[str, Any] = {"id": self.id, "text": self.text, "entities": entities}
        if isinstance(self.id, (PositionId, OwnId)):
            record["id"] = str(self.id)
            if type(self.id) is not PositionId:
                record[ID_IS_POSITION] = isinstance(self.id, PositionId)
        if self.relations:
            number = {id(span): index for index, span in enumerate(self.entities)}
            record["relations"] = [
                {"head": number[id(each.head)], "tail": number[id(each.tail)], "type": each.type}
                for each in self.relations
            ]
            for written, relation in zip(record["relations"], self.relations):
                if relation.score is not None:
                    written["score"] = relation.score
        if self.tokens is not None:
            record["tokens"] = [list(token) for token in self.tokens]
        if self.unknown:
            record["unknown"] = [list(stretch) for stretch in self.unknown]
        if self.meta:
            record["meta"] = dict(self.meta)
        return record

    @classmethod
    def from_record(
        cls, record: Mapping[str, Any], path: str | None = None, line: int | None = None
    ) -> Document:
        """Undoes `to_record`. For anyone else's JSON, `spanwise.read` has the checks."""
        spans = [
            Span(**{**each, "codes": tuple(each.get("codes", ()))}) for each in record["entities"]
        ]
        relations = tuple(
            Relation(**{**each, "head": spans[each["head"]], "tail": spans[each["tail"]]})
            for each in record.get("relations", ())
        )
        tokens = tuple(map(tuple, record["tokens"])) if "tokens" in record else None
        meta, unknown = record.get("meta", {}), tuple(map(tuple, record.get("unknown", ())))
        record_id = stated_id(record["id"], record.get(ID_IS_POSITION))
        known = (record["text"], tuple(spans), record_id, tokens, meta, path, line, relations)
        return cls(*known, unknown=unknown)

    def _repr_html_(self) -> str:
        return draw_record(self.to_record())
