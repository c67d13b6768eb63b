"""Whose each note is, and what all of a patient's notes tell about them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Iterable, Mapping

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import cell_text, plain_name, require_whole_id
from spanwise.formats.io.json_values import plain_value
from spanwise.rules.identifiers import Known, column_type
from spanwise.text.dates import DATE, When, find_written
from spanwise.text.document import Document, PositionId
from spanwise.text.patients import STAND_IN, own_patient_keys, plain_id
from spanwise.text.structure import fold

ID, FOLDER = "id", "folder"  # What --by may name besides a column.

_CHOSEN = Diagnostic(
    "patient_column", "the column {column!r} says whose each note is", informative=True
)
_NOBODY = Diagnostic(
    "no_patient",
    "a note has no value for --by, so it was taken for a patient of its own, with no pseudonym",
    "Its dates do not move with the same patient's other notes: give each note a value.",
)
_ALIKE = Diagnostic(
    "patient_alike",
    "a value for --by differs from an earlier one only in case, width, spaces or leading zeros",
    "Each has its own pseudonym and shift. If they are one patient, spell them alike.",
)


@dataclass
class Patient:
    key: str  # Empty for a note that is nobody's.
    known: Known = field(default_factory=Known)
    last_year: int = 0
    is_over_89: bool = False

    def learn(self, tagged: Document) -> None:
        self.known.learn(tagged)
        for group in (each for each in tagged.meta.values() if isinstance(each, Mapping)):
            self.known.learn(Document("", meta=group))
        self.known.learn_file(tagged.id, tagged.text)
        self.is_over_89 |= any(span.type == "AGE" for span in tagged.entities)
        own = When.parse(tagged.date)
        dates = " ; ".join(span.text for span in tagged.entities if span.type == DATE and not own)
        years = [each.year.value for each in find_written(fold(dates)) if each.year]
        self.last_year = max([self.last_year, own.year if own else 0, *years])


class Patients:
    def __init__(self, by: str | None, log: DiagnosticLog) -> None:
        self.by, self._log = by or "", log
        self.all: dict[str, Patient] = {}
        self.nobodies = 0
        self._spellings: dict[str, str] = {}

    def key_of(self, note: Document) -> str:
        """As `spanwise table` reads it, so 7 and 7.0 are one patient, and 007 another."""
        self.by = self.by or only_column(note.meta, note.path)
        column = column_of(note.meta, self.by)
        if self.by.lower() == ID or (column is None and self.by == FOLDER):
            if isinstance(note.id, PositionId):
                return ""
            return str(note.id) if self.by != FOLDER else note.id.rpartition("/")[0].split("/")[0]
        self.by = column or self.by
        key = cell_text(plain_value(note.meta.get(self.by))).strip()
        require_whole_id(key, self.by, note.path, note.line)
        return "" if STAND_IN.fullmatch(plain_id(key)) else key

    def learn(self, key: str, tagged: Document) -> Patient:
        patient, is_column = self.all.get(key) or Patient(key), self.by.lower() != ID
        if not key:
            self.nobodies += 1
            if is_column:
                self._log.add(_NOBODY, tagged.path, tagged.line)
        elif key not in self.all:
            self.all[key] = patient
            if self._spellings.setdefault(plain_id(key), key) != key:
                self._log.add(_ALIKE, tagged.path, tagged.line)
            if is_column:  # An id is seldom a name, and often a title.
                kind = "ID" if any(map(str.isdigit, key)) else "NAME"
                patient.known.add(key, column_type(self.by) or kind)
        patient.learn(tagged)
        return patient


def only_column(names: Iterable[str], path: str | None = None) -> str:
    columns = own_patient_keys(names)
    if len(columns) != 1:
        some = tr("each of {} may say", ", ".join(columns)) if columns else tr("no column says")
        advice = tr(
            "Name the column with --by. Give it `folder` if each patient has one, or `id` if each "
            "note is another patient's."
        )
        raise InputError(tr("{} whose each note is", some), advice, path)
    report(_CHOSEN.about(column=columns[0]))
    return columns[0]


def whose(note: Document, key: str) -> str:
    """A note that is nobody's stands for itself. Its position would be another's next time."""
    return key or f"\0{note.text}"


def column_of(meta: Mapping[str, Any], name: str) -> str | None:
    """As `meta` spells it."""
    if name in meta:
        return name
    return next((key for key in meta if plain_name(str(key)) == plain_name(name) != ""), None)
