"""Chinese addresses and organisations. Their last word gives them away, and a search goes left."""

from __future__ import annotations

from typing import Iterator, Match

from spanwise.rules.identifiers.note import DOUBTFUL, LIKELY, Note
from spanwise.text.document import Span
from spanwise.text.identifiers import ADDRESS, ORGANISATION

_LONGEST = 24
_NEIGHBOURS = dict.fromkeys(("zh occupation", "trade", "visit"), ORGANISATION)
_NEIGHBOURS["zh after place"] = ADDRESS


def chinese_places(note: Note) -> Iterator[Span]:
    yield from note.spans("address field", ADDRESS)
    yield from note.spans("organisation field", ORGANISATION)
    yield from note.spans("employer", ORGANISATION, LIKELY)
    yield from note.spans("works at", ORGANISATION, DOUBTFUL)
    yield from _by_neighbours(note)
    yield from note.spans("famous hospital", ORGANISATION, LIKELY)
    yield from note.spans("journey", ADDRESS, DOUBTFUL)
    yield from _organisations(note)
    yield from _from_left(note)
    yield from _from_right(note)


def _organisations(note: Note) -> Iterator[Span]:
    for found in note.every("zh organisation end"):
        middle, end = found.span()
        is_cut = note.splits_word(end) and not note.at("[教老]师|[职员]工|附|门口|校|车间", end)
        if is_cut and len(found[0]) < 3 and found[0] != "医院":
            continue
        start = _start_of(note, middle)
        is_generic = note.is_all("{zh generic}{0,4}", start, middle)
        is_numbered = note.before("[一二三四五六七八九十]医?院$|.妇幼$", end, end - middle)
        if not is_generic or is_numbered or note.is_all("local hospital", start, middle):
            branch = note.at("branch", end)
            yield Span(start, branch.end() if branch else end, ORGANISATION, score=LIKELY)


def _by_neighbours(note: Note) -> Iterator[Span]:
    """Proper names with no telling end, before a word such as 职工, 就诊 or 门口."""
    for name, kind in _NEIGHBOURS.items():
        for found in note.every(name):
            end = found.end("it") if name == "visit" else found.start()
            start = _start_of(note, end)
            is_other = note.splits_word(end) or note.is_all("no proper name", start, end)
            if name == "visit" and start != found.start("it"):
                continue
            if not is_other and _is_proper(note, start, end):
                yield Span(start, found.end() if name == "trade" else end, kind, score=DOUBTFUL)


def _is_proper(note: Note, start: int, end: int) -> bool:
    """Whether it has a name from the dictionary, or two characters on end that make no word."""
    words = sorted({note.word_at(at) for at in range(start, end)})
    lengths = "".join(str(min(len(word.text), 2)) for word in words)
    is_named = any(len(w.text) > 1 and w.tag[:2] in ("nr", "ns", "nt", "nz") for w in words)
    return (is_named or "11" in lengths) and not note.at("zh medicine", start)


def _from_left(note: Note) -> Iterator[Span]:
    """Addresses that start after a word such as 家住, or with a province or city."""
    for cue in note.every("lives"):
        start, word = cue.end(), note.word_at(cue.end())
        end = max(_end_of(note, start), word.end if word.start == start and word.is_place else 0)
        rest = note.at("{h}{2,8}(?!{h})", max(start, end))  # An estate may have any name.
        if rest and _start_of(note, rest.end()) <= rest.start():
            end = rest.end() if end > start or _is_proper(note, *rest.span()) else end
        if end > start:
            yield Span(start, end, ADDRESS, score=LIKELY)
    for cue in note.every("going"):
        word = note.word_at(cue.end())
        if word.start == cue.end() and word.is_place and not note.at("no town", word.start):
            yield Span(word.start, _end_of(note, word.end, is_begun=True), ADDRESS, score=DOUBTFUL)
    for found in note.every("regions"):
        start = found.start()
        end = _end_of(note, start)
        is_other = note.at("zh medicine", start) and note.at(
            "{zh city}{zh sound characters}", start
        )
        if is_other or note.splits_word(start) or note.is_all("{zh province}省?", start, end):
            continue
        is_from = note.plain.startswith(("人", "籍"), end)
        is_cued = note.before("{zh before place}$", start, 2)
        is_placed = (is_cued or not note.at("zh doubtful city", start)) and not note.at(
            "named for place", end
        )
        if is_from or ((is_placed or end - start > 3) and not note.splits_word(end)):
            yield Span(start, end, ADDRESS, score=LIKELY)


def _from_right(note: Note) -> Iterator[Span]:
    """Addresses that have a word such as 县, or a street and a number."""
    done = 0
    for found in note.every("place anchor"):
        middle, end = found.span()
        word = note.word_at(end - 1)
        is_ordinary = found[0] in "市县镇乡村区街" and note.is_all(
            "zh ordinary place", word.start, end
        )
        is_named = (word.is_place and len(word.text) > 2) or word.text == "小区"
        if end <= done or word.end != end or is_ordinary or (found[0] in "区市旗" and not is_named):
            continue
        start = _start_of(note, middle)
        is_generic = note.is_all("(?!人民|中心){zh generic}{0,4}", start, middle)
        if end - start > 2 - word.is_place and not is_generic:
            done = _end_of(note, end, is_begun=True)
            yield Span(start, done, ADDRESS, score=LIKELY if done > end else DOUBTFUL)


def _start_of(note: Note, end: int) -> int:
    """Of the name that goes on to `end`."""
    start = end
    while start and end - start < _LONGEST:
        word = note.word_at(start - 1)
        town = word.text == ")" and note.before(r"(?<={h})\({h}{2,4}\)$", start, 7)
        if town:  # 云帆（杭州）有限公司
            start = town.start()
            continue
        if not note.at("h", word.start):
            code = start == end and note.before(r"[a-z]{2,8}$|(?<![\d./-])\d{3}$", end, 8)
            return code.start() if code else start  # 301医院, TCL集团
        if note.is_all("zh boundary", word.start, start) and not _is_inside(note, word.start, end):
            break
        if word.tag == "v" and start < end and note.at("regions", start):
            break
        start = word.start
    return start


def _is_inside(note: Note, at: int, end: int) -> bool:
    """Whether a character such as 和 is a part of a name, as in 临沂和康医院."""
    if not at or len(note.word_at(at).text) > 1 or note.plain[at] in "的于在至到及或与":
        return False
    before = note.word_at(at - 1)
    return before.is_place or (end - at < 3 and note.is_all("(?!{zh boundary}){h}", *before[:2]))


def _end_of(note: Note, start: int, is_begun: bool = False) -> int:
    """Of the regions, streets and numbers that follow one another from `start`."""
    end, regions = start, not is_begun and note.at("regions", start)
    if regions:
        county = note.word_at(regions.end())
        is_county = county.start == regions.end() and (
            county.is_place
            or note.at("county", county.start)
            and _is_proper(note, county.start, county.start + 2)
        )
        end = max(county.end, county.start + 2) if is_county else regions.end()
    for _ in range(_LONGEST):
        is_begun = is_begun or end > start
        houses = is_begun and note.at("houses", end)
        unit = houses or note.at("place unit", end) or (is_begun and note.at("site", end))
        if not unit or not (houses or _is_unit(note, unit)):
            break
        end = unit.end()
    return end


def _is_unit(note: Note, unit: Match[str]) -> bool:
    last = note.word_at(unit.end() - 1)
    runs_on = last.end > unit.end() and last.text[-1] not in "人民"
    if runs_on or note.is_all("zh ordinary place", *unit.span()):
        return False
    is_crossing = unit[0][0] in "与和" and unit[0][-1] in "路街道口处"
    words = {note.word_at(at) for at in range(*unit.span(1))}
    telling = (word for word in words if word.text not in "和来前后回日月")
    return is_crossing or not any(note.is_all("zh boundary", *word[:2]) for word in telling)
