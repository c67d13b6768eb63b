"""Finds a very long document's entities a part at a time, so that memory stays level.

Each part starts at a window of the one before. So from its second window on, it is cut and scored
as the whole would be. The parts meet two windows from either's end.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from typing import Callable

from spanwise.text.document import Document, Span
from spanwise.text.units import clear_of
from spanwise.text.windows import SplitDocument

_FEWEST_WINDOWS = 8
_NEXT_START, _SEAM, _LAST_SOUND = -5, -3, -1  # Windows, from a part's end.


def find_in_parts(
    document: Document,
    size: int,
    split: Callable[[Document], SplitDocument],
    find: Callable[[SplitDocument], Document],
    may_overlap: Callable[[Span, Span], bool],
) -> Document:
    found: list[Span] = []
    reaching: list[Span] = []  # Those that end after the seam.
    start, done, length = 0, 0, size
    while done < len(document.text):
        part = split(_part(document, start, start + length))
        edges = [part.units[window.kept.start][0] for window in part.prediction_windows]
        is_last = start + length >= len(document.text)
        if is_last or len(edges) >= _FEWEST_WINDOWS:
            seam = len(part.document.text) if is_last else edges[_SEAM]
            spans = [span for span in find(part).entities if done - start <= span.start < seam]
            if is_last or all(span.end <= edges[_LAST_SOUND] for span in spans):
                new = [
                    span
                    for span in (_moved(each, start) for each in spans)
                    if all(old.end <= span.start or may_overlap(old, span) for old in reaching)
                ]
                found += new
                done, length = start + seam, size
                reaching = [span for span in (*reaching, *new) if span.end > done]
                start += 0 if is_last else edges[_NEXT_START]
                continue
        length *= 2  # It is mostly white space, or an entity runs on past its end.
    return document.with_entities([*document.entities, *clear_of(document.entities, found)])


def _moved(span: Span, by: int) -> Span:
    return Span(**{**vars(span), "start": span.start + by, "end": span.end + by})


def _part(document: Document, start: int, end: int) -> Document:
    tokens = document.tokens
    if tokens is not None:
        first, stop = max(bisect_left(tokens, (start, 0)) - 1, 0), bisect_left(tokens, (end, 0))
        clipped = ((max(a, start) - start, min(b, end) - start) for a, b in tokens[first:stop])
        tokens = tuple(token for token in clipped if token[0] < token[1])
    return replace(document, text=document.text[start:end], entities=(), tokens=tokens)
