"""Scores entities' attributes, value by value."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Iterable, Sequence

from spanwise.scoring.counts import Counts, total
from spanwise.text.document import Document, Span

_FLAG = {"true"}  # The one value of an attribute that is either there or not, as in brat.


@dataclass(frozen=True)
class AttributeScores:
    """Counts for each value on either side, sorted."""

    matched: dict[str, Counts]  # On the entities that both sides have, by span and type.
    end_to_end: dict[str, Counts]  # On all: a missed or spurious entity is an error too.
    unlabelled: int  # Gold entities with no value. They and their predictions count in neither.

    def to_dict(self) -> dict[str, Any]:
        views = {"matched": self.matched, "end_to_end": self.end_to_end}
        return {
            **{
                view: {
                    **total(rows.values()).to_dict(),
                    "per_value": {value: counts.to_dict() for value, counts in rows.items()},
                }
                for view, rows in views.items()
            },
            "unlabelled": self.unlabelled,
        }


def attribute_names(documents: Iterable[Document]) -> set[str]:
    return {name for each in documents for span in each.entities for name in span.attributes}


def score_attributes(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> dict[str, AttributeScores]:
    """For each attribute that both sides use. The documents are paired, and spaced alike."""
    names = attribute_names(gold) & attribute_names(predicted)
    pairs = [pair for both in zip(gold, predicted) for pair in _pairs(*both)] if names else []
    return {name: _score(name, pairs) for name in sorted(names)}


def _pairs(gold: Document, predicted: Document) -> list[tuple[Span | None, Span | None]]:
    """Of an entity that is listed twice, the first counts."""
    wanted, found = ({span: span for span in each.entities[::-1]} for each in (gold, predicted))
    return [(wanted.get(span), found.get(span)) for span in {*wanted, *found}]


def _score(name: str, pairs: Sequence[tuple[Span | None, Span | None]]) -> AttributeScores:
    is_flag = {span.attributes.get(name) for span, _ in pairs if span} - {None} == _FLAG
    matched: dict[str, Counts] = defaultdict(Counts)
    end_to_end: dict[str, Counts] = defaultdict(Counts)
    unlabelled = 0
    for gold, predicted in pairs:
        wanted, found = (span.attributes.get(name) if span else None for span in (gold, predicted))
        if gold and wanted is None and not is_flag:
            unlabelled += 1
            continue
        for value in {wanted, found}:
            if value is not None:
                end_to_end[value].add(in_gold=value == wanted, found=value == found)
                if gold and predicted:
                    matched[value].add(in_gold=value == wanted, found=value == found)
    values = sorted(end_to_end)
    return AttributeScores(
        {value: matched[value] for value in values},
        {value: end_to_end[value] for value in values},
        unlabelled,
    )
