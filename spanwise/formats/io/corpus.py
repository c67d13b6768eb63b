"""What a reader is asked, what it keeps track of, and what it gives back."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence, Union

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.text.dates import ORDERS
from spanwise.text.document import Document
from spanwise.text.schemes import REPAIRS, SCHEMES, TagStyle
from spanwise.text.units import UNIT_KINDS

ANNOTATOR = "annotator"  # The key in `meta`.

TITLE = Diagnostic(
    "title", "a line above the data was skipped as a title", "If it is data, correct it."
)
UNANNOTATED = Diagnostic(
    "unannotated",
    "a text with no annotation was read as having no entities",
    "Annotate it or remove it before training.",
)
# The first is reported at once, with its cause. The second counts them at the end.
_PASSED_OVER = Diagnostic("passed_over", "passed over: {cause}")
_BAD_RECORD = Diagnostic("bad_record", "a bad record was passed over", informative=True)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a corpus. What is None is detected."""

    format: str | None = None
    encoding: str | None = None
    strict: bool = False
    repair: str = "conlleval"
    text_column: str | tuple[str, ...] | None = None  # Several give a record each.
    id_column: str | None = None
    keep_blank: bool = False  # For prediction: a blank line is a record too.
    # "labels", "text" or "either". Tags in a text are never taken out of one that is to be tagged.
    wanted: str | None = None  # By default "text" for prediction, and otherwise "labels".
    units: str | None = None
    scheme: str | None = None
    tag_column: str | None = None
    tag_names: tuple[str, ...] = ()  # For tags given by number: the name of 0, of 1, and so on.
    entities_column: str | None = None
    start_column: str | None = None
    end_column: str | None = None
    type_column: str | None = None
    mention_column: str | None = None
    place_mentions: bool = False
    mentions_from: str | tuple[str, ...] = ()  # Each is COLUMN=TYPE.
    sheet: str | None = None
    date_order: str | None = None
    skip_bad: bool = False  # Pass over a bad record, and go on.
    each_annotation: bool = False  # A record for each annotator, who is named in its `meta`.

    def __post_init__(self) -> None:
        choices = {"repair": REPAIRS, "units": UNIT_KINDS, "scheme": SCHEMES, "date_order": ORDERS}
        for name, known in choices.items():
            value = getattr(self, name)
            if value is not None and value not in known:
                raise InputError(
                    tr("unknown {} {!r}", name, value), tr("Use one of {}.", ", ".join(known))
                )
        if not all(column and name for column, name in self.mention_columns.items()):
            advice = tr("Write COLUMN=TYPE, such as 转移部位=METASTASIS.")
            raise InputError("--mentions_from lacks a column or a type", advice)
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            advice = tr("Give a name such as gb18030, big5 or cp1252.")
            raise InputError(tr("unknown encoding {!r}", self.encoding), advice) from None

    @property
    def seeks(self) -> str:
        return self.wanted or ("text" if self.keep_blank else "labels")

    @property
    def text_columns(self) -> tuple[str, ...]:
        names = self.text_column or ()
        return (names,) if isinstance(names, str) else tuple(names)

    @property
    def mention_columns(self) -> dict[str, str]:
        """The type of each column of a sheet. With none given, its header is its type."""
        given = self.mentions_from
        pairs = (each.rsplit("=", 1) for each in ((given,) if isinstance(given, str) else given))
        return {pair[0].strip(): pair[-1].strip() for pair in pairs}

    @property
    def text_key(self) -> str | None:
        """The text's column or key, for the formats that have one text in a record."""
        return next(iter(self.text_columns), None)


@dataclass(frozen=True)
class Corpus:
    """The documents of a file or folder, and what was learnt in reading them."""

    documents: list[Document]
    path: Path
    format: str
    labelled: bool
    style: TagStyle | None  # None where entities are given as offsets.
    units: str
    diagnostics: list[Diagnostic]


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

    def __init__(self, options: ReadOptions, *, streamed: bool = False) -> None:
        self.options = options
        self.log = DiagnosticLog(options.strict, lists_all=not streamed)
        self.format = options.format or ""
        self.labelled = False
        self.style: TagStyle | None = None
        self.units = options.units
        self.is_inline = options.format == "inline"
        self.inline_names: set[str] = set()
        self.skipped = 0  # Bad records so far. Each keeps its position.

    @property
    def seeks_labels(self) -> bool:
        """Whether what looks like labels is to be read as such, or else refused."""
        wanted = self.options.seeks
        # A table or JSON has a place of its own for labels, and a text file has none.
        return wanted == "labels" or (wanted == "either" and self.format in ("text", "text_files"))

    @contextmanager
    def record(self, *, count: int = 1, can_skip: bool = True) -> Iterator[None]:
        """Surrounds the reading of a record. With `skip_bad`, an error ends only that record."""
        try:
            yield
        except InputError as error:
            if not (self.options.skip_bad and can_skip and error.path):
                raise
            report(_PASSED_OVER.about(cause=error.cause).at(error.path, error.line))
            self.log.add(_BAD_RECORD, error.path, error.line)
            self.skipped += count
