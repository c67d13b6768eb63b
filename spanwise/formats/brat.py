"""brat standoff: `NAME.txt` is the text, and `NAME.ann` has a line for each annotation."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from spanwise.errors import InputError
from spanwise.formats.corpus import Reading
from spanwise.formats.folders import find_sibling, is_clutter
from spanwise.formats.notes import NOT_ENTITIES, UNANNOTATED, Note
from spanwise.formats.offsets import Claim, resolve
from spanwise.formats.output import FACTS, Writing, protect_bom
from spanwise.formats.source import BOM, Source
from spanwise.text.document import Document

_FRAGMENT = r"\d{1,18}[ \t]+\d{1,18}"
_ENTITY = re.compile(
    rf"[Tt]\S*\s+(\S[^\t]{{0,200}}?)[ \t]+({_FRAGMENT}(?: ?; ?{_FRAGMENT})*)(?:[ \t](.*))?$"
)
_OTHER_ANNOTATION = re.compile(r"(?:[AEMNR]\d\S*|\*)\s|#")
_WITHIN_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_UNSAFE_IN_NAME = re.compile(r"[^\w.-]|\.$")
_LONGEST_NAME = 60  # Characters: at four bytes each, still within a file system's 255.
_OTHER_FILES = Note(
    "other_files",
    "the folder holds other .ann files, which were left in place",
    "They will be read with these. Remove them, or write to an empty folder.",
)


def claims_file(path: Path) -> bool:
    """Whether `path` is either file of a document."""
    suffix = path.suffix.lower()
    return suffix == ".ann" or (suffix == ".txt" and _partner(path, ".ann") is not None)


def text_file(path: Path) -> Path:
    """The text of the document that `path` belongs to."""
    text_path = _partner(path, ".txt") if path.suffix.lower() == ".ann" else path
    if text_path is None:
        raise InputError("the text is missing", f"Put {path.stem}.txt beside this file.", path)
    return text_path


def read(text_path: Path, name: str, reading: Reading) -> Iterator[Document]:
    text = Source(text_path, reading).text()
    annotation_path = _partner(text_path, ".ann")
    if annotation_path is None:
        reading.log.add(UNANNOTATED, str(text_path))
        yield Document(text, id=name, path=str(text_path), line=1)
        return
    reading.labelled = True
    source = Source(annotation_path, reading)
    entities = resolve(text, _claims(source, text, reading), reading.log, source.name)
    yield Document(text, entities, name, path=str(text_path), line=1)


def write(documents: Iterable[Document], writing: Writing) -> None:
    folder = writing.folder()
    taken: set[str] = set()
    for index, document in enumerate(documents):
        name = _file_name(document.id or str(index), taken)
        if document.id not in ("", name):
            writing.lose("ids", "an id that is no unique file name", "renamed", document)
        writing.leave_out(document, "meta", "scores", "tokens", *FACTS)
        with writing.open(f"{name}.txt") as write_text:
            write_text(protect_bom(document.text))
        with writing.open(f"{name}.ann") as write_text:
            write_text("".join(_entity_lines(document, writing)))
    for path in sorted(folder.glob("*.ann")):
        if path.stem.lower() not in taken:
            writing.log.add(_OTHER_FILES, str(path))


def _partner(path: Path, suffix: str) -> Path | None:
    return find_sibling(path, path.stem, suffix)


def _claims(source: Source, text: str, reading: Reading) -> list[Claim]:
    claims: list[Claim] = []
    for number, raw_line in source.lines():
        line = raw_line.lstrip(BOM + " ")
        match = _ENTITY.match(line)
        if match:
            entity_type, listed, mention = match.groups()
            offsets = [int(offset) for offset in listed.replace(";", " ").split()]
            fragments = tuple(zip(offsets[::2], offsets[1::2]))
            mention = mention if mention and mention.strip() else None
            claims.append(Claim(fragments, entity_type, mention, number))
        elif _OTHER_ANNOTATION.match(line):
            reading.log.add(NOT_ENTITIES, source.name, number)
        elif claims and _continues(claims[-1], line, text):
            claims[-1] = replace(claims[-1], mention=f"{claims[-1].mention} {line}")
        elif line.strip():
            advice = "Write an entity as T1, a tab, TYPE START END, a tab and its text."
            raise source.error("the line is no brat annotation", advice, number)
    return claims


def _continues(claim: Claim, line: str, text: str) -> bool:
    """Some tools copy a line break into the mention, which cuts its line in two."""
    covered = text[claim.fragments[0][0] : claim.fragments[-1][1]]
    return claim.mention is not None and line.strip() in map(str.strip, covered.splitlines()[1:])


def _entity_lines(document: Document, writing: Writing) -> Iterator[str]:
    for number, span in enumerate(document.entities, 1):
        # brat refuses a line break inside a fragment.
        parts = list(_WITHIN_LINE.finditer(document.text, span.start, span.end))
        if not parts:
            writing.lose("blank", "an entity of only white space", "left out", document)
            continue
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        mention = " ".join(part[0] for part in parts)
        entity_type = writing.type_without_spaces(span.type, document)
        yield f"T{number}\t{entity_type} {offsets}\t{mention}\n"


def _file_name(record_id: str, taken: set[str]) -> str:
    """A name that stays inside the folder, is read back, and differs by more than case."""
    name = stem = _UNSAFE_IN_NAME.sub("_", record_id[:_LONGEST_NAME])
    if is_clutter(Path(f"{name}.txt")) or name.lower() in ("token_data", "label_data"):
        name = stem = f"_{name}"
    copy = len(taken)
    while name.lower() in taken:
        name, copy = f"{stem}_{copy}", copy + 1
    taken.add(name.lower())
    return name
