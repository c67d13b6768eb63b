"""Chooses a file's encoding: its byte order mark, else UTF-8, else GB18030."""

from __future__ import annotations

import codecs
from itertools import islice
from typing import Callable, Iterable

from spanwise.errors import InputError
from spanwise.formats.notes import Note, NoteLog

ADVICE = "Save the file as UTF-8, or name its encoding, such as --encoding=cp1252 or big5."

_CHUNKS_JUDGED = 1024  # So that a huge file is started, or refused, at once.
_MARKS = (  # UTF-32 first: its little-endian mark starts with that of UTF-16.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": ("a zip archive or an Office file", "Unpack it, or save it as CSV UTF-8."),
    b"\xd0\xcf\x11\xe0": ("an Office file", "Save it as CSV UTF-8."),
    b"\x1f\x8b": ("compressed", "Unpack it first, such as with gunzip."),
    b"%PDF-": ("a PDF", "Export its text first."),
    b"PAR1\x15": ("a Parquet file", "Export it as JSON Lines."),
}


def choose_encoding(
    head: bytes, chunks: Callable[[], Iterable[bytes]], given: str | None, path: str, log: NoteLog
) -> str:
    """The encoding of the file that starts with `head`. `chunks` reads it from the start."""
    for magic, (kind, advice) in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"the file is {kind}, not text", advice, path)
    if given:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {given!r}", ADVICE) from None
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if given:
        return "utf-16-le" if codecs.lookup(given).name == "utf-16" else given
    guess = _unmarked_utf16(head) if b"\0" in head else None
    if guess is None and not _is_utf8(chunks()) and _is_chinese(chunks()):
        guess = "gb18030"
    if guess:
        message = f"the file is not UTF-8, and was read as {guess.upper()}"
        log.add(Note("encoding", message, f"If that is right, pass --encoding={guess}."), path)
    return guess or "utf-8"


def _unmarked_utf16(head: bytes) -> str | None:
    """In UTF-16, spaces and line ends put a zero byte on one side of their pair."""
    for encoding in ("utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "replace")
        plain = sum(" " <= character <= "~" or character in "\t\r\n" for character in text)
        if "\0" not in text and 2 * plain > head.count(0) > 1:
            return encoding
    return None


def _is_utf8(chunks: Iterable[bytes]) -> bool:
    """True also of UTF-8 with a little damage, which is an error and no reason to guess."""
    sound = damaged = 0
    for text in codecs.iterdecode(islice(chunks, _CHUNKS_JUDGED), "utf-8", "surrogateescape"):
        if not text.isascii():
            valid = len(text.encode("utf-8", "ignore").decode("utf-8"))
            damaged += len(text) - valid
            sound += valid - len(text.encode("ascii", "ignore"))
    # A quarter of GB18030's common characters happen to be valid UTF-8.
    return not damaged or sound > damaged + 3


def _is_chinese(chunks: Iterable[bytes]) -> bool:
    """Most bytes decode as GB18030, but only Chinese gives mainly its common characters."""
    common = wide = 0
    for text in codecs.iterdecode(islice(chunks, _CHUNKS_JUDGED), "gb18030", "replace"):
        narrow = len(text.encode("ascii", "ignore"))
        common += (len(text.encode("gb2312", "ignore")) - narrow) // 2
        wide += (len(text.encode("gbk", "ignore")) - narrow) // 2 + text.count("\ufffd")
    return common >= 0.75 * wide
