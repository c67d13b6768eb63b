"""A labelled text, and one window of it as numbers."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle, decode_tags, encode_tags, infer_spelling
from spanwise.text.units import (
    align_entities,
    find_units,
    infer_units,
    infer_units_of_tokens,
    join_tokens,
    to_characters,
)


class InputExample:
    """A sentence or a document.

    Args:
        text_token: its tokens, as a list or separated by spaces.
        token_label: a tag for each token, in the same form; None if it is not labelled.
    """

    def __init__(
        self,
        guid: str | None,
        text_token: str | Sequence[str],
        token_label: str | Sequence[str] | None = None,
    ) -> None:
        self.guid = guid
        self.text_token = text_token
        self.token_label = token_label
        self._source: tuple[Document, Corpus] | None = None

    @classmethod
    def from_document(cls, guid: str, document: Document, corpus: Corpus) -> InputExample:
        """The example of one of a corpus's documents."""
        example = cls(guid, *_spelled(document, corpus))
        example._source = (document, corpus)
        return example

    def to_document(self) -> tuple[Document, str]:
        """The text and its spans, and whether its units are `char` or `word`."""
        # The original knows its offsets, file and line; it holds until the example is edited.
        if self._source and _spelled(*self._source) == (self.text_token, self.token_label):
            return self._source[0], self._source[1].units
        tokens = _items(self.text_token)
        unit_kind = infer_units_of_tokens(tokens)
        text, offsets = join_tokens(tokens, unit_kind)
        names = ["O"] * len(tokens) if self.token_label is None else _items(self.token_label)
        if len(names) != len(tokens):
            raise InputError(
                tr("example {} has {} tokens but {} labels", self.guid, len(tokens), len(names)),
                "Give each token one label.",
            )
        style, tags = infer_spelling(names), []
        for name in names:
            tag = style.parse(name)
            if tag is None:
                advice = tr("Write tags as O, TYPE-B and TYPE-I, or as B-TYPE and I-TYPE.")
                raise InputError(tr("example {} has the unknown tag {!r}", self.guid, name), advice)
            tags.append(tag)
        entities = tuple(to_characters(decode_tags(tags), offsets))
        return Document(text, entities, id=str(self.guid), tokens=offsets), unit_kind


def _spelled(document: Document, corpus: Corpus) -> tuple[str, str | None]:
    units = find_units(document, corpus.units)
    tokens = " ".join(document.text[start:end] for start, end in units)
    if not corpus.labelled:
        return tokens, None
    style = corpus.style or TagStyle()
    tags = encode_tags(align_entities(document.entities, units).spans, len(units), style.scheme)
    return tokens, " ".join("_".join(style.spell(tag).split()) for tag in tags)


def corpus_of(examples: Sequence[InputExample], path: Path) -> Corpus:
    """The corpus that a processor's examples stand for, whether it read or made them."""
    if not examples:
        raise InputError("the processor gave no examples", "Check the data.", path)
    documents = [example.to_document()[0] for example in examples]
    if examples[0]._source:
        return replace(examples[0]._source[1], documents=documents)
    tags = [tag for example in examples for tag in _items(example.token_label or ())]
    style = infer_spelling(tags) if tags else None
    return Corpus(documents, path, "paired", bool(tags), style, infer_units(documents), [])


def _items(items: str | Sequence[str]) -> list[str]:
    return [item for item in (items.split(" ") if isinstance(items, str) else items) if item]


@dataclass
class InputFeatures:
    """One window. Each list has an entry for every piece: `[CLS]`, the text, `[SEP]`, padding."""

    input_ids: list[int]
    input_mask: list[int]
    segment_ids: list[int]
    label_ids: list[int]  # A unit's tag at its first piece, and a marker everywhere else.
    unit_mask: list[int] | None = None  # 1 at first pieces; by default all but [CLS] and [SEP].
    targets: Sequence[Any] = field(default=(), compare=False)  # A task's arrays of floats.

    def __post_init__(self) -> None:
        if self.unit_mask is None:
            last = sum(self.input_mask) - 1
            self.unit_mask = [int(0 < index < last) for index in range(len(self.input_mask))]
