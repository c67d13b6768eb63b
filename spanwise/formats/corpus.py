"""What a reader is asked, what it keeps track of, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence, Union

from spanwise.errors import InputError
from spanwise.formats.notes import Note, NoteLog
from spanwise.text.document import Document
from spanwise.text.schemes import REPAIRS, SCHEMES, TagStyle
from spanwise.text.units import UNIT_KINDS


@dataclass(frozen=True)
class ReadOptions:
    """How to read a corpus. What is None is detected."""

    format: str | None = None
    encoding: str | None = None
    strict: bool = False
    repair: str = "conlleval"
    text_column: str | None = None
    id_column: str | None = None
    keep_blank: bool = False  # For prediction: a blank line is a record too.
    units: str | None = None
    scheme: str | None = None
    tag_column: str | None = None
    tag_names: tuple[str, ...] = ()  # For tags given by number: the name of 0, of 1, and so on.
    entities_column: str | None = None
    start_column: str | None = None
    end_column: str | None = None
    type_column: str | None = None
    mention_column: str | None = None

    def __post_init__(self) -> None:
        for name, known in (("repair", REPAIRS), ("units", UNIT_KINDS), ("scheme", SCHEMES)):
            value = getattr(self, name)
            if value is not None and value not in known:
                raise InputError(f"unknown {name} {value!r}", f"Use one of {', '.join(known)}.")


@dataclass(frozen=True)
class Corpus:
    """The documents of a file or folder, and what was learnt in reading them."""

    documents: list[Document]
    path: Path
    format: str
    labelled: bool
    style: TagStyle | None  # None where entities are given as offsets.
    units: str
    notes: list[Note]


@dataclass(frozen=True)
class Sentence:
    """Tokens and tags as a file spells them. Only the whole corpus tells what they mean."""

    tokens: Sequence[str]
    tags: Sequence[str] | None
    path: str
    line: int
    tag_path: str | None = None  # Where the tags have a file of their own.
    tag_lines: Sequence[int] = ()  # For each tag, where it is not on `line`.
    id: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    text: str | None = None  # Where the file gives the text beside its tokens.

    def place_of_tag(self, index: int) -> tuple[str, int]:
        return self.tag_path or self.path, self.tag_lines[index] if self.tag_lines else self.line


Record = Union[Document, Sentence]


class Reading:
    """The state of reading one corpus, which its readers fill in."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.log = NoteLog(options.strict)
        self.format = options.format or ""
        self.labelled = False
        self.style: TagStyle | None = None
        self.units = options.units
