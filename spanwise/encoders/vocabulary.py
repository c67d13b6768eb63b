"""vocab.txt, a SentencePiece model, vocab.json or tokenizer.json, read into one form."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from google.protobuf.message import DecodeError

from spanwise.encoders.reading import FETCH_AGAIN, read_bytes, read_json_object, read_text
from spanwise.errors import InputError, tr
from spanwise.protobufs import message_class
from spanwise.text.pieces import SPECIAL_PIECES

_MARKER = re.compile(r"\[\w+\]|</?\w+>")
# Of the pieces with letters, about a third have a capital in a cased vocabulary.
_CASED_SHARE = 0.05
_UNSEEN_PENALTY = 100
_SUPPORTED = tr(
    "Give the checkpoint's vocab.txt, SentencePiece model, vocab.json or tokenizer.json."
)
_BPE_PIECES, _BPE_MERGES = "vocab.json", "merges.txt"

# From sentencepiece_model.proto. In both of its enumerations, 0 (not set) means the same as 1.
_SentencePieceModel = message_class(
    "spanwise.sentencepiece",
    Model=[
        "repeated Piece pieces = 1",
        "optional Trainer trainer = 2",
        "optional Normalizer normalizer = 3",
    ],
    Piece=["optional bytes text = 1", "optional float score = 2", "optional int32 kind = 3"],
    Trainer=["optional int32 algorithm = 3"],
    Normalizer=["optional bytes character_map = 2"],
)
_SPELLING = (0, 1, 4)  # The kinds normal and user-defined. The others are markers.
_OTHER_ALGORITHMS = {2: "BPE", 3: "word", 4: "character"}


@dataclass(frozen=True)
class Vocabulary:
    """A piece's id is its index. SentencePiece has `scores`, and byte-level BPE has `merges`."""

    path: Path
    pieces: list[str]
    scores: list[float] | None = None
    markers: tuple[str, ...] = ()  # Pieces such as <pad>, which no text may produce.
    character_map: bytes = b""
    merges: list[tuple[str, str]] | None = None

    @property
    def ids(self) -> dict[str, int]:
        """Where a piece is listed twice the later id wins, as it did in pretraining."""
        return {piece: index for index, piece in enumerate(self.pieces) if piece}

    @property
    def is_cased(self) -> bool:
        """Judged by the pieces, because tokenizer settings are often wrong about this."""
        pieces = self.pieces
        if self.merges is not None:  # Beyond ASCII, its letters stand for bytes, and have no case.
            pieces = [piece.encode("ascii", "ignore").decode() for piece in pieces]
        words = [p for p in pieces if p.lower() != p.upper() and not _MARKER.fullmatch(p)]
        return sum(word != word.lower() for word in words) > _CASED_SHARE * len(words)


def read_vocabulary(path: Path) -> Vocabulary:
    if path.name.endswith(_BPE_PIECES):
        vocabulary = _read_bpe(path)
    elif path.suffix == ".json":
        vocabulary = _read_tokenizer_json(path)
    elif path.suffix in (".model", ".spm"):
        vocabulary = _read_sentencepiece(path)
    else:
        vocabulary = _read_lines(path)
    needed = (SPECIAL_PIECES[role] for role in ("cls_token", "sep_token", "unk_token"))
    lacking = [each[0] for each in needed if set(each).isdisjoint(vocabulary.pieces)]
    if lacking:
        advice = _SUPPORTED
        if path.suffix == ".vocab":
            advice = tr("For SentencePiece, give {} instead.", path.with_suffix(".model").name)
        raise InputError(tr("the vocabulary lacks {}", ", ".join(lacking)), advice, path)
    return vocabulary


def companion_names(name: str) -> list[str]:
    """The files that must be beside the vocabulary file of this name."""
    return [name[: -len(_BPE_PIECES)] + _BPE_MERGES] if name.endswith(_BPE_PIECES) else []


def _read_bpe(path: Path) -> Vocabulary:
    [merges] = map(path.with_name, companion_names(path.name))
    ids, lines = read_json_object(path), read_text(merges).splitlines()
    pairs = [line for line in lines if line.strip() and not line.startswith("#version")]
    try:
        return _bpe_vocabulary(path, ids, pairs)
    except (TypeError, ValueError) as error:
        raise InputError(tr("it or {} is damaged", merges.name), FETCH_AGAIN, path) from error


def _bpe_vocabulary(path: Path, ids: dict[str, int], merges: Sequence[Any]) -> Vocabulary:
    """A merge is a pair, or a line with a space between the two."""
    pairs = (merge.split() if isinstance(merge, str) else merge for merge in merges)
    return Vocabulary(path, _in_id_order(ids), merges=[(left, right) for left, right in pairs])


def _read_lines(path: Path) -> Vocabulary:
    # Not splitlines() or a bare strip(): U+2028 is an entry of the Chinese vocabulary.
    lines = read_text(path).rstrip("\r\n").split("\n")
    return Vocabulary(path, [line.strip(" \t\r") for line in lines])


def _read_sentencepiece(path: Path) -> Vocabulary:
    try:
        model = _SentencePieceModel.FromString(read_bytes(path))
        pieces = [piece.text.decode() for piece in model.pieces]
        if not model.HasField("normalizer"):  # It comes last.
            raise DecodeError("it is cut short")
    except (DecodeError, UnicodeDecodeError) as error:
        raise InputError("damaged, or not a SentencePiece model", FETCH_AGAIN, path) from error
    if model.trainer.algorithm in _OTHER_ALGORITHMS:
        algorithm = _OTHER_ALGORITHMS[model.trainer.algorithm]
        raise InputError(
            tr("a {} SentencePiece model is not supported", algorithm), _SUPPORTED, path
        )
    markers = _markers(pieces, [p.text.decode() for p in model.pieces if p.kind not in _SPELLING])
    scores = [piece.score for piece in model.pieces]
    if "[CLS]" in pieces:
        scores = list(map(_albert_score, pieces, scores))
    elif pieces[:3] == ["<unk>", "<s>", "</s>"]:
        # XLM-R was trained in fairseq, whose own four markers come first and shift every other id.
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *pieces[3:], "<mask>"]
        scores, markers = [0.0] * 4 + scores[3:] + [0.0], _markers(pieces, markers)
    return Vocabulary(path, pieces, scores, markers, model.normalizer.character_map)


def _albert_score(piece: str, score: float) -> float:
    """ALBERT's pretraining split pieces such as "1," so the model never saw them whole.

    A penalty keeps them out of use. The published tokenizer.json has it already.
    """
    return score - _UNSEEN_PENALTY if piece.endswith(",") and piece[-2:-1].isdigit() else score


def _read_tokenizer_json(path: Path) -> Vocabulary:
    saved = read_json_object(path)
    try:
        model = saved["model"]
        kind = model.get("type") or _untyped_kind(model)
        if kind == "WordPiece":
            return Vocabulary(path, _in_id_order(model["vocab"]))
        if kind == "Unigram":
            pieces = [str(piece) for piece, _ in model["vocab"]]
            added = saved.get("added_tokens") or []
            markers = _markers(pieces, [token["content"] for token in added if token["special"]])
            scores = [float(score) for _, score in model["vocab"]]
            return Vocabulary(path, pieces, scores, markers, _character_map(saved))
        if kind == "BPE" and _step(saved.get("pre_tokenizer"), "pretokenizers", "ByteLevel"):
            return _bpe_vocabulary(path, model["vocab"], model["merges"])
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError("damaged, or not a tokenizer.json", _SUPPORTED, path) from error
    kind = tr("character-level BPE") if kind == "BPE" else kind
    raise InputError(tr("a {} tokenizer is not supported", kind), _SUPPORTED, path)


def _untyped_kind(model: dict[str, Any]) -> str:
    """Early releases of tokenizers did not write the model's type."""
    if "merges" in model:
        return "BPE"
    return "Unigram" if isinstance(model["vocab"], list) else "WordPiece"


def _in_id_order(ids: dict[str, int]) -> list[str]:
    """An id may have no piece, where the vocab.txt behind the file repeated a line."""
    pieces = {index: piece for piece, index in ids.items()}
    if min(pieces) < 0 or max(pieces) > 2 * len(pieces):
        raise ValueError("the ids do not number the pieces")
    return [pieces.get(index, "") for index in range(max(pieces) + 1)]


def _markers(pieces: Sequence[str], declared: Sequence[str]) -> tuple[str, ...]:
    """Some models declare [CLS] as an ordinary piece, and our own files declare nothing."""
    return tuple(sorted({*declared, *filter(_MARKER.fullmatch, pieces)}))


def _character_map(saved: dict[str, Any]) -> bytes:
    step = _step(saved.get("normalizer"), "normalizers", "Precompiled")
    return base64.b64decode(step.get("precompiled_charsmap") or "")


def _step(stage: dict[str, Any] | None, sequence: str, kind: str) -> dict[str, Any]:
    """A stage of a tokenizer.json is one step, or lists several under `sequence`."""
    steps = stage.get(sequence, [stage]) if stage else []
    return next((step for step in steps if step.get("type") == kind), {})
