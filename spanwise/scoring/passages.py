"""The stretches of text that count as a repeat: sentences, compared without white space."""

from __future__ import annotations

from spanwise.text.document import Document, Offsets
from spanwise.text.sentences import split_sentences

# A pre-tokenised record up to this many characters is a sentence as its author cut it.
_LONGEST_GIVEN_SENTENCE = 1000


def squeeze(text: str) -> str:
    """`text` without white space, which formats and hard wrapping add and remove freely."""
    return "".join(text.split())


def find_passages(document: Document) -> list[Offsets]:
    """The record itself if it is one sentence, else its sentences. A blank record has none."""
    text = document.text
    if document.tokens is None or len(text) > _LONGEST_GIVEN_SENTENCE:
        return split_sentences(text)
    return [(0, len(text))] if text.strip() else []
