"""A sample of the finished notes, for a person to check. It holds no original."""

from __future__ import annotations

import re
from bisect import insort
from typing import Iterator, Sequence, Tuple

from spanwise.formats.io.spreadsheets import Sheet
from spanwise.messages import table_word, tr, worded
from spanwise.replacing.edits import Edited
from spanwise.replacing.key import Key
from spanwise.text.document import Document, Span
from spanwise.text.structure import fold

Doubt = Tuple[float, int, int, str]  # How sure, where in the new text, and why.

_NOTES = 50  # Of each kind: the most doubtful, and those drawn by chance.
_CONTEXT = 20
_LEFT = {
    tr("a long number was left"): r"(?<![\d.])\d{6,}(?![\d.])|\d{3,4}[ -]\d{3,4}[ -]\d{4}",
    tr("a date may have been left"): r"(?:19|20)\d\d[-./年] ?\d|\d月 ?\d",
    tr("a field was left filled"): r"(?:姓名|签名|医师|联系人|住址|单位|\bname|\baddress) ?: *\w",
    tr("a title has a word after it"): r"\b(?:dr|mrs?|ms)\.? [a-z]",
    tr("a holiday gives a date"): "春节|元旦|清明节|端午|中秋|国庆|christmas|thanksgiving",
}
_ANY_LEFT = re.compile("|".join(f"({pattern})" for pattern in _LEFT.values()))


class Sample:
    def __init__(self, key: Key) -> None:
        self._key = key
        self._doubtful: list[tuple[float, bytes, str, str, list[Doubt]]] = []
        self._drawn: list[tuple[bytes, str, str]] = []

    def add(self, note: Document, found: Sequence[Span], edited: Edited) -> None:
        lot, doubts = self._key.digest("sample", note.id, note.text), sorted(_doubts(found, edited))
        insort(self._drawn, (lot, note.id, note.text))
        if doubts:
            insort(self._doubtful, (doubts[0][0], lot, note.id, note.text, doubts))
        del self._drawn[_NOTES:], self._doubtful[_NOTES:]

    def sheet(self, language: str) -> Sheet:
        places = sorted(
            (sure, at, start, [name, why, text[max(0, start - _CONTEXT) : end + _CONTEXT]])
            for at, (_, _, name, text, doubts) in enumerate(self._doubtful)
            for sure, start, end, why in doubts
        )
        rows = [row for *_, row in places]
        rows += [[name, tr("a whole note, drawn by chance"), text] for _, name, text in self._drawn]
        rows = [[name, worded(why, language), text] for name, why, text in rows]
        header = [table_word(name, language) for name in ("id", "doubt", "text", "missed")]
        return Sheet("sample", header, rows, len(rows), header[1:3])


def _doubts(found: Sequence[Span], edited: Edited) -> Iterator[Doubt]:
    """What may have been missed comes before what may have been replaced for nothing."""
    rest = list(fold(edited.text))
    for start, end in edited.places:
        rest[start:end] = "#" * (end - start)
    for left in _ANY_LEFT.finditer("".join(rest)):
        yield 0.0, left.start(), left.end(), list(_LEFT)[(left.lastindex or 1) - 1]
    for span in found:
        if span.score is not None and span.score < 1:
            start, end = edited.place(span.start, span.end)
            yield span.score, start, end, tr("this {} was a guess", span.type)
