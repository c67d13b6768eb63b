"""Types and other labels that are missing from a split, rare, or spelt in two ways."""

from __future__ import annotations

import re
import unicodedata
from itertools import chain
from typing import Iterator, Mapping, Sequence

from spanwise.corpus.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.corpus.labels import TYPES, Labels
from spanwise.errors import tr
from spanwise.scoring.terminal import listed
from spanwise.text.document import Document

_ENOUGH_TO_LEARN = 10


def is_training(split: str) -> bool:
    return "train" in split.rpartition("/")[2].lower()


def _first_places(splits: Mapping[str, Sequence[Document]], labels: Labels) -> dict[str, Place]:
    """The first use of each label, sorted by label."""
    places = {}
    for document in chain(*splits.values()):
        for name, span in labels.of(document):
            if name not in places:
                places[name] = Place.of(document, span.start, span.end, name)
    return dict(sorted(places.items()))


def check_missing(splits: Mapping[str, Sequence[Document]], labels: Labels) -> Iterator[Finding]:
    first = _first_places(splits, labels)
    for split, documents in splits.items():
        present = labels.count(documents)
        if not any(each.entities for each in documents):  # Such as a test set, only to be tagged.
            yield from finding_if_any(
                "no_entities",
                WARNING,
                split,
                map(Place.whole, documents if labels is TYPES else ()),
                "records, with no entity in any of them",
                "They can be tagged, but are no use for training or scores. If the file has "
                "labels, see how they are read with `spanwise convert`.",
            )
            continue
        missing = [name for name in first if name not in present]
        if is_training(split):
            severity, advice = (
                WARNING,
                tr("A model cannot learn them, so they will count as missed."),
            )
        else:
            severity, advice = NOTE, tr("Its scores say nothing about them.")
        yield from finding_if_any(
            f"missing_{labels.key}",
            severity,
            split,
            (first[name] for name in missing),
            tr("{} that it lacks and another split has ({})", tr(labels.noun), listed(missing)),
            tr("{} Check their spelling, add examples, or balance with `spanwise split`.", advice),
        )


def check_rare(split: str, documents: Sequence[Document], labels: Labels) -> Iterator[Finding]:
    counts = labels.count(documents)
    rare = {
        name: place
        for name, place in _first_places({split: documents}, labels).items()
        if counts[name] < _ENOUGH_TO_LEARN
    }
    yield from finding_if_any(
        f"rare_{labels.key}",
        NOTE,
        split,
        rare.values(),
        tr(
            "{} with fewer than {} {} ({})",
            tr(labels.noun),
            _ENOUGH_TO_LEARN,
            tr(labels.holders),
            listed(list(rare)),
        ),
        "A model will rarely find them. Add examples, or merge them into another.",
    )


def check_spelling(splits: Mapping[str, Sequence[Document]], labels: Labels) -> Iterator[Finding]:
    """Reports a type such as `Drug` beside a commoner `DRUG`."""
    counts = labels.count(chain(*splits.values()))
    usual: dict[str, str] = {}
    for name, _ in counts.most_common():
        usual.setdefault(_plain(name), name)
    for split, documents in splits.items():
        odd = {
            tr("{!r} for {!r}", name, usual[_plain(name)]): place
            for name, place in _first_places({split: documents}, labels).items()
            if name != usual[_plain(name)]
        }
        yield from finding_if_any(
            f"{labels.key}_spelling",
            WARNING,
            split,
            odd.values(),
            tr(
                "{} that look like another spelling of a commoner one ({})",
                tr(labels.noun),
                listed(list(odd)),
            ),
            tr("They are learnt and scored as different {}. Use one spelling.", tr(labels.noun)),
        )


def _plain(name: str) -> str:
    """A hyphen counts where it is a sign, as in `ER-`."""
    return re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())
