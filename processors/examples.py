"""A labelled text, and one window of it as numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from spanwise.errors import InputError
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle, decode_tags, encode_tags, infer_spelling
from spanwise.text.units import (
    align_entities,
    find_units,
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
        self._source: tuple[tuple[object, object], Document, str] | None = None

    @classmethod
    def from_document(
        cls, guid: str, document: Document, unit_kind: str, style: TagStyle | None
    ) -> InputExample:
        """The example of a corpus's document. `style` is None if the corpus has no labels."""
        units = find_units(document, unit_kind)
        tokens = " ".join(document.text[start:end] for start, end in units)
        tags = None
        if style:
            spans = align_entities(document.entities, units).spans
            tags = " ".join(map(style.spell, encode_tags(spans, len(units), style.scheme)))
        example = cls(guid, tokens, tags)
        example._source = ((tokens, tags), document, unit_kind)
        return example

    def to_document(self) -> tuple[Document, str]:
        """The text and its spans, and whether its units are `char` or `word`."""
        # The original knows its offsets, file and line; it holds until the example is edited.
        if self._source and self._source[0] == (self.text_token, self.token_label):
            return self._source[1:]
        tokens = _items(self.text_token)
        unit_kind = infer_units_of_tokens(tokens)
        text, offsets = join_tokens(tokens, unit_kind)
        names = ["O"] * len(tokens) if self.token_label is None else _items(self.token_label)
        if len(names) != len(tokens):
            raise InputError(
                f"example {self.guid} has {len(tokens)} tokens but {len(names)} labels",
                "Give each token one label.",
            )
        style, tags = infer_spelling(names), []
        for name in names:
            tag = style.parse(name)
            if tag is None:
                advice = "Write tags as O, TYPE-B and TYPE-I, or as B-TYPE and I-TYPE."
                raise InputError(f"example {self.guid} has the unknown tag {name!r}", advice)
            tags.append(tag)
        entities = tuple(to_characters(decode_tags(tags), offsets))
        return Document(text, entities, id=str(self.guid), tokens=offsets), unit_kind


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

    def __post_init__(self) -> None:
        if self.unit_mask is None:
            last = sum(self.input_mask) - 1
            self.unit_mask = [int(0 < index < last) for index in range(len(self.input_mask))]
