"""A mention's status, subject and time: from those attributes, or mapped from others."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Iterable, NamedTuple

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import InputError, tr
from spanwise.text.document import Document, Span
from spanwise.text.facts import VALUES, is_untested

_ATTRIBUTE_OF = {value: name for name, values in VALUES.items() for value in values}
_RULE = re.compile(r"([^=]+)=(.*):([^:]*)")
_MOST_NAMED = 20  # Unknown values. An attribute may hold free text.
_MAP_IT = tr("Give it one with --map {pair}:MEANING.")
_UNKNOWN = Diagnostic("unknown_value", "{pair} has no known meaning, and was ignored", _MAP_IT)
_UNKNOWN_SUBJECT = Diagnostic(
    "unknown_subject",
    "{pair} has no known meaning, so its mention is not taken for the patient's",
    _MAP_IT,
)

_AFFIRMED, _NEGATED, _UNCERTAIN, _NO_STATUS = 1, 2, 4, 8
BITS: dict[str | None, int] = {"affirmed": _AFFIRMED, "negated": _NEGATED, "uncertain": _UNCERTAIN}
# A cell has the first word whose bits it has.
_WORDS = (
    ("conflict", _AFFIRMED | _NEGATED),
    ("yes", _AFFIRMED),
    ("no", _NEGATED),
    ("uncertain", _UNCERTAIN),
    ("mentioned", _NO_STATUS),
    (None, 0),
)


def bit_of(status: str | None) -> int:
    return BITS.get(status, _NO_STATUS)


def word_of(bits: int) -> str | None:
    return next(word for word, has in _WORDS if bits & has == has)


def status_of(statuses: Iterable[str | None]) -> str | None:
    """The cell of the mentions that count."""
    return word_of(sum(set(map(bit_of, statuses))))


class Standing(NamedTuple):
    status: str | None = None
    subject: str | None = None
    time: str | None = None
    is_untested: bool = False  # A test that was not done: `no` would read as its result.

    @property
    def counts(self) -> bool:
        is_real = self.time != "hypothetical" and not self.is_untested
        return is_real and self.subject in (None, "patient")


class Standings:
    """Names and values are read in any letter case."""

    def __init__(self, mapping: Iterable[str], log: DiagnosticLog) -> None:
        """Each rule of `mapping` is such as `assertion=absent:negated`."""
        self._log = log
        self._meanings: dict[tuple[str, str], dict[str, str]] = {}
        for rule in mapping:
            parts = _RULE.fullmatch(rule)
            name, value, meaning = map(_plain, parts.groups() if parts else ("", "", ""))
            if meaning not in _ATTRIBUTE_OF:
                advice = tr(
                    "Write ATTRIBUTE=VALUE:MEANING, such as assertion=absent:negated. "
                    "A meaning is one of {}.",
                    ", ".join(_ATTRIBUTE_OF),
                )
                raise InputError(tr("--map {!r} is not understood", rule), advice)
            meanings = self._meanings.setdefault((name, value), {})
            if meanings.setdefault(_ATTRIBUTE_OF[meaning], meaning) != meaning:
                cause = tr(
                    "--map gives {}={} more than one {}", name, value, _ATTRIBUTE_OF[meaning]
                )
                raise InputError(cause, "Keep one.")
        self._mapped = list({name: None for name, _ in self._meanings})
        self._unused = set(self._meanings)
        self._unknown: set[str] = set()

    def of(self, span: Span, document: Document) -> Standing:
        given = {_plain(name): _plain(str(value)) for name, value in span.attributes.items()}
        found = {
            name: given[name]
            for name in VALUES
            if given.get(name) and (name, given[name]) not in self._meanings
        }
        for name, value in found.items():
            if value not in VALUES[name]:
                self._log_unknown(name, value, document)
        for name in self._mapped:
            pair = (name, given.get(name, ""))
            self._unused.discard(pair)
            found.update(self._meanings.get(pair, {}))
            if pair[1] and pair not in self._meanings and name not in VALUES:
                self._log_unknown(*pair, document)
        return Standing(
            found.get("status"), found.get("subject"), found.get("time"), is_untested(given)
        )

    def unused(self) -> list[str]:
        return sorted(map("=".join, self._unused))

    def _log_unknown(self, name: str, value: str, document: Document) -> None:
        pair = f"{name}={value[:40]}"
        if len(self._unknown) < _MOST_NAMED:
            self._unknown.add(pair)
        pair = pair if pair in self._unknown else f"{name}=…"
        doubt = _UNKNOWN_SUBJECT if name == "subject" else _UNKNOWN
        self._log.add(doubt.about(pair=pair), document.path, document.line)


@lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    return str(text).strip().casefold()
