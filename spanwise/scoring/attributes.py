"""What a corpus's attributes are: flags, free text or choices, and what a blank one means."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterable, NamedTuple, Sequence

from spanwise.text.document import Document, Span
from spanwise.text.facts import SECTION, VALUES
from spanwise.text.structure.headings import is_listed

ANY_VALUE = "*"  # The one row of an attribute whose values are free text.
DETAILS = ("value", "unit", "date")  # Free text, and most entities rightly have none.
_MOST_VALUES = 50  # An attribute with more gold values is free text too.
_FLAG = {"true"}  # The one value of an attribute that is either there or not, as in brat.
# Those who write one of these label the ordinary case too, and not only its exceptions.
_ORDINARY = {
    *(values[0] for values in VALUES.values()),
    *("present", "positive", "pos", "certain", "confirmed", "recent", "self", "normal"),
    *("default", "none", "yes", "true", "false", "0", "肯定", "确定", "阳性", "存在", "有", "是"),
    *("正常", "当前", "现在", "患者", "本人"),
}
_SLIPS = 0.1  # Under this share of the labels, an ordinary value was not meant to be written.


class Blank(NamedTuple):
    """Where only the exceptions are labelled, a blank is a value of its own."""

    value: str  # Such as `affirmed`. Empty if it has no name.
    types: set[str]  # The entity types that have the attribute.


def value_of(span: Span, name: str) -> str | None:
    value = span.attributes.get(name)
    return value if value and value.strip() else None


def attribute_names(documents: Iterable[Document]) -> set[str]:
    """The rules' `section` is no label: it stays on entities that a person has only corrected."""
    spans = [span for each in documents for span in each.entities]
    names = {name for span in spans for name in span.attributes}
    sections = {span.attributes.get(SECTION, "") for span in spans}
    return names - {SECTION} if any(map(is_listed, sections)) else names


def attribute_values(name: str, documents: Iterable[Document]) -> Counter[str]:
    values = (value_of(span, name) for each in documents for span in each.entities)
    return Counter(filter(None, values))


def is_flag(name: str, documents: Iterable[Document]) -> bool:
    return attribute_values(name, documents).keys() == _FLAG


def is_free_text(name: str, documents: Iterable[Document]) -> bool:
    return name in DETAILS or len(attribute_values(name, documents)) > _MOST_VALUES


def is_ordinary(value: str) -> bool:
    return value.strip().casefold() in _ORDINARY


def attribute_rows(name: str, documents: Iterable[Document]) -> Callable[[str], str]:
    """Gives a value its row in a table. Free text, which may be a patient's, shares one."""
    is_free = is_free_text(name, documents)
    return lambda value: f"{name}={ANY_VALUE if is_free else value or '(blank)'}"


def find_blank(name: str, documents: Sequence[Document]) -> Blank | None:
    """None if there is none, or if the ordinary case is labelled and a blank is an omission."""
    spans = [span for each in documents for span in each.entities]
    types = {span.type for span in spans if value_of(span, name)}
    counts = attribute_values(name, documents)
    labelled = sum(counts.values())
    blanks = sum(span.type in types for span in spans) - labelled
    if not blanks or is_flag(name, documents) or is_free_text(name, documents):
        return None
    ordinary = max(filter(is_ordinary, sorted(counts)), key=counts.__getitem__, default="")
    if ordinary and (len(counts) > 1 or ordinary in VALUES.get(name, ())):
        is_slip = counts[ordinary] < _SLIPS * min(labelled, blanks)
        return Blank(ordinary, types) if is_slip else None
    known = VALUES.get(name.strip().casefold(), ())
    is_known = all(value.strip().casefold() in known[1:] for value in counts)
    return Blank(known[0] if is_known else "", types)
