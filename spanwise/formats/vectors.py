"""Reads vectors in word2vec's text or binary format, or GloVe's. No file is ever unpickled."""

from __future__ import annotations

import bz2
import codecs
import gzip
import re
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanwise.errors import InputError

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*")
_ADVICE = "Give a UTF-8 file in word2vec's text or binary format, as save_word2vec_format writes."


def import_gensim() -> Any:
    try:
        import gensim
    except ImportError as error:
        raise InputError(
            f"--backbone=word2vec needs gensim, which cannot be imported ({error})",
            "Install Spanwise with its `tf1` or `tf2` extra.",
        ) from None
    return gensim


def read_vectors(path: Path) -> dict[str, np.ndarray]:
    """Each word's vector, in the file's order."""
    if not path.is_file():
        raise InputError("there is no such vector file", "Check --word2vec_file.", path)
    try:
        with _open(path) as stream:
            first, second = stream.readline(1 << 20), stream.readline(1 << 20)
        if first.startswith(b"\x80"):
            raise InputError(
                "this is a pickled model, and loading it would run code", _ADVICE, path
            )
        header = _HEADER.fullmatch(first.replace(codecs.BOM_UTF8, b""))
        if header and not _is_text(second):
            loaded = import_gensim().models.KeyedVectors.load_word2vec_format(
                str(path.resolve()), binary=True
            )
            vectors = dict(zip(loaded.index_to_key, loaded.vectors))
        else:
            vectors = _read_text(path, header)
    except InputError:
        raise
    except (EOFError, MemoryError, OSError, ValueError) as error:
        cause = f"the vector file is damaged or cut short ({type(error).__name__})"
        raise InputError(cause, _ADVICE, path) from None
    if not vectors or not all(np.isfinite(vector).all() for vector in vectors.values()):
        raise InputError("the file holds no vectors, or one that is not finite", _ADVICE, path)
    return vectors


def _open(path: Path) -> IO[bytes]:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    stream: IO[bytes] = opener(path, "rb")
    return stream


def _is_text(line: bytes) -> bool:
    return bool(re.fullmatch(rb"[-+\d.eEnNaAiIfF\s]+", line.partition(b" ")[2] or b"0"))


def _read_text(path: Path, header: re.Match[bytes] | None) -> dict[str, np.ndarray]:
    """gensim's text loader cannot name a bad line, and stops in silence at the header's count."""
    size = int(header.group(2)) if header else None
    vectors: dict[str, np.ndarray] = {}
    count = 0
    with _open(path) as stream:
        for number, line in enumerate(stream, 1):
            if (header and number == 1) or not line.strip():
                continue
            # Split as bytes: U+3000 and its like can be words.
            word, *values = line.replace(codecs.BOM_UTF8, b"", number == 1).split()
            size = size or len(values)
            if line[:1].isspace() and len(values) == size - 1:
                count += 1  # The vector of a space, which is never a unit.
                continue
            if len(values) != size or not size:
                cause = f"this vector has {len(values)} values, where {size or 'some'} are expected"
                raise InputError(cause, _ADVICE, path, number)
            try:
                vectors.setdefault(word.decode(), np.array(list(map(float, values)), np.float32))
            except ValueError:
                cause = "this line is not a UTF-8 word followed by numbers"
                raise InputError(cause, _ADVICE, path, number) from None
            count += 1
    if header and count != int(header.group(1)):
        cause = f"the header promises {int(header.group(1))} vectors, but there are {count}"
        raise InputError(cause, "Download or write the file again.", path, 1)
    return vectors
