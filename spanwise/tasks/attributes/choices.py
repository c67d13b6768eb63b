"""Which attributes a training set can teach, with the values of each."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple, Sequence

from spanwise.console import warn
from spanwise.errors import InputError
from spanwise.formats import Corpus
from spanwise.scoring.facts import attribute_names, is_flag, is_free_text
from spanwise.text.document import Span


class Choice(NamedTuple):
    name: str
    values: Sequence[str | None]  # None is a flag that is not set.
    without: Sequence[str]  # The entity types that training has, and never with this attribute.

    def answer(self, entity: Span) -> int | None:
        """The number of its value; None if it is not labelled."""
        value = entity.attributes.get(self.name)
        is_known = value in self.values and entity.type not in self.without
        return self.values.index(value) if is_known else None


def learnable(train: Corpus) -> list[Choice]:
    documents, choices = train.documents, []
    entities = [span for document in documents for span in document.entities]
    for name in sorted(attribute_names(documents)):
        having = [span for span in entities if name in span.attributes]
        types = {span.type for span in having}
        values = sorted({span.attributes[name] for span in having})
        without = sorted({span.type for span in entities} - types)
        lacking = sum(span.type in types for span in entities) - len(having)
        if is_flag(name, documents):
            choices.append(Choice(name, [None, *values], without))
            continue
        advice = "If no value means something, such as `affirmed`, write that value."
        if is_free_text(name, documents):
            warn(f"the attribute {name!r} is free text and not a choice, so it is not learnt.")
        elif len(values) == 1 and lacking:
            warn(f"the attribute {name!r} has one value or none, so it is not learnt. {advice}")
        else:
            choices.append(Choice(name, values, without))
            if lacking:
                warn(
                    f"{lacking:,} of {lacking + len(having):,} entities have no {name!r}, and "
                    f"teach nothing of it. The model will give every entity a value. {advice}"
                )
    if not choices:
        advice = "Give the entities an attribute with a few values, such as `status`."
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
    return [
        Choice(
            name, sorted(values[name], key=lambda each: each or ""), sorted(every - having[name])
        )
        for name in sorted(values)
    ]
