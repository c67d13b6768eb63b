"""Abbreviations that a text defines in brackets, by Schwartz and Hearst's (2003) matching."""

from __future__ import annotations

import re
from typing import Mapping, NamedTuple

from spanwise.text.document import Document, Span
from spanwise.text.folding import standard_table
from spanwise.text.units import HAN_CHARACTER

_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]{1,120})(?=[()\]】])")
_CALLED = re.compile(r"^(?:以下)?(?:简称|缩写)为?:?")
_WORD = re.compile(r"[A-Za-z0-9]+(?:[-/][A-Za-z0-9]+)*")
_CLAUSE_END = re.compile(r".*(?:[.;:!?]\s|[。;!?()\[\]【】])", re.DOTALL)
_QUOTES = " \t\r\n\"'“”‘’「」"
_LONGEST_SHORT, _REACH = 10, 150  # Characters.
_GAP = 2  # Between an entity and its bracket.


class _Long(NamedTuple):
    text: str
    only_for: str = ""  # Its entity's type, if the bracket may hold something else: `肺炎(CT)`.


def spelt_out(document: Document) -> list[str]:
    """Each entity's mention, with the long form in place of any abbreviation."""
    text = document.text.translate(standard_table())
    long_forms = _definitions(text, {span.end: span for span in reversed(document.entities)})
    return [_expanded(text[s.start : s.end], s.type, long_forms) for s in document.entities]


def defined_as(document: Document) -> dict[str, str]:
    """Each abbreviation, with the type of the entity that ends its long form; empty for none."""
    text = document.text.translate(standard_table())
    long_forms = _definitions(text, {span.end: span for span in reversed(document.entities)})
    types = {text[span.start : span.end]: span.type for span in document.entities}
    return {
        short: next((types[end] for end in ends if end in types and end != short), "")
        for short, long in long_forms.items()
        for ends in [(long.text[at:] for at in range(len(long.text)))]
    }


def _definitions(text: str, ending: Mapping[int, Span]) -> dict[str, _Long]:
    """The first long form of each short one. `ending` has the longest entity at each end."""
    long_forms: dict[str, _Long] = {}
    for bracket in _BRACKETS.finditer(text):
        at = bracket.start()
        before = _CLAUSE_END.sub("", text[max(0, at - _REACH) : at], count=1).rstrip()
        ends = (end for end in range(at, at - _GAP - 1, -1) if not text[end:at].strip())
        span = next((ending[end] for end in ends if end in ending), None)
        entity, kind = (text[span.start : span.end], span.type) if span else ("", "")
        parts = [part.strip() for part in re.split("[,;]", bracket[1])]
        is_list = sum(map(str.isupper, parts)) > 1  # `肿瘤标志物(CEA, AFP)`
        for part in parts:
            short = _CALLED.sub("", part).strip(_QUOTES)
            long = _long_form(short, before, entity) if _is_short(short) else ""
            inner = ending.get(text.index(part, at) + len(part))
            initials = "".join(word[0] for word in re.findall(r"\w+", long.upper()))
            is_guess = long == entity and initials != short and not (inner and inner.type == kind)
            if _CALLED.match(part):  # The text says that it is one.
                long, is_guess = long or entity, False
            if 0 < len(long) <= _REACH and not (is_list and HAN_CHARACTER.search(long)):
                # Each may be defined by the last, twice over, so their length is capped.
                spelt = _expanded(long, kind, long_forms)
                long = spelt if len(spelt) <= _REACH else long
                long_forms.setdefault(short, _Long(long, kind if is_guess else ""))
        # The other way round: `MI (myocardial infarction)`.
        if _is_short(entity) and _long_form(entity, parts[0], parts[0]):
            long_forms.setdefault(entity, _Long(parts[0]))
    return long_forms


def _is_short(text: str) -> bool:
    is_word = _WORD.fullmatch(text.replace(" ", "", 1)) and text != text.lower()
    return 2 <= len(text) <= _LONGEST_SHORT and bool(is_word or HAN_CHARACTER.match(text))


def _long_form(short: str, before: str, entity: str) -> str:
    """The end of `before` that `short` stands for, or nothing. `entity` ends there too."""
    if HAN_CHARACTER.search(short):  # 心肌梗死(心梗), but not 骨折(左侧).
        letters = iter(entity)
        return entity if all(each in letters for each in short) and short not in entity else ""
    if HAN_CHARACTER.search(entity):  # Its letters are those of the English name.
        return entity if sum(map(str.isupper, short)) > 1 and short.strip("IVX") else ""
    long = _matching_end(short, before)
    if len(entity) > len(short) and short not in entity.split():
        shared = sum(word[0] in short.lower() for word in re.findall(r"\w+", entity.lower()))
        # Initials may be in another order: `myotonic dystrophy (DM)`.
        if len(long) <= len(entity) and (long or 2 * shared >= len(short)):
            return entity
    return long


def _matching_end(short: str, before: str) -> str:
    """The fewest last words that hold the letters of `short` in order, the first as an initial."""
    letters = [letter for letter in short.lower() if letter.isalnum()]
    lower, at = "".join(letter.lower()[0] for letter in before), len(before)
    for index in reversed(range(len(letters))):
        at = lower.rfind(letters[index], 0, at)
        while index == 0 and at > 0 and lower[at - 1].isalnum():
            at = lower.rfind(letters[0], 0, at)
        if at < 0:
            return ""
    words = before[at:].split()
    is_near = len(words) <= min(len(short) + 5, 2 * len(short))
    return before[at:] if is_near and short not in words and len(before) - at > len(short) else ""


def _expanded(mention: str, kind: str, long_forms: Mapping[str, _Long]) -> str:
    def long_of(short: str) -> str:
        long = long_forms.get(short)
        return long.text if long and long.only_for in ("", kind) else ""

    def spell(word: re.Match[str]) -> str:
        long = long_of(word[0]) or long_of(word[0].rstrip("s"))
        if not long:  # `APC-related`
            return re.sub(r"[^-/]+", lambda part: long_of(part[0]) or part[0], word[0])
        return "" if long.lower() in mention.lower() else long

    if not long_forms or len(mention) > _REACH:
        return mention
    return long_of(mention) or _WORD.sub(spell, mention)
