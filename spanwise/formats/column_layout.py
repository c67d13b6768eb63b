"""Works out a column file's separator, header and columns from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from typing import Sequence

from spanwise.formats.corpus import ReadOptions
from spanwise.formats.source import BOM, Source
from spanwise.formats.tables import DELIMITERS, find_chosen, find_named, plain_name
from spanwise.formats.tag_reading import looks_like_tag

SPACES = " "  # Any run of spaces and tabs.
MAX_TITLE_LINES = 5

_WIDE_SPACES = "\u3000"  # Any run of white space at all.
_SAMPLE_LINES = 400
_TOKEN_NAMES = frozenset(
    "token tokens word words char chars character characters form text 字 字符 词 词语 单词".split()
)
_TAG_NAMES = frozenset(
    "tag tags label labels ner ne nertag nertags nerlabel netag bio biotag biolabel iob iobtag "
    "entity entitytag class gold true pred predicted prediction 标签 标注 标记".split()
)
_SENTENCE_NAMES = frozenset(
    "sentence sent sentenceid sentid sentenceidx sentenceindex sentenceno sentencenum "
    "sentencenumber sid doc document docid documentid noteid 句子 句号 句子编号".split()
)
_CHUNK_TAG = re.compile(r"O$|[BIES]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)$")


@dataclass(frozen=True)
class Layout:
    """Where a column file keeps what. Columns count from 0."""

    delimiter: str
    width: int
    token: int = 0
    tag: int | None = None
    header: tuple[str, ...] = ()
    sentence_ids: tuple[int, ...] = ()  # A change in one of these starts a sentence.
    position: int | None = None  # Counts the tokens of each sentence.
    other_tags: bool = False  # Another column could be the tags.


def split_line(line: str, delimiter: str) -> list[str]:
    """A line's cells, without the empty ones at its end."""
    if delimiter == SPACES:
        return [cell for cell in line.replace("\t", " ").split(" ") if cell]
    if delimiter == _WIDE_SPACES:
        return line.split()
    cells = line.split(delimiter)
    # With tabs, a quote is usually a token. The reader decides that from the whole file.
    if '"' in line and delimiter != "\t":
        try:
            cells = next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            cells = line.split(delimiter)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def bare(cell: str) -> str:
    """A tag or a name, without padding or quotes."""
    cell = cell.strip()
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell


def tagged_share(lines: Sequence[str]) -> float:
    """The share of lines that have a token and a tag, under the separator that suits them best."""
    sample = _sample(lines)
    return max(_tagged_lines(sample, d) for d in _candidates(sample)) / max(1, len(sample))


def has_column_header(lines: Sequence[str]) -> bool:
    """Whether one of the first lines names a column of tokens and a column of tags."""
    return any(
        find_named(cells, _TOKEN_NAMES - {"text"}) and find_named(cells, _TAG_NAMES)
        for line in _sample(lines)[: MAX_TITLE_LINES + 1]
        for cells in (split_line(line, delimiter) for delimiter in DELIMITERS)
    )


def infer_layout(source: Source, options: ReadOptions) -> Layout:
    sample = _sample(source.head())
    delimiter = max(
        _candidates(sample),
        key=lambda d: (_tagged_lines(sample, d), sum(len(split_line(x, d)) > 1 for x in sample)),
    )
    if _tagged_lines(sample, "\t") >= 0.9 * _tagged_lines(sample, delimiter) > 0 and all(
        "\t" in line or not _tagged_lines([line], delimiter) for line in sample
    ):
        delimiter = "\t"
    rows = [[bare(cell) for cell in split_line(line, delimiter)] for line in sample]
    header, rows = _cut_header([row for row in rows if row], options)
    tagged = [row for row in rows if _has_tag(row)]
    if not tagged and len(header) < 2 and 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return Layout("\t", 1, header=header)
    rows = tagged or rows or [list(header)]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = list(zip(*(row for row in rows if len(row) == width)))
    named_width = max(width, len(header))

    def chosen(name: str | None, flag: str) -> list[int]:
        return [find_chosen(header, named_width, name, flag, source)] if name else []

    tokens = chosen(options.text_column, "--text_column") or find_named(header, _TOKEN_NAMES)
    sentence_ids = chosen(options.id_column, "--id_column") or find_named(header, _SENTENCE_NAMES)
    shaped = [index for index in _tag_columns(columns) if index not in tokens]
    named = [index for index in find_named(header, _TAG_NAMES) if index in shaped or not shaped]
    tags = chosen(options.tag_column, "--tag_column") or named or shaped
    if not tags and not (header and tokens):
        tags = [width - 1]
    free = [index for index in range(width) if index not in (*tags[-1:], *sentence_ids)]
    position = None
    while not tokens and len(free) > 1 and all(cell.isdigit() for cell in columns[free[0]]):
        position = free.pop(0)  # The token comes after the columns that number it.
    if position is None and header:
        position = next(iter(find_named(header, {"id"})), None)
    if position is not None and not sentence_ids and _repeats(columns[position:]):
        sentence_ids, position = [position], None
    token = (tokens or free or [0])[0]
    tag = tags[-1] if tags else None
    return Layout(
        delimiter, named_width, token, tag, header, tuple(sentence_ids), position, len(tags) > 1
    )


def _sample(lines: Sequence[str]) -> list[str]:
    content = (line.lstrip(BOM) or line for line in lines if line.strip(' \t,;"'))
    return [line for line in content if "-DOCSTART-" not in line][:_SAMPLE_LINES]


def _candidates(sample: Sequence[str]) -> list[str]:
    text = "".join(sample)
    present = [d for d in (*DELIMITERS, SPACES) if d in text]
    return [*present, _WIDE_SPACES] if _WIDE_SPACES in text or "\xa0" in text else present or ["\t"]


def _has_tag(row: Sequence[str]) -> bool:
    return len(row) > 1 and any(map(looks_like_tag, row))


def _tagged_lines(sample: Sequence[str], delimiter: str) -> int:
    """How many lines have a tag in the same column, among lines of the same width."""
    places: Counter[tuple[int, int]] = Counter()
    for line in sample:
        cells = split_line(line[:2000], delimiter)
        if len(cells) > 1:
            places.update((len(cells), i) for i, c in enumerate(cells) if looks_like_tag(bare(c)))
    return max(places.values(), default=0)


def _cut_header(
    rows: list[list[str]], options: ReadOptions
) -> tuple[tuple[str, ...], list[list[str]]]:
    given = (options.text_column, options.tag_column, options.id_column)
    chosen = {plain_name(name) for name in given if name and not name.isdigit()}
    for index, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        tokens, tags = find_named(row, _TOKEN_NAMES), find_named(row, _TAG_NAMES)
        if _has_tag(row) and not (tokens and tags):
            break
        fits = len(row) > 1 and any(len(row) == len(other) for other in rows[index + 1 :][:3])
        alone = index == 0 and len(row) == 1 and plain_name(row[0]) in ("token", "tokens")
        named = tags or find_named(row, chosen) or (tokens and find_named(row, _SENTENCE_NAMES))
        if (tokens and tags and len(row) < 4) or (fits and named) or alone:
            return tuple(row), rows[index + 1 :]
    return (), rows


def _tag_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns that are mostly tags, less those of phrase chunks if that leaves any."""
    found = [
        i for i, cells in enumerate(columns) if 2 * sum(map(looks_like_tag, cells)) >= len(cells)
    ]
    if len(found) > 1 and found[0] == 0:
        found = found[1:]  # Tokens such as O and B only look like tags.
    entities = [
        index
        for index in found
        if set(columns[index]) == {"O"} or not all(map(_CHUNK_TAG.match, columns[index]))
    ]
    return entities or found


def _repeats(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the first of `columns` mostly stays the same from row to row."""
    cells = columns[0] if columns else ()
    return 3 * sum(a == b for a, b in zip(cells, cells[1:])) > len(cells)
