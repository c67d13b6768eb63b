"""A note's labels, as the page holds them and as the file does."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Iterable, Mapping

from spanwise.text.document import Document, Offsets, Relation, Span
from spanwise.text.labelling import CHECKED, NEW, PROGRESS, STATUSES, is_set_aside

_SUGGESTED = "suggested"


@dataclass(frozen=True)
class Labels:
    """A document, and those of its entities and relations that nobody has accepted."""

    document: Document
    suggested: frozenset[Span | Relation] = frozenset()

    @classmethod
    def offered(cls, document: Document, accepted: Iterable[Span | Relation] = ()) -> Labels:
        labels: list[Span | Relation] = [*document.entities, *document.relations]
        return cls(document, frozenset(labels).difference(accepted))

    @classmethod
    def from_view(cls, note: Document, view: Mapping[str, Any]) -> Labels:
        spans = [
            Span(
                *(each["start"], each["end"], each["type"], "", each.get("score")),
                {k: v for k, v in each.get("attributes", {}).items() if v.strip()},
                tuple(each.get("codes", ())),
                each.get("evidence", {}),
            )
            for each in view["entities"]
        ]
        links = [
            Relation(spans[each["head"]], spans[each["tail"]], each["type"])
            for each in view["relations"]
        ]
        pairs: Any = zip((*spans, *links), (*view["entities"], *view["relations"]))
        own = {label for label, shown in pairs if not shown.get(_SUGGESTED)}
        # Of two that are equal, the later one stays.
        spans, links = list({each: each for each in spans}.values()), list(set(links))
        document = replace(note, entities=tuple(spans), relations=tuple(links))
        return cls.offered(document, own)

    def to_view(self) -> dict[str, Any]:
        document = self.document
        record = document.to_record()
        view = {"entities": record["entities"], "relations": record.get("relations", [])}
        pairs: Any = zip(
            (*document.entities, *document.relations), (*view["entities"], *view["relations"])
        )
        for label, shown in pairs:
            if label in self.suggested:
                shown[_SUGGESTED] = True
        return view

    def settled(self, accept_all: bool) -> Labels:
        """What is accepted loses its score and evidence, or a step would take it for its own."""
        suggested = frozenset() if accept_all else self.suggested
        spans = [
            each if each in suggested else replace(each, score=None, evidence={})
            for each in self.document.entities
        ]
        return Labels(self.document.with_facts(spans), suggested)

    def accepted(self) -> Document:
        document = self.document
        links = tuple(each for each in document.relations if each not in self.suggested)
        spans = (each for each in document.entities if each not in self.suggested)
        return replace(document, relations=links).with_entities(spans)


@dataclass(frozen=True)
class Entry:
    """A line of the file. A `new` one has only what was applied from other notes."""

    labels: Labels
    status: str = NEW
    revision: int = 0
    rejected: tuple[Offsets, ...] = ()  # Of a new one: where nothing is to be suggested.
    looked_again: bool = False

    @property
    def document(self) -> Document:
        return self.labels.document

    @property
    def is_dev(self) -> bool:
        return is_set_aside(self.document)

    def to_record(self) -> dict[str, Any]:
        """Its `entities` and `relations` are a person's, whatever reads them."""
        own = self.labels.accepted()
        own = replace(own, unknown=() if self.status == CHECKED else ((0, len(own.text)),))
        further = {
            "draft": self.labels.suggested and self.labels.to_view(),
            "rejected": self.rejected,
            "looked_again": self.looked_again,
        }
        progress = {"status": self.status, "revision": self.revision}
        return {
            **own.to_record(),
            PROGRESS: {**progress, **{k: v for k, v in further.items() if v}},
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Entry:
        progress, own = record[PROGRESS], replace(Document.from_record(record), unknown=())
        return cls(
            Labels.from_view(own, progress["draft"]) if "draft" in progress else Labels(own),
            STATUSES[STATUSES.index(progress["status"])],  # Any other is a ValueError.
            int(progress["revision"]),
            tuple(map(tuple, progress.get("rejected", ()))),
            progress.get("looked_again", False),
        )
