"""Abbreviations that a text defines in brackets, by Schwartz and Hearst's (2003) matching."""

from __future__ import annotations

import re
from typing import Mapping

from spanwise.text.document import Document
from spanwise.text.folding import standard_table
from spanwise.text.units import HAN_CHARACTER

_BRACKETS = re.compile(r"[(\[【]([^()\[\]【】]{1,120})(?=[()\]】])")
_CALLED = re.compile(r"^(?:以下)?(?:简称|缩写)为?:?")
_WORD = re.compile(r"[A-Za-z0-9]+(?:[-/][A-Za-z0-9]+)*")
_CLAUSE_END = re.compile(r".*(?:[.;:!?]\s|[。;!?()\[\]【】])", re.DOTALL)
_QUOTES = " \t\r\n\"'“”‘’「」"
_LONGEST_SHORT, _REACH = 10, 150  # Characters.
_GAP = 2  # Between an entity and its bracket.


def spelt_out(document: Document) -> list[str]:
    """Each entity's mention, with the long form in place of any abbreviation."""
    text = document.text.translate(standard_table())
    starts = {span.end: span.start for span in reversed(document.entities)}
    long_forms = _definitions(text, starts)
    return [_expanded(text[span.start : span.end], long_forms) for span in document.entities]


def _definitions(text: str, starts: Mapping[int, int]) -> dict[str, str]:
    """The first long form of each short one. `starts` has the longest entity at each end."""
    long_forms: dict[str, str] = {}
    for bracket in _BRACKETS.finditer(text):
        at = bracket.start()
        before = _CLAUSE_END.sub("", text[max(0, at - _REACH) : at], count=1).rstrip()
        ends = (end for end in range(at, at - _GAP - 1, -1) if not text[end:at].strip())
        entity = next((text[starts[end] : end] for end in ends if end in starts), "")
        parts = [part.strip() for part in re.split("[,;]", bracket[1])]
        for part in parts:
            short = _CALLED.sub("", part).strip(_QUOTES)
            long = _long_form(short, before, entity) if _is_short(short) else ""
            if _CALLED.match(part) and not long:  # The text says that it is one.
                long = entity
            if long:
                long_forms.setdefault(short, _expanded(long, long_forms))
        # The other way round: `MI (myocardial infarction)`.
        if _is_short(entity) and _long_form(entity, parts[0], parts[0]):
            long_forms.setdefault(entity, parts[0])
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


def _expanded(mention: str, long_forms: Mapping[str, str]) -> str:
    def spell(word: re.Match[str]) -> str:
        long = long_forms.get(word[0]) or long_forms.get(word[0].rstrip("s"))
        if long is None:  # `APC-related`
            return re.sub(r"[^-/]+", lambda part: long_forms.get(part[0], part[0]), word[0])
        return "" if long.lower() in mention.lower() else long

    if not long_forms:
        return mention
    return long_forms.get(mention) or _WORD.sub(spell, mention)
