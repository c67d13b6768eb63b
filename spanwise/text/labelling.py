"""The marks that `spanwise label` leaves on a record, and that other commands act on."""

from __future__ import annotations

from dataclasses import replace

from spanwise.text.document import Document

PROGRESS = "labelling"  # A record's field, with its `status`. Only a checked record is gold.
NEW, OPEN, SKIPPED, CHECKED = STATUSES = ("new", "open", "skipped", "checked")
_KEY, _VALUE = "set_aside", "dev"  # In a record's `meta`.


def set_aside(document: Document, is_dev: bool = True) -> Document:
    meta = {key: value for key, value in document.meta.items() if (key, value) != (_KEY, _VALUE)}
    return replace(document, meta={**meta, _KEY: _VALUE} if is_dev else meta)


def is_set_aside(document: Document) -> bool:
    """Whether it was drawn by chance and labelled with no suggestions, to serve as dev."""
    return document.meta.get(_KEY) == _VALUE
