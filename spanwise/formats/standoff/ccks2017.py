"""CCKS 2017's originals: `N.txtoriginal.txt` is the text, and `N.txt` lists its entities."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from spanwise.errors import tr
from spanwise.formats.io.corpus import UNANNOTATED, Reading
from spanwise.formats.io.folders import find_sibling
from spanwise.formats.io.offsets import Claim, resolve
from spanwise.formats.io.source import Source
from spanwise.text.document import Document

TEXT_SUFFIX = ".txtoriginal.txt"

# As a spreadsheet saves it again, a cell may be in quotes, and 7 may be 7.0.
_OFFSET = r'"?(\d{1,18})(?:\.0+)?"?'
_ENTITY = re.compile(rf'("?)(.*)\1[\s,;]{_OFFSET}[\s,;]+{_OFFSET}[\s,;]+\1([^\s,;]+)\1[\s,;]*$')


def claims_file(path: Path) -> bool:
    """Whether `path` is either file of a document."""
    return text_file(path).name.lower().endswith(TEXT_SUFFIX)


def text_file(path: Path) -> Path:
    """The text of the document that `path` belongs to."""
    return find_sibling(path, path.stem, TEXT_SUFFIX) or path


def read(text_path: Path, name: str, reading: Reading) -> Iterator[Document]:
    text = Source(text_path, reading).text()
    name = name.rpartition(".")[0] or name
    annotation_path = find_sibling(text_path, text_path.name[: -len(TEXT_SUFFIX)], ".txt")
    if annotation_path is None:
        reading.log.add(UNANNOTATED, str(text_path))
        yield Document(text, id=name, path=str(text_path), line=1)
        return
    reading.labelled = True
    source = Source(annotation_path, reading)
    claims = [_claim(line, number, source) for number, line in source.lines() if line.strip()]
    entities, _, meta = resolve(text, claims, reading, source.name, inclusive=True)
    yield Document(text, entities, name, None, meta, str(text_path), 1)


def _claim(line: str, number: int, source: Source) -> Claim:
    match = _ENTITY.match(line)
    if not match:
        advice = tr("Write its mention, start, inclusive end and type, with tabs between.")
        raise source.error("the line is no entity", advice, number)
    _, mention, start, last, entity_type = match.groups()
    return Claim(((int(start), int(last) + 1),), entity_type, mention, number)
