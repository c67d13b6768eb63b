"""The records of a review, in order, each with what was found under `meta.review`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterable, Sequence

from spanwise.tasks.entities.lattices import Lattice
from spanwise.tasks.entities.review.doubts import find_doubts, with_proposals
from spanwise.tasks.entities.review.selection import DoubtPool, without_repeats
from spanwise.tasks.entities.review.usage import weighed
from spanwise.text.document import Document


def rank_labelled(lattices: Iterable[Lattice], propose: bool = False) -> list[Document]:
    """The records with a doubt, by their strongest. `propose` applies the model's proposals."""
    judged = [(each.document, find_doubts(each.document, each)) for each in lattices]
    documents = [document for document, _ in judged]
    found = weighed(documents, [doubts for _, doubts in judged])
    doubted = [pair for pair in zip(documents, found) if pair[1]]
    doubted.sort(key=lambda pair: -pair[1][0].strength)
    return [
        _with_review(
            with_proposals(document, findings) if propose else document,
            rank=rank,
            doubt=round(findings[0].strength, 3),
            findings=[finding.to_dict(document.text) for finding in findings],
        )
        for rank, (document, findings) in enumerate(doubted, 1)
    ]


def rank_unlabelled(lattices: Iterable[Lattice], labelled: Sequence[str] = ()) -> list[Document]:
    """The records that repeat no other, with the model's entities, most worth labelling first."""
    pool, documents = DoubtPool(), []
    for lattice in lattices:
        pool.add(lattice)
        documents.append(lattice.document.with_entities(lattice.found({})))
    order = sorted(range(len(documents)), key=pool.worth, reverse=True)
    kept = without_repeats([documents[record].text for record in order], labelled)
    ranked = pool.best_first([order[position] for position in kept])
    return [
        _with_review(documents[record], rank=rank, worth=round(worth, 4))
        for rank, (record, worth) in enumerate(ranked, 1)
    ]


def _with_review(document: Document, **review: Any) -> Document:
    return replace(document, meta={**document.meta, "review": review})
