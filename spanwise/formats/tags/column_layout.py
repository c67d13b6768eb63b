"""Works out a column file's separator, header and columns from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Sequence

from spanwise.errors import tr
from spanwise.formats.io.cells import (
    DELIMITERS,
    MAX_TITLE_LINES,
    find_chosen,
    find_named,
    plain_name,
)
from spanwise.formats.io.corpus import ReadOptions
from spanwise.formats.io.source import BOM, Source
from spanwise.formats.tags.tag_reading import looks_like_tag

SPACES = " "  # Any run of spaces and tabs.

_WIDE_SPACES = "\u3000"  # Any run of white space at all.
_SAMPLE_LINES = 400
_SAMPLE_WIDTH = 2000
_NO_ROW = re.compile(r"-DOCSTART-|^# \S+ ?[=:] |^sep=.$")
_TOKEN_NAME = re.compile("(token|word|char|character)s?|form|text|字|字符|词|词语|单词")
_TAG_NAME = re.compile(
    "(ner?|bio|iob2?|entity|gold|true|pred|predicted)?(tag|label)s?"
    "|ner?|bio|iob2?|entity|class|gold|true|pred|predicted|prediction|标签|标注|标记"
)
_SENTENCE_NAME = re.compile(
    "(sent|sentence|doc|document)(id|idx|index|no|num|number)?|sid|noteid|句子|句号|句子编号"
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
    blank_rows_part: bool = True  # Not where a column numbers the sentences.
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


def sample_rows(lines: Sequence[str]) -> list[list[str]]:
    """The cells of the first lines, under the separator that suits them best."""
    sample = _sample(lines)
    return _rows(sample, _choose_delimiter(sample))


def names_tokens(header: Sequence[str]) -> bool:
    """Whether a column is named for tokens. `text` could as well be a whole note."""
    return any(plain_name(header[index]) != "text" for index in find_named(header, _TOKEN_NAME))


def names_tags(header: Sequence[str]) -> bool:
    return bool(find_named(header, _TAG_NAME))


def infer_layout(source: Source, options: ReadOptions) -> Layout:
    sample = _sample(source.head())
    delimiter = _choose_delimiter(sample)
    header, rows = _cut_header(_rows(sample, delimiter), options)
    tagged = [row for row in rows if _has_tag(row)]
    if not tagged and len(header) < 2 and 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return Layout("\t", 1, header=header)
    rows = tagged or rows or [list(header)]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = list(zip(*(row for row in rows if len(row) == width)))
    named_width = max(width, len(header))

    def chosen(name: str | None, flag: str) -> list[int]:
        return [find_chosen(header, named_width, name, flag, source.name)] if name else []

    tokens = chosen(options.text_key, "--text_column") or find_named(header, _TOKEN_NAME)
    sentence_ids = chosen(options.id_column, "--id_column") or find_named(header, _SENTENCE_NAME)
    shaped = [index for index in _tag_columns(columns) if index not in tokens]
    named = [index for index in find_named(header, _TAG_NAME) if index in shaped or not shaped]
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
    if not tokens and not free:
        advice = tr("Give each row a token, or name its column with --text_column.")
        raise source.error("no column is left for the tokens", advice)
    id_names = [plain_name(name) for index, name in enumerate(header) if index in sentence_ids]
    return Layout(
        delimiter,
        named_width,
        token=(tokens or free)[0],
        tag=tags[-1] if tags else None,
        header=header,
        sentence_ids=tuple(sentence_ids),
        position=position,
        blank_rows_part=not any(name.startswith(("sent", "sid", "句")) for name in id_names),
        other_tags=len(tags) > 1,
    )


def _sample(lines: Sequence[str]) -> list[str]:
    content = (line.lstrip(BOM) or line for line in lines if line.strip(' \t,;"'))
    kept = (line for line in content if not _NO_ROW.search(line[:_SAMPLE_WIDTH]))
    return [line[:_SAMPLE_WIDTH] for line in islice(kept, _SAMPLE_LINES)]


def _rows(sample: Sequence[str], delimiter: str) -> list[list[str]]:
    rows = ([bare(cell) for cell in split_line(line, delimiter)] for line in sample)
    return [row for row in rows if row]


def _choose_delimiter(sample: Sequence[str]) -> str:
    """The one that sets most tags apart, and else, that cuts most lines."""
    text = "".join(sample)
    candidates = [d for d in DELIMITERS if d in text] + [SPACES]
    if _WIDE_SPACES in text or "\xa0" in text:
        candidates.append(_WIDE_SPACES)
    tagged = {delimiter: _tagged_lines(sample, delimiter) for delimiter in candidates}
    if any(tagged.values()):
        return max(candidates, key=tagged.__getitem__)
    return max(candidates, key=lambda d: sum(len(split_line(line, d)) > 1 for line in sample))


def _has_tag(row: Sequence[str]) -> bool:
    return len(row) > 1 and any(map(looks_like_tag, row))


def _tagged_lines(sample: Sequence[str], delimiter: str) -> int:
    """How many lines have a tag in the same column, among lines of the same width."""
    places: Counter[tuple[int, int]] = Counter()
    for line in sample:
        cells = split_line(line, delimiter)
        if len(cells) > 1:
            places.update((len(cells), i) for i, c in enumerate(cells) if looks_like_tag(bare(c)))
    return max(places.values(), default=0)


def _cut_header(
    rows: list[list[str]], options: ReadOptions
) -> tuple[tuple[str, ...], list[list[str]]]:
    given = (options.text_key, options.tag_column, options.id_column)
    chosen = {plain_name(name) for name in given if name and not name.isdigit()}
    for index, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        tokens, tags = find_named(row, _TOKEN_NAME), find_named(row, _TAG_NAME)
        if _has_tag(row) and not (tokens and tags):
            break
        fits = len(row) > 1 and any(len(row) == len(other) for other in rows[index + 1 :][:3])
        alone = index == 0 and len(row) == 1 and plain_name(row[0]) in ("token", "tokens")
        named = tags or find_named(row, chosen) or (tokens and find_named(row, _SENTENCE_NAME))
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
