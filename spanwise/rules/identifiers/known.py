"""What is known to identify one patient, to be found wherever it stands in their notes."""

from __future__ import annotations

import re
from typing import Any, Iterator

from ahocorasick_rs import AhoCorasick

from spanwise.rules.identifiers import english, names
from spanwise.rules.identifiers.columns import column_type
from spanwise.rules.identifiers.note import LIKELY, SURE, Note
from spanwise.rules.identifiers.words import listed, pattern
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.identifiers import AGE, DATE, ID, NAME, PHONE, TYPES, with_identifiers
from spanwise.text.patients import STAND_IN
from spanwise.text.structure import fold

_SHORTEST_NUMBER, _LONGEST, _FEW = 4, 100, 50
_SIGNS = re.compile(r"[\s\ud800-\udfff().·•・‧,#+_/-]+")
_KEPT = re.compile(_SIGNS.pattern.replace("[", "[^", 1))
_TITLE = re.compile(r"^(?:(?:dr|mrs?|ms|miss|prof|doctor)\b\.? ?)+|^[老小](?=.$)")
_ALPHANUMERIC = re.compile("[a-zà-ž]{2}|[0-9]{2}")


class Known:
    """It holds each name and number once, so it does not grow with the notes. It pickles."""

    def __init__(self) -> None:
        self._wholes: dict[str, tuple[float, str]] = {}  # The score and type, by `_key`.
        self._parts: dict[str, set[str]] = {}  # The wholes that each is a part of.
        self._search: tuple[list[str], AhoCorasick] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_search": None}

    def add(self, text: str, kind: str, score: float = SURE) -> None:
        plain = _TITLE.sub("", fold(text).strip())
        key = _key(plain)
        if not 1 < len(key) <= _LONGEST or STAND_IN.fullmatch(plain) or kind in (DATE, AGE):
            return
        if kind == NAME and re.search(r"\d", key):  # As in a column `patient` of numbers.
            kind = ID
        if key.isascii() and len(key) < (3 if kind == NAME else _SHORTEST_NUMBER):
            return
        if kind == NAME and pattern("nobody").fullmatch(plain):
            return
        self._wholes[key] = max(self._wholes.get(key, (score, kind)), (score, kind))
        for part in _parts(plain, key, kind):
            self._parts.setdefault(part, set()).add(key)

    def learn(self, document: Document) -> None:
        """From its columns and its entities."""
        for header, cell in document.meta.items():
            kind = column_type(str(header))
            for value in cell if isinstance(cell, (list, tuple)) else [cell]:
                if kind and isinstance(value, (str, int, float)) and not isinstance(value, bool):
                    for each in re.split("[、;；/，]", re.sub(r"\.0$", "", str(value))):
                        self.add(each, kind)
        for span in document.entities:
            if span.type in TYPES:
                self.add(span.text, span.type, span.score or SURE)

    def learn_file(self, path: str, text: str) -> None:
        """A file or its folder is often named after the patient, or by their number."""
        for name in (*names.names_in_label(path), *english.names_in_label(path)):
            self.add(name, NAME, LIKELY)
        for number in re.findall(r"[a-z]*\d{5,}x?", fold(path)):
            if number in fold(text):  # Or the memory would grow with the notes.
                self.add(number, ID)

    def update(self, other: Known) -> None:
        for key, found in other._wholes.items():
            self._wholes[key] = max(self._wholes.get(key, found), found)
        for part, wholes in other._parts.items():
            self._parts.setdefault(part, set()).update(wholes)

    def person(self, mention: str) -> str:
        """One form for every way to write a name or number, and for a part of only one."""
        key = _key(_TITLE.sub("", fold(mention).strip()))
        wholes = self._parts.get(key, ())
        return next(iter(wholes)) if len(wholes) == 1 else key

    def sweep(self, document: Document, note: Note | None = None) -> Document:
        """With every occurrence, however it is spaced, joined to the document's identifiers."""
        if not self._wholes:
            return document
        own = {(span.start, span.end) for span in document.entities if span.type in TYPES}
        found = list(self._found(note or Note(document.text), own))
        return with_identifiers(document, found) if found else document

    def _found(self, note: Note, own: set[Offsets]) -> Iterator[Span]:
        search, count = self._search, len(self._wholes) + len(self._parts)
        if not search or len(search[0]) != count:
            keys = [*self._wholes, *self._parts]
            search = keys, AhoCorasick(keys)
            self._search = search if count > _FEW else None  # It is larger than its strings.
        keys, automaton = search
        hits = automaton.find_matches_as_indexes(_key(note.plain), overlapping=True)
        runs = _KEPT.finditer(note.plain) if hits else ()
        offsets = [at for run in runs for at in range(*run.span())]
        covered = {at for place in own for at in range(*place)} if hits else set()
        for index, first, stop in hits:
            key, start, end = keys[index], offsets[first], offsets[stop - 1] + 1
            if covered.issuperset(range(start, end)):
                continue
            is_whole = key in self._wholes
            score, kind = self._wholes[key if is_whole else min(self._parts[key])]
            if _stands_alone(note, start, end, kind, is_whole):
                yield Span(start, end, kind, score=score if is_whole else min(score, LIKELY))


def _key(plain: str) -> str:
    return _SIGNS.sub("", plain)


def _parts(plain: str, key: str, kind: str) -> list[str]:
    if kind in (ID, PHONE):  # Without its letters, its zeros, or the code of its country or area.
        parts = [re.sub(start, "", key) for start in ("^[a-z]*", "^[a-z]*0*")]
        parts += [key[-11:], key[-8:], key[-7:]] if kind == PHONE else []
        return [each for each in parts if len(each) > _SHORTEST_NUMBER and each != key]
    if kind != NAME:  # The town in `4 Elm St, Duluth`.
        return [_key(town) for town in re.findall(r", ([a-z ]{4,})(?=,|$)", plain)]
    if pattern("{h}{2,4}").fullmatch(key):
        return names.parts_of(key)
    words = {word for word in _SIGNS.split(plain) if len(word) > 1 and word != key}
    return list(words - listed("en ordinary"))


def _stands_alone(note: Note, start: int, end: int, kind: str, is_whole: bool) -> bool:
    """Whether the characters are the identifier here, and not part of a word, amount or eponym."""
    found = note.plain[start:end]
    if any(at and _ALPHANUMERIC.match(note.plain, at - 1) for at in (start, end)):
        return False
    if kind in (ID, PHONE):
        is_amount = note.at("amount", end) or note.before(r"\d[.,]$", start, 2)
        is_date = re.search(r"[ ./,]|^(?:19|20)\d\d(?:-\d\d?)?$|^\d\d?-\d\d?$", found)
        return len(_key(found)) > 6 or not (is_amount or is_date)
    if not note.at("h", start):
        is_word = note.cased[start].islower() and found.isalpha() and english.is_word(found, note)
        return not is_word and not (found in listed("en eponymous") and note.at("eponym end", end))
    if len(found) == 1:  # A surname.
        is_familiar = note.plain.endswith(("老", "小"), 0, start) and not note.splits_word(end)
        is_familiar = is_familiar and not note.at("zh medicine", start - 1)
        return is_familiar or (bool(note.at("title", end)) and not note.splits_word(start))
    if len(_key(found)) > 2:
        return True
    word = note.word_at(start)
    is_inside = word.end >= end and len(word.text) > 2 and word.tag[:2] != "nr"  # 高峰期
    term = start and note.at("zh medicine", start - 1)
    if is_inside or (term and term.end() >= end) or re.search(r"[^\w\s]", found):
        return False
    is_astride = note.splits_word(start) and note.splits_word(end)
    is_clinical = found in listed("zh clinical word") or note.at("zh syndrome", end)
    return is_whole or not (is_astride or is_clinical)
