"""Chinese names. A candidate gets points for its characters, its two sides and the dictionary."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Iterator

from spanwise.rules.identifiers.note import DOUBTFUL, LIKELY, SURE, Note
from spanwise.rules.identifiers.words import listed, pattern
from spanwise.text.document import Span
from spanwise.text.identifiers import NAME

_ENOUGH, _PLENTY = 5.25, 8.5
_LONGEST = 9  # Of a name that is spelt by its sound, or of one part of it.

# Points for what stands before a name, for what stands after it, and for its own characters.
_FIELD, _ROLE_FIELD, _ROLE, _LISTED, _PATIENT = 12.0, 5.5, 4.0, 3.5, 3.0
_WORD, _GAP, _ODD, _DRUG = 1.0, 0.75, 1.0, -3.0
_AFTER = {
    "zh patient after": 5.0,
    "title": 3.5,
    "next name": 3.0,
    "zh after name": 2.0,
    " ?:|、{name start}": 1.5,
    "(?!{h})": 1.0,
    "zh linking characters": 0.5,
}
_SURNAMES = {
    character: points
    for kind, points in (("usual", 2.0), ("doubtful", 0.25), ("telling", 3.0), ("sure", 4.0))
    for character in listed(f"zh {kind} surname characters")
}
_GIVEN = {
    character: points
    for kind, points in (("given", 1.5), ("never", -4.5), ("neutral", 0.0))
    for character in listed(f"zh {kind} characters")
}
_SOUNDS = listed("zh sound characters")


def chinese_names(note: Note) -> Iterator[Span]:
    cues = dict(_cues(note))
    starts = {found.start() for name in ("name start", "framed name") for found in note.every(name)}
    waiting, last, done = sorted(starts.union(cues)), -1, 0  # A heap, and the last name's place.
    while waiting:
        start = heappop(waiting)
        cue = cues.get(start, 0.0)
        is_free = start >= done or (start > last and cue >= _ROLE)  # 孙媳成 may hide 成小云.
        is_free = is_free and cues.get(start + 1, 0.0) < _ROLE  # Not the 孙 of 其孙.
        candidates = _candidates(note, start, cue) if is_free else ()
        points, end = max(candidates, default=(0.0, 0))
        if points >= _ENOUGH:
            score = SURE if points >= _FIELD else LIKELY if points >= _PLENTY else DOUBTFUL
            rest = _SOUNDS.issuperset(note.plain[start:end]) and note.at("sound rest", end)
            end = rest.end() if rest else end
            yield Span(start, end, NAME, score=score)
            last, done, between = start, end, note.at("between names", end)
            if between:  # Names come in lists.
                worth = _WORD if between[0][-1] in ",; " else _LISTED
                cues[between.end()] = max(cues.get(between.end(), 0.0), worth)
                heappush(waiting, between.end())
    yield from note.spans("any patient", NAME, LIKELY)
    yield from _by_sound(note, cues)
    yield from _by_surname(note, cues)


def _cues(note: Note) -> Iterator[tuple[int, float]]:
    """Where a name may start after a field or a role, and the points for that."""
    for cue in note.every("name cue"):
        is_set_off = bool(cue["gap"])
        if cue["field"]:
            yield cue.end(), _FIELD if is_set_off else _ROLE_FIELD
        else:
            points = (_PATIENT if cue["patient"] else _ROLE) + is_set_off / 2
            yield cue.end(), points + (":" in cue["gap"])


def _candidates(note: Note, start: int, cue: float) -> Iterator[tuple[float, int]]:
    """The points and the end of each name that may start here."""
    text = note.plain
    run = note.at("{h}{1,12}", start)
    surname = _SURNAMES.get(text[start], 0)
    if not run or (cue and surname < 3 and note.at("no name", start)):
        return
    if not cue and note.splits_word(start) and not note.at("after verb", start):
        return
    spaced = cue and note.at("spaced name", start)
    if spaced:
        yield cue + 3 + _GIVEN.get(spaced[0][-1], 0), spaced.end()
    if cue == _FIELD:  # Whatever it holds, up to the next label.
        end = next((at for at in range(start + 2, run.end()) if note.at("label", at)), run.end())
        if 1 < end - start <= 4 or (end - start > 4 and _SOUNDS.issuperset(text[start:end])):
            yield 2 * _FIELD, end
    left = cue if cue > _WORD else max(cue or _DRUG, _left_points(note, start))
    for length, own in _own_points(run[0][:6]):
        end = start + length
        points = left + (max(own, _least_points(note, start, end)) if cue > _PATIENT else own)
        if points < 0 or note.at("zh syndrome", end) or note.is_all("zh role", start, end):
            continue
        right = next((worth for after, worth in _AFTER.items() if note.at(after, end)), 0.0)
        following = note.word_at(end)
        right = right or _GAP * (following.start == end < following.end - 1)
        if points + right + 1 < _ENOUGH:
            continue
        is_cut = following.start != end and right < (2 if points > _ENOUGH else 3)
        is_cut = is_cut and not (points > _PLENTY and note.at("zh linking characters", end))
        against = 3 * is_cut + _word_points(note, start, end)
        against += 3 * bool(points < 10 and note.at("zh eponym end", end))
        is_term = note.is_all("zh medicine", start, end)
        if right < 2 and cue < _ROLE:
            is_adverb = text[start] in listed("zh adverb characters") and cue <= _PATIENT
            is_drug = surname < 4 and note.before("regimen", end + 10, 24)
            against += 1.5 * is_adverb + 2 * bool(is_drug) + 9 * is_term
        is_framed = cue > _PATIENT and right >= 1 and not (is_term and surname < 3)
        yield points + right - against / (1 + 2 * is_framed), end


def _least_points(note: Note, start: int, end: int) -> float:
    """After a role, a given name will do, and so will any few characters that make no word."""
    if note.before("{zh clinical characters}|[一两二三]人", end, end - start):
        return -_FIELD
    words = (note.word_at(at) for at in range(start, end))
    is_wordless = end - start < 4 and all(len(w.text) == 1 or w.tag[:2] == "nr" for w in words)
    surname = _SURNAMES.get(note.plain[start], 0.0)
    if is_wordless and surname > 1 and not note.at(".{h}|{zh after name}", end - 1):
        return surname + 1
    is_odd = is_wordless and note.is_all("(?:(?!{zh never characters}).)+", start, end)
    return _ODD if is_odd or note.is_all("given name", start, end) else -_FIELD


def _own_points(run: str) -> Iterator[tuple[int, float]]:
    """For each length of name that `run` may start with."""
    cut = 2 if pattern("zh double surname").match(run) else 1
    surname = 4.5 if cut == 2 else _SURNAMES.get(run[0], min(_GIVEN.get(run[0], 0), 0) - 1.5)
    given = [_GIVEN.get(character, -0.5) for character in run[cut:]]
    points = {cut + 1: surname + given[0]} if given else {}
    if len(given) > 1:
        first = max(given[0], 0.0) if run[cut] in listed("zh middle characters") else given[0]
        points[cut + 2] = surname + first + given[1]
    if len(given) > 2 and _SURNAMES.get(run[1], 0) >= 3:  # The husband's, and then her own.
        points[cut + 3] = surname + given[1] + given[2] - 1
    for length in range(3, len(run) + 1):
        if _SOUNDS.issuperset(run[:length]) and "和" not in (run[0], run[length - 1]):
            points[length] = max(points.get(length, 0.0), 1.5)
    titled = pattern("{surname}{zh title}|{h}{1,3}?副(?=主|教|院)").match(run)
    return (each for each in points.items() if not titled or each[0] != titled.end())


def _left_points(note: Note, start: int) -> float:
    if note.before("(?:{zh before drug}|{zh sound characters}{3})$", start, 3):
        return _DRUG
    if start and note.at("signature", start):
        return _ROLE / 2
    if not start or not note.plain[start - 1].isalpha():
        return -_GAP if note.before('[(“"]$', start, 1) else _GAP  # Brands stand so.
    return _WORD if note.before("{zh before name}$", start, 2) else 0.0


def _word_points(note: Note, start: int, end: int) -> float:
    """Against a name that is a word of medicine or of every day, or holds one."""
    terms = (note.at("zh medicine", at) for at in (max(start - 1, 0), start))
    points = 4.0 * any(term and term.end() > start for term in terms)
    first, last = note.word_at(start), note.word_at(end - 1)
    is_telling = _SURNAMES.get(note.plain[start], 0) > 2
    if first.start == start and len(first.text) > 1:
        if first.tag.startswith("nr"):
            return points + (first.end == end == start + 2 and not is_telling) / 2
        if not note.is_all("zh double surname", start, first.end):
            return points + (3.0 if first.end >= end else 2.0)
    if last[:2] == (start + 1, start + 3) and not last.tag.startswith(("nr", "ns", "nz")):
        is_given = note.is_all("given name", start + 1, last.end)
        return points + (1.0 if is_telling or is_given else 2.5)
    is_shaped = end - start == 3 and first.tag == "nr" and first.end == start + 1
    return points - (is_shaped and not note.at("zh linking characters", end - 1))


def _by_sound(note: Note, cues: dict[int, float]) -> Iterator[Span]:
    """Uyghur, Tibetan, Mongolian, Yi and foreign names, by a telling part or by their dot."""
    for anchor in (*note.every("zh sound part"), *note.every("sound dot")):
        first, last = start, end = anchor.span()
        while start not in cues and start > max(first - _LONGEST, 0) and _is_sound(note, start - 1):
            start -= 1
        while end < last + _LONGEST and _is_sound(note, end) and not note.at("title", end):
            end += 1
        if len(anchor[0]) == 1:
            rest = note.at("(?:(?!{zh never characters}){h}){1,3}(?!{h})", end)
            end = rest.end() if rest else end
            start -= start == first  # A surname, as in 李·阿努帕.
            is_name = end - last > 1 and (start in cues or (first - start > 1 and anchor[0] != "."))
        else:
            is_name = not note.splits_word(start) and not note.splits_word(end)
            is_name = is_name and (end - start > 2 or note.word_at(start).tag != "n")
        if is_name and not note.at("zh syndrome" if start in cues else "eponym end", end):
            yield Span(start, end, NAME, score=LIKELY)


def _is_sound(note: Note, at: int) -> bool:
    """Whether a character is a sound, and in no word that has others."""
    return _SOUNDS.issuperset(note.word_at(at).text)


def _by_surname(note: Note, cues: dict[int, float]) -> Iterator[Span]:
    """王主任, 王某, 王氏, 老王, and a given name alone."""
    for found in (*note.every("titled surname"), *note.every("masked name")):
        start, surname = found.start(), found[0].rstrip("某*x×")
        if surname in listed("zh grammar characters"):  # 向医生 is seldom Doctor Xiang.
            is_after = note.before("{zh before surname characters}$", start, 1)
            is_name = bool(is_after or note.at("speaker", start))
        else:
            is_name = surname[-1] != "氏" and not note.splits_word(start)
        if is_name or cues.get(start, 0) > (_LISTED if len(found[0]) == 1 else 0):
            yield Span(*found.span(), NAME, score=LIKELY)
    yield from note.spans("wife", NAME, LIKELY)
    for found in note.every("lone given name"):
        word = note.word_at(found.start())
        if word.end == found.start() + 1 or (word.end == found.end() and word.tag == "nr"):
            yield Span(*found.span(), NAME, score=DOUBTFUL)
    for found in note.every("familiar surname"):
        start, end = found.span()
        word = note.word_at(start)
        is_word = word.end == end and not word.tag.startswith("nr")
        points = _SURNAMES.get(found[0][1], 3.0) - 2 * is_word + cues.get(start, 0.0)
        is_other = note.at("{zh medicine}|.{zh unfamiliar characters}", start)
        is_other = is_other or note.at("zh eponym end", end)
        if points >= 2 and not is_other and word.start == start and not note.splits_word(end):
            yield Span(start, end, NAME, score=DOUBTFUL)


def names_in_label(label: str) -> Iterator[str]:
    """Those in the name of a file or a folder, as in 赵立勤_出院记录."""
    for found in pattern("label name").finditer(label):
        points, end = max(_candidates(Note(found[0]), 0, _ROLE), default=(0.0, 0))
        if points >= _ENOUGH:
            yield found[0][:end]


def parts_of(name: str) -> list[str]:
    """The surname and the given name."""
    cut = 2 if len(name) == 4 or pattern("zh double surname").match(name) else 1
    return [name[:cut], *([name[cut:]] if len(name) > cut + 1 and "某" not in name else [])]
