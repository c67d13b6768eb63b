"""Which labels a model of entities gets."""

from __future__ import annotations

from spanwise.errors import InputError
from spanwise.formats import Corpus
from spanwise.formats.corpus import Reading
from spanwise.formats.source import Source
from spanwise.settings import Settings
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
        labels = parse_label_file(Source(path, Reading(settings.reading)).text(), path)
        if scheme not in (None, labels.scheme):
            cause = f"these labels are {labels.scheme}, but --tag_scheme is {scheme}"
            raise InputError(cause, "Leave the flag out.", path)
        for document in train.documents:
            require_known_types(document, labels, str(path))
        return labels
    scheme = scheme or (teacher.scheme if teacher else None)
    types = {span.type for document in train.documents for span in document.entities}
    if earlier and types <= set(earlier.types) and scheme in (None, earlier.scheme):
        return earlier
    if types == set(listed.types) and scheme in (None, listed.scheme):
        return listed
    return LabelSet.for_types(types, scheme or "bio", train.style or TagStyle())


def require_known_types(document: Document, labels: LabelSet, source: str) -> None:
    for span in document.entities:
        if span.type not in labels.types:
            raise document.error(
                f"unknown tag: the type {span.type!r} is not in {source}",
                f"Correct the tag, or list the type there beside {', '.join(labels.types)}.",
            )
