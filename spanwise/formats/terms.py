"""Reads a list of terms with their types."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from spanwise.formats.column_layout import split_line
from spanwise.formats.corpus import Reading, ReadOptions
from spanwise.formats.notes import Note
from spanwise.formats.source import Source
from spanwise.formats.tables import DELIMITERS, find_named
from spanwise.text.terms import Terms, Words, key_of

_TERM_NAMES = ("term", "terms", "text", "name", "mention", "entity", "word", "术语", "实体", "词")
_TYPE_NAMES = ("type", "label", "category", "tag", "entitytype", "类型", "类别", "标签")
_LONGEST_TERM = 200  # Units. The index grows with the square of a term's length.
_ADVICE = "Write a term, a tab and its type on each line."
_SEVERAL_TYPES = Note(
    "term_types",
    "a term is listed with several types, and gets the one that sorts first",
    "List each term with one type.",
)


class TermList(Terms):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        reading = Reading(options)
        source = Source(path, reading)
        entries = []
        first_types: dict[Words, str] = {}
        for number, term, entity_type in _entries(source):
            key = key_of(term)
            if len(key) > _LONGEST_TERM:
                raise source.error(f"the term is over {_LONGEST_TERM} words long", _ADVICE, number)
            if first_types.setdefault(key, entity_type) != entity_type:
                reading.log.add(_SEVERAL_TYPES, source.name, number)
            entries.append((term, entity_type))
        if not entries:
            raise source.error("there are no terms", _ADVICE)
        super().__init__(entries)
        self.notes = reading.log.gathered()


def _entries(source: Source) -> Iterator[tuple[int, str, str]]:
    """Each line's number, term and type."""
    lines = [(number, line) for number, line in source.lines() if line.strip(" \t,;\u3000")]
    delimiter = next(
        (d for d in DELIMITERS if 2 * sum(d in line for _, line in lines) > len(lines)), None
    )
    term, entity_type, width = 0, 1, 2
    for index, (number, line) in enumerate(lines):
        cells = split_line(line, delimiter) if delimiter else line.rsplit(None, 1)
        cells = [cell.strip() for cell in cells]
        terms, types = find_named(cells, _TERM_NAMES), find_named(cells, _TYPE_NAMES)
        if index == 0 and terms and types:
            term, entity_type, width = terms[0], types[0], len(cells)
        elif max(term, entity_type) < len(cells) <= width and cells[term] and cells[entity_type]:
            yield number, cells[term], cells[entity_type]
        else:
            raise source.error("the line is not one term and its type", _ADVICE, number)
