"""Writes splits as a data folder, beside whatever else it holds and never over it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Mapping, Sequence

from spanwise.corpus.loading import SPLITS
from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.files import scratch_folder
from spanwise.formats import Corpus, find_split, write_corpus
from spanwise.formats.catalogue import FORMATS, WRITABLE_FORMATS
from spanwise.text.document import Document

# Those that training can read back. PubTator's would have lost its line breaks, and a sheet its
# offsets.
SPLIT_FORMATS = tuple(
    name
    for name in WRITABLE_FORMATS
    if FORMATS[name].is_readable and name not in ("pubtator", "sheet")
)


def default_format(corpora: Sequence[Corpus]) -> str:
    """Theirs, or else jsonl. Tags would turn text never labelled into text with no entities."""
    formats = {corpus.format if corpus.labelled else "jsonl" for corpus in corpora}
    return formats.pop() if len(formats) == 1 and formats <= set(SPLIT_FORMATS) else "jsonl"


def check_destination(folder: Path, sources: Sequence[Path]) -> None:
    """Refuses a folder with any set in it: one left from another split would leak."""
    if not folder.exists():
        return
    advice = tr("Name a new folder. Nothing is ever overwritten.")
    if not folder.is_dir():
        raise InputError("this is a file, not a folder", advice, folder)
    if folder.resolve() in [source.resolve() for source in sources]:
        raise InputError("this is the source itself", advice, folder)
    for name in SPLITS:
        try:
            is_taken = find_split(folder, name) is not None
        except InputError:  # There are several.
            is_taken = True
        if is_taken:
            raise InputError(tr("this folder already has a {} set", name), advice, folder)


def write_splits(
    splits: Mapping[str, Sequence[Document]], folder: Path, format: str, like: Corpus, strict: bool
) -> tuple[list[Path], list[Diagnostic]]:
    """Returns the paths and what the format lost. No set appears until all are complete."""
    names = [name + "".join(FORMATS[format].suffixes[:1]) for name in splits]
    losses = []
    with scratch_folder(folder / "sets") as scratch:
        for name, documents in zip(names, splits.values()):
            path = scratch / name
            losses += write_corpus(documents, path, format, like.style, like.units, strict=strict)
        for name in names:
            (scratch / name).rename(folder / name)
    return [folder / name for name in names], _joined(losses)


def _joined(losses: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Each once, with its places in all the sets."""
    joined: dict[Diagnostic, Diagnostic] = {}
    for loss in losses:
        kind = replace(loss, places=(), unlisted=0)
        seen = joined.get(kind, kind)
        places, unlisted = seen.places + loss.places, seen.unlisted + loss.unlisted
        joined[kind] = replace(kind, places=places, unlisted=unlisted)
    return list(joined.values())
