"""How a model reads text before its vocabulary does. Training learns this, and saves it."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import Any, Mapping, Sequence

from spanwise.text.document import Document, Offsets
from spanwise.text.folding import Table, case_tells, learn_table
from spanwise.text.units import cut_tokens, find_units, infer_units

END, IGNORE = LINE_BREAK_RULES = ("end", "ignore")
LINE_BREAK = re.compile(r"[\n\r\v\f\x85\u2028\u2029]\s*")

# Wrapping cuts entities as often as chance would. Under a tenth of that is not wrapping.
_WRAPPED_SHARE = 0.1


@dataclass(frozen=True)
class TextRules:
    """The defaults read text as it is given, as models of formats 1 and 2 do."""

    line_breaks: str = IGNORE
    cuts_tokens: bool = False  # Given tokens are cut as raw text would be, if they are Chinese.
    respells_words: bool = False  # A word that the vocabulary has only in another case takes that.
    folding: Table = field(default_factory=dict, repr=False)

    def units(self, document: Document, kind: str) -> list[Offsets]:
        """Where line breaks end entities, each one between two units is a unit too."""
        units = (cut_tokens if self.cuts_tokens else find_units)(document, kind)
        if self.line_breaks == IGNORE:
            return units
        breaks = []
        for found in LINE_BREAK.finditer(document.text):
            following = bisect_left(units, (found.start(), 0))
            if (
                0 < following < len(units)
                and units[following - 1][1] <= found.start() < units[following][0]
            ):
                breaks.append((found.start(), found.start() + 1))
        return sorted(units + breaks) if breaks else units

    def for_units(self) -> dict[str, Any]:
        """The rules that decide the units, which models that work together must share."""
        return {"line_breaks": self.line_breaks, "cuts_tokens": self.cuts_tokens}

    def fold(self, text: str, kind: str) -> str:
        """A line break becomes the comma that it stands for, which every model has met."""
        if self.line_breaks == END:
            comma = "，" if kind == "char" else ","
            text = LINE_BREAK.sub(lambda found: comma + found[0][1:], text)
        return text.translate(self.folding) if self.folding else text

    def to_json(self) -> dict[str, Any]:
        folding = {chr(source): chr(target) for source, target in sorted(self.folding.items())}
        return {**vars(self), "folding": folding}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> TextRules:
        folding = {ord(source): ord(target) for source, target in values["folding"].items()}
        if values["line_breaks"] not in LINE_BREAK_RULES:
            raise ValueError("the rule for line breaks is not known")
        return replace(cls(**values), folding=folding)


def learn_folding(documents: Sequence[Document], kind: str, keep_case: bool) -> TextRules:
    """Letter case is folded only where training cannot teach the difference."""
    texts = [document.text for document in documents]
    is_chinese = kind == "char" and infer_units([Document(text) for text in texts]) == "char"
    has_one_case = not any(map(_has_capitals, texts)) or all(t == t.upper() for t in texts)
    fold_case = not keep_case and (has_one_case or (is_chinese and not case_tells(documents)))
    return TextRules(cuts_tokens=True, folding=learn_table(texts, fold_case))


def learn_line_breaks(documents: Sequence[Document]) -> str | None:
    """None if the text has no line breaks to learn from."""
    breaks = crossed = gaps = inner_gaps = 0
    for document in documents:
        breaks += len(LINE_BREAK.findall(document.text.strip()))
        gaps += len(document.text)
        for span in document.entities:
            crossed += len(LINE_BREAK.findall(span.text.strip()))
            inner_gaps += len(span.text) - 1
    if not breaks:
        return None
    return IGNORE if crossed > _WRAPPED_SHARE * breaks * inner_gaps / gaps else END


def break_units(text: str, units: Sequence[Offsets]) -> list[int]:
    """Which of `units` are line breaks."""
    places = ((found.start(), found.start() + 1) for found in LINE_BREAK.finditer(text))
    indices = ((bisect_left(units, place), place) for place in places)
    return [index for index, place in indices if index < len(units) and units[index] == place]


def _has_capitals(text: str) -> bool:
    return text != text.lower()
