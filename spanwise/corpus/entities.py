"""Entities that tags cannot say exactly."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

from spanwise.corpus.findings import WARNING, Finding, Place, finding_if_any
from spanwise.errors import tr
from spanwise.text.document import Document, Span
from spanwise.text.units import HAN_CHARACTER, find_units

_CLAUSE_MARK = re.compile("[，。；！？]")
_CLAUSE_LENGTH = 5  # Chinese words have under two characters on average.


def place_of(document: Document, span: Span) -> Place:
    return Place.of(document, span.start, span.end, span.type)


def check_overlaps(split: str, documents: Sequence[Document]) -> Iterator[Finding]:
    """Reports each entity that overlaps one which starts before it, or with it and is longer."""
    repeated, overlapping = [], []
    shapes = {"nested": 0, "on the same span": 0, "crossing": 0}
    for document in documents:
        previous = widest = None
        for span in sorted(document.entities, key=lambda span: (span.start, -span.end, span.type)):
            if span == previous:
                repeated.append(place_of(document, span))
            elif previous and widest and span.start < widest.end:
                if (span.start, span.end) == (previous.start, previous.end):
                    shape, other = "on the same span", previous
                else:
                    shape, other = "nested" if span.end <= widest.end else "crossing", widest
                shapes[shape] += 1
                detail, partner = tr("{} and {}", span.type, other.type), place_of(document, other)
                overlapping.append(Place.of(document, span.start, span.end, detail, partner))
            previous = span
            if widest is None or span.end > widest.end:
                widest = span
    counts = tr(", ").join(tr("{:,} {}", n, tr(shape)) for shape, n in shapes.items() if n)
    yield from finding_if_any(
        "overlap",
        WARNING,
        split,
        overlapping,
        tr("entities that overlap another ({})", counts),
        "Train with --head=span to learn them all. The other heads give each unit one tag: "
        "training keeps the longest, and scores count them all.",
    )
    yield from finding_if_any(
        "repeated_entity",
        WARNING,
        split,
        repeated,
        "entities listed again with the same span and type",
        "Each counts once. Remove the copies.",
    )


def check_clauses(split: str, documents: Sequence[Document]) -> Iterator[Finding]:
    """Reports tagged Chinese that was cut into tokens only at its spaces."""
    # Most corpora have no Chinese, or a token for each character.
    documents = [each for each in documents if each.tokens and HAN_CHARACTER.search(each.text)]
    if all(len(each.tokens or ()) == len(each.text) for each in documents):
        return
    tokens = [[each.text[start:end] for start, end in each.tokens or ()] for each in documents]
    chinese = [list(filter(HAN_CHARACTER.search, listed)) for listed in tokens]
    lengths = [len(HAN_CHARACTER.findall(token)) for listed in chinese for token in listed]
    are_long = sum(lengths) >= _CLAUSE_LENGTH * len(lengths)
    places = []
    for document, listed in zip(documents, chinese):
        clauses = {token for token in listed if are_long or _CLAUSE_MARK.search(token)}
        places += [
            place_of(document, span)
            for span in (document.entities if clauses else ())
            if any(clause in span.text for clause in clauses)
        ]
    yield from finding_if_any(
        "clause_entity",
        WARNING,
        split,
        places,
        "entities that are whole Chinese clauses, each tagged as one token",
        "Label Studio's CoNLL export cuts text only at spaces, which loses the entities' edges. "
        "Export JSON instead.",
    )


def check_edges(split: str, documents: Sequence[Document], unit_kind: str) -> Iterator[Finding]:
    """Reports entities that start or end where no unit does, and so can never be predicted."""
    places = []
    for document in documents:
        if document.entities and (document.tokens is not None or unit_kind == "word"):
            units = find_units(document, unit_kind)
            starts, ends = {start for start, _ in units}, {end for _, end in units}
            places += [
                place_of(document, span)
                for span in document.entities
                if span.start not in starts or span.end not in ends
            ]
    yield from finding_if_any(
        "misaligned_entity",
        WARNING,
        split,
        places,
        "entities that start or end inside a word",
        "Training widens them to whole words. Check for offsets that are off by one, or train "
        "with --units=char.",
    )
