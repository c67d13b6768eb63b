"""brat standoff: `NAME.txt` is the text, and `NAME.ann` has a line for each annotation."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import UNANNOTATED, Reading
from spanwise.formats.io.folders import find_sibling, is_clutter
from spanwise.formats.io.offsets import Claim, Link, resolve
from spanwise.formats.io.output import Writing, protect_bom
from spanwise.formats.io.source import BOM, Source
from spanwise.formats.standoff.brat_facts import FACT, fact_lines, read_facts
from spanwise.text.document import Document

_FRAGMENT = r"\d{1,18}[ \t]+\d{1,18}"
_ENTITY = re.compile(
    rf"([Tt]\S*)\s+(\S[^\t]{{0,200}}?)[ \t]+({_FRAGMENT}(?: ?; ?{_FRAGMENT})*)(?:[ \t](.*))?$"
)
_WITHIN_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_UNSAFE_IN_NAME = re.compile(r"[^\w.-]|\.$")
_LONGEST_NAME = 60  # Characters: at four bytes each, still within a file system's 255.
_OTHER_FILES = Diagnostic(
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
        raise InputError("the text is missing", tr("Put {}.txt beside this file.", path.stem), path)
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
    claims, links = _annotations(source, text, reading)
    entities, relations, meta = resolve(text, claims, reading, source.name, links)
    yield Document(text, entities, name, None, meta, str(text_path), 1, relations)


def write(documents: Iterable[Document], writing: Writing) -> None:
    folder = writing.folder()
    taken: set[str] = set()
    for index, document in enumerate(documents):
        name = _file_name(document.id or str(index), taken)
        if document.id not in ("", name):
            writing.lose("ids", "an id that is no unique file name", "renamed", document)
        writing.leave_out(document, "meta", "scores", "tokens", "evidence")
        with writing.open(f"{name}.txt") as write_text:
            write_text(protect_bom(document.text))
        with writing.open(f"{name}.ann") as write_text:
            write_text("".join(_lines(document, writing)))
    for path in sorted(folder.glob("*.ann")):
        if path.stem.lower() not in taken:
            writing.log.add(_OTHER_FILES, str(path))


def _partner(path: Path, suffix: str) -> Path | None:
    return find_sibling(path, path.stem, suffix)


def _annotations(source: Source, text: str, reading: Reading) -> tuple[list[Claim], list[Link]]:
    claims: list[Claim] = []
    ids, facts = [], []
    for number, raw_line in source.lines():
        line = raw_line.lstrip(BOM + " ")
        match = _ENTITY.match(line)
        if match:
            name, entity_type, listed, mention = match.groups()
            ids.append(name)
            offsets = [int(offset) for offset in listed.replace(";", " ").split()]
            fragments = tuple(zip(offsets[::2], offsets[1::2]))
            mention = mention if mention and mention.strip() else None
            claims.append(Claim(fragments, entity_type, mention, number))
        elif claims and _continues(claims[-1], line, text):
            claims[-1] = replace(claims[-1], mention=f"{claims[-1].mention} {line}")
        elif FACT.match(line):
            facts.append((number, line))
        elif line.strip():
            advice = tr("Write an entity as T1, a tab, TYPE START END, a tab and its text.")
            raise source.error("the line is no brat annotation", advice, number)
    return claims, read_facts(facts, ids, claims, reading.log, source.name) if facts else []


def _continues(claim: Claim, line: str, text: str) -> bool:
    """Some tools copy a line break into the mention, which cuts its line in two."""
    covered = text[claim.fragments[0][0] : claim.fragments[-1][1]]
    return claim.mention is not None and line.strip() in map(str.strip, covered.splitlines()[1:])


def _lines(document: Document, writing: Writing) -> Iterator[str]:
    ids = {}
    for index, span in enumerate(document.entities):
        # brat refuses a line break inside a fragment.
        parts = list(_WITHIN_LINE.finditer(document.text, span.start, span.end))
        if not parts:
            writing.lose("blank", "an entity of only white space", "left out", document)
            continue
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        mention = " ".join(part[0] for part in parts)
        entity_type = writing.type_without_spaces(span.type, document)
        ids[index] = f"T{index + 1}"
        yield f"{ids[index]}\t{entity_type} {offsets}\t{mention}\n"
    yield from fact_lines(document, ids, writing)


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
