"""The kinds of label that a split should have its share of, each spelt one way."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Callable, Iterable, Sequence

from spanwise.errors import tr
from spanwise.scoring.attributes import attribute_names, attribute_rows
from spanwise.scoring.facts import has_answers
from spanwise.text.document import Document, Span


@dataclass(frozen=True)
class Labels:
    task: str
    key: str  # In the kinds of finding, such as `rare_type`.
    noun: str
    holders: str  # What has such a label.
    of: Callable[[Document], Iterable[tuple[str, Span]]]  # Each with an entity to point at.
    are_classes: bool = True  # Whether a model must see each in training to give it.

    def count(self, documents: Iterable[Document]) -> Counter[str]:
        return Counter(name for document in documents for name, _ in self.of(document))


TYPES = Labels(
    "entities", "type", "types", "entities", lambda each: ((s.type, s) for s in each.entities)
)
RELATION_TYPES = Labels(
    "relations",
    "relation_type",
    tr("relation types"),
    "relations",
    lambda each: ((link.type, link.head) for link in each.relations),
)
CODES = Labels(
    "codes",
    "code",
    "codes",
    "entities",
    lambda each: ((code, span) for span in each.entities for code in span.codes),
    are_classes=False,
)


def _attribute_labels(documents: Sequence[Document]) -> Labels:
    """As `name=value`. The whole corpus says which attributes are free text."""
    rows = {name: attribute_rows(name, documents) for name in attribute_names(documents)}

    def of(document: Document) -> Iterable[tuple[str, Span]]:
        for span in document.entities:
            yield from ((rows[name](value), span) for name, value in span.attributes.items())

    return Labels("attributes", "value", tr("attribute values"), "entities", of)


def labels_in(splits: Iterable[Sequence[Document]], task: str | None = None) -> list[Labels]:
    """Entity types, and each other kind that the splits have: only `task`'s, if it is given."""
    documents = [document for split in splits for document in split]
    others = (_attribute_labels(documents), RELATION_TYPES, CODES)
    wanted = (each for each in others if task in (None, each.task))
    return [TYPES, *(each for each in wanted if has_answers(each.task, documents))]
