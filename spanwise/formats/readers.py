"""Hands a file or a folder to the reader of its format."""

from __future__ import annotations

import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats import plain
from spanwise.formats.catalogue import FORMATS, READABLE_FORMATS, FilePairs
from spanwise.formats.detection import detect
from spanwise.formats.io.corpus import Reading, Record
from spanwise.formats.io.folders import is_clutter, list_files, partition_of, without_suffix
from spanwise.formats.io.source import Source
from spanwise.formats.json import doccano, json_formats
from spanwise.formats.splits import splits_named
from spanwise.formats.tables import json_rows
from spanwise.formats.tags import paired
from spanwise.formats.tags.inline_tags import with_inline_tags

_TEXT_HOLDERS = ("text", "text_files", "notes", "jsonl")
_SKIPPED = Diagnostic("other_file", "a file of another kind was skipped", informative=True)
_CLUTTER = Diagnostic(
    "clutter_file",
    "a hidden file, README, script, log, backup or .md file was passed over",
    "If it holds notes, name it by itself, or end its name in .txt.",
    informative=True,
)
_EMPTY = Diagnostic("empty_file", "an empty file was passed over", informative=True)
_ID_TAKEN = Diagnostic(
    "id_taken", "an id was taken in another folder, so it starts with its own", informative=True
)


def open_records(origin: Path | BinaryIO, reading: Reading, streamed: bool) -> Iterator[Record]:
    """Settles the format, and gives the records as they are asked for."""
    given = reading.options.format
    if given and given not in READABLE_FORMATS:
        raise InputError(
            tr("unknown format {!r}", given), tr("Use one of {}.", ", ".join(READABLE_FORMATS))
        )
    if not isinstance(origin, Path):
        if given and FORMATS[given].is_folder:
            raise InputError(tr("the {} format is a folder of files", given), "Name the folder.")
        return _read_file(Source(origin, reading, streamed=streamed), reading)
    folder, listed = (origin, _files_of(origin)) if origin.is_dir() else (origin.parent, [origin])
    files = [path for path in listed if path == origin or not is_clutter(path)]
    for name, format in FORMATS.items():
        pairs = format.pairs
        if pairs and (given == name or (not given and any(map(pairs.claims_file, files)))):
            reading.format = name
            return _read_pairs(pairs, folder, files, reading)
    if origin.is_dir():
        for path in filter(is_clutter, listed):
            reading.log.add(_CLUTTER, str(path))
        records = _read_files(folder, files, reading, streamed)
        records = doccano.one_for_each_id(records, reading, streamed)
        return _distinct(records, folder, files, reading)
    return _read_file(Source(origin, reading, streamed=streamed), reading)


def _files_of(folder: Path) -> list[Path]:
    own = [path for path in folder.iterdir() if paired.claims_file(path)]
    splits = splits_named(folder)
    if not own and len(splits) > 1:
        advice = tr("Name one of them, such as {}.", splits[0])
        raise InputError("the folder holds several splits, not one corpus", advice, folder)
    return own or list(list_files(folder))


def _read_pairs(
    pairs: FilePairs, folder: Path, files: list[Path], reading: Reading
) -> Iterator[Record]:
    texts: dict[Path, None] = {}
    for path in files:
        is_lone_text = reading.format == "brat" and path.suffix.lower() == ".txt"
        if pairs.claims_file(path) or is_lone_text or len(files) == 1:
            texts[pairs.text_file(path)] = None
        else:
            reading.log.add(_SKIPPED, str(path))
    for path in texts:
        name = path.relative_to(folder).with_suffix("").as_posix()
        with reading.record():
            yield from pairs.read(path, name, reading)


def _read_file(source: Source, reading: Reading) -> Iterator[Record]:
    reading.format = reading.options.format or detect(source, reading)
    if reading.format == "text" and not reading.options.format and plain.is_one_note(source):
        reading.format = "text_files"
        reading.log.add(plain.ONE_NOTE, source.name)
    return _read(reading.format, source, reading)


def _read_files(
    folder: Path, files: list[Path], reading: Reading, streamed: bool
) -> Iterator[Record]:
    """Files of one format. Plain text in a folder is a document per file."""
    given, first = reading.options.format, ""
    names = {path: path.relative_to(folder).as_posix() for path in files}
    uses = Counter(map(without_suffix, names.values()))
    empty: list[tuple[Source, str]] = []
    for path, name in names.items():
        name = name if uses[without_suffix(name)] > 1 else without_suffix(name)
        with reading.record():
            source = Source(path, reading, streamed=streamed)
            if not any(map(str.strip, source.head())):
                empty.append((source, name))  # It has no format to tell.
                continue
            format = given or detect(source, reading)
            format = "text_files" if format == "text" and not given else format
            if not first:
                first = reading.format = format
            if format != first:
                advice = tr("Keep one format in the folder, or name it with --from.")
                raise source.error(
                    tr("the file is {}, and those before it are {}", format, first), advice
                )
            yield from _read_empty(empty, first, reading)
            columns = partition_of(path, folder)
            for record in _read(first, source, reading, name):
                yield replace(record, meta={**columns, **record.meta}) if columns else record
    yield from _read_empty(empty, first, reading)


def _read_empty(files: list[tuple[Source, str]], format: str, reading: Reading) -> Iterator[Record]:
    """For prediction, an empty note gets a result. Takes the files off the list."""
    for source, name in files:
        if format == "text_files" and reading.options.keep_blank:
            yield from plain.read_whole(source, reading, name)
        else:
            reading.log.add(_EMPTY, source.name)
    files.clear()


def _read(format: str, source: Source, reading: Reading, name: str = "") -> Iterator[Record]:
    """The records of one file. `name` is its place in a folder."""
    if reading.is_inline:  # The tags may be in any of the formats that hold plain texts.
        holder = detect(source, reading)
        format = holder if holder in _TEXT_HOLDERS else "text"
        format = "text_files" if format == "text" and name else format
    if len(reading.options.text_columns) > 1 and format != "notes":
        cause = tr(
            "the file is {}, and only a table of notes has several texts in a record", format
        )
        raise source.error(cause, "Give --text_column once.")
    is_table = source.has_rows or source.suffix == ".csv"
    if format == "text_files":
        records: Iterator[Record] = plain.read_whole(source, reading, name)
    elif is_table and reading.options.format in json_formats.JSON_FORMATS:
        records = json_rows.read(source, reading)
    else:
        read = FORMATS[format].read
        assert read  # Pairs of files do not come here.
        records = read(source, reading)
    is_xml = source.suffix == ".xml" or "".join(source.head()[:1]).startswith("<?xml")
    may_be_inline = not (reading.options.format or source.is_live or is_xml)
    if reading.is_inline or (may_be_inline and format in _TEXT_HOLDERS):
        return with_inline_tags(records, reading)
    return records


def _distinct(
    records: Iterator[Record], folder: Path, files: list[Path], reading: Reading
) -> Iterator[Record]:
    """Each subfolder may number its records afresh."""
    has_subfolders = len({path.parent for path in files}) > 1
    homes: dict[str, str] = {}
    for record in records:
        if has_subfolders and record.id and record.path and reading.format != "text_files":
            home = sys.intern(os.path.dirname(record.path))
            if homes.setdefault(record.id, home) != home:
                reading.log.add(_ID_TAKEN, record.path, record.line)
                place = Path(home).relative_to(folder).as_posix()
                record = replace(record, id=f"{place}/{record.id}")
        yield record
