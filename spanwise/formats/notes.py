"""Guesses, repairs and losses: each kind is counted, and reported once."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Iterable, NamedTuple

from spanwise.console import say
from spanwise.errors import InputError
from spanwise.formats.limits import MAX_LISTED_PLACES


class Place(NamedTuple):
    path: str | None
    line: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


@dataclass(frozen=True)
class Note:
    """Something that a reader or writer did, and everywhere it did so. It quotes no text."""

    kind: str
    message: str
    advice: str = ""
    informative: bool = False  # Neither a guess nor a repair, so `--strict` allows it.
    places: tuple[Place, ...] = ()
    unlisted: int = 0  # Cases beyond those in `places`.

    @property
    def count(self) -> int:
        return len(self.places) + self.unlisted

    @property
    def level(self) -> str:
        return "note" if self.informative else "warning"

    def __str__(self) -> str:
        place = str(self.places[0]) if self.places else ""
        times = "1 time" if self.count == 1 else f"{self.count:,} times"
        line = f"{self.message} ({times}). {self.advice}".rstrip()
        return f"{place}: {line}" if place else line


# Those that several formats share.
TITLE = Note("title", "a line above the data was skipped as a title", "If it is data, correct it.")
UNANNOTATED = Note(
    "unannotated",
    "a text with no annotation was read as having no entities",
    "Annotate it or remove it before training.",
)


class NoteLog:
    """Gathers the places of each note. When strict, a guess or repair is an error instead."""

    def __init__(self, strict: bool = False, *, lists_all: bool = False) -> None:
        self._strict = strict
        self._lists_all = lists_all
        self._unlisted: Counter[Note] = Counter()
        self._places: dict[Note, list[Place]] = {}

    def add(self, note: Note, path: str | None, line: int | None = None) -> None:
        if self._strict and not note.informative:
            raise InputError(f"refused by --strict: {note.message}", note.advice, path, line)
        places = self._places.setdefault(note, [])
        if self._lists_all or len(places) < MAX_LISTED_PLACES:
            places.append(Place(path, line))
        else:
            self._unlisted[note] += 1

    def gathered(self) -> list[Note]:
        return [
            replace(note, places=tuple(places), unlisted=self._unlisted[note])
            for note, places in self._places.items()
        ]


def print_notes(notes: Iterable[Note]) -> None:
    """Writes a line for each note to standard error."""
    for note in notes:
        say(f"{note.level}: {note}")
