"""Hands a file or a folder to the reader of its format."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO, Callable, Iterator, NamedTuple

from spanwise.errors import InputError
from spanwise.formats import (
    brat,
    ccks2017,
    columns,
    doccano,
    json_formats,
    note_table,
    paired,
    plain,
    pubtator,
)
from spanwise.formats.corpus import Reading, Record
from spanwise.formats.detection import detect
from spanwise.formats.folders import list_files
from spanwise.formats.notes import Note
from spanwise.formats.source import Source
from spanwise.formats.splits import splits_named


class _FilePairs(NamedTuple):
    """A format that keeps the text in one file and the labels in another."""

    claims_file: Callable[[Path], bool]
    text_file: Callable[[Path], Path]
    read: Callable[[Path, str, Reading], Iterator[Record]]


_PAIRS = {
    "paired": _FilePairs(paired.claims_file, paired.text_file, paired.read),
    "brat": _FilePairs(brat.claims_file, brat.text_file, brat.read),
    "ccks2017": _FilePairs(ccks2017.claims_file, ccks2017.text_file, ccks2017.read),
}
_SINGLE_FILES: dict[str, Callable[[Source, Reading], Iterator[Record]]] = {
    "columns": columns.read,
    "pubtator": pubtator.read,
    **dict.fromkeys(json_formats.JSON_FORMATS, json_formats.read),
    "notes": note_table.read,
    "text": plain.read,
    "text_files": plain.read_whole,
}
READABLE_FORMATS = (*_PAIRS, *_SINGLE_FILES)

_AS_TEXT = Note(
    "plain_text",
    "no labels were found, so the input was read as plain text",
    "If it has labels, name its format with --from.",
    informative=True,
)
_SKIPPED = Note("file_skipped", "a file of another kind was skipped", informative=True)


def open_records(origin: Path | BinaryIO, reading: Reading, streamed: bool) -> Iterator[Record]:
    """Settles the format, and gives the records as they are asked for."""
    given = reading.options.format
    if given and given not in READABLE_FORMATS:
        raise InputError(f"unknown format {given!r}", f"Use one of {', '.join(READABLE_FORMATS)}.")
    if not isinstance(origin, Path):
        if given in _PAIRS:
            raise InputError(f"the {given} format is a folder of files", "Name the folder.")
        return _read_file(Source(origin, reading, streamed=streamed), reading)
    folder, files = (origin, _files_of(origin)) if origin.is_dir() else (origin.parent, [origin])
    for name, pairs in _PAIRS.items():
        if given == name or (not given and any(map(pairs.claims_file, files))):
            reading.format = name
            return _read_pairs(pairs, folder, files, reading)
    if origin.is_dir():
        records = _read_files(files, reading, streamed)
        return records if streamed else doccano.one_for_each_id(records, reading)
    return _read_file(Source(origin, reading, streamed=streamed), reading)


def _files_of(folder: Path) -> list[Path]:
    own = [path for path in folder.iterdir() if paired.claims_file(path)]
    splits = splits_named(folder)
    if not own and len(splits) > 1:
        advice = f"Name one of them, such as {splits[0]}."
        raise InputError("the folder holds several splits, not one corpus", advice, folder)
    return own or list(list_files(folder))


def _read_pairs(
    pairs: _FilePairs, folder: Path, files: list[Path], reading: Reading
) -> Iterator[Record]:
    texts: dict[Path, None] = {}
    for path in files:
        is_lone_text = pairs is _PAIRS["brat"] and path.suffix.lower() == ".txt"
        if pairs.claims_file(path) or is_lone_text or len(files) == 1:
            texts[pairs.text_file(path)] = None
        else:
            reading.log.add(_SKIPPED, str(path))
    for path in texts:
        yield from pairs.read(path, path.relative_to(folder).with_suffix("").as_posix(), reading)


def _read_file(source: Source, reading: Reading) -> Iterator[Record]:
    reading.format = reading.options.format or detect(source, reading)
    _note_plain_text(source, reading)
    return _SINGLE_FILES[reading.format](source, reading)


def _read_files(files: list[Path], reading: Reading, streamed: bool) -> Iterator[Record]:
    """Files of one format. Plain text in a folder is a document per file."""
    first, empty = None, []
    for path in files:
        source = Source(path, reading, streamed=streamed)
        if not any(map(str.strip, source.head())) and first != "text_files":
            empty.append(source)  # It has no format to tell.
            continue
        name = reading.options.format or detect(source, reading)
        name = "text_files" if name == "text" and not reading.options.format else name
        if first is None:
            first = reading.format = name
            _note_plain_text(source, reading)
        if name != first:
            advice = "Keep one format in the folder, or name it with --from."
            raise source.error(f"the file is {name}, and those before it are {first}", advice)
        for waiting in [*(empty if name == "text_files" else ()), source]:
            yield from _SINGLE_FILES[name](waiting, reading)
        empty = []


def _note_plain_text(source: Source, reading: Reading) -> None:
    options = reading.options
    if reading.format in ("text", "text_files") and not (options.format or options.keep_blank):
        reading.log.add(_AS_TEXT, source.name)
