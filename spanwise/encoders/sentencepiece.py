"""The few fields of a SentencePiece model that tokenising needs.

The file is a protocol buffer. Generated classes would tie us to one protobuf release, and the two
TensorFlows need different ones, so this walks the wire format.
"""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from spanwise.varint import read_varint

_VARINT, _LENGTH_PREFIXED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}

# Field numbers in the model, in a piece, in the trainer's settings and in the normaliser's.
_PIECES, _TRAINER, _NORMALIZER = 1, 2, 3
_TEXT, _SCORE, _KIND = 1, 2, 3
_ALGORITHM = 3
_CHARACTER_MAP = 2

_NORMAL, _USER_DEFINED = 1, 4
_ALGORITHMS = {1: "unigram", 2: "BPE", 3: "word", 4: "character"}


class Piece(NamedTuple):
    text: str
    score: float
    spells_text: bool  # False for markers such as <pad>.


class SentencePieceModel(NamedTuple):
    algorithm: str
    pieces: list[Piece]
    character_map: bytes


def parse_model(content: bytes) -> SentencePieceModel:
    """Raises ValueError if `content` is not a whole model."""
    try:
        model = _fields(content)
        trainer = _last_fields(model[_TRAINER][-1])
        normalizer = _last_fields(model[_NORMALIZER][-1])
        return SentencePieceModel(
            _ALGORITHMS[trainer.get(_ALGORITHM, 1)],
            [_piece(_last_fields(message)) for message in model[_PIECES]],
            bytes(normalizer.get(_CHARACTER_MAP, b"")),
        )
    except (AttributeError, LookupError, TypeError, struct.error) as error:
        raise ValueError("a field is missing or malformed") from error


def _piece(fields: dict[int, Any]) -> Piece:
    (score,) = struct.unpack("<f", fields.get(_SCORE, bytes(4)))
    spells_text = fields.get(_KIND, _NORMAL) in (_NORMAL, _USER_DEFINED)
    return Piece(fields[_TEXT].decode("utf-8"), score, spells_text)


def _last_fields(message: bytes) -> dict[int, Any]:
    return {number: values[-1] for number, values in _fields(message).items()}


def _fields(message: bytes) -> dict[int, list[Any]]:
    """Each field's values by its number: integers for varints, bytes for the rest."""
    fields: dict[int, list[Any]] = {}
    position = 0
    while position < len(message):
        key, position = read_varint(message, position)
        values = fields.setdefault(key >> 3, [])
        if key & 7 == _VARINT:
            value, position = read_varint(message, position)
            values.append(value)
            continue
        if key & 7 == _LENGTH_PREFIXED:
            width, position = read_varint(message, position)
        else:
            width = _FIXED_WIDTHS[key & 7]
        values.append(message[position : position + width])
        position += width
    if position > len(message):
        raise ValueError("it is cut short")
    return fields
