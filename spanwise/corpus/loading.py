"""Reads the paths that a user names as splits."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, find_split, read_corpus, read_reporting
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import Source
from spanwise.formats.tags.paired import LABEL_FILE, TOKEN_FILE
from spanwise.text.document import Document
from spanwise.text.patients import patient_key

SPLITS = ("train", "dev", "test")


def find_splits(path: Path) -> dict[str, Path]:
    """The sets of a data folder. A file, or a folder that is itself one corpus, has none."""
    if not path.is_dir() or (path / TOKEN_FILE).is_file() or any(path.glob("*.ann")):
        return {}
    try:
        found = {name: find_split(path, name) for name in SPLITS}
    except InputError as error:
        advice = tr("Keep one, or name the files themselves.")
        raise InputError(error.cause, advice, error.path) from None
    return {name: member for name, member in found.items() if member}


def read_splits(paths: Sequence[Path], options: ReadOptions) -> dict[str, Corpus]:
    """Each corpus in `paths` under a short name, or under its path where names would clash."""
    named: dict[Path, tuple[str, Path]] = {}
    for path in paths:
        for name, member in (find_splits(path) or {_short_name(path): path}).items():
            if member.resolve() in named:
                raise InputError("this corpus is named twice", "Name each once.", member)
            named[member.resolve()] = name, member
    uses = Counter(name for name, _ in named.values())
    return {
        name if uses[name] == 1 else str(member): with_patient_ids(
            read_corpus(member, options), options
        )
        for name, member in named.values()
    }


def read_set(path: Path, options: ReadOptions) -> Corpus:
    """One set, with its guesses and repairs reported."""
    splits = find_splits(path)
    if splits:
        advice = tr("Name one set, such as {}.", list(splits.values())[-1])
        raise InputError("this is a data folder", advice, path)
    return with_patient_ids(read_reporting(path, options), options)


def read_labelled(path: Path, options: ReadOptions) -> Corpus:
    return require_labels(read_set(path, replace(options, wanted="labels")))


def with_patient_ids(corpus: Corpus, options: ReadOptions) -> Corpus:
    """A patients' column that was read as the id goes into `meta` too, where it is looked for."""
    key = patient_key([options.id_column])
    if not key:
        return corpus
    has_parts = len(options.text_columns) > 1  # Then an id is the row's and the column's name.
    return replace(
        corpus,
        documents=[
            replace(each, meta={key: has_parts and each.meta.get("row") or each.id, **each.meta})
            for each in corpus.documents
        ],
    )


def require_labels(corpus: Corpus) -> Corpus:
    if not corpus.labelled:
        raise InputError(
            tr("there are no labels: it was read in the {} format", corpus.format),
            "Check that this is the right file, or name its format with --from.",
            corpus.path,
        )
    return corpus


def _short_name(path: Path) -> str:
    path = path.resolve()
    return (path.parent if path.name.lower() in (TOKEN_FILE, LABEL_FILE) else path).name


def number_conll_documents(corpus: Corpus, options: ReadOptions) -> list[Document]:
    """The sentences, with `meta["document"]` set where `-DOCSTART-` lines mark documents."""
    if corpus.format != "columns" or not corpus.path.is_file():
        return corpus.documents
    lines = Source(corpus.path, Reading(options)).lines()
    starts = [number for number, line in lines if "-DOCSTART-" in line.upper()]
    numbers = [bisect_left(starts, document.line or 0) for document in corpus.documents]
    if numbers[0] == numbers[-1]:  # Many files have one such line, at the top, out of habit.
        return corpus.documents
    return [
        replace(document, meta={"document": f"{corpus.path.name}#{number}", **document.meta})
        for document, number in zip(corpus.documents, numbers)
    ]
