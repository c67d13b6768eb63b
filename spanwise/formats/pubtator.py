"""PubTator: `ID|t|title`, `ID|a|abstract`, then a line with tabs for each entity."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator

from spanwise.formats.corpus import Reading
from spanwise.formats.notes import NOT_ENTITIES, TITLE, Note
from spanwise.formats.offsets import Claim, resolve
from spanwise.formats.source import BOM, Source
from spanwise.text.document import Document

PASSAGE = re.compile(r"([^|\s]+)\|([taTA])\|(.*)")

_OFFSET = re.compile(r"\s*\d{1,18}\s*")
_CONCEPT = Note("concept_ids", "an entity's concept id was not kept", informative=True)
_ENTITY_ADVICE = "Write the id, start, end, mention and type, with tabs between."


@dataclass
class _Article:
    id: str
    line: int
    passages: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)


def read(source: Source, reading: Reading) -> Iterator[Document]:
    article = None
    for number, raw_line in source.lines():
        line = raw_line.lstrip(BOM)
        passage = PASSAGE.match(line)
        if passage:
            article_id, kind, text = passage.groups()
            if article is None or article.id != article_id or kind in "tT":
                yield from _finish(article, source, reading)
                article = _Article(article_id, number)
            article.passages.append(text.rstrip("\t"))
        elif line.strip() and article is None and "\t" not in line.strip():
            reading.log.add(TITLE, source.name, number)
        elif line.strip():
            cells = line.strip().split("\t")
            if len(cells) < 4:
                raise source.error("the line is no passage or entity", _ENTITY_ADVICE, number)
            if article is None or cells[0].strip() != article.id:
                advice = "Put each annotation below its own article's title and abstract."
                raise source.error("the line's id is not that of the text above", advice, number)
            article.claims += _claims(cells, number, source, reading)
    yield from _finish(article, source, reading)


def _claims(cells: list[str], number: int, source: Source, reading: Reading) -> Iterator[Claim]:
    _, start, end, mention, *rest = cells
    if start.strip()[:1].isalpha():  # A relation has its type where an entity has its start.
        reading.log.add(NOT_ENTITIES, source.name, number)
        return
    if not (_OFFSET.fullmatch(start) and _OFFSET.fullmatch(end) and rest and rest[0].strip()):
        raise source.error("the entity lacks an offset or its type", _ENTITY_ADVICE, number)
    if rest[1:]:
        reading.log.add(_CONCEPT, source.name, number)
    reading.labelled = True
    fragment = (int(start.strip()), int(end.strip()))
    yield Claim((fragment,), rest[0].strip(), mention or None, number)


def _finish(article: _Article | None, source: Source, reading: Reading) -> Iterator[Document]:
    if article:
        title, *others = article.passages
        text = " ".join([title, *filter(None, others)])  # Offsets count one space between.
        entities = resolve(text, article.claims, reading.log, source.name)
        yield Document(text, entities, article.id, path=source.name, line=article.line)
