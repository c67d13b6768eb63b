"""A file or a pipe as text: unpacked, decoded, cut into lines, and within the limits."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zipfile
import zlib
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, BinaryIO, Iterable, Iterator, cast

from spanwise.errors import InputError, tr
from spanwise.formats.io import encoding, limits, office, parquet, word, workbook
from spanwise.formats.io.cells import Row, padded
from spanwise.formats.io.corpus import TITLE, Reading

BOM = "\ufeff"
# Not `str.splitlines`, which also cuts at U+2028, U+0085 and form feeds inside a record.
# Two carriage returns come from writing "\r\n" in text mode on Windows.
LINE_END = re.compile(r"(\r\r\n|\r\n|\r|\n)")

_CHUNK_BYTES = 2**16
_SAMPLE_BYTES = 2**16
_SEARCHED_BYTES = 2**26  # So that a huge file is started, or refused, at once.
_HEAD_CHARACTERS = 2**18
_HEAD_LINES = 2000
_GZIP, _ZIP, _PARQUET = _PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15")
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": (
        tr("an old or locked Office file"),
        tr("Save it as .xlsx or .docx, unlocked."),
    ),
    b"%PDF-": (tr("a PDF"), tr("Export its text first.")),
    b"{\\rtf1": (tr("in Rich Text Format"), tr("Save it as .docx.")),
    b"BZh91AY": (tr("compressed by bzip2"), tr("Unpack it first.")),
    b"\xfd7zXZ": (tr("compressed by xz"), tr("Unpack it first.")),
}
# Many hospital systems export markup under these, which Office opens all the same.
_OFFICE_SUFFIXES = (".xls", ".xlsx", ".et", ".doc", ".docx", ".wps")
_MARKUP = re.compile(r"(?i)\s*(<[?!a-z]|MIME-Version:)")
# Stands for invalid bytes until their line is known. No decoder gives half a surrogate pair.
_INVALID = "\udfff"
codecs.register_error("spanwise", lambda error: (_INVALID, cast(UnicodeDecodeError, error).end))


class HeldFile(io.BytesIO):
    """A whole file that is only in memory. Its name helps to tell its format."""

    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(content)
        self.name = name


def path_of(origin: Path | BinaryIO) -> Path:
    if isinstance(origin, Path):
        return origin
    return Path(origin.name if isinstance(origin, HeldFile) else "<stdin>")


class Source:
    """One input. A pipe is read only once, so it is judged by what arrives first.

    A Word file is its text. A workbook or a Parquet file is `rows`, and lines with tabs.
    """

    def __init__(
        self, origin: Path | BinaryIO, reading: Reading, *, streamed: bool = False
    ) -> None:
        self.path = path_of(origin)
        self.name = str(self.path)
        self.suffix = Path(re.sub(r"\.gz$", "", self.path.name.lower())).suffix
        self.kind = "text"  # Or xlsx, docx or parquet.
        self.encoding = "utf-8"
        self.first_rows: list[Row] = []
        self._reading = reading
        self._pipe: IO[bytes] | None = None
        self._held: bytes | None = None  # What is read in the file's place.
        self._head: list[str] | None = None
        self._later_rows: Iterator[Row] = iter(())
        if not isinstance(origin, Path):
            self._receive(origin, streamed and not isinstance(origin, HeldFile))
        elif not origin.is_file():
            self._receive(origin.open("rb"), streamed)
        self._is_gzip = False
        self._is_gzip = self._start().startswith(_GZIP)
        start = self._start()
        if not streamed:
            self._check_size()
        for magic, (kind, advice) in _NOT_READ.items():
            if start.startswith(magic):
                raise self.error(tr("the file is {}, which cannot be read", kind), advice)
        if start.startswith(_PACKED[1:]):
            self._unpack(start, streamed)
            return
        given = reading.options.encoding
        self.encoding = encoding.choose_encoding(self._telling(), given, self.name, reading.log)
        if self.suffix in _OFFICE_SUFFIXES and _MARKUP.match("".join(self.head()[:5])):
            cause = tr("the file is a web page or XML that is named {}", self.suffix)
            raise self.error(cause, "Open it in Office, and save it as .xlsx or .docx.")

    @property
    def is_live(self) -> bool:
        """Whether more may yet arrive."""
        return self._pipe is not None

    @property
    def has_rows(self) -> bool:
        return self.kind in ("xlsx", "parquet")

    def head(self) -> list[str]:
        """The first lines, for detection. The last may be cut short."""
        if self._head is None and self.has_rows:
            self._head = list(map(_as_line, self.first_rows))
        if self._head is None:
            text = ""
            for part in codecs.iterdecode(self._known_chunks(), self.encoding, "replace"):
                text += part
                if len(text) >= _HEAD_CHARACTERS:
                    break
            if text.count("\0") > self._reading.options.skip_bad * text.count("\n"):
                self._check_characters(text, 1)
            lines = LINE_END.split(text.lstrip(BOM).lstrip("\r\n"), maxsplit=_HEAD_LINES)
            self._head = lines[::2][:_HEAD_LINES]
        return self._head

    def text(self) -> str:
        """Everything but a byte order mark, with line ends as they are."""
        self._check_size()
        text = "".join(self._decoded())
        self._check_characters(text, 1)
        return text

    def rows(self) -> Iterator[Row]:
        """The rows of a workbook or a Parquet file. They can be gone through once."""
        return chain(self.first_rows, self._later_rows)

    def lines(self, *, are_records: bool = False) -> Iterator[tuple[int, str]]:
        """Each line with its number, from 1. A line that is a record may be passed over."""
        for number, line, _ in self.unchecked_lines():
            with self._reading.record(can_skip=are_records):
                self.check(line, number)
                yield number, line

    def unchecked_lines(self) -> Iterator[tuple[int, str, str]]:
        """Each line's number, text and end. One that is over the limit is cut short after it."""
        if self.has_rows:
            yield from ((row.line, _as_line(row), "\n") for row in self.rows())
            return
        number, pending, is_cut = 0, "", False
        for text in chain(self._decoded(), [None]):
            if text is not None and "\n" not in text and "\r" not in text and pending[-1:] != "\r":
                pending += "" if is_cut else text
                if len(pending) > limits.MAX_LINE_CHARACTERS:
                    number += 1
                    yield number, pending, "\n"
                    pending, is_cut = "", True
                continue
            whole = pending + (text or "")
            # A line end may be cut in two, so carriage returns wait for what follows them.
            held = 0 if text is None else min(2, len(whole) - len(whole.rstrip("\r")))
            *parts, rest = LINE_END.split(whole[: len(whole) - held])
            pending = rest + "\r" * held
            for line, end in zip(parts[::2], parts[1::2]):
                if not is_cut:
                    number += 1
                    yield number, line, end
                is_cut = False
        if pending and not is_cut:
            yield number + 1, pending, ""

    def check(self, text: str, line: int) -> None:
        """Refuses a line or a cell that is too long, or is not text."""
        if len(text) > limits.MAX_LINE_CHARACTERS:
            cause = tr("the line is over the limit of {:,} characters", limits.MAX_LINE_CHARACTERS)
            raise self.error(cause, "Write each record on a line of its own.", line)
        self._check_characters(text, line)

    def fitted(self, row: Row, width: int, needed: int = 0) -> list[str]:
        """A cell for each column. A line of text must have `needed` of its own."""
        cells = row.cells
        if any(map(str.strip, cells[width:])) or (len(cells) < needed and not self.has_rows):
            advice = tr(
                "Put double quotes around a cell that holds the separator or a line break. "
            )
            advice = advice * (not self.has_rows) + tr("Give each column a name in a header row.")
            raise self.error(
                tr("the row has {} cells, not {}", len(cells), width), advice, row.line
            )
        return padded(cells, width)

    def skip_titles(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._reading.log.add(TITLE, self.name, row.line)

    def error(self, cause: str, advice: str, line: int | None = None) -> InputError:
        return InputError(cause, advice, self.name, line)

    def _receive(self, pipe: IO[bytes], streamed: bool) -> None:
        self._held = b""
        for chunk in _arrivals(pipe) if streamed else ():
            self._held += chunk
            if b"\n" in chunk or len(self._held) >= _CHUNK_BYTES:
                break
        if streamed and not self._held.startswith(_PACKED):
            self._pipe = pipe
            return
        chunks = [self._held]
        size = len(self._held)
        for chunk in _arrivals(pipe):
            chunks.append(chunk)
            size += len(chunk)
            self._refuse_size(size, limits.MAX_FILE_BYTES, tr("the input"))
        self._held = b"".join(chunks)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") if self._held is None else io.BytesIO(self._held) as file:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if self._is_gzip else file
        except (OSError, EOFError, zlib.error) as error:
            cause = (getattr(error, "strerror", None) or "").lower() or tr(
                "it is damaged or cut short"
            )
            advice = tr("Check the file, or copy it again.")
            raise self.error(tr("the file cannot be read: {}", cause), advice) from None

    def _start(self) -> bytes:
        with self._open() as stream:
            return stream.read(8)

    def _telling(self) -> bytes:
        """The first lines that are not ASCII. A stream may be far larger than the memory."""
        with self._open() as stream:
            start = stream.read(_SAMPLE_BYTES)
            if b"\0" in start or start.startswith((codecs.BOM_LE, codecs.BOM_BE)):
                return start  # Its lines do not end in one byte.
            stream.seek(0)
            lines, searched = bytearray(), 0
            for line in iter(partial(stream.readline, _SEARCHED_BYTES), b""):
                searched += len(line)
                # What has arrived may stop inside a character, which must not look like damage.
                is_cut = self.is_live and b"\n" in start and not line.endswith(b"\n")
                if not (line.isascii() or is_cut):
                    lines += line.replace(b"\2", b" ")  # It parts tokens, and looks like damage.
                if len(lines) >= _SAMPLE_BYTES or searched >= _SEARCHED_BYTES:
                    break
            return bytes(lines)

    def _known_chunks(self) -> Iterator[bytes]:
        with self._open() as stream:
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")

    def _decoded(self) -> Iterator[str]:
        chunks = chain(self._known_chunks(), _arrivals(self._pipe))
        parts = codecs.iterdecode(chunks, self.encoding, "spanwise")
        first = next(parts, "")
        yield first[1:] if first[:1] == BOM else first
        yield from parts

    def _unpack(self, start: bytes, streamed: bool) -> None:
        self.kind = "parquet"
        if self._is_gzip:  # These formats are read from their end.
            self._check_size()
            self._held, self._is_gzip = b"".join(self._known_chunks()), False
        if start.startswith(_ZIP):
            self.kind = "zip"
            with self._parsed() as stream:
                self.kind = self._office_kind(zipfile.ZipFile(stream))
        if self.kind == "docx":
            with self._parsed() as stream:
                tell = partial(self._reading.log.add, path=self.name)
                self._held = word.read_text(office.Package(stream), tell).encode()
            return
        self._later_rows, size = self._read_rows(streamed), 0
        for row in islice(self._later_rows, _HEAD_LINES):
            self.first_rows.append(row)
            size += sum(map(len, row.cells))
            if size >= _HEAD_CHARACTERS:
                break

    def _office_kind(self, archive: zipfile.ZipFile) -> str:
        folders = {name.partition("/")[0] for name in archive.namelist()}
        if not folders & {"xl", "word"} or "xl/workbook.bin" in archive.namelist():
            advice = tr("Unpack it, or save it as .xlsx or .docx.")
            raise self.error("the file is a zip archive, and no .xlsx or .docx file", advice)
        size = sum(member.file_size for member in archive.infolist())  # zipfile stops there.
        self._refuse_size(size, limits.MAX_OFFICE_BYTES, tr("unpacked, the file"))
        return "xlsx" if "xl" in folders else "docx"

    def _read_rows(self, streamed: bool) -> Iterator[Row]:
        with self._parsed() as stream:
            if self.kind == "xlsx":
                yield from workbook.read_rows(office.Package(stream), self.name, self._reading)
            else:
                yield from parquet.read_rows(stream, self.name, streamed)

    @contextmanager
    def _parsed(self) -> Iterator[IO[bytes]]:
        """The file for a library, which may answer damage with an error of any class."""
        with self._open() as stream:
            try:
                yield stream
            except InputError:
                raise
            except Exception as error:
                cause = tr(
                    "the {} file is damaged or cut short ({})", self.kind, type(error).__name__
                )
                raise self.error(cause, "Save or copy it again.") from None

    def _check_characters(self, text: str, line: int) -> None:
        if _INVALID in text:
            index, advice = text.index(_INVALID), encoding.ADVICE
            cause = tr("the text is not valid {}", self.encoding.upper())
        elif "\0" in text and not self.has_rows:
            index, cause = text.index("\0"), tr("a NUL character shows that the file is not text")
            advice = tr("Give a text file. For UTF-16 with no mark, pass --encoding=utf-16-le.")
        else:
            return
        raise self.error(cause, advice, line + len(LINE_END.findall(text, 0, index)))

    def _check_size(self) -> None:
        with self._open() as stream:  # To seek in a compressed file is to unpack it, and keep none.
            size = stream.seek(limits.MAX_FILE_BYTES + 1) if self._is_gzip else stream.seek(0, 2)
        self._refuse_size(
            size, limits.MAX_FILE_BYTES, tr("unpacked, the file" if self._is_gzip else "the file")
        )

    def _refuse_size(self, size: int, limit: int, subject: str) -> None:
        if size > limit:
            cause = tr("{} is larger than the limit of {:,} bytes", subject, limit)
            raise self.error(cause, "Cut it into smaller files.")


def _as_line(row: Row) -> str:
    return "\t".join(re.sub("[\t\r\n]", " ", cell) for cell in row.cells)


def _arrivals(pipe: IO[bytes] | None) -> Iterator[bytes]:
    """Bytes as they come: `read` would wait for a full chunk, and stall a line typed by hand."""
    if pipe is not None:
        yield from iter(partial(getattr(pipe, "read1", pipe.read), _CHUNK_BYTES), b"")
