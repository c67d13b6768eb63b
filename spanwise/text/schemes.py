"""Tag schemes as codecs between a tag per token and spans over token indices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, NamedTuple, Sequence

from spanwise.text.document import Span

# Each scheme's letters for the roles begin, inside, end and single.
_LETTERS = {
    "io": "IIII",
    "iob1": "BIIB",
    "iob2": "BIIB",
    "bioes": "BIES",
    "bmes": "BMES",
    "bilou": "BILU",
}
SCHEMES = tuple(_LETTERS)
REPAIRS = ("conlleval", "discard", "none")  # What to do with an entity whose tags are illegal.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


class Tag(NamedTuple):
    """A tag, free of its spelling."""

    role: str  # B, I, E, S or O
    type: str


OUTSIDE = Tag("O", "")


@dataclass(frozen=True)
class TagStyle:
    """How a corpus spells its tags: `B-DRUG`, `DRUG-B`, `M_DRUG` and so on."""

    scheme: str = "iob2"
    suffix: bool = False
    separator: str = "-"

    def spell(self, tag: Tag) -> str:
        if tag.role == "O":
            return "O"
        letter = _LETTERS[self.scheme]["BIES".index(tag.role)]
        return self.separator.join((tag.type, letter) if self.suffix else (letter, tag.type))

    def parse(self, text: str) -> Tag | None:
        """The tag that `text` spells in any scheme, or None if it is no tag in this position."""
        if text in ("O", "o"):
            return OUTSIDE
        if len(text) < 3:
            return None
        if self.suffix:
            entity_type, separator, letter = text[:-2], text[-2], text[-1]
        else:
            letter, separator, entity_type = text[0], text[1], text[2:]
        role = _ROLES.get(letter.upper())
        return Tag(role, entity_type) if role and separator in "-_" else None


def infer_spelling(tags: Iterable[str]) -> TagStyle:
    """The position, separator and letters that explain the most of the distinct `tags`."""
    distinct = sorted(set(tags) - {"O", "o"})
    as_prefix = [tag for tag in distinct if TagStyle().parse(tag)]
    as_suffix = [tag for tag in distinct if TagStyle(suffix=True).parse(tag)]
    suffix = len(as_suffix) > len(as_prefix)
    marks = [tag[-2:][::-1] for tag in as_suffix] if suffix else [tag[:2] for tag in as_prefix]
    letters = {mark[0].upper() for mark in marks}
    if letters & {"L", "U"}:
        scheme = "bilou"
    elif "M" in letters:
        scheme = "bmes"
    elif letters & {"E", "S"}:
        scheme = "bioes"
    else:
        scheme = "io" if letters == {"I"} else "iob2"
    underscores = sum(mark[1] == "_" for mark in marks)
    return TagStyle(scheme, suffix, "_" if 2 * underscores > len(marks) else "-")


def encode_tags(spans: Iterable[Span], length: int, scheme: str = "iob2") -> list[Tag]:
    """A tag for each of `length` tokens, from sorted flat spans over token indices."""
    tags = [OUTSIDE] * length
    marks_ends = scheme in ("bioes", "bmes", "bilou")
    for span in spans:
        touches_same_type = span.start > 0 and tags[span.start - 1].type == span.type
        tags[span.start : span.end] = [Tag("I", span.type)] * (span.end - span.start)
        if marks_ends and span.end - span.start == 1:
            tags[span.start] = Tag("S", span.type)
        elif marks_ends:
            tags[span.start], tags[span.end - 1] = Tag("B", span.type), Tag("E", span.type)
        elif scheme == "iob2" or (scheme == "iob1" and touches_same_type):
            tags[span.start] = Tag("B", span.type)
    return tags


def decode_tags(tags: Sequence[Tag]) -> list[Span]:
    """Spans over token indices, by conlleval's rule: a tag that continues nothing starts one."""
    spans = []
    start, previous = 0, OUTSIDE
    for index, tag in enumerate([*tags, OUTSIDE]):
        continues = previous.role in "BI" and tag.role in "IE" and tag.type == previous.type
        if not continues:
            if previous.role != "O":
                spans.append(Span(start, index, previous.type))
            start = index
        previous = tag
    return spans


def refine_scheme(scheme: str, sequences: Iterable[Sequence[Tag]]) -> str:
    """Tells IOB1 from IOB2, which share their letters: in IOB1, `B` only parts two neighbours."""
    if scheme != "iob2":
        return scheme
    begins = False
    for tags in sequences:
        for previous, tag in zip([OUTSIDE, *tags], tags):
            if tag.role == "B" and previous.type != tag.type:
                return "iob2"
            begins = begins or tag.role == "B"
    return "iob1" if begins else "iob2"


def is_legal(span: Span, tags: Sequence[Tag], scheme: str) -> bool:
    """Whether `scheme` allows the tags of a span that `decode_tags` found in `tags`."""
    first, last = tags[span.start].role, tags[span.end - 1].role
    if scheme in ("bioes", "bmes", "bilou"):
        return first == "S" or (first, last) == ("B", "E")
    if last in "ES":
        return False
    if scheme == "iob2":
        return first == "B"
    touches_same_type = span.start > 0 and tags[span.start - 1].type == span.type
    return first == "I" or (scheme == "iob1" and touches_same_type)
