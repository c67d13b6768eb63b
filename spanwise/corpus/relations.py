"""A split's relations: what they join, over what distance, and those that look like slips."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import chain
from typing import Iterable, Iterator, Mapping, Sequence

from spanwise.corpus.entities import place_of
from spanwise.corpus.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.errors import tr
from spanwise.text.document import Document, Relation

_USUAL_PER_ODD = 20  # Two types are an odd pair for a relation whose commonest has this many more.


def type_pair(relation: Relation) -> str:
    return f"{relation.head.type} -> {relation.tail.type}"


def count_pairs(documents: Iterable[Document]) -> dict[str, Counter[str]]:
    """For each type of relation, the types of its ends."""
    pairs: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for relation in document.relations:
            pairs[relation.type][type_pair(relation)] += 1
    return dict(sorted(pairs.items()))


def check_relations(split: str, documents: Sequence[Document]) -> Iterator[Finding]:
    loops, repeats = [], []
    for document in documents:
        for previous, relation in zip((None, *document.relations), document.relations):
            if relation == previous:
                repeats.append(_place(document, relation, relation.type))
            elif relation.head == relation.tail:
                loops.append(_place(document, relation, relation.type))
    subject, advice = (
        tr("relations from an entity to itself"),
        tr("Correct an end, or remove them."),
    )
    yield from finding_if_any("self_relation", WARNING, split, loops, subject, advice)
    subject = tr("relations listed again with the same ends and type")
    advice = tr("Each counts once. Remove the copies.")
    yield from finding_if_any("repeated_relation", WARNING, split, repeats, subject, advice)


def check_relation_ends(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    """Reports relations between types that their own type rarely joins, over all the splits."""
    pairs = count_pairs(chain(*splits.values()))
    usual = {name: counts.most_common(1)[0] for name, counts in pairs.items()}
    for split, documents in splits.items():
        places = []
        for document in documents:
            for relation in document.relations:
                own, (pair, most) = type_pair(relation), usual[relation.type]
                count = pairs[relation.type][own]
                if count * _USUAL_PER_ODD <= most:
                    detail = tr("{}: {:,} as {}, {:,} as {}", relation.type, count, own, most, pair)
                    places.append(_place(document, relation, detail))
        yield from finding_if_any(
            "unusual_relation_ends",
            NOTE,
            split,
            places,
            "relations between types that they rarely join",
            "Check for a swapped head and tail, or an end of the wrong type.",
        )


def _place(document: Document, relation: Relation, detail: str) -> Place:
    head = relation.head
    tail = None if head == relation.tail else place_of(document, relation.tail)
    return Place.of(document, head.start, head.end, detail, tail)
