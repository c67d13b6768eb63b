"""A backbone's vocabulary file to a tokenizer: WordPiece, or SentencePiece for English ALBERT."""

from __future__ import annotations

import base64
import json
import os
import re
from pathlib import Path
from typing import Any, Iterable, Mapping

from tokenizers import Tokenizer

from spanwise.encoders.vocabulary import Vocabulary, read_vocabulary
from spanwise.errors import InputError
from spanwise.text.terms import Terms

_WORD_START = "\u2581"
_LONGEST_WORD = 100  # In characters. WordPiece gives [UNK] for a longer one.


class FullTokenizer:
    """BERT's tokenizer interface over the `tokenizers` library.

    `backend` has no special tokens, so the text "[SEP]" in a document is ordinary text. It neither
    truncates nor pads, and adds [CLS] and [SEP] unless `add_special_tokens=False`.

    Args:
        vocab_file: vocab.txt, a SentencePiece .model or tokenizer.json.
        do_lower_case: by default, true if the vocabulary has next to no capitals.
        terms: a word2vec model's term list, whose matches are marked in its features.
    """

    def __init__(
        self,
        vocab_file: str | os.PathLike[str],
        do_lower_case: bool | None = None,
        *,
        terms: Terms | None = None,
    ) -> None:
        self.terms = terms
        vocabulary = read_vocabulary(Path(vocab_file))
        self.do_lower_case = not vocabulary.is_cased if do_lower_case is None else do_lower_case
        # Where a piece is listed twice the later id wins, as it did in pretraining.
        self.vocab = {piece: index for index, piece in enumerate(vocabulary.pieces) if piece}
        self.inv_vocab = dict(enumerate(vocabulary.pieces))
        self.vocab_size = len(vocabulary.pieces)

        describe = _wordpiece if vocabulary.scores is None else _sentencepiece
        description = {
            "version": "1.0",
            "added_tokens": [],
            "post_processor": _frame(self.vocab),
            **describe(vocabulary, self.vocab, self.do_lower_case),
        }
        try:
            self.backend = Tokenizer.from_str(json.dumps(description))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in the library's Rust is not an Exception.
            raise InputError(
                f"no tokenizer can be built from this file ({error})",
                "Download or copy it again.",
                vocab_file,
            ) from error

    def tokenize(self, text: str) -> list[str]:
        # By id, because SentencePiece's own tokens spell out an unknown character.
        return self.convert_ids_to_tokens(self.backend.encode(text, add_special_tokens=False).ids)

    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int]:
        return [self.vocab[token] for token in tokens]

    def convert_ids_to_tokens(self, ids: Iterable[int]) -> list[str]:
        return [self.inv_vocab[index] for index in ids]


# The functions below return parts of a tokenizer.json. That format is steadier across releases of
# the library than its Python classes are.


def _wordpiece(vocabulary: Vocabulary, ids: Mapping[str, int], lower: bool) -> dict[str, Any]:
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": lower,
            "lowercase": lower,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": {piece: index for index, piece in enumerate(_distinct(vocabulary, ids))},
            "unk_token": vocabulary.unknown,
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": _LONGEST_WORD,
        },
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def _sentencepiece(vocabulary: Vocabulary, ids: Mapping[str, int], lower: bool) -> dict[str, Any]:
    # ALBERT's own clean-up comes first: TeX quotes, accents and case.
    steps = [_replace("``|''", '"'), {"type": "NFKD"}, {"type": "StripAccents"}]
    if lower:
        steps.append({"type": "Lowercase"})
    if vocabulary.character_map:
        encoded = base64.b64encode(vocabulary.character_map).decode("ascii")
        steps.append({"type": "Precompiled", "precompiled_charsmap": encoded})
    # This is Metaspace spelt out: older releases cannot load the way newer ones save it.
    steps += [
        {"type": "Strip", "strip_left": True, "strip_right": True},
        {"type": "Prepend", "prepend": _WORD_START},
        _replace(r"\s+", " " + _WORD_START),
    ]
    # The model would match <pad> like any piece, so text that spells a marker is cut inside it.
    markers = [f"{re.escape(each[0])}(?={re.escape(each[1:])})" for each in vocabulary.markers]
    cut_markers = {
        "type": "Split",
        "pattern": {"Regex": "|".join(markers)},
        "behavior": "MergedWithPrevious",
        "invert": False,
    }
    return {
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, cut_markers],
        },
        "model": {
            "type": "Unigram",
            "vocab": list(zip(_distinct(vocabulary, ids), vocabulary.scores or ())),
            "unk_id": ids[vocabulary.unknown],
        },
    }


def _distinct(vocabulary: Vocabulary, ids: Mapping[str, int]) -> list[str]:
    """The library cannot save an id with no piece, so a blank or repeated entry gets a filler.

    The filler has a space in it, and so matches no text.
    """
    return [
        piece if ids.get(piece) == index else f"[unused {index}]"
        for index, piece in enumerate(vocabulary.pieces)
    ]


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _frame(ids: Mapping[str, int]) -> dict[str, Any]:
    return {
        "type": "BertProcessing",
        "cls": ["[CLS]", ids["[CLS]"]],
        "sep": ["[SEP]", ids["[SEP]"]],
    }
