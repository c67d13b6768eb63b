"""Checks the offsets that a file claims against its text, and repairs those that it can."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from itertools import accumulate, product
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.mentions import account_for
from spanwise.text.document import Offsets, Relation, Span
from spanwise.text.placing import Mention, place

_NEAR = 16  # How many characters away a misplaced mention is looked for.
_MANY = 3  # So many ends that are all one too far are no accident.
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_COUNTED_OTHERWISE = re.compile(f"{_ASTRAL.pattern}|\r\n")
_CORRECT = tr("Correct the offsets or the mention.")
_MOVED = Diagnostic(
    "mention_moved",
    "a mention disagrees with the text at its offsets, and was moved to its one match nearby",
    _CORRECT,
)
_DISAGREES = Diagnostic(
    "mention_disagrees",
    "a mention disagrees with the text at its offsets, which were kept",
    _CORRECT,
)
_TRIMMED = Diagnostic(
    "entity_trimmed",
    "white space at the edge of an entity was left out of it",
    "Start and end each entity on a visible character.",
)
_DISCONTINUOUS = Diagnostic(
    "discontinuous",
    "a discontinuous entity was read as a separate entity for each fragment",
    "An entity here is one unbroken span. To keep it whole, annotate it from first word to last.",
)
_SHIFTED = Diagnostic(
    "offsets_shifted",
    "offsets were shifted: they {counting}",
    "Count code points from 0 in the text as saved.",
)
_UNCHECKED = Diagnostic(
    "offsets_unchecked",
    "offsets after an emoji, a rare character or a CRLF were read as code points, unchecked",
    "Annotation tools count these in different ways, so look at the entity's text.",
)
_BLANK = Diagnostic("entity_blank", "an entity of only white space was dropped", "Remove it.")
_UNLINKED = Diagnostic(
    "relation_unlinked",
    "a relation to a missing entity was not kept",
    "Restore the entity, or remove the relation.",
)
# Each entity holds a copy of its text, so a small file could otherwise fill the memory.
_MOST_LAYERS, _ALWAYS_HELD = 100, 10_000


@dataclass(frozen=True)
class Claim:
    """An entity as a file states it: `[start, end)` fragments, their text, or both."""

    fragments: tuple[Offsets, ...]
    type: str
    mention: str | None = None
    line: int | None = None
    score: float | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)  # Attributes, codes and evidence.


class Link(NamedTuple):
    """A relation as a file states it. Its ends are positions among the claims, if it has both."""

    head: int | None
    tail: int | None
    type: str
    line: int | None = None
    score: float | None = None


def positions(ids: Sequence[str]) -> dict[str, int | None]:
    """The position of the claim with each id. An id that several have names none of them."""
    found: dict[str, int | None] = {}
    for index, name in enumerate(ids):
        found[name] = None if name in found else index
    return found


def lost(kind: str, message: str) -> Diagnostic:
    """The warning for something in a file that a record cannot hold."""
    return Diagnostic(kind, message, "Keep the original file if you need it.")


def resolve(
    text: str,
    claims: Sequence[Claim],
    reading: Reading,
    path: str,
    links: Sequence[Link] = (),
    *,
    inclusive: bool = False,
    from_browser: bool = False,
) -> tuple[tuple[Span, ...], tuple[Relation, ...], dict[str, Any]]:
    """The entities, their relations, and what `meta` gains.

    The relations of a discontinuous entity go to its first part.

    `inclusive` says that the reader took the file's ends to be so, and added one to each. A tool
    in a browser may have counted as JavaScript does.
    """
    log = reading.log
    meta: dict[str, Any] = {}
    if reading.options.place_mentions or not all(claim.fragments for claim in claims):
        claims, meta = _placed(text, claims, reading, path, inclusive)
    lengths = (min(abs(end - start), len(text)) for c in claims for start, end in c.fragments)
    if sum(lengths) > max(_MOST_LAYERS * len(text), _ALWAYS_HELD):
        cause = tr("this record's entities cover its text over {} times", _MOST_LAYERS)
        raise InputError(cause, "Check their ends, which are offsets.", path, claims[0].line)
    counting = _Counting()
    all_agree = all(_agrees(text, claim.fragments, claim.mention) for claim in claims)
    if from_browser and all(claim.mention is None for claim in claims):
        counting = _browser_counting(text, claims, log, path)
    elif not all_agree:
        counting = _best_counting(text, claims, inclusive)
    entities: list[Span] = []
    placed: dict[int | None, Span] = {}
    for index, claim in enumerate(claims):
        fragments = counting.apply(claim.fragments)
        if fragments != claim.fragments:
            log.add(_SHIFTED.about(counting=counting.name), path, claim.line)
        if (counting.name or not all_agree) and not _agrees(text, fragments, claim.mention):
            fragments = _relocate(text, fragments, claim, log, path)
        parts = _join_across_white_space(text, fragments)
        if len(parts) > 1:
            log.add(_DISCONTINUOUS, path, claim.line)
        for start, end in parts:
            stated = Span(start, end, claim.type, text[start:end], claim.score, **claim.facts)
            for span in trim(stated, text, log, path, claim.line):
                entities.append(span)
                placed.setdefault(index, span)
    relations = []
    for link in links:
        if link.head in placed and link.tail in placed:
            relations.append(Relation(placed[link.head], placed[link.tail], link.type, link.score))
        else:
            log.add(_UNLINKED, path, link.line)
    return tuple(entities), tuple(relations), meta


def _placed(
    text: str, claims: Sequence[Claim], reading: Reading, path: str, inclusive: bool
) -> tuple[list[Claim], dict[str, Any]]:
    """Each claim keeps its position, and further occurrences follow them all."""
    is_asked, result = reading.options.place_mentions, list(claims)
    wrong = {
        index
        for index, claim in enumerate(claims)
        if not claim.fragments or (is_asked and not _agrees(text, claim.fragments, claim.mention))
        if claim.mention is not None
    }
    counting = _best_counting(text, [claim for claim in claims if claim.fragments], inclusive)
    fits = (_agrees(text, counting.apply(claim.fragments), claim.mention) for claim in claims)
    if not wrong or (len(claims) >= _MANY and all(fits)):
        return result, {}  # At worst, the offsets count in another way.
    # Where most offsets are wrong, one that is right says nothing of its mention's repeats.
    repeats = is_asked and 2 * len(wrong) > len(claims)
    sought = {
        index: Mention(each.mention, each.type, each.fragments[0][0] if each.fragments else None)
        for index, each in enumerate(claims)
        if each.mention is not None and (repeats or index in wrong)
    }
    taken = (at for n, claim in enumerate(claims) if n not in sought for at in claim.fragments)
    placed = place(text, [*sought.values()], [at for at in taken if _inside(text, [at])])
    placings = dict(zip(sought, placed))
    starts = zip((each.near for each in sought.values()), (each.place for each in placed))
    shifts = {at and near is not None and at[0] - near for near, at in starts}
    if len(sought) >= _MANY and len(shifts) == 1 and all(shifts):
        repeats = False  # All are off by as much, so each occurrence has its own claim.
    seen = {(claim.fragments, claim.type) for n, claim in enumerate(claims) if n not in wrong}
    for index, (at, further, _) in placings.items():
        claim = replace(claims[index], mention=None)
        if not (at or is_asked):
            advice = tr("Give its start and end, or pass --place_mentions to go on without it.")
            raise InputError("the mention is not in the text", advice, path, claim.line)
        new = (at,) if at and ((at,), claim.type) not in seen else ()
        seen.add((new, claim.type))
        if index in wrong:
            result[index] = replace(claim, fragments=new)
        else:
            further = [*new, *further]
        if repeats and "attributes" not in claim.facts:  # A status holds for one occurrence.
            result += (replace(claim, fragments=(each,)) for each in further)
    outcomes = ((sought[n], placings[n], claims[n].line) for n in sorted(wrong))
    return result, account_for(outcomes, reading.log, path)


def trim(span: Span, text: str, log: DiagnosticLog, path: str, line: int | None) -> list[Span]:
    """The span without white space at its edges, unless nothing is left of it."""
    mention = text[span.start : span.end]
    visible = mention.strip()
    if visible == mention != "":
        return [span]
    log.add(_TRIMMED if visible else _BLANK, path, line)
    start = span.end - len(mention.lstrip())
    return [replace(span, start=start, end=start + len(visible), text=visible)] if visible else []


@dataclass(frozen=True)
class _Counting:
    """A way in which tools count offsets. The default is ours."""

    name: str = ""
    counts: Sequence[int] | None = None  # What the tool has counted before each code point.
    start_shift: int = 0
    end_shift: int = 0

    def apply(self, fragments: tuple[Offsets, ...]) -> tuple[Offsets, ...]:
        if not self.name:
            return fragments
        return tuple(
            (self._index(start + self.start_shift), self._index(end + self.end_shift))
            for start, end in fragments
        )

    def _index(self, offset: int) -> int:
        if self.counts is None:
            return offset
        index = bisect_left(self.counts, offset)
        return index if index < len(self.counts) and self.counts[index] == offset else -1


def _countings(text: str) -> Iterator[_Counting]:
    """The other ways to count in `text`, the likeliest first."""
    units = {"": [1] * len(text)}
    if _ASTRAL.search(text):
        units[tr("count UTF-16 units")] = [1 + (character > "\uffff") for character in text]
    line_ends = {"": 0}
    if "\r\n" in text:
        line_ends[tr("count CRLF as one character")] = -1
    elif "\n" in text:
        line_ends[tr("count each line end as CRLF")] = 1
    if not text.isascii():
        units[tr("count UTF-8 bytes")] = [len(c.encode("utf-8", "surrogatepass")) for c in text]
    shifts = {
        "": (0, 0),
        tr("include their end"): (0, 1),
        tr("exclude their end"): (0, -1),
        tr("count from 1, or count a byte order mark"): (-1, -1),
        tr("count from 1 and include their end"): (-1, 0),
    }
    counts: dict[tuple[str, str], list[int] | None] = {("", ""): None}
    for shift, unit, line_end in product(shifts, units, line_ends):
        if (unit, line_end) not in counts:
            widths = list(units[unit])
            for match in re.finditer("\r\n" if "\r\n" in text else "\n", text):
                widths[match.start()] += line_ends[line_end]
            counts[unit, line_end] = [0, *accumulate(widths)]
        name = tr(" and ").join(filter(None, (unit, line_end, shift)))
        yield _Counting(name, counts[unit, line_end], *shifts[shift])


def _best_counting(text: str, claims: Sequence[Claim], inclusive: bool) -> _Counting:
    """The counting that fits the most mentions, if it fits most of them and more than ours."""
    checkable = [claim for claim in claims if claim.mention is not None]
    wrong = [claim for claim in checkable if not _agrees(text, claim.fragments, claim.mention)]
    best, most = _Counting(), (max(len(checkable) - len(wrong), len(checkable) // 2), math.inf)
    for counting in _countings(text) if wrong else ():
        if counting.start_shift > counting.end_shift and not inclusive and len(wrong) < _MANY:
            continue  # Likelier, an entity was made longer after its mention was saved.
        if not any(_agrees(text, counting.apply(c.fragments), c.mention) for c in wrong):
            continue
        moved = [(counting.apply(claim.fragments), claim.mention) for claim in checkable]
        agreeing = [fragments for fragments, mention in moved if _agrees(text, fragments, mention)]
        # Of two countings that agree, the true one does not take in white space.
        fit = (len(agreeing), sum(_is_tight(text, fragments) for fragments in agreeing))
        if fit > most:
            best, most = counting, fit
    return best


def _browser_counting(
    text: str, claims: Sequence[Claim], log: DiagnosticLog, path: str
) -> _Counting:
    """With no mention to check, only entities that would not fit show another counting."""

    def fits(counting: _Counting) -> bool:
        spans = [span for claim in claims for span in counting.apply(claim.fragments)]
        return _inside(text, spans) and _is_tight(text, spans)

    doubt = _COUNTED_OTHERWISE.search(text)
    doubtful = [c for c in claims if doubt and c.fragments and c.fragments[-1][1] > doubt.start()]
    if doubtful and not fits(_Counting()):
        for counting in _countings(text):
            is_of_browser = counting.start_shift == counting.end_shift == 0
            if is_of_browser and "bytes" not in counting.name and fits(counting):
                return counting
    for claim in doubtful:
        log.add(_UNCHECKED, path, claim.line)
    return _Counting()


def _inside(text: str, fragments: Sequence[Offsets]) -> bool:
    return all(0 <= start < end <= len(text) for start, end in fragments)


def _is_tight(text: str, fragments: Sequence[Offsets]) -> bool:
    return not any(text[start].isspace() or text[end - 1].isspace() for start, end in fragments)


def _agrees(text: str, fragments: Sequence[Offsets], mention: str | None) -> bool:
    """White space is not compared: formats rewrite line breaks and tabs inside a mention."""
    if not _inside(text, fragments):
        return False
    found = "".join(text[start:end] for start, end in fragments)
    return mention is None or found == mention or _visible(found) == _visible(mention)


def _visible(text: str) -> str:
    return "".join(text.split())


def _relocate(
    text: str, fragments: tuple[Offsets, ...], claim: Claim, log: DiagnosticLog, path: str
) -> tuple[Offsets, ...]:
    start, end = fragments[0][0], fragments[-1][1]
    wanted = _visible(claim.mention or "")
    # A tool may keep the old mention of an entity that was made longer.
    is_stale = _inside(text, fragments) and wanted in _visible(text[start:end])
    is_whole = 0 <= start <= end and len(_join_across_white_space(text, fragments)) == 1
    if wanted and is_whole and not is_stale:
        window = range(max(0, start - _NEAR), min(len(text), end + _NEAR))
        positions = [index for index in window if not text[index].isspace()]
        nearby = "".join(text[index] for index in positions)
        found = nearby.find(wanted)
        if found >= 0 and found == nearby.rfind(wanted):
            log.add(_MOVED, path, claim.line)
            return ((positions[found], positions[found + len(wanted) - 1] + 1),)
    if not _inside(text, fragments):
        start, end = claim.fragments[0][0], claim.fragments[-1][1]
        raise InputError(
            tr(
                "the {} entity [{}, {}) is empty or outside the text of {:,} characters",
                claim.type,
                start,
                end,
                len(text),
            ),
            tr("Check that the offsets belong to this text, and count code points from 0.")
            + tr(" To find each mention by its text, pass --place_mentions.") * bool(wanted),
            path,
            claim.line,
        )
    log.add(_DISAGREES, path, claim.line)
    return fragments


def _join_across_white_space(text: str, fragments: Sequence[Offsets]) -> list[Offsets]:
    parts: list[Offsets] = []
    for start, end in sorted(fragments):
        if parts and not text[parts[-1][1] : start].strip():
            parts[-1] = (parts[-1][0], max(end, parts[-1][1]))
        else:
            parts.append((start, end))
    return parts
