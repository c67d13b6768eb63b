"""Where writers write: standard output, a file or the files of a folder."""

from __future__ import annotations

import io
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Callable, Iterator

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import InputError, tr
from spanwise.files import scratch_folder
from spanwise.formats.io.source import BOM
from spanwise.outputs import STANDARD_OUTPUT, Output
from spanwise.text.document import Document, Relation
from spanwise.text.schemes import TagStyle
from spanwise.text.verdicts import DECIDED

Write = Callable[[str], object]

# In an entity's evidence: that a person approved what a model scored, and what a person remarked.
ACCEPTED, COMMENT = "accepted", "comment"
FACTS = ("attributes", "codes", "comments", "evidence", "relations")
_LOST = Diagnostic(
    "lost",
    "the {format} format cannot hold {what}: {outcome}",
    "The jsonl format keeps everything.",
)
_HAS: dict[str, Callable[[Document], object]] = {
    "meta": lambda document: document.meta,
    "tokens": lambda document: document.tokens,
    "scores": lambda document: (
        any(span.score is not None for span in document.entities)
        or any(relation.score is not None for relation in document.relations)
    ),
    "attributes": lambda document: any(span.attributes for span in document.entities),
    "codes": lambda document: any(span.codes for span in document.entities),
    "evidence": lambda document: any(
        span.evidence.keys() - {ACCEPTED, COMMENT, DECIDED} for span in document.entities
    ),
    "comments": lambda document: any(COMMENT in span.evidence for span in document.entities),
    "relations": lambda document: document.relations,
}


class Writing:
    """The state of writing one corpus. No file takes its place until all are complete."""

    def __init__(
        self,
        destination: Output | Path | None,
        format: str,
        style: TagStyle | None,
        units: str | None,
        pending: ExitStack,
        predicted: bool = False,
        is_rehearsal: bool = False,
    ) -> None:
        """A bare path is Spanwise's own, so whatever is there is replaced."""
        self._output = destination if isinstance(destination, Output) else None
        self.destination = destination.path if isinstance(destination, Output) else destination
        self._staged: Path | None = None
        self.format = format
        self.style = style
        self.units = units
        self.predicted = predicted
        self.log = DiagnosticLog()
        self._pending = pending
        self._is_rehearsal = is_rehearsal  # Only to learn what would be lost.

    def folder(self) -> Path:
        if self.destination is None or self.destination.is_file():
            cause = tr("the {} format is a folder of files", self.format)
            raise InputError(cause, "Name a folder as the destination.", self.destination)
        return self.destination

    @contextmanager
    def open(self, name: str | None = None) -> Iterator[Write]:
        """Writes UTF-8 to the destination, or to the file `name` in it."""
        if name is None and self.destination is None and not hasattr(sys.stdout, "buffer"):
            yield sys.stdout.write  # A notebook's stream takes no bytes.
            return
        with self.open_binary(name) as stream:
            yield lambda text: stream.write(_encode(text))

    @contextmanager
    def open_binary(self, name: str | None = None) -> Iterator[IO[bytes]]:
        if self._is_rehearsal:
            yield io.BytesIO()
        elif name is None and self.destination in (None, *STANDARD_OUTPUT):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.flush()
        else:
            with self._scratch(name).open("wb") as stream:
                yield stream

    def scratch_folder(self) -> Path | None:
        """A private folder for a library's temporary files. The next run clears it after a kill."""
        if self.destination is None or (self._output and self._output.is_stream):
            return None
        place = self.destination.with_name(f"{self.destination.name}.parts")
        return self._pending.enter_context(scratch_folder(place))

    def _scratch(self, name: str | None) -> Path:
        if self._staged is None:
            path = self.destination if name is None and self.destination else self.folder()
            output = self._output or Output(path, (), True, name is not None, is_recorded=False)
            self._staged = self._pending.enter_context(output.staging())
        return self._staged if name is None else self._staged / name

    def lose(self, kind: str, what: str, outcome: str, document: Document) -> None:
        """Notes something of `document` that the format cannot hold."""
        loss = replace(_LOST, kind=f"lost_{kind}").about(
            format=self.format, what=tr(what), outcome=tr(outcome)
        )
        self.log.add(loss, document.path, document.line)

    def leave_out(self, document: Document, *fields: str) -> None:
        """Notes those of `fields` that `document` has."""
        for field in fields:
            if _HAS[field](document):
                self.lose(field, field, "left out", document)
        if document.unknown:  # Only JSON Lines hold them.
            self.lose("unknown", "unknown stretches", "written as text with no entity", document)

    def type_without_spaces(self, entity_type: str, document: Document) -> str:
        return self.one_word(entity_type, tr("a type"), document)

    def one_word(self, value: str, what: str, document: Document) -> str:
        joined = "_".join(value.split()) or "_"
        if joined != value:
            self.lose(what.split()[-1], tr("white space in {}", what), "written as _", document)
        return joined


def numbered_relations(document: Document) -> list[tuple[int, int, Relation]]:
    """Each relation after the positions of its head and its tail among the entities."""
    number = {id(span): index for index, span in enumerate(document.entities)}
    return [(number[id(each.head)], number[id(each.tail)], each) for each in document.relations]


def protect_bom(start_of_file: str) -> str:
    """Readers take a first U+FEFF for a byte order mark, so one that is text needs another."""
    return BOM + start_of_file if start_of_file.startswith(BOM) else start_of_file


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8")
    except UnicodeEncodeError:
        cause = tr("a record holds half of a surrogate pair, which UTF-8 cannot hold")
        raise InputError(cause, "Correct the text, or write the jsonl format.") from None
