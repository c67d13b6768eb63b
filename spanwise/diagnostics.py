"""What a job has to say beside its result: guesses, repairs, losses and doubts, as data.

A diagnostic has a kind, arguments and places. Its English is a template in which a control is
spelt as the command's flag. Another front end listens, and words it in its own way.
"""

from __future__ import annotations

from collections import Counter
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Callable, Iterator, NamedTuple

from spanwise.console import say
from spanwise.errors import InputError
from spanwise.messages import Control, tr, worded

MAX_LISTED_PLACES = 1000  # For each diagnostic of a stream or a writer. The rest are counted.


class Place(NamedTuple):
    path: str | None
    line: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


@dataclass(frozen=True)
class Diagnostic:
    """Something that a job did or doubts, and everywhere it did so. It quotes no note."""

    kind: str
    message: str  # It and `advice` are templates for `tr`, once there are arguments.
    advice: str = ""
    informative: bool = False  # Neither a guess nor a repair, so `--strict` allows it.
    arguments: tuple[tuple[str, Any], ...] = ()
    places: tuple[Place, ...] = ()
    unlisted: int = 0  # Cases beyond those in `places`.

    def about(self, **arguments: str | float) -> Diagnostic:
        return replace(self, arguments=tuple(arguments.items()))

    def at(self, path: object, line: int | None = None) -> Diagnostic:
        return replace(self, places=(Place(None if path is None else str(path), line),))

    @property
    def count(self) -> int:
        return len(self.places) + self.unlisted

    @property
    def level(self) -> str:
        return tr("note") if self.informative else tr("warning")

    def words(self) -> tuple[str, str]:
        """The message and the advice."""
        named = dict(self.arguments)
        message, advice = (tr(each).format(**named) for each in (self.message, self.advice))
        return message, advice

    def to_record(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "level": self.level,
            "arguments": dict(self.arguments),
            "count": self.count,
            "places": [each._asdict() for each in self.places],
            "message": str(self),
        }

    def __str__(self) -> str:
        message, advice = self.words()
        if self.count:
            message += tr(" (1 time)") if self.count == 1 else tr(" ({:,} times)", self.count)
        if self.places and str(self.places[0]):
            message = tr("{}: {}", self.places[0], message)
        return tr("{}. {}", message, advice) if advice else tr("{}.", message)


class DiagnosticLog:
    """Gathers the places of each diagnostic. When strict, a guess or repair is an error instead."""

    def __init__(self, strict: bool = False, *, lists_all: bool = False) -> None:
        self._strict = strict
        self._lists_all = lists_all
        self._unlisted: Counter[Diagnostic] = Counter()
        self._places: dict[Diagnostic, list[Place]] = {}

    def add(self, diagnostic: Diagnostic, path: str | None, line: int | None = None) -> None:
        if self._strict and not diagnostic.informative:
            message, advice = diagnostic.words()
            raise InputError(tr("refused by --strict: {}", message), advice, path, line)
        places = self._places.setdefault(diagnostic, [])
        if self._lists_all or len(places) < MAX_LISTED_PLACES:
            places.append(Place(path, line))
        else:
            self._unlisted[diagnostic] += 1

    def gathered(self) -> list[Diagnostic]:
        return [
            replace(diagnostic, places=tuple(places), unlisted=self._unlisted[diagnostic])
            for diagnostic, places in self._places.items()
        ]


def _print(diagnostic: Diagnostic) -> None:
    say(worded(tr("{}: {}", diagnostic.level, diagnostic), control=_control.get()))


_control: ContextVar[Control | None] = ContextVar("control", default=None)
_listener: ContextVar[Callable[[Diagnostic], None]] = ContextVar("listener", default=_print)


def report(*diagnostics: Diagnostic) -> None:
    """Tells whoever listens in this thread, and by default standard error."""
    for diagnostic in diagnostics:
        _listener.get()(diagnostic)


@contextmanager
def listening(listener: Callable[[Diagnostic], None], *, shared: bool = False) -> Iterator[None]:
    """What is reported in the block goes to `listener` and, if `shared`, where it went before."""
    earlier = _listener.get()

    def both(diagnostic: Diagnostic) -> None:
        listener(diagnostic)
        earlier(diagnostic)

    token = _listener.set(both if shared else listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def naming_controls(control: Control) -> Iterator[None]:
    """What goes to standard error in the block names each flag as `control` does."""
    token = _control.set(control)
    try:
        yield
    finally:
        _control.reset(token)
