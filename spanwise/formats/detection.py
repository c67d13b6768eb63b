"""Tells a file's format from its first lines. Its name only settles what they leave open."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.formats.catalogue import FORMATS
from spanwise.formats.io.cells import MAX_TITLE_LINES, find_named, plain_name
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import PROSE_WORDS, TEXT_NAMES, Table, count_words, find_table
from spanwise.formats.standoff import pubtator
from spanwise.formats.tags import tagged_lines
from spanwise.formats.tags.column_layout import names_tags, names_tokens, sample_rows
from spanwise.formats.tags.label_marks import has_tagged_words
from spanwise.formats.tags.tag_reading import looks_like_tag
from spanwise.text.document import Document
from spanwise.text.units import infer_units

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_COLUMN_SUFFIXES = set(FORMATS["columns"].suffixes).difference(_TABLE_SUFFIXES)
_JSON_START = re.compile(r"""\s*(\{\s*["']|\[\s*\{\s*["'}]|\[\s*\]\s*$)""")
# B-DRUG or DRUG-B, but not B-12 or e-mail.
_OPENING_TAG = re.compile(r"[BISU][-_]\d*\D.*|\d*\D.*[-_][BISU]", re.IGNORECASE)
_ONE_TAG = re.compile(r"O|[BIMESLU][-_][^\W\d][\w-]*|[^\W\d][\w-]*[-_][BIMESLU]")
_LONGEST_TOKEN = 100
_ENOUGH_LINES = 5
_USUAL_WIDTH = 4  # CoNLL-2003's columns.
_ONE_COLUMN = Diagnostic(
    "one_column",
    "each line was read as one token of a sentence",
    "Pass --from=columns if that is right, and --from=text if each line is a text.",
)


def detect(source: Source, reading: Reading) -> str:
    """The format's name. Every JSON format is `jsonl` until its records are read."""
    options, head = reading.options, source.head()
    if source.kind == "docx":
        return "text_files"
    is_json = source.suffix in FORMATS["jsonl"].suffixes or _JSON_START.match("\n".join(head[:20]))
    if is_json and not source.has_rows:
        return "jsonl"
    if options.mentions_from and options.seeks != "text" and source.suffix not in _COLUMN_SUFFIXES:
        return "sheet"
    if source.is_live:  # What has arrived so far is too little to tell more.
        return "notes" if options.text_column else "text"
    passages = map(pubtator.PASSAGE.match, head[: MAX_TITLE_LINES + 1])
    if any(passage and passage[2] in "tT" for passage in passages):
        return "pubtator"
    rows = sample_rows(head)
    if not rows:
        return "notes" if source.has_rows else "text"
    table = find_table(source, options)
    # Asked first: read as CSV, a token that is a quote would swallow the rows after it.
    if _are_tagged_tokens(rows):
        return "tagged_lines" if tagged_lines.recognises(table, options) else "columns"
    for name, format in FORMATS.items():
        if format.recognises and format.recognises(table, options):
            return name
    if options.tag_column or options.tag_names:
        return "columns"
    if source.suffix != ".csv" and has_tagged_words(head[0][:2000]) and " " in head[0].strip():
        return "text"  # Its bars part no columns. The corpus is refused once it has been read.
    return _tokens_or_text(rows, table, reading)


def _tokens_or_text(rows: Sequence[Sequence[str]], table: Table, reading: Reading) -> str:
    """Whether each row is a token, a note, or only a line."""
    source, header, options = table.source, table.header, reading.options
    is_table = source.suffix in _TABLE_SUFFIXES or source.has_rows
    has_tabs = all("\t" in line for line in source.head() if line.strip())
    is_tagged = _is_tagged(rows, is_table or has_tabs)
    # Beside whole notes, O and B are blood types, and B-wing is a ward.
    if is_tagged and table.has_prose() and len(table.names) > 1:
        cells = (cell.strip() for row in table.sample for cell in row)
        is_tagged = (not header or names_tags(header)) and any(map(_OPENING_TAG.fullmatch, cells))
    is_named = bool(find_named(header, [*TEXT_NAMES, *map(plain_name, options.text_columns)]))
    if header and (is_table or options.text_column or _heads_table(table, is_named)):
        # `Note` may be the first token of a file, and `form` a column beside the notes.
        shows_tags = names_tags(header) or any(map(looks_like_tag, header))
        shows_tags |= not is_named and any(_OPENING_TAG.fullmatch(c) for r in rows for c in r)
        shows_tokens = names_tokens(header) and all(_is_word(c) for r in rows for c in r)
        return "columns" if (is_tagged and shows_tags) or shows_tokens else "notes"
    if is_tagged or _has_column_header(rows, is_table) or source.suffix in _COLUMN_SUFFIXES:
        return "columns"
    if options.text_column:
        return "notes"
    if _is_one_column(rows, is_table):
        reading.log.add(_ONE_COLUMN, source.name)
        return "columns"
    if is_table and len(table.names) > 1:
        # Short cells are tokens with unknown tags, which their reader names.
        is_short = all(len(row) <= _USUAL_WIDTH and all(map(_is_word, row)) for row in rows)
        is_short &= len(rows) > 1  # One row is a header.
        return (
            "columns" if is_short and source.suffix != ".csv" and not table.has_prose() else "notes"
        )
    is_quoted = is_table and any(line.startswith('"') for line in source.head())
    return "notes" if source.has_rows or is_quoted else "text"


def _are_tagged_tokens(rows: Sequence[Sequence[str]]) -> bool:
    """Whether it is beyond doubt: nearly every row has only words, and ends in one tag."""
    if find_named(rows[0], TEXT_NAMES) and not (names_tags(rows[0]) or looks_like_tag(rows[0][-1])):
        return False  # Short notes, and a ward such as B-East.
    tags = [row[-1] for row in rows if len(row) > 1 and _ONE_TAG.fullmatch(row[-1])]
    words = sum(count_words(cell) >= PROSE_WORDS for row in rows for cell in row)
    is_typed = any(len(tag) > 1 for tag in tags)
    return is_typed and len(tags) >= 0.8 * len(rows) > 1 and 4 * words < len(rows)


def _is_tagged(rows: Sequence[Sequence[str]], is_table: bool) -> bool:
    """Whether tags fill a column. `hepatitis B` and `took L-dopa` are only lines of text."""
    columns: dict[tuple[int, int], list[str]] = defaultdict(list)
    for row in rows:
        is_sentence = not is_table and any(len(cell.split()) > _USUAL_WIDTH for cell in row)
        for index, cell in enumerate(row if len(row) > 1 and not is_sentence else ()):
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


def _heads_table(table: Table, is_named: bool) -> bool:
    """Whether a file with another suffix starts with names, and has as many cells below."""
    width, header = len(table.header), table.header
    lines = [line for line in table.source.head() if line.strip()]
    if is_named and all(map(_is_word, header)) and not table.titles:
        lines = lines[:2]
    elif len(table.sample) > 1 and table.has_prose():  # More than a note that starts with a form.
        lines = [line for line in lines[table.titles :] if line.count('"') % 2 == 0]
        if not any(
            all(re.fullmatch(r"\w*\d\s*", r[i]) for r in table.sample) for i in range(width)
        ):
            return False
    else:
        return False
    return width > 1 and all(line.count(table.delimiter) >= width - 1 for line in lines)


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
