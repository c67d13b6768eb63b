"""PubTator: `ID|t|title`, `ID|a|abstract`, then a line with tabs for each entity and relation."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import TITLE, Reading
from spanwise.formats.io.offsets import Claim, Link, lost, resolve
from spanwise.formats.io.output import Writing, numbered_relations
from spanwise.formats.io.source import BOM, Source
from spanwise.text.document import Document

PASSAGE = re.compile(r"([^|\s]+)\|([taTA])\|(.*)")

_OFFSET = re.compile(r"\s*\d{1,18}\s*")
_LINE_BREAK = re.compile("[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_TITLE_END = re.compile(r"(?<=[.?!]) (?=.)")
_NO_CODE = ("", "-", "-1")
_MORE_CELLS = lost(
    "lost_cells", "a further cell, such as a mention's parts or a relation's novelty, was not kept"
)
_FIRST_MENTIONS = Diagnostic(
    "concept_relations",
    "a relation between two concepts was read as one between their first mentions",
    "PubTator does not say which mentions it joins.",
)
_ENTITY_ADVICE = tr("Write the id, start, end, mention and type, with tabs between.")


@dataclass
class _Article:
    id: str
    line: int
    passages: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    relations: list[tuple[int, list[str]]] = field(default_factory=list)  # Lines and cells.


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
                advice = tr("Put each annotation below its own article's title and abstract.")
                raise source.error("the line's id is not that of the text above", advice, number)
            if cells[1].strip()[:1].isalpha():  # A relation's type is where an entity's start is.
                article.relations.append((number, [cell.strip() for cell in cells[1:]]))
            else:
                article.claims.append(_claim(cells, number, source, reading))
    yield from _finish(article, source, reading)


def write(documents: Iterable[Document], writing: Writing) -> None:
    with writing.open() as write_text:
        for index, document in enumerate(documents):
            writing.leave_out(
                document, "meta", "scores", "tokens", "attributes", "comments", "evidence"
            )
            name = re.sub(rf"[|\s{BOM}]", "_", document.id) or str(index)
            if document.id not in ("", name):
                writing.lose("ids", "white space or | in an id", "written as _", document)
            text = _LINE_BREAK.sub(" ", document.text)
            if text != document.text:
                writing.lose("spacing", "line breaks and tabs", "written as spaces", document)
            title, abstract = [*_TITLE_END.split(text, maxsplit=1), ""][:2]
            rows = ["\t".join([name, *row]) + "\n" for row in _rows(document, text, writing)]
            write_text(f"{name}|t|{title}\n{name}|a|{abstract}\n{''.join(rows)}\n")


def _claim(cells: list[str], number: int, source: Source, reading: Reading) -> Claim:
    _, start, end, mention, entity_type, code, *rest = [*cells, "", ""]
    if not (_OFFSET.fullmatch(start) and _OFFSET.fullmatch(end) and entity_type.strip()):
        raise source.error("the entity lacks an offset or its type", _ENTITY_ADVICE, number)
    if any(rest):
        reading.log.add(_MORE_CELLS, source.name, number)
    reading.labelled = True
    fragment = (int(start.strip()), int(end.strip()))
    facts = {} if code.strip() in _NO_CODE else {"codes": (code.strip(),)}
    return Claim((fragment,), entity_type.strip(), mention or None, number, facts=facts)


def _finish(article: _Article | None, source: Source, reading: Reading) -> Iterator[Document]:
    if not article:
        return
    title, *others = article.passages
    text = " ".join([title, *filter(None, others)])  # Offsets count one space between.
    first = _first_mentions([claim.facts.get("codes", [""])[0] for claim in article.claims])
    links = []
    for number, (kind, head, tail, *rest) in article.relations:
        links.append(Link(first.get(head), first.get(tail), kind, number))
        if head in first and tail in first:
            reading.log.add(_FIRST_MENTIONS, source.name, number)
        if any(rest):
            reading.log.add(_MORE_CELLS, source.name, number)
    entities, relations, meta = resolve(text, article.claims, reading, source.name, links)
    yield Document(text, entities, article.id, None, meta, source.name, article.line, relations)


def _first_mentions(codes: Sequence[str]) -> dict[str, int]:
    """The first entity with each code alone, or else with it among others, as in `D1|D2`."""
    last_first = [(index, code) for index, code in enumerate(codes) if code][::-1]
    shared = {part: index for index, code in last_first for part in re.split("[|,;+]", code)}
    return {**shared, **{code: index for index, code in last_first}}


def _rows(document: Document, text: str, writing: Writing) -> Iterator[list[str]]:
    codes = []
    for span in document.entities:
        if len(span.codes) > 1:
            writing.lose("codes", "several codes apart", "joined by |", document)
        codes.append(
            "|".join(writing.one_word(code, tr("a code"), document) for code in span.codes)
        )
        kind = writing.type_without_spaces(span.type, document)
        yield [str(span.start), str(span.end), text[span.start : span.end], kind, codes[-1]]
    first = _first_mentions(codes)
    rows: dict[tuple[str, str, str], None] = {}
    for head, tail, relation in numbered_relations(document):
        if not (codes[head] and codes[tail] and relation.type[:1].isalpha()):
            writing.lose("relations", "relations of entities with no code", "left out", document)
            continue
        if (first[codes[head]], first[codes[tail]]) != (head, tail):
            writing.lose("ends", "the mentions of relations", "their codes are joined", document)
        rows[writing.type_without_spaces(relation.type, document), codes[head], codes[tail]] = None
    yield from map(list, rows)
