"""A table with a sentence in one column, and all of its tags in another."""

from __future__ import annotations

import re
from typing import Iterator

from spanwise.errors import tr
from spanwise.formats.io.corpus import Reading, ReadOptions, Sentence
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import Table, find_table
from spanwise.formats.tags.tag_reading import looks_like_tag
from spanwise.text.document import Document
from spanwise.text.units import find_units

_CONTROL = re.compile("[\1-\3]")  # PaddleNLP's files have control-B between items.
_TAG = re.compile(r"[^\s,\x01-\x03]+")


def recognises(table: Table, options: ReadOptions) -> bool:
    return len(table.names) > 1 and _columns(table, options) is not None


def read(source: Source, reading: Reading) -> Iterator[Sentence]:
    table = find_table(source, reading.options)
    columns = _columns(table, reading.options)
    if columns is None:
        advice = tr("Name them with --text_column and --tag_column, and give each token one tag.")
        raise source.error("no two columns hold a sentence and its tags", advice)
    id_column = table.find(reading.options.id_column, "--id_column", ["id"])
    others = [i for i in range(len(table.names)) if i not in (*columns, id_column)]
    for row in table.rows(reading):
        with reading.record():
            cells = table.cells(row, columns[0])
            sentence, tags = cells[columns[0]], _TAG.findall(cells[columns[1]])
            tokens = _tokens(sentence, len(tags))
            if len(tokens) != len(tags):
                cause = tr("{} tags for {} tokens", len(tags), len(tokens))
                raise source.error(cause, "Give each token one tag.", row.line)
            record_id = "" if id_column is None else cells[id_column].strip()
            meta = {table.names[i]: cells[i] for i in others if cells[i]}
            is_untokenised = len(sentence.split()) < len(tokens) and max(map(len, tokens)) > 1
            text = sentence.strip() if is_untokenised and not _CONTROL.search(sentence) else None
            yield Sentence(tokens, tags, source.name, row.line, id=record_id, meta=meta, text=text)


def _tokens(sentence: str, count: int) -> list[str]:
    """The sentence cut in a way that gives `count` tokens, if there is one."""
    if _CONTROL.search(sentence):
        return [token or " " for token in _CONTROL.split(sentence)]
    words = sentence.split()
    ways = [words, list(sentence.strip()), list("".join(words))]
    if len(words) != count:
        ways.append([sentence[start:end] for start, end in find_units(Document(sentence), "word")])
    return next((tokens for tokens in ways if len(tokens) == count), ways[len(words) < 2])


def _columns(table: Table, options: ReadOptions) -> tuple[int, int] | None:
    """The sentences' column and the tags': the last that has as many tags as there are tokens."""
    indices = range(len(table.names))
    for tag_column in reversed(indices):
        rows = [(row, _TAG.findall(row[tag_column][:2000])) for row in table.sample[:50]]
        tags = [tag for _, row_tags in rows for tag in row_tags]
        are_tags = 2 * sum(map(looks_like_tag, tags)) > len(tags)
        if len(tags) < 1.5 * len(rows) or not (are_tags or all(map(str.isdigit, tags))):
            continue
        if options.tag_column and table.find(options.tag_column, "--tag_column") != tag_column:
            continue
        named = table.find(options.text_key, "--text_column")
        for column in [
            index for index in indices if index != tag_column and named in (None, index)
        ]:
            matches = sum(len(_tokens(r[column], len(t))) == len(t) > 1 for r, t in rows)
            if 2 * matches >= len(rows) > 0 and (are_tags or len(tags) > 4):
                return column, tag_column
    return None
