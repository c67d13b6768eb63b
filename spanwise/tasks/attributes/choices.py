"""Which attributes a training set can teach, with the values of each."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple, Sequence

from spanwise.console import say, warn
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.scoring.attributes import (
    attribute_names,
    attribute_values,
    find_blank,
    is_flag,
    is_free_text,
    value_of,
)
from spanwise.text.document import Span


class Choice(NamedTuple):
    name: str
    values: Sequence[str | None]  # None leaves the attribute out, as with a flag that is not set.
    without: Sequence[str]  # The entity types that training has, and never with this attribute.
    blank: str | None = None  # The value that an entity teaches if it has none.

    def answer(self, entity: Span) -> int | None:
        """The number of its value; None if it is not labelled."""
        value = value_of(entity, self.name) or self.blank
        is_known = value in self.values and entity.type not in self.without
        return self.values.index(value) if is_known else None


def learnable(train: Corpus) -> list[Choice]:
    documents, choices = train.documents, []
    entities = [span for document in documents for span in document.entities]
    for name in sorted(attribute_names(documents)):
        types = {span.type for span in entities if value_of(span, name)}
        counts, blank = attribute_values(name, documents), find_blank(name, documents)
        without = sorted({span.type for span in entities} - types)
        total = sum(span.type in types for span in entities)
        lacking = total - sum(counts.values())
        told = tr("{:,} of {:,} entities have no {!r}", lacking, total, name)
        if is_flag(name, documents):
            choices.append(Choice(name, [None, *counts], without))
        elif is_free_text(name, documents):
            warn("the attribute {!r} is free text and not a choice, so it is not learnt.", name)
        elif blank:
            usual = blank.value or None
            choices.append(Choice(name, _in_order({*counts, usual}), without, usual))
            learnt = repr(usual) if usual else tr("a value of its own, which stays blank")
            say("{}. Only exceptions are labelled, so a blank is learnt as {}.", told, learnt)
        elif len(counts) < 2 and (lacking or not counts):
            warn("the attribute {!r} has one value or none, so it is not learnt.", name)
        else:
            choices.append(Choice(name, sorted(counts), without))
            if lacking:
                warn(
                    "{}, and teach nothing of it. The ordinary case is labelled elsewhere, so "
                    "they are taken for omissions, and the model will give every entity a value.",
                    told,
                )
    if not choices:
        advice = tr("Give the entities an attribute with a few values, such as `status`.")
        raise InputError("none of these attributes can be learnt", advice, train.path)
    return choices


def joined(
    new: Sequence[Choice], new_types: set[str], old: Sequence[Choice], old_types: set[str]
) -> list[Choice]:
    """A continued model keeps the attributes and the values that the new data lacks."""
    values: dict[str, set[str | None]] = defaultdict(set)
    having: dict[str, set[str]] = defaultdict(set)
    for choices, types in ((new, new_types), (old, old_types)):
        for choice in choices:
            values[choice.name].update(choice.values)
            having[choice.name].update(types.difference(choice.without))
    every = new_types | old_types
    blanks = {choice.name: choice.blank for choice in new}
    return [
        Choice(name, _in_order(values[name]), sorted(every - having[name]), blanks.get(name))
        for name in sorted(values)
    ]


def _in_order(values: set[str | None]) -> list[str | None]:
    return sorted(values, key=lambda value: value or "")
