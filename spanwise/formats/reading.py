"""Reads a corpus in any format, whole or as a stream."""

from __future__ import annotations

import glob
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, BinaryIO, Iterable, Iterator, Union, cast

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.formats.ids import with_ids
from spanwise.formats.io.corpus import Corpus, Reading, ReadOptions, Record, Sentence
from spanwise.formats.io.source import Source, path_of
from spanwise.formats.readers import open_records
from spanwise.formats.tags import columns
from spanwise.formats.tags.label_marks import refuse_unread_labels
from spanwise.formats.tags.tag_reading import to_documents
from spanwise.text.document import Document
from spanwise.text.schemes import infer_spelling
from spanwise.text.units import infer_units

# A path, an open file, or for standard input, None or "-".
Origin = Union[str, "os.PathLike[str]", IO[Any], None]


class NoRecordsError(InputError):
    """An input is empty, or all of it was passed over."""


_DETECT = ReadOptions()
_AS_TEXT = Diagnostic(
    "plain_text",
    "no labels were found, so the input was read as plain text",
    "If it has labels, name its format with --from.",
    informative=True,
)


class CorpusStream:
    """Yields each document once. `labelled` and `diagnostics` are complete at the end."""

    def __init__(self, origin: Origin, options: ReadOptions) -> None:
        self._reading = Reading(options, streamed=True)
        opened = _open(origin)
        records = open_records(opened, self._reading, True)
        self._documents = _documents(records, opened, self._reading)

    def __iter__(self) -> Iterator[Document]:
        return self

    def __next__(self) -> Document:
        return next(self._documents)

    @property
    def format(self) -> str:
        return self._reading.format

    @property
    def labelled(self) -> bool:
        return self._reading.labelled

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._reading.log.gathered()


def read_reporting(path: Path, options: ReadOptions) -> Corpus:
    """Reads a corpus, and reports every guess and repair that it took."""
    corpus = read_corpus(path, options)
    report(*corpus.diagnostics)
    return corpus


def stream_corpus(path: Origin, options: ReadOptions = _DETECT) -> CorpusStream:
    """The documents one by one. Text, JSON Lines and tables of notes take level memory."""
    return CorpusStream(path, options)


def read_corpus(path: Origin, options: ReadOptions = _DETECT) -> Corpus:
    """All the documents of a file or a folder. Raises InputError if there is none."""
    origin, reading = _open(path), Reading(options)
    return _corpus(open_records(origin, reading, False), origin, reading)


def read_conlleval(path: Origin, options: ReadOptions = _DETECT) -> tuple[Corpus, Corpus]:
    """The gold and the predicted corpus of one file whose last two columns hold their tags."""
    origin, options = _open(path), replace(options, format="columns")
    if isinstance(origin, Path) and origin.is_dir():
        advice = tr("Give a file with gold and predicted tags, or two corpora.")
        raise InputError("a folder has only one set of labels", advice, origin)
    reading = Reading(options)
    gold_sentences, predicted_sentences = columns.read_both(Source(origin, reading), reading)
    gold = _corpus(gold_sentences, origin, reading)
    # A tagger that was taught IOB2 and never says B has not switched to another scheme.
    names = {name for sentence in predicted_sentences for name in sentence.tags or ()}
    if (
        gold.style
        and gold.style.scheme == "iob2"
        and infer_spelling(names).scheme in ("io", "iob2")
    ):
        options = replace(options, scheme="iob2")
    return gold, _corpus(predicted_sentences, origin, Reading(replace(options, units=gold.units)))


def require_source(path: Path) -> None:
    if path.exists():
        return
    # `split` writes data/dev as a folder or as data/dev.jsonl, by the format.
    with_suffix = sorted(path.parent.glob(f"{glob.escape(path.name)}.*"))
    advice = tr("Did you mean {}?", with_suffix[0]) if with_suffix else tr("Check the path.")
    raise InputError("no such file or folder", advice, path)


def _open(origin: Origin) -> Path | BinaryIO:
    if origin is None or (isinstance(origin, (str, Path)) and str(origin) == "-"):
        return sys.stdin.buffer
    if not isinstance(origin, (str, os.PathLike)):
        return cast(BinaryIO, getattr(origin, "buffer", origin))
    path = Path(origin)
    require_source(path)
    return path


def _corpus(records: Iterable[Record], origin: Path | BinaryIO, reading: Reading) -> Corpus:
    documents = list(_documents(records, origin, reading))
    if reading.seeks_labels and not (reading.labelled or reading.options.format):
        refuse_unread_labels(documents, reading.format)
        if reading.format in ("text", "text_files"):
            reading.log.add(_AS_TEXT, documents[0].path)
    units = reading.units or infer_units(documents)
    path, found = path_of(origin), reading.log.gathered()
    return Corpus(documents, path, reading.format, reading.labelled, reading.style, units, found)


def _documents(
    records: Iterable[Record], origin: Path | BinaryIO, reading: Reading
) -> Iterator[Document]:
    document = None
    for document in _with_tags_read(with_ids(records, reading), reading):
        yield document
    if document is None:
        passed = (each for each in reading.log.gathered() if each.informative)
        counted = (each.words()[0] + f" ({each.count:,})" for each in passed)
        cause = tr("; ").join([tr("there are no records"), *counted])
        raise NoRecordsError(cause, "Check that this is the right input.", path_of(origin))


def _with_tags_read(records: Iterator[Record], reading: Reading) -> Iterator[Document]:
    for record in records:
        if isinstance(record, Document):
            yield record
            continue
        rest = [record, *records]  # Only the whole corpus tells its scheme and units.
        tagged = to_documents([item for item in rest if isinstance(item, Sentence)], reading)
        for item in rest:
            yield next(tagged) if isinstance(item, Sentence) else item
