"""How a note's wording differs from a classification's, whichever list that is."""

from __future__ import annotations

import re

from spanwise.text.units import HAN_CHARACTER

# Many lists leave the side out, and have one word for any growth. It is all `plain`.
_LISTS_SAY = [
    (re.compile(written), listed)
    for written, listed in {
        "[左右]侧?": "",
        "肿[瘤物块]|包块|囊肿|息肉|结节|新生物|占位|病[变灶]": "病损",
        "活检": "活组织检查",
        r"\b(left|right)\b": "",
        r"\b(tumou?r|cancer)s?\b": "neoplasm",
        r"\bdisorder(?=s?\b)": "disease",
    }.items()
]
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_JOINS = re.compile(r"[+;]|,(?! )|、|(?<=术)[及并和伴加]")
_CONJUNCTIONS = re.compile(r",? (?:and ?/ ?or|and|or) |, | ?/ ?", re.IGNORECASE)
_MOST_PARTS = 12


def as_listed(text: str) -> str:
    """A `plain` text as a list might have it."""
    for written, listed in _LISTS_SAY:
        text = written.sub(listed, text)
    return " ".join(text.split())


def parts_of(mention: str) -> list[str]:
    """The things that a mention may join, such as `A术+B术` and `A or B cancer`; or none."""
    outside = _BRACKETED.sub(lambda found: "_" * len(found[0]), mention)
    is_chinese = HAN_CHARACTER.search(mention)
    joins = list((_JOINS if is_chinese or "+" in outside else _CONJUNCTIONS).finditer(outside))
    starts, ends = [0, *(join.end() for join in joins)], [*(join.start() for join in joins), None]
    parts = [mention[start:end].strip() for start, end in zip(starts, ends)]
    parts = [part for part in parts if sum(map(str.isalpha, part)) > 1]
    if not 1 < len(parts) <= _MOST_PARTS:
        return []
    if is_chinese or "+" in outside:
        return parts
    first, last = parts[0].split(), parts[-1].split()
    if len(last) > 1:  # The last words belong to each: `breast or ovarian cancer`.
        return [" ".join([part, *last[1:]] if " " not in part else [part]) for part in parts]
    return [parts[0], *(" ".join([*first[:-1], part]) for part in parts[1:])]  # `cleft lip/palate`
