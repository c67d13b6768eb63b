"""Works out whether a table has a row for each entity, and which column holds what."""

from __future__ import annotations

import re
from typing import NamedTuple

from spanwise.errors import tr
from spanwise.formats.io.cells import plain_name
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.tables import Table, count_words
from spanwise.formats.tables.note_table import find_text
from spanwise.formats.tags.tag_reading import looks_like_tag
from spanwise.formats.tags.usual_types import USUAL_TYPE

_OWNER = "(?:entity|ent|span|char|mention|pos|offset|label|ner|实体)?"
_PLACE = "(?:offset|pos|position|idx|index|char)?"
_NAMES = {
    "start": f"{_OWNER}(?:start|begin|from){_PLACE}|{_OWNER}(?:起始|开始|起点)(?:位置|下标|索引)?",
    "end": f"{_OWNER}(?:end|stop|to){_PLACE}|{_OWNER}(?:结束|终止|终点)(?:位置|下标|索引)?",
    "type": f"{_OWNER}(?:type|label|category|class|tag|group|类型|类别|标签)",
    "mention": "(?:entity|mention|span)(?:text|name)?|实体(?:名称?|文本|内容)?|word|term",
}
_BOTH_OFFSETS = re.compile(f"{_OWNER}(?:span|offsets?|positions?|位置)")
_USUAL_WIDTHS = range(4, 13)
_OUR_CSV = ["id", "start", "end", "type", "text", "score"]
_OFFSET = re.compile(r"(\d{1,7})(?:\.0)?")  # pandas writes 7.0 in a column with gaps.
_OFFSETS = re.compile(r"\W?\d{1,7}(\W{1,2}\d{1,7})?\W?$")
_ADVICE = tr(
    "Name its columns with --start_column, --end_column and --type_column. "
    "If it has no labels, pass --from=notes."
)


class EntityColumns(NamedTuple):
    start: int | None
    end: int | None
    type: int | None
    mention: int | None

    def are_enough(self) -> bool:
        is_placed = self.mention is not None or None not in (self.start, self.end)
        return is_placed and self.type is not None


def recognises(table: Table, options: ReadOptions) -> bool:
    columns = _named(table, options)
    if columns.type is not None and _has_tags(table, columns.type):
        return False  # A row for each token.
    if options.seeks == "text" and not columns.are_enough():
        return False  # Prediction needs no labels, so it has no reason to refuse them.
    if columns.start is not None and columns.end is not None:
        if options.start_column or table.names[:6] == _OUR_CSV:
            return True
        if _fit(table, columns.start, columns.end) or _has_usual_types(table):
            return True
    for index, name in enumerate(table.header if columns.type is not None else ()):
        cells = table.column(index)
        if _BOTH_OFFSETS.fullmatch(plain_name(name)) and cells and all(map(_OFFSETS.match, cells)):
            return True
    if columns.type is not None and columns.mention is not None and len(table.names) > 2:
        return any(_contains(table, index, columns.mention) for index in range(len(table.names)))
    return any(_are_offsets(table, index, index + 1) for index in range(len(table.names) - 1))


def _named(table: Table, options: ReadOptions) -> EntityColumns:
    def find(part: str) -> int | None:
        names = [plain_name(name) for name in table.header]
        fitting = [name for name in names if re.fullmatch(_NAMES[part], name)]
        return table.find(getattr(options, f"{part}_column"), f"--{part}_column", fitting)

    return EntityColumns(*map(find, EntityColumns._fields))


def find_columns(table: Table, reading: Reading) -> tuple[EntityColumns, int]:
    """The entity's columns, and the text's."""
    columns, source = _named(table, reading.options), table.source
    start, end = columns.start, columns.end
    if not columns.are_enough():
        cause = tr(
            "the table has a row per entity, and its parts are unclear among {}", table.listed()
        )
        raise source.error(cause, _ADVICE)
    free = [index for index in range(len(table.names)) if index not in columns]
    mentions = []
    if start is not None and end is not None:
        holders = [index for index in free if _reaches(table, index, end)]
        mentions = [index for index in free if _measures(table, index, start, end)]
        found = (i for i in mentions if not holders or any(_contains(table, h, i) for h in holders))
        if columns.mention is None:  # Its column is often headed "text".
            columns = columns._replace(mention=next(found, None))
    else:
        holders = [index for index in free if _contains(table, index, columns.mention or 0)]
    holders = [index for index in holders if index != columns.mention]
    is_ours = table.names[:6] == _OUR_CSV and (_OUR_CSV.index("text") in mentions or not holders)
    if is_ours or not free or (not holders and columns.mention is not None):
        advice = tr(
            "Add a column with each entity's whole text, or read the corpus that it came from."
        )
        raise source.error("a table with a row per entity holds mentions, and no texts", advice)
    taken = [index for index in range(len(table.names)) if index not in (holders or free)]
    return columns, find_text(table, reading, taken)


def _offsets(table: Table, start: int, end: int) -> list[tuple[list[str], int, int]]:
    """The rows of the sample that have offsets. Dates and times are none."""
    found = []
    for row in table.sample:
        first, last = (_OFFSET.fullmatch(row[index].strip()) for index in (start, end))
        if first and last:
            found.append((row, int(first[1]), int(last[1])))
    return found if _is_most(len(found), len(table.column(start))) else []


def _fit(table: Table, start: int, end: int) -> bool:
    """Whether the numbers could be offsets, and not years or days of a stay."""
    indices = [index for index in range(len(table.names)) if index not in (start, end)]
    return any(_reaches(table, i, end) or _measures(table, i, start, end) for i in indices)


def _reaches(table: Table, index: int, end: int) -> bool:
    rows = [(row[index], last) for row, _, last in _offsets(table, end, end) if row[index].strip()]
    return _is_most(
        sum(last <= len(cell) and count_words(cell) > 0 for cell, last in rows), len(rows)
    )


def _measures(table: Table, index: int, start: int, end: int) -> bool:
    """Whether a column's cells are as long as the offsets say."""
    rows = _offsets(table, start, end)
    return any(
        sum(len(row[index]) == last - first + extra for row, first, last in rows) > 0.9 * len(rows)
        for extra in (0, 1)
    )


def _are_offsets(table: Table, start: int, end: int) -> bool:
    """Whatever their names: they cut out another cell, or vary while a text is repeated."""
    rows = _offsets(table, start, end)
    if (
        len(rows) < 2
        or len(table.names) not in _USUAL_WIDTHS
        or any(first > last for _, first, last in rows)
    ):
        return False
    for index in (index for index in range(len(table.names)) if _reaches(table, index, end)):
        cut = sum(
            any(
                count_words(cell) and cell in (text[first:last], text[first : last + 1])
                for cell in row
                if cell != text
            )
            for row, first, last in rows
            for text in [row[index]]
        )
        places = {(row[index], first) for row, first, _ in rows}
        is_repeated = 1.2 * len({text for text, _ in places}) < len(places)
        is_inside = all(last <= len(row[index]) for row, _, last in rows)
        is_typed = _has_usual_types(table) or (len(table.names) == end + 2 and not table.header)
        is_placed = is_inside and table.words(index) >= 2 and (is_repeated or is_typed)
        if _is_most(cut, len(rows)) or is_placed:
            return True
    return False


def _contains(table: Table, index: int, mention: int) -> bool:
    pairs = [(row[index], row[mention].strip()) for row in table.sample]
    pairs = [(text, part) for text, part in pairs if text.strip() and part]
    return _is_most(sum(part in text and part != text.strip() for text, part in pairs), len(pairs))


def _has_tags(table: Table, index: int) -> bool:
    cells = table.column(index)
    return _is_most(sum(looks_like_tag(cell) and cell not in "BIMES" for cell in cells), len(cells))


def _has_usual_types(table: Table) -> bool:
    usual = sum(any(re.fullmatch(USUAL_TYPE, cell) for cell in row) for row in table.sample)
    return _is_most(usual, len(table.sample))


def _is_most(count: int, total: int) -> bool:
    return 2 * count > total
