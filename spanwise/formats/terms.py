"""A list of terms with their types, and the entities that it finds in text."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Tuple

from spanwise.formats.column_layout import split_line
from spanwise.formats.corpus import Reading, ReadOptions
from spanwise.formats.notes import Note
from spanwise.formats.source import Source
from spanwise.formats.tables import DELIMITERS, find_named
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.units import align_entities, find_units, to_characters

Words = Tuple[str, ...]

_TERM_NAMES = ("term", "terms", "text", "name", "mention", "entity", "word", "术语", "实体", "词")
_TYPE_NAMES = ("type", "label", "category", "tag", "entitytype", "类型", "类别", "标签")
_LONGEST_TERM = 200  # Units. The index grows with the square of a term's length.
_ADVICE = "Write a term, a tab and its type on each line."
_SEVERAL_TYPES = Note(
    "term_types",
    "a term is listed with several types, and gets the one that sorts first",
    "List each term with one type.",
)


class TermList:
    """Matches whole words, and any run of Chinese characters, across any white space.

    Letter case is ignored, but for a term in capitals: `ALL` is a disease, and `all` is not.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        reading = Reading(options)
        source = Source(path, reading)
        self._types: dict[Words, str] = {}
        self._prefixes: set[Words] = set()
        for number, term, entity_type in _entries(source):
            words = tuple(term[start:end] for start, end in _units(term))
            if len(words) > _LONGEST_TERM:
                raise source.error(f"the term is over {_LONGEST_TERM} words long", _ADVICE, number)
            folded = tuple(word.casefold() for word in words)
            key = words if term.isupper() else folded
            if self._types.setdefault(key, entity_type) != entity_type:
                reading.log.add(_SEVERAL_TYPES, source.name, number)
                self._types[key] = min(self._types[key], entity_type)
            self._prefixes.update(folded[:length] for length in range(1, len(folded) + 1))
        if not self._types:
            raise source.error("there are no terms", _ADVICE)
        self.notes = reading.log.gathered()

    def annotate(self, document: Document) -> Document:
        """Adds the terms that overlap none of the document's own entities."""
        units = _units(document.text)
        taken = bytearray(len(document.text))
        for span in document.entities:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
        matches = to_characters(self._matches(document.text, units), units)
        free = [span for span in matches if not any(taken[span.start : span.end])]
        found = to_characters(align_entities(free, units).spans, units)
        return document.with_entities([*document.entities, *found])

    def _matches(self, text: str, units: list[Offsets]) -> Iterator[Span]:
        words = tuple(text[start:end] for start, end in units)
        folded = tuple(word.casefold() for word in words)
        for start in range(len(words)):
            stop = start + 1
            while stop <= len(words) and folded[start:stop] in self._prefixes:
                found = self._types.get(words[start:stop]) or self._types.get(folded[start:stop])
                if found:
                    yield Span(start, stop, found)
                stop += 1


def _units(text: str) -> list[Offsets]:
    return find_units(Document(text), "word")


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
