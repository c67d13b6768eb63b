"""Reads vectors in word2vec's text or binary format, or GloVe's. No file is ever unpickled."""

from __future__ import annotations

import bz2
import codecs
import gzip
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanwise.diagnostics import Diagnostic, Place, report
from spanwise.errors import InputError, tr

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*")
_ADVICE = tr(
    "Give a UTF-8 file in word2vec's text or binary format, as save_word2vec_format writes."
)
_ODD = tr("is not a UTF-8 word followed by as many finite numbers as the others have")
_ODD_SHARE = 0.01  # More odd lines than this show a wrong file.
_ODD_ENTRY = Diagnostic("odd_vector", tr("an entry that {} was passed over", _ODD))


def import_gensim() -> Any:
    try:
        import gensim
    except ImportError as error:
        raise InputError(
            tr("--backbone=word2vec needs gensim, which cannot be imported ({})", error),
            "Install Spanwise with its `tf1` or `tf2` extra.",
        ) from None
    return gensim


def read_vectors(path: Path) -> dict[str, np.ndarray]:
    """Each word's vector, in the file's order."""
    if not path.is_file():
        raise InputError("there is no such vector file", "Check --word2vec_file.", path)
    try:
        with _open(path) as stream:
            first, *others = (stream.readline(1 << 20) for _ in range(3))
        if first.startswith(b"\x80"):
            raise InputError(
                "this is a pickled model, and loading it would run code", _ADVICE, path
            )
        header = _HEADER.fullmatch(first.replace(codecs.BOM_UTF8, b""))
        if header and others[0] and not any(map(_is_text, others)):
            loaded = import_gensim().models.KeyedVectors.load_word2vec_format(
                str(path.resolve()), binary=True, unicode_errors="replace"
            )
            pairs = zip(loaded.index_to_key, loaded.vectors)
            vectors = {
                word: vector
                for word, vector in pairs
                if "\ufffd" not in word and _is_finite(vector)
            }
            odd: list[int | None] = [None] * (len(loaded.index_to_key) - len(vectors))
        else:
            vectors, odd = _read_text(path, header)
    except InputError:
        raise
    except (EOFError, MemoryError, OSError, ValueError) as error:
        cause = tr("the vector file is damaged or cut short ({})", type(error).__name__)
        raise InputError(cause, _ADVICE, path) from None
    if odd and (not vectors or len(odd) > 1 + _ODD_SHARE * len(vectors)):
        raise InputError(tr("this entry, of {:,} such, {}", len(odd), _ODD), _ADVICE, path, odd[0])
    if not vectors:
        raise InputError("the file holds no vectors", _ADVICE, path)
    if odd:
        report(replace(_ODD_ENTRY, places=tuple(Place(str(path), line) for line in odd)))
    return vectors


def _open(path: Path) -> IO[bytes]:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    stream: IO[bytes] = opener(path, "rb")
    return stream


def _is_text(line: bytes) -> bool:
    return bool(re.fullmatch(rb"\S*[ \t][-+\d.eEnNaAiIfF \t]*\d[-+\w. \t]*\s*", line))


def _is_finite(vector: np.ndarray) -> bool:
    return len(vector) > 0 and bool(np.isfinite(vector).all())


def _read_text(
    path: Path, header: re.Match[bytes] | None
) -> tuple[dict[str, np.ndarray], list[int | None]]:
    """The vectors, and the numbers of the odd lines.

    gensim's text loader cannot name a bad line, and stops in silence at the header's count.
    """
    vectors: dict[str, np.ndarray] = {}
    odd: list[int | None] = []
    count = 0
    with _open(path) as stream:
        widths = Counter(len(line.split()) - 1 for line in islice(stream, 100) if line.strip())
        size = int(header[2]) if header else max(widths, key=widths.__getitem__, default=0)
        stream.seek(0)
        for number, line in enumerate(stream, 1):
            if (header and number == 1) or not line.strip():
                continue
            count += 1
            # Split as bytes: U+3000 and its like can be words.
            word, *values = line.replace(codecs.BOM_UTF8, b"", number == 1).split() or [b""]
            if line[:1].isspace() and len(values) == size - 1:
                continue  # The vector of a space, which is never a unit.
            try:
                name, vector = word.decode(), np.array(list(map(float, values)), np.float32)
            except ValueError:
                name, vector = "", np.zeros(0, np.float32)
            if len(vector) == size and _is_finite(vector):
                vectors.setdefault(name, vector)
            else:
                odd.append(number)
    if header and not count - len(odd) <= int(header[1]) <= count:
        cause = tr("the header promises {} vectors, but there are {}", int(header[1]), count)
        raise InputError(cause, "Download or write the file again.", path, 1)
    return vectors, odd
