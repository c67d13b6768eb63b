"""What a check reports: a count, advice, and the place of every case."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Iterable, Iterator, NamedTuple

from spanwise.console import printable
from spanwise.diagnostics import Diagnostic
from spanwise.messages import changed, tr
from spanwise.text.document import Document

ERROR = "error"  # The file contradicts itself.
WARNING = "warning"  # Likely to spoil a model or a score.
NOTE = "note"  # Worth knowing; common in sound corpora.
SEVERITIES = (ERROR, WARNING, NOTE)


class Place(NamedTuple):
    """Where a case is. Its text is shown only to a user who asks for it."""

    path: str | None
    line: int | None
    id: str = ""
    start: int | None = None  # In the record's text; None for the whole record.
    end: int | None = None
    detail: str = ""  # Never quotes the text.
    text: str = ""
    other: Any = None  # The Place that this one repeats or contradicts.

    @classmethod
    def of(
        cls, document: Document, start: int, end: int, detail: str = "", other: Place | None = None
    ) -> Place:
        line = document.line
        if line == 1 and (document.path or "").lower().endswith(".txt"):
            line += bisect_left(_line_ends(document.text), start)  # The text is the file's own.
        first, stop = (None, None) if end - start == len(document.text) else (start, end)
        text = document.text[start:end]
        return cls(document.path, line, document.id, first, stop, detail, text, other)

    @classmethod
    def whole(cls, document: Document, other: Document | None = None) -> Place:
        return cls.of(document, 0, len(document.text), other=cls.whole(other) if other else None)

    def __str__(self) -> str:
        where = ":".join(str(part) for part in (self.path, self.line) if part)
        where = where or (tr("record {}", self.id) if self.id else tr("record"))
        return where if self.start is None else where + f" [{self.start}, {self.end})"

    def __repr__(self) -> str:
        return f"Place({self})"

    def to_dict(self, show_text: bool = False) -> dict[str, Any]:
        record: dict[str, Any] = {"path": self.path, "line": self.line}
        if self.id:
            record["id"] = self.id
        if self.start is not None:
            record.update(start=self.start, end=self.end)
        if self.detail:
            record["detail"] = self.detail
        if show_text and self.text:
            record["text"] = self.text
        if self.other:
            record["other"] = self.other.to_dict(show_text)
        return record


@lru_cache(maxsize=4096)
def _line_ends(text: str) -> list[int]:
    return [match.start() for match in re.finditer("\n", text)]


@dataclass(frozen=True)
class Finding(Diagnostic):
    """All the cases of one kind of problem in one split. Its message holds their count."""

    places: tuple[Any, ...] = ()  # Each a `Place` of this module.
    split: str = ""
    severity: str = WARNING

    @property
    def level(self) -> str:
        return tr(self.severity)

    def __str__(self) -> str:
        message, advice = self.words()
        message += tr(" (first at {})", self.places[0]) if self.places else ""
        return changed(tr("{}: {}. {}", self.split, message, advice), printable)

    def to_record(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self, show_text: bool = False) -> dict[str, Any]:
        first = self.places[0] if self.places else Place(None, None)
        return {
            "kind": self.kind,
            "severity": self.severity,
            "split": self.split,
            "count": self.count,
            "message": self.message,
            "advice": self.advice,
            "path": first.path,
            "line": first.line,
            "places": [place.to_dict(show_text) for place in self.places],
        }


def finding_if_any(
    kind: str,
    severity: str,
    split: str,
    places: Iterable[Place],
    subject: str,
    advice: str,
    total: int | None = None,
) -> Iterator[Finding]:
    """One finding that reads `subject: 3 of 40 (7.5%)`, or none if there is no case."""
    cases = tuple(places)
    if cases:
        amount = f"{len(cases):,}"
        if total:
            amount += tr(" of {:,}, {:.1%}", total, len(cases) / total)
        yield Finding(
            kind,
            tr("{}: {}", tr(subject), amount),
            tr(advice),
            places=cases,
            split=split,
            severity=severity,
        )


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
