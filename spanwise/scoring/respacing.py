"""Moves predictions onto a gold text that differs from theirs only in white space."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from os.path import commonprefix

from spanwise.errors import InputError, tr
from spanwise.scoring.passages import squeeze
from spanwise.text.document import Document, Offsets, Span


def respace(predicted: Document, gold: Document) -> Document:
    """`gold`'s text with `predicted`'s labels. Any other difference in the text is an error."""
    if predicted.text == gold.text:
        return predicted
    if squeeze(predicted.text) != squeeze(gold.text):
        raise text_mismatch(predicted, gold)
    theirs, ours = _visible(predicted.text), _visible(gold.text)
    # A gold entity may take in white space that the other text does not have.
    twins = {(_rank(span, ours), span.type): span for span in gold.entities}
    moved: dict[int, Span] = {}
    for span in predicted.entities:
        first, stop = _rank(span, theirs)
        if ((first, stop), span.type) in twins:
            twin = twins[(first, stop), span.type]
            moved[id(span)] = replace(span, start=twin.start, end=twin.end)
        elif first < stop:
            moved[id(span)] = replace(span, start=ours[first], end=ours[stop - 1] + 1)
        else:
            raise predicted.error(
                tr(
                    "entity [{}, {}) is only white space, and the gold text is spaced differently",
                    span.start,
                    span.end,
                ),
                "Remove the entity, or predict on the gold text as it is.",
            )
    relations = [
        replace(relation, head=moved[id(relation.head)], tail=moved[id(relation.tail)])
        for relation in predicted.relations
    ]
    entities = [moved[id(span)] for span in predicted.entities]
    return replace(gold, entities=tuple(entities), relations=tuple(relations))


def text_mismatch(predicted: Document, gold: Document) -> InputError:
    """Says where two texts part, without quoting either."""
    shared = len(commonprefix([squeeze(predicted.text), squeeze(gold.text)]))
    return predicted.error(
        tr(
            "this text is not that of the gold record {}: they differ at character "
            "{}, not counting white space",
            _locate(gold),
            shared + 1,
        ),
        "Score the predictions that were made for this gold set, with its text unchanged.",
    )


def _locate(document: Document) -> str:
    place = ":".join(str(part) for part in (document.path, document.line) if part)
    return tr("at {}", place) if place else tr("with id {!r}", document.id)


def _visible(text: str) -> list[int]:
    return [index for index, character in enumerate(text) if not character.isspace()]


def _rank(span: Span, visible: list[int]) -> Offsets:
    return bisect_left(visible, span.start), bisect_left(visible, span.end)
