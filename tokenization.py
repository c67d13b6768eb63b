"""A backbone's vocabulary file to a tokenizer: WordPiece, SentencePiece or byte-level BPE."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Iterable

from spanwise.encoders.tokenizer import build_tokenizer
from spanwise.encoders.vocabulary import read_vocabulary
from spanwise.text.pieces import PieceMap
from spanwise.text.rules import TextRules
from spanwise.text.terms import Terms


class FullTokenizer:
    """BERT's tokenizer interface over the `tokenizers` library.

    `backend` has no special tokens, so the text "[SEP]" in a document is ordinary text. It neither
    truncates nor pads, and adds [CLS] and [SEP] (RoBERTa's <s> and </s>) unless
    `add_special_tokens=False`.

    Args:
        vocab_file: vocab.txt, a SentencePiece .model, tokenizer.json, or vocab.json by merges.txt.
        do_lower_case: by default, true if the vocabulary has next to no capitals.
        terms: a word2vec model's term list, whose matches are marked in its features.
        rules: how `piece_map` folds text and cuts it into units; by default it is read as given.
    """

    def __init__(
        self,
        vocab_file: str | os.PathLike[str],
        do_lower_case: bool | None = None,
        *,
        terms: Terms | None = None,
        rules: TextRules | None = None,
    ) -> None:
        self.terms, self.rules = terms, rules
        vocabulary = read_vocabulary(Path(vocab_file))
        self.do_lower_case = not vocabulary.is_cased if do_lower_case is None else do_lower_case
        self.vocab = vocabulary.ids
        self.inv_vocab = dict(enumerate(vocabulary.pieces))
        self.vocab_size = len(vocabulary.pieces)
        self.backend = build_tokenizer(vocabulary, self.do_lower_case)

    @property
    def piece_map(self) -> PieceMap:
        """How training and tagging apply `backend`: to each unit of text alone."""
        return _piece_map(self)

    def tokenize(self, text: str) -> list[str]:
        # By id, because SentencePiece's own tokens spell out an unknown character.
        return self.convert_ids_to_tokens(self.backend.encode(text, add_special_tokens=False).ids)

    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]:
        return [self.vocab[token] for token in tokens]

    def convert_ids_to_tokens(self, ids: Iterable[int]) -> list[str]:
        return [self.inv_vocab[index] for index in ids]


@lru_cache(maxsize=4)  # Not on the tokenizer itself, which would then not pickle.
def _piece_map(tokenizer: FullTokenizer) -> PieceMap:
    return PieceMap(tokenizer.backend, tokenizer.terms, tokenizer.rules)
