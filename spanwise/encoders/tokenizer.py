"""A vocabulary to a tokenizer of the `tokenizers` library: WordPiece, SentencePiece or BPE."""

from __future__ import annotations

import json
import re

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from spanwise.encoders.reading import FETCH_AGAIN
from spanwise.encoders.vocabulary import Vocabulary
from spanwise.errors import InputError, tr
from spanwise.text.pieces import special_piece

WORD_START = "\u2581"
_LONGEST_WORD = 100  # In characters. WordPiece gives [UNK] for a longer one.


def build_tokenizer(vocabulary: Vocabulary, lower: bool) -> Tokenizer:
    """It has no special tokens, and neither truncates nor pads."""
    ids = vocabulary.ids
    # The library cannot save an id with no piece, so a blank or repeated entry gets a filler.
    # The filler has a space in it, and so matches no text.
    pieces = [p if ids.get(p) == n else f"[unused {n}]" for n, p in enumerate(vocabulary.pieces)]
    build = _wordpiece if vocabulary.merges is None else _byte_level_bpe
    build = build if vocabulary.scores is None else _sentencepiece
    unknown = special_piece("unk_token", ids.get)[0]
    try:
        tokenizer = build(vocabulary, pieces, unknown, lower)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the library's Rust is not an Exception.
        cause = tr("no tokenizer can be built from this file ({})", error)
        raise InputError(cause, FETCH_AGAIN, vocabulary.path) from error
    frame = (special_piece(role, ids.get) for role in ("sep_token", "cls_token"))
    tokenizer.post_processor = processors.BertProcessing(*frame)
    return tokenizer


def _wordpiece(vocabulary: Vocabulary, pieces: list[str], unknown: str, lower: bool) -> Tokenizer:
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(
        models.WordPiece(ids, unk_token=unknown, max_input_chars_per_word=_LONGEST_WORD)
    )
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=lower, lowercase=lower)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def _byte_level_bpe(
    vocabulary: Vocabulary, pieces: list[str], unknown: str, lower: bool
) -> Tokenizer:
    ids = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(ids, vocabulary.merges, unk_token=unknown))
    if lower:
        tokenizer.normalizer = normalizers.Lowercase()
    # A word's first piece holds the space before it, so a word alone must be given one.
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), to_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _sentencepiece(
    vocabulary: Vocabulary, pieces: list[str], unknown: str, lower: bool
) -> Tokenizer:
    # As JSON, whose reading can move a score's last digit: saved models have those scores.
    scored, unk_id = list(zip(pieces, vocabulary.scores or ())), pieces.index(unknown)
    model = {"type": "Unigram", "vocab": scored, "unk_id": unk_id}
    tokenizer = Tokenizer.from_str(json.dumps({"model": model}))
    character_map = vocabulary.character_map
    # ALBERT, which has [CLS] where XLM-R has <s>, first cleans up TeX quotes and accents.
    quotes = normalizers.Replace(Regex("``|''"), '"')
    clean_up = [quotes, normalizers.NFKD(), normalizers.StripAccents()] if "[CLS]" in pieces else []
    tokenizer.normalizer = normalizers.Sequence(
        [
            *clean_up,
            *([normalizers.Lowercase()] if lower else []),
            *([normalizers.Precompiled(character_map)] if character_map else []),
            # This is Metaspace spelt out: older releases cannot load the way newer ones save it.
            normalizers.Strip(),
            normalizers.Prepend(WORD_START),
            normalizers.Replace(Regex(r"\s+"), " " + WORD_START),
        ]
    )
    # The model would match <pad> like any piece, so text that spells a marker is cut inside it.
    markers = [f"{re.escape(each[0])}(?={re.escape(each[1:])})" for each in vocabulary.markers]
    cut = pre_tokenizers.Split(Regex("|".join(markers)), "merged_with_previous")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), cut])
    return tokenizer
