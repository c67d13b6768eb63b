"""Tells a file's format from its first lines. Its name only settles what they leave open."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Sequence

from spanwise.formats import note_table, pubtator
from spanwise.formats.column_layout import names_tags, names_tokens, sample_rows
from spanwise.formats.corpus import Reading
from spanwise.formats.notes import Note
from spanwise.formats.source import Source
from spanwise.formats.tables import MAX_TITLE_LINES
from spanwise.formats.tag_reading import looks_like_tag
from spanwise.text.document import Document
from spanwise.text.units import infer_units

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_COLUMN_SUFFIXES = (".conll", ".conllu", ".bio", ".bioes", ".bmes", ".bilou", ".iob", ".iob2")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_JSON_START = re.compile(r"""\s*(\{\s*["']|\[\s*\{\s*["'}]|\[\s*\]\s*$)""")
# B-DRUG or DRUG-B, but not B-12 or e-mail.
_OPENING_TAG = re.compile(r"[BISU][-_]\d*\D.*|\d*\D.*[-_][BISU]", re.IGNORECASE)
_LONGEST_TOKEN = 100
_ENOUGH_LINES = 5
_USUAL_WIDTH = 4  # CoNLL-2003's columns.
_ONE_COLUMN = Note(
    "one_column",
    "each line was read as one token of a sentence",
    "Pass --from=columns if that is right, and --from=text if each line is a text.",
)


def detect(source: Source, reading: Reading) -> str:
    """The format's name. Every JSON format is `jsonl` until its records are read."""
    options, head = reading.options, source.head()
    if source.suffix in _JSON_SUFFIXES or _JSON_START.match("\n".join(head[:20])):
        return "jsonl"
    if source.is_live:  # What has arrived so far is too little to tell more.
        return "notes" if options.text_column else "text"
    passages = map(pubtator.PASSAGE.match, head[: MAX_TITLE_LINES + 1])
    if any(passage and passage[2] in "tT" for passage in passages):
        return "pubtator"
    rows = sample_rows(head)
    if not rows:
        return "text"
    is_table = source.suffix in _TABLE_SUFFIXES
    is_tagged = _is_tagged(rows, is_table or all("\t" in line for line in head if line.strip()))
    if options.tag_column or options.tag_names:
        return "columns"
    header = note_table.find_header(source, options)
    if header and (is_table or options.text_column or _heads_table(header, head)):
        # `Note` may be the first token of a file, and `form` a column beside the notes.
        shows_tags = names_tags(header.cells) or any(map(looks_like_tag, header.cells))
        shows_tokens = names_tokens(header.cells) and all(_is_word(c) for r in rows for c in r)
        return "columns" if (is_tagged and shows_tags) or shows_tokens else "notes"
    if is_tagged or _has_column_header(rows, is_table) or source.suffix in _COLUMN_SUFFIXES:
        return "columns"
    if options.text_column:
        return "notes"
    if _is_one_column(rows, is_table):
        reading.log.add(_ONE_COLUMN, source.name)
        return "columns"
    if is_table and 2 * sum(len(row) > 1 for row in rows) > len(rows):
        # Short cells are tokens with unknown tags, which their reader names.
        is_short = all(len(row) <= _USUAL_WIDTH and all(map(_is_word, row)) for row in rows)
        return "columns" if is_short and source.suffix != ".csv" else "notes"
    return "text"


def _is_tagged(rows: Sequence[Sequence[str]], is_table: bool) -> bool:
    """Whether tags fill a column. `hepatitis B` and `took L-dopa` are only lines of text."""
    columns: dict[tuple[int, int], list[str]] = defaultdict(list)
    for row in rows:
        for index, cell in enumerate(row if len(row) > 1 else ()):
            if looks_like_tag(cell):
                columns[len(row), index].append(cell)
    if not columns:
        return False
    (width, column), tags = max(columns.items(), key=lambda item: (len(item[1]), item[0]))
    opening = list(filter(_OPENING_TAG.fullmatch, tags))
    outside = sum(tag in ("O", "o") for tag in tags)
    is_last = column == width - 1
    if 2 * len(tags) < len(rows):  # Most tags are missing or unknown, which the reader will name.
        return bool(opening) and is_last and all(len(row) <= 2 for row in rows)
    if is_table or outside >= _ENOUGH_LINES or (opening and (outside or len(tags) > 2)):
        return True
    # In a line or two, `B-cell` is likelier a word.
    if width == 2 and is_last:
        return bool(opening) or outside > 1 or (outside > 0 and all(len(r) == 2 for r in rows))
    is_placed = len(tags) > 1 or (is_last and width <= _USUAL_WIDTH)
    return is_placed and any(map(_is_capitalised, opening))


def _has_column_header(rows: Sequence[Sequence[str]], is_table: bool) -> bool:
    """Whether a row names the tokens' column, and is no sentence with `word` or `form` in it."""
    return any(
        names_tokens(row)
        and (is_table or (len(row) == 2 and names_tags(row)))
        and all(len(other) <= len(row) <= _USUAL_WIDTH for other in rows[index:])
        for index, row in enumerate(rows[: MAX_TITLE_LINES + 1])
    )


def _heads_table(header: note_table.Header, head: Sequence[str]) -> bool:
    """Whether a file with another suffix starts with names, and has as many cells below."""
    lines = [line for line in head if line.strip()][:2]
    is_named = (
        len(header.cells) > 1 and header.cells[0] in lines[0] and all(map(_is_word, header.cells))
    )
    return is_named and all(line.count(header.delimiter) >= len(header.cells) - 1 for line in lines)


def _is_capitalised(tag: str) -> bool:
    return not (tag[2:] if tag[1] in "-_" else tag[:-2]).islower()


def _is_word(cell: str) -> bool:
    return len(cell) <= _LONGEST_TOKEN and len(cell.split()) <= 1


def _is_one_column(rows: Sequence[Sequence[str]], is_table: bool) -> bool:
    """Short lines of Chinese have no spaces either, so a list of tokens must show more."""
    tokens = [row[0] for row in rows]
    if not all(map(_is_word, tokens)) or 10 * sum(len(row) > 1 for row in rows) > len(rows):
        return False
    is_long = is_table or len(tokens) >= _ENOUGH_LINES
    if 10 * sum(len(token) == 1 for token in tokens) >= 9 * len(tokens):
        return is_long
    is_chinese = infer_units([Document("\n".join(tokens))]) == "char"
    return not is_chinese and (is_table or (is_long and not {".", "?", "!"}.isdisjoint(tokens)))
