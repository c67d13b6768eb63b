"""Entity types that are missing from a split, rare, or spelt in two ways."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import Iterator, Mapping, Sequence

from spanwise.audit.entities import place_of
from spanwise.audit.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.text.document import Document

_NAMED_TYPES = 8
_ENOUGH_TO_LEARN = 10


def is_training(split: str) -> bool:
    return "train" in split.rpartition("/")[2].lower()


def count_types(documents: Sequence[Document]) -> Counter[str]:
    return Counter(span.type for document in documents for span in document.entities)


def _first_places(splits: Mapping[str, Sequence[Document]]) -> dict[str, Place]:
    """The first entity of each type, sorted by type."""
    places = {}
    for documents in splits.values():
        for document in documents:
            for span in document.entities:
                if span.type not in places:
                    places[span.type] = place_of(document, span)
    return dict(sorted(places.items()))


def _listed(types: Sequence[str]) -> str:
    return ", ".join(types[:_NAMED_TYPES]) + (", ..." if len(types) > _NAMED_TYPES else "")


def check_missing_types(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    first = _first_places(splits)
    for split, documents in splits.items():
        present = count_types(documents)
        if not present:  # Such as a test set that is only to be tagged.
            yield from finding_if_any(
                "no_entities",
                WARNING,
                split,
                (Place.of(document, 0, len(document.text)) for document in documents),
                "records, with no entity in any of them",
                "They can be tagged, but are no use for training or scores. If the file has "
                "labels, see how they are read with `spanwise convert`.",
            )
            continue
        missing = [name for name in first if name not in present]
        if is_training(split):
            severity, advice = WARNING, "A model cannot learn them, so they will count as missed."
        else:
            severity, advice = NOTE, "Its scores say nothing about them."
        yield from finding_if_any(
            "missing_type",
            severity,
            split,
            (first[name] for name in missing),
            f"types that it lacks and another split has ({_listed(missing)})",
            f"{advice} Check their spelling, add examples, or balance with `spanwise split`.",
        )


def check_rare_types(split: str, documents: Sequence[Document]) -> Iterator[Finding]:
    counts = count_types(documents)
    rare = {
        name: place
        for name, place in _first_places({split: documents}).items()
        if counts[name] < _ENOUGH_TO_LEARN
    }
    yield from finding_if_any(
        "rare_type",
        NOTE,
        split,
        rare.values(),
        f"types with fewer than {_ENOUGH_TO_LEARN} entities ({_listed(list(rare))})",
        "A model will rarely find them. Add examples, or merge them into another type.",
    )


def check_type_spelling(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    """Reports a type such as `Drug` beside a commoner `DRUG`."""
    counts = count_types([document for documents in splits.values() for document in documents])
    usual: dict[str, str] = {}
    for name, _ in counts.most_common():
        usual.setdefault(_plain(name), name)
    for split, documents in splits.items():
        odd = {
            f"{name!r} for {usual[_plain(name)]!r}": place
            for name, place in _first_places({split: documents}).items()
            if name != usual[_plain(name)]
        }
        yield from finding_if_any(
            "type_spelling",
            WARNING,
            split,
            odd.values(),
            f"types that look like another spelling of a commoner one ({_listed(list(odd))})",
            "They are learnt and scored as different types. Use one spelling.",
        )


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())
