"""Names, organisations and addresses in Latin letters. Each is a run of capitalised words."""

from __future__ import annotations

import re
from typing import Iterator, Match

from spanwise.rules.identifiers.note import DOUBTFUL, LIKELY, SURE, Note
from spanwise.rules.identifiers.words import listed, pattern
from spanwise.text.document import Span
from spanwise.text.identifiers import ADDRESS, NAME, ORGANISATION

_GIVEN, _ALSO_WORDS, _SURNAMES, _ORDINARY, _GENERIC = (
    listed(f"en {name}")
    for name in ("given name", "doubtful name", "surname", "ordinary", "generic")
)
_LOWERED = ("lowered title", "lowered place", "lowered street")
_REACH = 40  # How far before a run its cue may start.
_TOKEN = re.compile(r"[^ .]+\.?")
_ALSO_DISEASES = ("MS", "MR", "DR", "ms")  # They may end a sentence, and are then no titles.
_ALSO_TERMS = ("MD", "PA", "MI", "MS", "CT", "OR", "ID")  # Nor are these states, by themselves.


def latin_identifiers(note: Note) -> Iterator[Span]:
    note = _with_capitals(note)
    titles = {found.end(): found for found in note.every("english title")}
    for found in pattern("street address").finditer(note.cased):
        yield Span(found.start(), _with_state(note, found.end()), ADDRESS, score=SURE)
    named = 0  # Where the last name ends.
    for run in pattern("run").finditer(note.cased):
        if run[0].isupper() and " " not in run[0] and not note.before(r"[ -~]{2}$", run.start(), 2):
            continue  # An abbreviation, as Chinese notes are full of.
        tokens = list(_TOKEN.finditer(note.plain, *run.span()))
        place = _place(note, tokens) if tokens[0].start() not in titles else None
        spans = [place] if place else list(_names(note, tokens, titles))
        if not spans and named and note.is_all(",? and ", named, run.start()) and " " in run[0]:
            is_other = _ORDINARY & set(run[0].lower().split()) or is_eponym(note, *run.span())
            spans = [] if is_other else [Span(*run.span(), NAME, score=DOUBTFUL)]
        named = spans[-1].end if spans and spans[-1].type == NAME else 0
        yield from spans


def _with_capitals(note: Note) -> Note:
    """The note with capitals on what looks like a name, a hospital or a street without them."""
    if not re.search("[a-z][.,]? [a-z]{3}", note.cased):
        return note
    places = [found.span("it") for name in _LOWERED for found in pattern(name).finditer(note.cased)]
    for found in pattern("lowered name").finditer(note.cased):
        first, second = found["first"], found["second"] or ""
        is_surname = second in _SURNAMES or (found["stop"] and second not in _ORDINARY)
        is_surname = is_surname or (len(second) == 1 and (found["stop"] or second not in "ai"))
        if (first in _GIVEN and is_surname) or (first in _ALSO_WORDS and second in _SURNAMES):
            places.append((found.start(), found.end("second")))
        elif first in _GIVEN or first in _SURNAMES:
            is_cued = note.before("english role", found.start(), _REACH)
            places += [found.span("first")] if is_cued else []
    letters = list(note.cased) if places else []
    for start, end in places:
        for word in pattern(r"(?<![\w'’])(?!(?:of|the|and)\b)[a-z]").finditer(
            note.cased, start, end
        ):
            letters[word.start()] = word[0].upper()
    return Note("".join(letters)) if places else note


def names_in_label(label: str) -> Iterator[str]:
    """Those in the name of a file or a folder, as in Smith_John_2.txt."""
    for words in re.findall("[A-Z][a-z]+(?:[ _,-]+[A-Z][a-z]+)+", label):
        note = Note("Patient " + re.sub("[ _,-]+", " ", words))
        yield from (note.cased[span.start : span.end] for span in latin_identifiers(note))


def is_eponym(note: Note, start: int, end: int) -> bool:
    return bool(pattern("eponym").search(note.plain, start, end) or note.at("eponym end", end))


def is_medicine(note: Note, start: int, end: int) -> bool:
    """Whether what a tagger of news took for a name is an eponym, a drug or a hospital's word."""
    word = note.plain[start:end]
    is_disease = word in listed("en eponymous") and note.at("'s?(?! [a-z])", end)
    is_other = is_disease or word in _ORDINARY or note.is_all("drug", start, end)
    return bool(is_other or note.at("(?:/[a-z]+)?{eponym end}", end))


def is_word(name: str, note: Note) -> bool:
    """Whether a name in lower case is likelier a word: `will`, or any in a note with capitals."""
    is_name = name in _GIVEN or name in _SURNAMES
    return name in _ALSO_WORDS or not (is_name or note.cased.islower())


def _place(note: Note, tokens: list[Match[str]]) -> Span | None:
    named = (
        at for at, each in enumerate(tokens) if each[0] not in _ORDINARY or each[0] in _GENERIC
    )
    first = next(named, 0)
    first = 0 if note.at("famous in english", tokens[0].start()) else first
    start, end = tokens[first].start(), tokens[-1].end()
    words = [each[0].rstrip(".") for each in tokens[first:]]
    kinds = list(pattern("organisation word").finditer(note.plain, start, end))
    ends_as_one = kinds and kinds[-1].end() == end
    if not ends_as_one and is_eponym(note, start, end):
        return None
    is_own = bool(set(words) - _ORDINARY - _GENERIC - {w for k in kinds for w in k[0].split()})
    is_at, is_city = note.before("at", start, _REACH), note.is_all("en city", start, end)
    if ends_as_one and not is_own:  # General Hospital, University of Utah, at Central Clinic
        is_own = len(words) > 1 and words[0] not in _GENERIC | _ORDINARY
        is_own = is_own or bool(note.at(" of (?!{en generic})| in {en city}", end))
    kind = note.at("kind of place", end)
    is_cued = kinds or kind or (is_at and not is_city)
    if note.at("famous in english", start) or (is_own and is_cued):
        end = kind.end() if kind else end
        where = pattern("where").match(note.cased, end)
        end = _with_state(note, where.end()) if where and _says_which(note, where) else end
        return Span(start, end, ORGANISATION, score=LIKELY if kinds or kind else DOUBTFUL)
    if is_own and (is_city or not note.is_all("en state", start, end)):
        state, is_in = pattern("state after").match(note.cased, end), note.before("in", start, 9)
        has_state = state and state[0][0] == "," and state[0][2:] not in _ALSO_TERMS
        is_placed = (state and (state["zip"] or is_city)) or (is_in and (has_state or is_city))
        is_county = words[-1] in ("county", "township")
        if is_placed or is_county or note.before("lives in", start, _REACH):
            start -= len("the ") * note.plain.endswith(" the ", 0, start)
            return Span(start, _with_state(note, end), ADDRESS, score=LIKELY)
    return None


def _says_which(note: Note, where: Match[str]) -> bool:
    """Whether what follows an organisation's name is its town, or the rest of the name."""
    if where[0][0] == ",":
        states = (pattern("state after").match(note.cased, at) for at in where.span())
        return note.is_all("en city", *where.span(1)) or any(states)
    first = where[1].lower().split()[0]
    is_other = first in _ORDINARY or first in _ALSO_WORDS or is_eponym(note, *where.span(1))
    return not is_other and (not where[0].startswith(" for") or first in ("special", "sick"))


def _with_state(note: Note, end: int) -> int:
    state = pattern("state after").match(note.cased, end)
    return state.end() if state else end


def _names(note: Note, tokens: list[Match[str]], titles: dict[int, Match[str]]) -> Iterator[Span]:
    """Each stretch of a run that is free of ordinary words may be one."""
    stretch: list[Match[str]] = []
    for token in (*tokens, None):
        word = token[0].rstrip(".") if token else ""
        is_initial = token and len(word) == 1 and (stretch or token[0] != word)
        if token and (is_initial or word not in _ORDINARY or token.start() in titles):
            stretch.append(token)
        elif stretch:
            yield from _name(note, stretch[0].start(), stretch[-1].end(), titles)
            stretch = []


def _name(note: Note, start: int, end: int, titles: dict[int, Match[str]]) -> Iterator[Span]:
    end -= 2 * note.plain.endswith("'s", start, end)
    words, title = note.plain[start:end].replace(".", " ").split(), titles.get(start)
    is_upper, is_several = note.cased[start:end].isupper(), len(words) > 1
    if title and (is_upper or note.cased[slice(*title.span(1))] not in _ALSO_DISEASES):
        yield Span(title.start(), end, NAME, score=SURE)
    elif note.before("english field", start, _REACH):
        rest = not is_several and pattern("after comma").match(note.cased, end)  # Surname first.
        end = rest.end() if rest and rest[1].lower().split()[0] not in _ORDINARY else end
        yield Span(start, end, NAME, score=SURE)
    elif max(map(len, words)) >= 2 + 2 * is_upper:
        has_initial = is_several and bool(re.search(r"\b\w\.", note.plain[start:end]))
        is_known = not _GIVEN.isdisjoint(words) and (is_several or not is_upper)
        is_person = has_initial or (is_known and is_several and not note.at("named disease", end))
        if pattern("abbreviation").fullmatch(note.cased, start, end) and not is_upper:
            return
        if pattern("eponym").search(note.plain, start, end) or (
            is_eponym(note, start, end) and not is_person
        ):
            return
        is_known |= is_several and (words[0] in _ALSO_WORDS or not _SURNAMES.isdisjoint(words))
        is_cued = not is_upper and note.before("english role", start, _REACH)
        is_set_off = is_several and note.at(",", end) and note.before("person", start, 12)
        is_technical = pattern("technical").search(note.plain, start, end)
        is_by = is_several and not is_technical and note.before("by", start, 6)
        is_shaped = has_initial or is_set_off or is_by
        if is_cued or note.at("after latin name", end) or (is_known and is_several):
            yield Span(start, end, NAME, score=LIKELY)
        elif is_known or (is_shaped and not is_upper and listed("en lettered").isdisjoint(words)):
            yield Span(start, end, NAME, score=DOUBTFUL)
