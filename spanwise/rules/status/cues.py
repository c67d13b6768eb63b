"""What a cue says, and one pattern that finds the longest cue at each place."""

from __future__ import annotations

import hashlib
import json
import re
from functools import lru_cache
from itertools import groupby
from typing import Dict, Iterable, NamedTuple, Sequence, Tuple

from spanwise.text.folding import Table, standard_table
from spanwise.text.units import HAN

# The first value of each is what an entity gets with no cue.
VALUES = {
    "status": ("affirmed", "negated", "uncertain"),
    "subject": ("patient", "other"),
    "time": ("current", "past", "hypothetical"),
}
DEFAULTS = {name: values[0] for name, values in VALUES.items()}
ATTRIBUTE_OF = {value: name for name, values in VALUES.items() for value in values}
ENDS = {"end": tuple(VALUES), **{f"end {name}": (name,) for name in VALUES}}
END_DENIAL = "end denial"
MEANINGS = (*ATTRIBUTE_OF, *ENDS, END_DENIAL, "ignore")
POSITIONS = ("before", "after", "either", "next", "last", "beside", "answer", "heading")

# In the text that cues are sought in: a character of an entity, and a line break that only wraps.
ENTITY, WRAP = "\x01", "\r"

_WORD_CHARACTER = "[0-9a-z\xe0-\u052f]"
_IN_A_WORD = re.compile(_WORD_CHARACTER)
_LETTER = re.compile(f"{_WORD_CHARACTER}|[{HAN}]")
_SPACE = f"[ {WRAP}]"
# Punctuation. Each choice starts with a literal, which lets `re` skip the text between matches.
_MARKS = (
    *map(re.escape, ",;:()。!?\n"),
    r"\.(?!(?<=\d\.)\d|(?<=\b[a-z]\.)[a-z]\.|(?<=[:“\"]1\.))",  # Not 3.5, b.i.d or a first item.
    r"、(?<=\s\d、)(?!\d)",  # An item's number.
)


class Sense(NamedTuple):
    meaning: str
    position: str


RELATIVE = Sense("other", "before")
Cues = Dict[str, Tuple[Sense, ...]]  # By their folded spelling.


@lru_cache(maxsize=None)
def _table() -> Table:
    plain = {
        " ": "\t\xa0\u2002\u2003\u2009\u202f\u3000" + ENTITY,
        "\n": "\r\v\f\x85\u2028\u2029",
        "-": "‐‑‒–—−",
        "'": "‘’",
        "i": "İ",  # The one letter that is longer in lower case.
    }
    return {**standard_table(), **{ord(a): ord(b) for b, forms in plain.items() for a in forms}}


def fold(text: str) -> str:
    """One spelling, with the offsets of `text`."""
    return text.replace("\r\n", " \n").translate(_table()).lower()


def key_of(folded: str) -> str:
    return "".join(folded.split())


class CueIndex:
    def __init__(self, *lists: Cues) -> None:
        """What a later list says of a cue replaces all that earlier ones do."""
        self.senses: Cues = {}
        for cues in lists:
            merged: Cues = {}
            for spelling, senses in cues.items():
                key = key_of(spelling)
                merged[key] = tuple(sorted({*merged.get(key, ()), *senses}, key=_order))
            self.senses.update(merged)
        self._spellings = sorted({spelling for cues in lists for spelling in cues})
        choices = _choices(sorted(map(_atoms, self._spellings)))
        word_end = f"(?!(?<={_WORD_CHARACTER}){_WORD_CHARACTER})"
        self.pattern = re.compile(f"(?:{'|'.join([*choices, *_MARKS])}){word_end}")

    def of(self, found: str) -> tuple[Sense, ...]:
        """The senses of some folded text: none if it is no cue."""
        return self.senses.get(found) or self.senses.get(key_of(found), ())

    def digest(self) -> str:
        content = json.dumps([self._spellings, sorted(self.senses.items())])
        return hashlib.sha256(content.encode()).hexdigest()


def _order(sense: Sense) -> tuple[bool, Sense]:
    """A cue looks back first, as nothing reaches back past one that has looked ahead."""
    return sense.position in ("before", "next"), sense


def _atoms(spelling: str) -> list[str]:
    """A pattern for each character. Chinese may be wrapped anywhere, and a word nowhere."""
    first, *_ = atoms = [re.escape(spelling[0])]
    if _IN_A_WORD.match(spelling):
        atoms[0] += f"(?<!{_WORD_CHARACTER}{first})"
    previous = spelling[0]
    for space, character in re.findall("( ?)([^ ])", spelling[1:]):
        if _IN_A_WORD.match(previous) and _IN_A_WORD.match(character):
            gap = f"{_SPACE}{{1,40}}" if space else ""
        else:
            is_joined = not space and _LETTER.match(previous) and _LETTER.match(character)
            gap = f"{WRAP if is_joined else _SPACE}{{0,40}}"
        atoms.append(gap + re.escape(character))
        previous = character
    return [*atoms, ""]


def _choices(cues: Iterable[Sequence[str]]) -> list[str]:
    """Sorted cues as a tree, so that time hardly grows with their number. An end is tried last."""
    longer, ended = [], []
    for atom, group in groupby(cues, key=lambda atoms: atoms[0]):
        rests = _choices([atoms[1:] for atoms in group if atoms[1:]])
        if rests:
            longer.append(atom + (rests[0] if len(rests) == 1 else f"(?:{'|'.join(rests)})"))
        else:
            ended.append(atom)
    return longer + ended
