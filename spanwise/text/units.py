"""Units: the stretches of text that get one tag each. White space is none."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress
from operator import not_
from typing import Iterable, Pattern, Sequence

from spanwise.text.document import Document, Offsets, Span

UNIT_KINDS = ("char", "word")

# For a regular expression's brackets. It is one range, so arrays can be compared with its two ends.
HAN = "\u3400-\u9fff"
RARE_HAN = "\U00020000-\U0003ffff"
HAN_CODE_POINTS = range(ord(HAN[0]), ord(HAN[-1]) + 1)
HAN_CHARACTER = re.compile(f"[{HAN}]")

# Han and kana, which are written without spaces.
UNSPACED = f"\u3040-\u30ff{HAN}\uf900-\ufaff{RARE_HAN}"
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_CHARACTER = re.compile(r"\S")
# Shared by all texts: making a pair for each character would be a tenth of a fast model's work.
_CHARACTER_OFFSETS = [(start, start + 1) for start in range(4096)]


@lru_cache(maxsize=None)
def _word_pattern() -> Pattern[str]:
    """A run of letters, digits and their combining marks, or any other single character."""
    marks = "".join(c for c in map(chr, range(0x3000)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"(?:[^\W_{UNSPACED}]|[{marks}])+|\S")


def _unit_pattern(kind: str) -> Pattern[str]:
    return _CHARACTER if kind == "char" else _word_pattern()


def find_units(document: Document, kind: str) -> list[Offsets]:
    """The document's own tokens if it has any, else its characters or words."""
    text = document.text
    if document.tokens is not None:
        return [(start, end) for start, end in document.tokens if not text[start:end].isspace()]
    if kind == "char" and len(text) <= len(_CHARACTER_OFFSETS):
        return list(compress(_CHARACTER_OFFSETS, map(not_, map(str.isspace, text))))
    return list(map(re.Match.span, _unit_pattern(kind).finditer(text)))


def cut_tokens(document: Document, kind: str) -> list[Offsets]:
    """As `find_units`, but given tokens are cut where raw text would be.

    By word, only Chinese ones are: elsewhere a corpus's own `7.2%` stays one unit.
    """
    text = document.text
    if document.tokens is None:
        return find_units(document, kind)
    units: list[Offsets] = []
    for start, end in find_units(document, kind):
        if end - start > 1 and (kind == "char" or _UNSPACED_CHARACTER.search(text, start, end)):
            units += (match.span() for match in _unit_pattern(kind).finditer(text, start, end))
        else:
            units.append((start, end))
    return units


def is_segmented_chinese(documents: Sequence[Document]) -> bool:
    """Whether tokens that were taken for words are mostly Han, which raw text does not part."""
    tokens = [each.text[start:end] for each in documents for start, end in each.tokens or ()]
    return 2 * sum(bool(_UNSPACED_CHARACTER.search(token)) for token in tokens) > len(tokens)


def infer_units_of_tokens(tokens: Iterable[str]) -> str:
    """`char` if the tokens are mostly Han characters, or nearly all single characters."""
    total = single = unspaced = 0
    for token in tokens:
        total += 1
        if len(token) == 1:
            single += 1
            unspaced += bool(_UNSPACED_CHARACTER.match(token))
    multiple = total - single
    return "char" if unspaced > 2 * multiple or single >= 0.9 * total else "word"


def infer_units(documents: Sequence[Document]) -> str:
    """Whether a corpus is tagged by `char` or by `word`."""
    if any(document.tokens for document in documents):
        return infer_units_of_tokens(
            document.text[start:end]
            for document in documents
            for start, end in document.tokens or ()
        )
    spaced = sum(len(document.text.split()) for document in documents)
    unspaced = accumulate(len(_UNSPACED_CHARACTER.findall(each.text)) for each in documents)
    return "char" if any(2 * so_far > spaced for so_far in unspaced) else "word"


def join_tokens(tokens: Sequence[str], kind: str) -> tuple[str, tuple[Offsets, ...]]:
    """The text of some tokens, and the offsets of each in it."""
    separator = "" if kind == "char" else " "
    offsets, start = [], 0
    for token in tokens:
        offsets.append((start, start + len(token)))
        start += len(token) + len(separator)
    return separator.join(tokens), tuple(offsets)


@dataclass(frozen=True)
class Alignment:
    """Entities as flat spans over unit indices, and those that tags cannot say exactly."""

    spans: list[Span]
    overlapped: list[Span]  # Left out: they overlap a kept entity.
    misaligned: list[Span]  # Moved to the edges of the units they touch; left out if none.
    sources: dict[Span, Span]  # For each of `spans`, the entity that it stands for.


def unit_ranges(entities: Iterable[Span], units: Sequence[Offsets]) -> list[range]:
    """The units that each entity touches. An entity of white space alone touches none."""
    starts, ends = [start for start, _ in units], [end for _, end in units]
    return [range(bisect_right(ends, e.start), bisect_left(starts, e.end)) for e in entities]


def align_entities(entities: Iterable[Span], units: Sequence[Offsets]) -> Alignment:
    """Maps character spans to units, and flattens them.

    Of overlapping entities the longest wins, then the leftmost, then the type that sorts first.
    """
    ordered = sorted(entities, key=lambda span: (span.start - span.end, span))
    taken = bytearray(len(units))
    sources, overlapped, misaligned = {}, [], []
    for entity, touched in zip(ordered, unit_ranges(ordered, units)):
        first, stop = touched.start, touched.stop
        if first >= stop:
            misaligned.append(entity)
        elif any(taken[first:stop]):
            overlapped.append(entity)
        else:
            if (units[first][0], units[stop - 1][1]) != (entity.start, entity.end):
                misaligned.append(entity)
            taken[first:stop] = b"\1" * (stop - first)
            sources[Span(first, stop, entity.type)] = entity
    return Alignment(sorted(sources), overlapped, misaligned, sources)


class Claims:
    """The characters that entities have."""

    def __init__(self, entities: Sequence[Span], length: int = 0) -> None:
        """Only the first `length` characters can be taken later."""
        self._taken = bytearray(max([length, *(span.end for span in entities)]))
        for span in entities:
            self._taken[span.start : span.end] = b"\1" * (span.end - span.start)

    def is_free(self, start: int, end: int) -> bool:
        return self._taken.find(1, start, end) < 0

    def take(self, start: int, end: int) -> bool:
        """Whether the stretch was free."""
        is_free = self.is_free(start, end)
        if is_free:
            self.cover(start, end)
        return is_free

    def cover(self, start: int, end: int) -> None:
        self._taken[start:end] = b"\1" * (end - start)


def clear_of(entities: Sequence[Span], spans: Iterable[Span]) -> list[Span]:
    """Those of `spans` that overlap no entity: one that is there wins over a new one."""
    claims = Claims(entities)
    return [span for span in spans if claims.is_free(span.start, span.end)]


def unjudged(document: Document, spans: Iterable[Span]) -> list[Span]:
    """Those of `spans` that are neither right nor wrong, as they lie in its unknown stretches."""
    if not document.unknown:
        return []
    is_open = bytearray(map(str.isspace, document.text))
    for start, end in document.unknown:
        is_open[start:end] = b"\1" * (end - start)
    return [s for s in clear_of(document.entities, spans) if all(is_open[s.start : s.end])]


def to_characters(spans: Iterable[Span], units: Sequence[Offsets], text: str = "") -> list[Span]:
    """Maps spans over unit indices back to characters. `text` spares a Document copying each."""
    return [
        Span(start, end, span.type, text[start:end], span.score)
        for span in spans
        for start, end in [(units[span.start][0], units[span.end - 1][1])]
    ]


def size_of(text: str) -> int:
    """About its units, whatever they are: Chinese characters, words and signs."""
    return len(re.findall(f"[{UNSPACED}]|[^\\W{UNSPACED}]+|\\S", text))
