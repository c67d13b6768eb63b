"""Reads a list of terms, with their types if it has any."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.cells import (
    DELIMITERS,
    MAX_TITLE_LINES,
    NUMBER,
    Row,
    column_of,
    data_rows,
    find_named,
    padded,
    plain_name,
)
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import list_rows
from spanwise.formats.tags.column_layout import bare
from spanwise.formats.tags.tag_reading import UNNAMED_TYPE
from spanwise.formats.tags.usual_types import USUAL_TYPE
from spanwise.text.folding import as_list, standard_table
from spanwise.text.terms import key_of
from spanwise.text.units import HAN_CHARACTER

_TERM_NAME = re.compile(
    "(entity|term|concept)?(terms?|text|name|mention|entity|words?)|keywords?"
    "|.{0,4}(术语|術語|实体|實體|名称|名稱|[词詞][语語条條汇]?)"
)
TYPE_NAME = re.compile(
    "(entity|semantic)?(type|label|category|tag|class)|.{0,4}([类類][型别別]|分[类類]|标签|標籤|词性)"
)
_COUNT_NAME = re.compile("freq(uency)?|count|weight|[词詞][频頻]|[频頻][次率数]|次数|权重")
_CODE_NAME = re.compile(r"\w*(code|[编編代序][码碼号號])|(concept|term)?id|icd\w*|cui|no|index|")
_REMARK = re.compile('[ \t,;"\u3000]*|#+ [^\t]*|```\\w*')  # A blank, a comment or Markdown's fence.
_CAPITALS = re.compile("[A-Z_-]+")
_USUAL_TYPE = re.compile(f"{USUAL_TYPE}|OPERATION|SURGERY|TEST|EXAM|DIAGNOSIS|FINDING")
_COMPARED_ROWS = 1000
_LONGEST_TERM = 200  # Units. The index grows with the square of a term's length.
_ADVICE = tr("Write a term, a tab and its type on each line.")
_UNTYPED = Diagnostic(
    "untyped_term", tr("a term has no type, and got the type {}", UNNAMED_TYPE), _ADVICE
)
_NO_NAME = re.compile(r"\d\d?|(disease|disorder|syndrome)s?", re.IGNORECASE)  # MeSH has them.
_NAMES_NOTHING = Diagnostic(
    "vague_term",
    "a term is only a small number or a word such as `disease`, and was left out",
    "Remove it, or find it with patterns:FILE.",
)
_SEVERAL_TYPES = Diagnostic(
    "term_types",
    "a term is listed with several types, and gets the one that sorts first",
    "List each term with one type.",
)


class TermList:
    def __init__(self, path: Path, options: ReadOptions, *, as_entities: bool = False) -> None:
        """A model can learn what a vague term is worth, but it is no entity."""
        reading = Reading(options)
        source = Source(path, reading)
        entries = []
        first_types: dict[str, str] = {}
        folding = as_list(standard_table())
        for number, term, entity_type in _entries(source, reading):
            if not entity_type:
                reading.log.add(_UNTYPED, source.name, number)
                entity_type = UNNAMED_TYPE
            if as_entities and _NO_NAME.fullmatch(term):
                reading.log.add(_NAMES_NOTHING, source.name, number)
                continue
            key = "".join((term if term.isupper() else term.casefold()).translate(folding).split())
            if len(term) > _LONGEST_TERM and len(key_of(term)) > _LONGEST_TERM:
                raise source.error(
                    tr("the term is over {} words long", _LONGEST_TERM), _ADVICE, number
                )
            if first_types.setdefault(key, entity_type) != entity_type:
                reading.log.add(_SEVERAL_TYPES, source.name, number)
            entries.append((term, entity_type))
        if not entries:
            raise source.error("there are no terms", _ADVICE)
        self.entries = sorted(set(entries))
        self.diagnostics = reading.log.gathered()


def _entries(source: Source, reading: Reading) -> Iterator[tuple[int, str, str]]:
    """Each line's number, term and type."""
    header, rows = _cut_header(_rows(source, reading), source, reading)
    width = max([len(header), *(len(row.cells) for row in rows)])
    columns = _columns(rows, width)
    # Frequencies and row numbers are neither terms nor types.
    worded = [i for i in range(width) if not all(map(NUMBER.fullmatch, columns[i]))] or [0]
    if not header and len(worded) > 1 and _are_types(columns[worded[0]], columns[worded[1]]):
        worded[:2] = worded[1], worded[0]
    types = find_named(header, TYPE_NAME)
    term = (find_named(header, _TERM_NAME) or [i for i in worded if i not in types] or [0])[0]
    types = types if header else worded[1:2]
    for number, cells in rows:
        cells = padded(cells, width)
        extra = range(len(header), width) if header else worded[2:]
        if not cells[term] or any(cells[index] for index in extra):
            advice = tr("{} Other columns need a header row, such as term, type, code.", _ADVICE)
            raise source.error("the line is not one term and its type", advice, number)
        yield number, cells[term], cells[types[0]] if types else ""


def _are_types(first: list[str], second: list[str]) -> bool:
    """Whether a list with no header has each type before its term."""
    usual = [[bool(_USUAL_TYPE.fullmatch(c)) for c in cells] for cells in (first, second)]
    is_usual = all(usual[0]) or (any(usual[0]) and all(map(_CAPITALS.fullmatch, first)))
    return (is_usual and not all(usual[1])) or 3 * len(set(first)) < len(set(second))


def _rows(source: Source, reading: Reading) -> list[Row]:
    delimiter = ""
    if not source.has_rows:
        lines = [(number, line) for number, line in source.lines() if not _REMARK.fullmatch(line)]
        uses = {d: sum(d in line for _, line in lines) for d in (*DELIMITERS, "，")}
        common = (d for d in uses if 2 * uses[d] > len(lines))
        delimiter = next(common, "\t" * bool(uses["\t"]))
        if not delimiter:
            return _spaced([Row(number, bare(line).split()) for number, line in lines])
    rows = list_rows(source, delimiter, reading)
    return [row for row in rows if any(row.cells[1:]) or not _REMARK.fullmatch(row.cells[0])]


def _spaced(rows: list[Row]) -> list[Row]:
    """Lines of a term, perhaps a frequency and perhaps a type, as in jieba's dictionaries.

    `chest pain` is one term, so a last word is a type only if the list as a whole shows so.
    """
    lasts = [words[-1] for _, words in rows if len(words) > 1]
    shown = sum(_ends_in_type(words) for _, words in rows if len(words) > 1)
    repeat = len(lasts) == len(rows) >= 10 * len(set(lasts))
    has_types = repeat or (2 * shown > len(lasts) and 2 * len(lasts) > len(rows))
    has_counts = 2 * sum(any(map(str.isdigit, words[1:][-2:])) for _, words in rows) > len(rows)
    parted = []
    for number, words in rows:
        is_chinese = bool(HAN_CHARACTER.search(words[0]))
        is_tagged = has_types or (is_chinese and words[-1].isascii() and words[-1].islower())
        entity_type = (
            words.pop() if len(words) > 1 and is_tagged and not words[-1].isdigit() else ""
        )
        if len(words) > 1 and words[-1].isdigit() and (has_counts or is_chinese):
            words.pop()
        if words[1:] and _COUNT_NAME.fullmatch(words[-1]) and _TERM_NAME.fullmatch(words[0]):
            words.pop()
        parted.append(Row(number, [" ".join(words), entity_type]))
    return parted


def _ends_in_type(words: list[str]) -> bool:
    last = words[-1]
    is_spelt_apart = len(last) > 2 and last[0].isupper() and not words[0][0].isupper()
    is_capitals = len(last) > 2 and last.isupper() and not words[0].isupper()
    is_unspaced = HAN_CHARACTER.search(words[0])  # Chinese terms have no spaces.
    is_usual = re.fullmatch(USUAL_TYPE, last) and last != "disease"
    return bool(is_spelt_apart or is_capitals or is_unspaced or is_usual or words[-2].isdigit())


def _cut_header(rows: list[Row], source: Source, reading: Reading) -> tuple[list[str], list[Row]]:
    for index, (_, cells) in enumerate(rows[: MAX_TITLE_LINES + 1]):
        below = [row for row in rows[index + 1 :] if row.cells != cells]  # Joined lists repeat it.
        columns = _columns(below[:_COMPARED_ROWS], len(cells))
        # A title is narrower than the rows below it.
        is_first = index == 0 and sum(map(bool, cells)) >= sum(map(bool, rows[-1].cells))
        if source.kind == "parquet" or _is_header(cells, columns, is_first):
            source.skip_titles(rows[:index])
            sample = [row.cells for row in below]
            return cells, list(data_rows(below, sample, reading.log, source.name))
        if any(map(_is_type, cells[1:], columns[1:])):
            break
    return [], rows


def _is_header(cells: list[str], columns: list[list[str]], is_first: bool) -> bool:
    """NAME and FREQUENCY are types too, and `weight` is a term, so the cells below must agree."""
    terms, types = find_named(cells, _TERM_NAME), find_named(cells, TYPE_NAME)
    counts = [i for i in find_named(cells, _COUNT_NAME) if all(map(NUMBER.fullmatch, columns[i]))]
    if terms and (types or counts):
        return terms[0] == 0 or cells[terms[0]] not in columns[terms[0]]
    if not (is_first and (terms or types or counts)) or any(map(NUMBER.fullmatch, cells)):
        return False
    if sum(map(bool, cells)) != 2:
        is_typed = any(_is_type(cells[i], columns[i]) for i in (*terms, *types) if i)
        return not is_typed and (bool(terms) or sum(map(bool, cells)) > 2)
    if (terms == [1] or types == [0]) and _are_types(*columns[:2]):
        return True
    if terms == [1]:  # Unless they follow their codes, these are types.
        return bool(_CODE_NAME.fullmatch(plain_name(cells[0])))
    is_type_first = terms == [0] and _is_type(cells[0], columns[0]) and not cells[1].isupper()
    return any(columns) and not (is_type_first or _is_type(cells[1], columns[1]))


def _is_type(cell: str, below: list[str]) -> bool:
    """Whether it is like the types below it."""
    are_capitals = bool(below) and all(map(_CAPITALS.fullmatch, [cell, *below]))
    return are_capitals or cell in below or bool(re.fullmatch(USUAL_TYPE, cell))


def _columns(rows: list[Row], width: int) -> list[list[str]]:
    return [column_of((row.cells for row in rows), index) for index in range(width)]
