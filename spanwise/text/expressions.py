"""A user's regular expression. RE2 runs it, so that none can hang a job."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Iterator, NamedTuple

import re2

from spanwise.errors import InputError, tr
from spanwise.text.document import Offsets
from spanwise.text.folding import Table, standard_table
from spanwise.text.units import HAN

# Each search is linear, but one that looked to the end of a note for each match would not be.
REACH = 2000

_CLASS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]"
_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\."
_PART = re.compile(rf"{_CLASS}|\(\?P?<(?P<name>\w+)>|\{{,\d+\}}|{_ESCAPE}|[^ -~]", re.S)
_PART_OF_CLASS = re.compile(
    rf"(?:\\u\w{{4}}|[{HAN}])-(?:\\u\w{{4}}|[{HAN}])|{_ESCAPE}|[^ -~]", re.S
)
_CODE_POINT = re.compile(r"\\u([0-9a-fA-F]{4})")
# RE2's own are ASCII, and a Chinese character is a letter too.
_CLASSES = {
    r"\w": rf"\w\x{{d8}}-\x{{52f}}{HAN}",
    r"\W": r"\x00-/:-@\[-^`{-\x{d7}\x{530}-\x{33ff}\x{a000}-\x{10ffff}",
}
_ADVICE = tr("Put a backslash before a character that stands for itself, as in \\( or \\+.")
_UNSUPPORTED = {
    r"\(\?<?[=!]|\(\?<$": (
        tr("it looks ahead or behind, which is not supported"),
        tr("Match the words around it too, or use \\b."),
    ),
    r"\\[1-9]|\(\?P(?:=|$)": (
        tr("it refers back to a group, which is not supported"),
        tr("Repeat the group."),
    ),
}


class Match(NamedTuple):
    place: Offsets
    groups: dict[str, Offsets]  # The named ones that hold anything.


class Expression:
    """Width and traditional characters are folded, in the pattern as in the text. It pickles."""

    def __init__(self, pattern: str, path: str | None = None, line: int | None = None) -> None:
        """Raises an `InputError` at `path` and `line` if the pattern is faulty."""
        self.pattern = pattern
        self._names: list[str] = []
        options = re2.Options()
        options.log_errors = False
        try:
            self._compiled = re2.compile(_PART.sub(self._for_re2, pattern), options)
        except re2.error as error:
            cause, advice = _explained(error.args[0].decode(errors="replace"))
            raise InputError(tr("the pattern is faulty: {}", cause), advice, path, line) from None
        self._numbers = [self._compiled.groupindex[f"g{at}"] for at in range(len(self._names))]

    def is_in(self, text: str) -> bool:
        return self._compiled.search(folded(text)) is not None

    def matches(self, text: str) -> Iterator[Match]:
        """Those in `folded` text, from left to right. One longer than `REACH` may be missed."""
        at, reach = 0, REACH
        while at < len(text):
            base, last = max(at - 1, 0), at + reach  # A character on each side is for ^, $ and \b.
            end = last + reach
            window, reach = text[base : end + 1], REACH
            for found in self._compiled.finditer(window, at - base, end - base):
                start, stop = base + found.start(), base + found.end()
                if start >= last:
                    break
                if stop == end < len(text):  # It may go on.
                    last, reach = start, stop - start
                    break
                at = stop
                if start < stop:
                    yield Match((start, stop), self._groups(found, base))
            at = max(at, last)

    def _groups(self, found: Any, base: int) -> dict[str, Offsets]:
        spans = zip(self._names, map(found.span, self._numbers))
        return {name: (base + start, base + end) for name, (start, end) in spans if start < end}

    def _for_re2(self, part: re.Match[str]) -> str:
        """Also takes the spellings of Python and JavaScript, and one name for several groups."""
        written = part[0]
        if part["name"]:
            self._names.append(part["name"])
            return f"(?P<g{len(self._names) - 1}>"
        if written[0] == "[":
            return _PART_OF_CLASS.sub(lambda inner: _character(inner[0]), written)
        if written[0] == "{":
            return "{0" + written[1:]
        if written in _CLASSES:
            return f"[{_character(written)}]"
        return r"\z" if written == r"\Z" else _character(written)


def folded(text: str) -> str:
    """As expressions read it, with the same offsets."""
    return text.translate(_table())


@lru_cache(maxsize=None)
def _table() -> Table:
    spaces = dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2009\u202f\u3000"), ord(" "))
    surrogates = dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # UTF-8 cannot hold them.
    return {**standard_table(), **spaces, **surrogates}


def _character(written: str) -> str:
    if re.fullmatch(r"\\[ -~]", written):
        return _CLASSES.get(written, written)
    plain = _CODE_POINT.sub(lambda found: chr(int(found[1], 16)), written)
    if len(plain) == len("a-z"):  # Folding an end would move the range.
        return "-".join(f"\\x{{{ord(end):x}}}" for end in plain[::2])
    character = folded(plain[-1])
    return f"\\x{{{ord(character):x}}}" if ord(character) < 128 else character


def _explained(fault: str) -> tuple[str, str]:
    cause, _, where = fault.partition(": ")
    for spelling, explanation in _UNSUPPORTED.items():
        if re.match(spelling, where):
            return explanation
    if "repetition size" in cause or "too large" in cause:
        return cause, tr("Repeat a part at most 1,000 times, with the smaller number first.")
    return fault if len(where) < 6 else cause, _ADVICE
