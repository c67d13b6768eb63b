"""A split as the sentences that the checks compare."""

from __future__ import annotations

from bisect import bisect_right
from typing import Iterable, NamedTuple

from spanwise.audit.findings import Place
from spanwise.scoring.passages import find_passages, squeeze
from spanwise.text.document import Document, Span

# Cutting a document leaves scraps such as `2.` and `Fig.`, whose repeats mean nothing.
_SHORTEST_CUT_SENTENCE = 5


class Sentence(NamedTuple):
    key: str  # The text without white space.
    document: Document
    start: int
    end: int
    entities: tuple[Span, ...]  # Those that start here, with offsets into the document.

    def place(self, detail: str = "", other: Sentence | None = None) -> Place:
        return Place.of(self.document, self.start, self.end, detail, other and other.place())

    def labels(self) -> frozenset[Span]:
        """The entities with offsets into `key`, where those of two copies can be compared."""
        text = self.document.text
        labels, position, rank = set(), self.start, 0
        for span in self.entities:
            rank += len(squeeze(text[position : span.start]))
            position = max(position, span.start)
            end = min(rank + len(squeeze(span.text)), len(self.key))
            labels.add(Span(rank, end, span.type))
        return frozenset(labels)


def cut_sentences(documents: Iterable[Document]) -> list[Sentence]:
    sentences = []
    for document in documents:
        passages = find_passages(document)
        ends = [end for _, end in passages[:-1]]
        entities: list[list[Span]] = [[] for _ in passages]
        for span in document.entities if passages else ():
            entities[bisect_right(ends, span.start)].append(span)
        for (start, end), spans in zip(passages, entities):
            key = squeeze(document.text[start:end])
            if len(passages) == 1 or spans or len(key) >= _SHORTEST_CUT_SENTENCE:
                sentences.append(Sentence(key, document, start, end, tuple(spans)))
    return sentences
