"""Finds the prediction for each gold record, when the two come from different files."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, Sequence

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.scoring.facts import has_answers
from spanwise.scoring.notes import ID_AND_TEXT, TEXT, notes_of, pair_notes
from spanwise.scoring.passages import squeeze
from spanwise.scoring.respacing import respace, text_mismatch
from spanwise.text.document import Document, Relation, Span

_REORDERED = Diagnostic(
    "reordered",
    "the records are in another order, and were paired by their text, patient and id",
    "Copies that none of those tells apart were paired in the order they came.",
    informative=True,
)
_RECUT = Diagnostic(
    "recut",
    "the two sides cut the same text into different records, and the gold's cuts are used",
    informative=True,
)


class Pairing(NamedTuple):
    gold: list[Document]
    predicted: list[Document]  # One for each gold record.


def pair_documents(gold: Sequence[Document], predicted: Sequence[Document]) -> Pairing:
    """Pairs records with the same text, and copies of one by their `meta`, id or order.

    White space does not count, so blank records, which many formats cannot hold, are left out.
    """
    gold = [document for document in gold if document.text.strip()]
    predicted = [document for document in predicted if document.text.strip()]
    wanted = [squeeze(document.text) for document in gold]
    given = [squeeze(document.text) for document in predicted]
    if wanted == given and all(a.id == b.id and a.meta == b.meta for a, b in zip(gold, predicted)):
        return Pairing(gold, predicted)
    if Counter(wanted) == Counter(given):
        ours, theirs = notes_of(gold, predicted)
        # Ids that are only positions shift, where one side has blank records or counts from 1.
        has_ids = Counter(each[:2] for each in ours) == Counter(each[:2] for each in theirs)
        keys = [ID_AND_TEXT, TEXT] if has_ids else [TEXT]
        order = list(pair_notes(ours, theirs, "origin", "patient", "text", keys=keys).values())
        if order != sorted(order):
            report(_REORDERED)
        return Pairing(gold, [predicted[index] for index in order])
    if "".join(wanted) == "".join(given):
        report(_RECUT)
        return Pairing(gold, _recut(predicted, given, wanted, has_answers("relations", gold)))
    raise _mismatch(gold, wanted, predicted, given)


def _recut(
    predicted: Sequence[Document], given: list[str], wanted: list[str], with_relations: bool
) -> list[Document]:
    """A record for each of the `wanted` texts, such as documents from predicted sentences."""
    starts = [0, *accumulate(map(len, wanted))]
    entities: list[list[Span]] = [[] for _ in wanted]
    relations: list[list[Relation]] = [[] for _ in wanted]
    advice = tr("Predict on the records as the gold has them.")
    offset = 0
    for document, text in zip(predicted, given):
        squeezed, moved = respace(document, Document(text)), {}
        for span in squeezed.entities:
            index = bisect_right(starts, offset + span.start) - 1
            if offset + span.end > starts[index + 1]:
                cause = tr(
                    "a predicted {} entity runs from one gold record into the next", span.type
                )
                raise document.error(cause, advice)
            shift = offset - starts[index]
            entities[index].append(replace(span, start=span.start + shift, end=span.end + shift))
            moved[id(span)] = index, entities[index][-1]
        for each in squeezed.relations if with_relations else ():
            (index, head), (other, tail) = moved[id(each.head)], moved[id(each.tail)]
            if index != other:
                cause = tr("a predicted {} relation joins two gold records", each.type)
                raise document.error(cause, advice)
            relations[index].append(replace(each, head=head, tail=tail))
        offset += len(text)
    return [
        Document(text, tuple(spans), relations=tuple(links))
        for text, spans, links in zip(wanted, entities, relations)
    ]


def _mismatch(
    gold: Sequence[Document], wanted: list[str], predicted: Sequence[Document], given: list[str]
) -> InputError:
    """Points at the first record that has no partner."""
    lacking, extra = _unpaired(gold, wanted, given), _unpaired(predicted, given, wanted)
    if lacking and extra:
        namesakes = (document for document in lacking if document.id == extra[0].id)
        return text_mismatch(extra[0], next(namesakes, lacking[0]))
    sizes = tr("{:,} gold records, {:,} predicted", len(gold), len(predicted))
    if lacking:
        return lacking[0].error(
            tr("this gold record has no prediction ({})", sizes),
            "Give a record for every gold record, even where no entity was found.",
        )
    return extra[0].error(
        tr("this predicted record is not in the gold ({})", sizes),
        "Score the predictions that were made for this gold set.",
    )


def _unpaired(documents: Sequence[Document], texts: list[str], others: list[str]) -> list[Document]:
    spare = Counter(others)
    unpaired = []
    for document, text in zip(documents, texts):
        spare[text] -= 1
        if spare[text] < 0:
            unpaired.append(document)
    return unpaired
