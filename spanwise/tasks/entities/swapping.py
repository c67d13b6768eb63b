"""More training text, made by swapping mentions for others of their type: `--swap_mentions`."""

from __future__ import annotations

import random
from bisect import bisect_left
from collections import defaultdict
from typing import Iterator, Sequence

from spanwise.text.document import Document, Offsets, Span

_SWAPPED = 0.5  # Of mentions. The others keep the sentence sensible.
_SPLICED = 0.3  # Of those: the start of one mention with the end of another, which is new.


def swapped(documents: Sequence[Document], copies: int, seed: int) -> Iterator[Document]:
    """Each distinct mention is as likely as any other, so rare ones are met in many places."""
    chance = random.Random(seed)
    distinct = {each.text: (each, _outermost(each)) for each in documents if each.entities}
    by_text: dict[str, dict[str, Document]] = defaultdict(dict)
    for document, spans in distinct.values():
        for span in spans:
            if span.text not in by_text[span.type]:
                by_text[span.type][span.text] = cut(document, span.start, span.end)
    mentions = {name: list(each.values()) for name, each in by_text.items()}
    for _ in range(copies):
        for document, spans in distinct.values():
            parts, done = [], 0
            for span in (span for span in spans if chance.random() < _SWAPPED):
                new, other = (chance.choice(mentions[span.type]) for _ in range(2))
                if chance.random() < _SPLICED:
                    new = _spliced(new, other, chance)
                parts += [cut(document, done, span.start), new]
                done = span.end
            if parts:
                yield joined([*parts, cut(document, done, len(document.text))])


def _outermost(document: Document) -> list[Span]:
    """The entities that hold all that they overlap."""
    groups: list[tuple[Span, int]] = []  # The first of those that overlap, and their last end.
    for span in sorted(document.entities, key=lambda span: (span.start, -span.end)):
        if groups and span.start < groups[-1][1]:
            groups[-1] = groups[-1][0], max(groups[-1][1], span.end)
        else:
            groups.append((span, span.end))
    return [span for span, end in groups if span.end == end]


def _spliced(first: Document, second: Document, chance: random.Random) -> Document:
    """Cut between words, or between Chinese characters. `first` if either cannot be cut."""
    ends, starts = _seams(first), _seams(second)
    if not (ends and starts):
        return first
    end, start = chance.choice(ends), chance.choice(starts)
    both = joined([cut(first, 0, end), cut(second, start, len(second.text))])
    return both.with_entities([Span(0, len(both.text), first.entities[0].type)])


def _seams(mention: Document) -> list[int]:
    text = mention.text
    if len(mention.entities) > 1:
        return []
    return [
        at for at in range(1, len(text)) if text[at - 1] == " " or _is_han(text[at - 1 : at + 1])
    ]


def _is_han(text: str) -> bool:
    return all("一" <= character <= "鿿" for character in text)


def cut(document: Document, start: int, end: int) -> Document:
    def clipped(stretches: Sequence[Offsets]) -> tuple[Offsets, ...]:
        near = stretches[
            max(bisect_left(stretches, (start, 0)) - 1, 0) : bisect_left(stretches, (end, 0))
        ]
        inside = ((max(a, start) - start, min(b, end) - start) for a, b in near)
        return tuple(each for each in inside if each[0] < each[1])

    spans = document.entities
    near = spans[bisect_left(spans, Span(start, 0, "")) : bisect_left(spans, Span(end, 0, ""))]
    return Document(
        document.text[start:end],
        tuple(Span(s.start - start, s.end - start, s.type) for s in near if s.end <= end),
        tokens=document.tokens and clipped(document.tokens),
        unknown=clipped(document.unknown),
    )


def joined(parts: Sequence[Document]) -> Document:
    spans, tokens, unknown, at = [], [], [], 0
    for part in parts:
        spans += [Span(span.start + at, span.end + at, span.type) for span in part.entities]
        tokens += [(start + at, end + at) for start, end in part.tokens or ()]
        unknown += [(start + at, end + at) for start, end in part.unknown]
        at += len(part.text)
    has_tokens = all(part.tokens is not None for part in parts)
    text = "".join(part.text for part in parts)
    return Document(
        text, tuple(spans), tokens=tuple(tokens) if has_tokens else None, unknown=tuple(unknown)
    )
