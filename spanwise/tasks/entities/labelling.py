"""Which labels a model of entities gets."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import Source
from spanwise.settings import Settings
from spanwise.tasks.task import Task
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet, parse_label_file
from spanwise.text.schemes import TagStyle


def choose_labels(
    train: Corpus,
    settings: Settings,
    listed: LabelSet,
    earlier: LabelSet | None = None,
    teacher: LabelSet | None = None,
) -> LabelSet:
    """--label_file's; else an earlier model's or the processor's, if they fit; else the data's.

    A student has its teacher's scheme unless a flag names another.
    """
    path, scheme = settings.data.label_file, settings.data.tag_scheme
    if path:
        labels = _from_file(path, train, settings)
        if scheme not in (None, labels.scheme):
            cause = tr("these labels are {}, but --tag_scheme is {}", labels.scheme, scheme)
            raise InputError(cause, "Leave the flag out.", path)
        return labels
    scheme = scheme or (teacher.scheme if teacher else None)
    types = {span.type for document in train.documents for span in document.entities}
    if earlier and types <= set(earlier.types) and scheme in (None, earlier.scheme):
        return earlier
    if types == set(listed.types) and scheme in (None, listed.scheme):
        return listed
    return LabelSet.for_types(types, scheme or "bio", train.style or TagStyle())


def choose_types(train: Corpus, settings: Settings, earlier: Task | None) -> Sequence[str]:
    """As `choose_labels`, for a model that has no tags."""
    if settings.data.label_file:
        return _from_file(settings.data.label_file, train, settings).types
    types = {span.type for document in train.documents for span in document.entities}
    return earlier.types if earlier and types <= set(earlier.types) else sorted(types)


def _from_file(path: Path, train: Corpus, settings: Settings) -> LabelSet:
    labels = parse_label_file(Source(path, Reading(settings.reading)).text(), path)
    for document in train.documents:
        require_known_types(document, labels.types, str(path))
    return labels


def require_known_types(document: Document, types: Sequence[str], source: str) -> None:
    for span in document.entities:
        if span.type not in types:
            raise document.error(
                tr("unknown tag: the type {!r} is not in {}", span.type, source),
                tr("Correct the tag, or list the type there beside {}.", ", ".join(types)),
            )
