"""Writes documents in a named format."""

from __future__ import annotations

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.catalogue import FORMATS, WRITABLE_FORMATS, Format
from spanwise.formats.io.output import Writing
from spanwise.formats.sinks import omop
from spanwise.outputs import Output
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle

# These are reported, but cost no label. A format of tags always has some of them.
_NO_LABELS = {f"lost_{what}" for what in ("ids", "spacing", "meta", "tokens", "scores", "empty")}


def write_corpus(
    documents: Iterable[Document],
    destination: Output | Path | None,
    format: str,
    style: TagStyle | None = None,
    units: str | None = None,
    *,
    predicted: bool = False,
    strict: bool = False,
) -> list[Diagnostic]:
    """Writes to a file, a folder or (for None) standard output. Returns what was not kept.

    `style` and `units` matter to the formats that have a tag per token. `predicted` says that
    no record is a person's finished work, not even one without a scored entity. With
    `strict`, a lost label is an error, and nothing is written.
    """
    write = FORMATS[format].write if format in FORMATS else None
    if write is None:
        advice = tr("Use one of {}.", ", ".join(WRITABLE_FORMATS))
        raise InputError(tr("the format {!r} cannot be written", format), advice)
    with ExitStack() as pending:
        if strict:
            documents = list(documents)
            unseen = destination or Path(os.devnull)
            rehearsal = Writing(unseen, format, style, units, pending, predicted, is_rehearsal=True)
            write(documents, rehearsal)
            _refuse_losses(rehearsal.log.gathered())
        writing = Writing(destination, format, style, units, pending, predicted)
        write(documents, writing)
    return writing.log.gathered()


def written_style(
    format: Format, own: TagStyle | None, scheme: str | None, tag_position: str | None
) -> TagStyle:
    """How to spell tags: as the flags say, or else as the input or the model (`own`) does."""
    if (scheme or tag_position) and not format.has_tags:
        advice = tr("Use --scheme and --tag_position with --to paired or --to columns.")
        raise InputError(tr("the {} format has no tags", format.name), advice)
    style = own or TagStyle(suffix=format.name == "paired")
    suffix = tag_position == "suffix" if tag_position else style.suffix
    return replace(style, scheme=scheme or style.scheme, suffix=suffix)


def checked_for(format: str, documents: Iterable[Document]) -> Iterator[Document]:
    """Refuses a record as it passes, for a long job that writes only at its end."""
    for document in documents:
        if format == "omop":
            omop.note_id(document)
        yield document


def _refuse_losses(diagnostics: list[Diagnostic]) -> None:
    losses = [each for each in diagnostics if not each.informative and each.kind not in _NO_LABELS]
    if losses:
        cause = tr("refused by --strict: {}", tr("; ").join(each.words()[0] for each in losses))
        raise InputError(cause, losses[0].words()[1], *losses[0].places[0])
