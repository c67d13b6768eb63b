"""A file or a pipe as text: decoded, cut into lines, and within the limits."""

from __future__ import annotations

import codecs
import io
import re
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Iterator

from spanwise.errors import InputError
from spanwise.formats import encoding, limits
from spanwise.formats.corpus import Reading

BOM = "\ufeff"
# Not `str.splitlines`, which also cuts at U+2028, U+0085 and form feeds inside a record.
# Two carriage returns come from writing "\r\n" in text mode on Windows.
LINE_END = re.compile(r"(\r\r\n|\r\n|\r|\n)")

_CHUNK_BYTES = 2**16
_HEAD_CHARACTERS = 2**18
_HEAD_LINES = 2000
_NOT_TEXT = {
    b"PK\x03\x04": ("a zip archive or an Office file", "Unpack it, or save it as CSV UTF-8."),
    b"\xd0\xcf\x11\xe0": ("an Office file", "Save it as CSV UTF-8."),
    b"\x1f\x8b": ("compressed", "Unpack it first, such as with gunzip."),
    b"%PDF-": ("a PDF", "Export its text first."),
    b"PAR1\x15": ("a Parquet file", "Export it as JSON Lines."),
}


class Source:
    """One input. A pipe is read only once, so it is judged by what arrives first."""

    def __init__(
        self, origin: Path | BinaryIO, reading: Reading, *, streamed: bool = False
    ) -> None:
        self.path = origin if isinstance(origin, Path) else Path("<stdin>")
        self.name = str(self.path)
        self.suffix = self.path.suffix.lower()
        self._pipe: BinaryIO | None = None
        self._received = b""  # What has been taken from a pipe.
        self._head: list[str] | None = None
        self.is_pipe = not (isinstance(origin, Path) and origin.is_file())
        self.is_live = self.is_pipe and streamed  # More may yet arrive.
        if not isinstance(origin, Path):
            self._receive(origin)
        elif self.is_live:
            self._receive(origin.open("rb"))
        elif self.is_pipe:
            with origin.open("rb") as pipe:
                self._receive(pipe)
        if not streamed:
            self._check_size(len(self._received) if self.is_pipe else self.path.stat().st_size)
        first = next(self._known_chunks(), b"")
        for magic, (kind, advice) in _NOT_TEXT.items():
            if first.startswith(magic):
                raise self.error(f"the file is {kind}, not text", advice)
        # What has arrived may stop inside a character, which must not look like damage.
        cut = self.is_live and b"\0" not in first
        whole_lines = first[: first.rfind(b"\n") + 1] if cut else b""
        with io.BytesIO(whole_lines) if whole_lines else self._open() as stream:
            given = reading.options.encoding
            self.encoding = encoding.choose_encoding(stream, given, self.name, reading.log)

    def head(self) -> list[str]:
        """The first lines, for detection. The last may be cut short."""
        if self._head is None:
            text = ""
            for part in codecs.iterdecode(self._known_chunks(), self.encoding, "replace"):
                text += part
                if len(text) >= _HEAD_CHARACTERS:
                    break
            self._refuse_binary(text, 1)
            lines = LINE_END.split(text.lstrip(BOM).lstrip("\r\n"), maxsplit=_HEAD_LINES)
            self._head = lines[::2][:_HEAD_LINES]
        return self._head

    def text(self) -> str:
        """Everything but a byte order mark, with line ends as they are."""
        if not self.is_pipe:
            self._check_size(self.path.stat().st_size)
        return "".join(self._decoded())

    def lines(self, *, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1."""
        number, pending = 0, ""
        for text in chain(self._decoded(), [None]):
            if text is not None and "\n" not in text and "\r" not in text:
                pending += text
                self._check_length(pending, number + 1)
                continue
            whole = pending + (text or "")
            # A line end may be cut in two, so carriage returns wait for what follows them.
            held = 0 if text is None else min(2, len(whole) - len(whole.rstrip("\r")))
            *parts, rest = LINE_END.split(whole[: len(whole) - held])
            pending = rest + "\r" * held
            for line, end in zip(parts[::2], parts[1::2]):
                number += 1
                self._check_length(line, number)
                yield number, line + end if keep_ends else line
        if pending:
            yield number + 1, pending

    def error(self, cause: str, advice: str, line: int | None = None) -> InputError:
        return InputError(cause, advice, self.name, line)

    def _receive(self, pipe: BinaryIO) -> None:
        if not self.is_live:
            self._received = pipe.read(limits.MAX_FILE_BYTES + 1)
            return
        self._pipe = pipe
        for chunk in _arrivals(pipe):
            self._received += chunk
            if b"\n" in chunk or len(self._received) >= _CHUNK_BYTES:
                break

    def _open(self) -> BinaryIO:
        return io.BytesIO(self._received) if self.is_pipe else self.path.open("rb")

    def _known_chunks(self) -> Iterator[bytes]:
        with self._open() as stream:
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")

    def _decoded(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line, started = 1, False
        for chunk in chain(self._known_chunks(), _arrivals(self._pipe), [b""]):
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    before = error.object[: error.start].decode(self.encoding, "replace")
                    line += len(LINE_END.findall(before))
                cause = f"the text is not valid {self.encoding.upper()}"
                raise self.error(cause, encoding.ADVICE, line) from None
            if text and not started:
                text, started = text[1:] if text[0] == BOM else text, True
            self._refuse_binary(text, line)
            line += text.count("\n")
            yield text

    def _refuse_binary(self, text: str, line: int) -> None:
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            advice = "Give a text file. For UTF-16 with no mark, pass --encoding=utf-16-le."
            raise self.error("a NUL character shows that the file is not text", advice, line)

    def _check_size(self, size: int) -> None:
        if size > limits.MAX_FILE_BYTES:
            cause = f"the file is larger than the limit of {limits.MAX_FILE_BYTES:,} bytes"
            raise self.error(cause, "Cut it into smaller files.")

    def _check_length(self, line: str, number: int) -> None:
        if len(line) > limits.MAX_LINE_CHARACTERS:
            cause = f"the line is over the limit of {limits.MAX_LINE_CHARACTERS:,} characters"
            raise self.error(cause, "Write each record on a line of its own.", number)


def _arrivals(pipe: BinaryIO | None) -> Iterator[bytes]:
    """Bytes as they come: `read` would wait for a full chunk, and stall a line typed by hand."""
    if pipe is not None:
        yield from iter(partial(getattr(pipe, "read1", pipe.read), _CHUNK_BYTES), b"")
