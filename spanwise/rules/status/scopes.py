"""Goes through a note once, and finds the cues that reach each finding.

It reads folded text in which entities are masked, so a cue inside an entity is part of its name.
Every look ahead or back is bounded, or is never repeated, so time is linear in the text.
"""

from __future__ import annotations

import re
from typing import Dict, Match, NamedTuple, Sequence

from spanwise.rules.status.cues import (
    ATTRIBUTE_OF,
    DEFAULTS,
    END_DENIAL,
    ENDS,
    ENTITY,
    RELATIVE,
    WRAP,
    CueIndex,
    Sense,
)
from spanwise.rules.status.lines import BULLET
from spanwise.text.document import Offsets
from spanwise.text.units import HAN, HAN_CHARACTER


class Verdict(NamedTuple):
    """A value, and the place of the cue that gives it."""

    value: str
    start: int
    end: int


Verdicts = Dict[str, Verdict]  # By attribute. Findings share them, so none is changed in place.

_S = f"[ {WRAP}]{{0,40}}"
_E = f"{ENTITY}+(?!{ENTITY})"
_AND = r"(?:[、/&及和与或]|以及|或者|and/or|and|n?or)"
_CLAUSE_END = re.compile(rf"{_S}(?:[,;.。!?)”\"\n、|]|\Z)")
# What shows that a cue has no finding after it, as in `ruled out by CT`.
_NO_FINDING = re.compile(
    rf"{_S}(?:\(|(?:and|but|as|at|by|on|in|with|after|given|because|since|today|now)\b)"
)
# An answer follows a question, and the next question may follow it on the same line.
_NEXT_ITEM = re.compile(
    rf"(?<=[a-z{HAN}])(?:[ {WRAP}]{{1,40}}(?:{_E}|[^\s:,.;。]{{1,12}}){_S}[:?]|{_S}\()"
)
_ASKED = re.compile(rf"(?:[:?=|(\-{ENTITY}]|\.\.)\s*\Z")
_ITEM = re.compile(rf"\s{{0,40}}{BULLET}")
_COLON = re.compile(r":\s*\Z")
_FINDING = re.compile(_S + ENTITY)
_BLANK_LINE = re.compile(" *\n")
_LABEL = re.compile(rf" *(?:[【\[][^\n{ENTITY}]{{1,30}}[】\]]|[^\W\d][\w /&'-]{{0,30}}:) *")
_LINE_START = re.compile(rf"(?:\A|[\n{WRAP}。.])[ #*=]*{BULLET}?[ 【\[*]*\Z")
_HEADING_END = re.compile(rf"[ *]{{0,9}}(?:(?:[】\]] ?)?(:)|[】\]]|-(?= )|(?=[\n{WRAP}]|\Z))")
_GLUE = re.compile(r"[\s:“\"]{0,40}")
# From a cue to the findings right after it.
_NEXT = re.compile(
    rf"-?{_S}(?:(?:an?|the|any|in|on|very|[a-z]{{3,12}}ly)\s){{0,2}}{_E}"
    rf"(?:{_S}(?:、|n?or){_S}{_E})*"
)
# Findings after Chinese commas, and nothing else; then whatever shows that they are one list.
_BARE_LIST = re.compile(rf"(?:{_S}[,、]{_S}{_E})+")
_LIST_END = re.compile(rf"{_S}(?:等|病?史|(?:[及或和]|以及){_E}{_S}(?:[,;.。\n等]|病?史|\Z))")
# Between a finding and a cue after it: a little text, and perhaps a mark that leads to the cue.
_WORD = r"(?!(?:and|or|with)\b)[a-z']+"
_LEAD = r"[\s”\")]*(?:\([^()]*\))?[\s:?=|(.\-]*"
_NEAR = re.compile(rf"(?:[{HAN}{WRAP}]{{0,5}}|(?:[ {WRAP}-]+{_WORD}){{0,2}}){_LEAD}")
_FAR = re.compile(
    rf"[”\"]?(?:(?:[{HAN}、]*等)?[{HAN}{WRAP}]{{0,6}}|(?:[ {WRAP}-]+{_WORD}){{0,3}}){_LEAD}"
)
_JOINT = re.compile(rf"\s*|[{HAN}]{{0,3}}\s*{_AND}\s*(?:[{HAN}]{{0,5}}|(?:[a-z]+\s+){{0,2}})")
_COMMA = re.compile(rf"\s*,\s*({_AND}\s+)?")
_LINE_END = re.compile(rf"[ *]{{0,40}}[\n{WRAP}]")
_OR = re.compile(r"\bn?or\b")
_LONGEST_GAP = 40


class Sweep:
    """`verdicts` has an entry for each of `findings`, which are in order and do not overlap."""

    def __init__(self, text: str, findings: Sequence[Offsets], cues: CueIndex) -> None:
        self.verdicts: list[Verdicts] = []
        self._text, self._findings, self._cues = text, findings, cues
        self._open: Verdicts = {}  # From cues in this sentence.
        self._listed: Verdicts = {}  # From the sentence that leads into this list.
        self._section: Verdicts = {}
        self._outside: Verdicts | None = None  # What was open before a bracket.
        self._near: Verdicts = {}  # From a `next` cue, as far as `_near_end`.
        self._near_end = self._list_end = self._comma = self._heading_end = 0
        self._is_inline = False  # Whether the section's text starts on its heading's line.
        self._has_bullet = False  # Whether this line of a list or a section has one.
        self._chain_end = -1  # The end of the cues that follow the status cue with no gap.
        self._floors = dict.fromkeys(ENDS["end"], 0)  # No cue reaches back past these.

    def run(self) -> list[Verdicts]:
        waiting = self._findings[0][0]
        for match in self._cues.pattern.finditer(self._text):
            start, end = match.span()
            if waiting < start:
                waiting = self._reach(start)
            found = match[0]
            senses = self._cues.of(found)
            if senses:
                self._cue(senses, start, end)
            if found == ",":
                self._pass_comma(start)
            elif found in ";:()。!?\n.、" and start >= self._heading_end:
                self._pass_mark(found, start, end)
        self._reach(len(self._text))
        return self.verdicts

    def _reach(self, place: int) -> int:
        """Gives what is open to the findings that start before `place`; returns the next start."""
        current = self._open
        if self._section or self._listed:
            current = {**self._section, **self._listed, **current}
        verdicts, findings = self.verdicts, self._findings
        for index in range(len(verdicts), len(findings)):
            start = findings[index][0]
            if start >= place:
                return start
            verdicts.append({**current, **self._near} if start < self._near_end else current)
        return len(self._text)

    def _cue(self, senses: Sequence[Sense], start: int, end: int) -> None:
        positions = [position for _, position in senses]
        if "heading" in positions and self._start_section(senses, start, end):
            return
        is_answer = "answer" in positions and self._is_answer(start, end)
        is_chained = self._follows_status_cue(start)
        if is_chained:
            self._chain_end = end
        for meaning, position in senses:
            if position == "heading" or is_answer != (position == "answer"):
                continue
            if meaning in ATTRIBUTE_OF:
                self._give(ATTRIBUTE_OF[meaning], Verdict(meaning, start, end), position)
            elif meaning == END_DENIAL:  # 无发热有咳嗽, but 否认发作前有胸闷.
                is_apart = self._text[start - 1 : start] in (" ", "、")
                if self._is_denied_clause() and (is_apart or self._has_reached_finding()):
                    self._close("status")
                self._floors["status"] = end
            for name in ENDS.get(meaning, ()):
                if not (name == "status" and is_chained):  # 未再出现, no reported.
                    self._close(name)
                    self._floors[name] = end

    def _give(self, name: str, verdict: Verdict, position: str) -> None:
        text, (_, start, end) = self._text, verdict
        if position == "either":
            is_last = _CLAUSE_END.match(text, end) or _NO_FINDING.match(text, end)
            position = "after" if is_last else "before"
        if position == "before":
            self._look_ahead(name, verdict)
        elif position == "next":
            self._mark_next(name, verdict)
        elif position != "beside":
            self._look_back(name, verdict, position)
        else:
            is_taken = 0 < self._near_end >= start - 1  # (-) fever (+) cough
            is_free = is_taken or not self._look_back(name, verdict, "last")
            if is_free and text[start - 1 : start] in f" :,(\n{WRAP}":
                self._mark_next(name, verdict)
        self._floors[name] = end

    def _follows_status_cue(self, place: int) -> bool:
        return "status" in self._open and bool(_GLUE.fullmatch(self._text, self._chain_end, place))

    def _is_answer(self, start: int, end: int) -> bool:
        text = self._text
        return bool(
            (_CLAUSE_END.match(text, end) or _NEXT_ITEM.match(text, end))
            and _ASKED.search(text, max(0, start - _LONGEST_GAP), start)
        )

    def _is_denied_clause(self) -> bool:
        status = self._open.get("status")
        return bool(status and status.value == "negated" and status.start >= self._comma)

    def _has_reached_finding(self) -> bool:
        passed = len(self.verdicts)
        return passed > 0 and self._findings[passed - 1][0] >= self._open["status"].start

    def _look_ahead(self, name: str, verdict: Verdict) -> None:
        if verdict.value == "uncertain" and self._is_denied_clause():
            if not self._has_reached_finding():
                return  # No suspicious mass.
        elif verdict.value == DEFAULTS[name] and name not in {**self._section, **self._listed}:
            self._close(name)  # There is nothing else for it to override.
            return
        self._open = {**self._open, name: verdict}
        if name == "status":
            self._chain_end = verdict.end

    def _mark_next(self, name: str, verdict: Verdict) -> None:
        found = _NEXT.match(self._text, verdict.end)
        if found:
            self._near, self._near_end = {name: verdict}, found.end()

    def _look_back(self, name: str, verdict: Verdict, position: str) -> bool:
        """Gives the verdict to the last finding, and perhaps to its list. False if none is near."""
        if name == "status" and self._is_denied_clause() and verdict.value != "negated":
            is_weak = position == "after" or verdict.value == "uncertain"
            if is_weak or not self._has_reached_finding() and position != "answer":
                return False  # No effusion is present.
        earlier = self._open.get(name, verdict).start
        if name == "status":
            self._close(name)
        index = len(self.verdicts) - 1
        if index < 0:
            return False
        start, end = self._findings[index]
        if end < self._floors[name] and position != "answer":  # A question mark is a cue too.
            return False
        gap = self._gap(end, verdict.start)
        if not (_FAR if position == "after" else _NEAR).fullmatch(gap):
            return False
        is_stated = position == "after" and verdict.value == "affirmed"
        if is_stated and _OR.search(self._text, max(earlier, start - _LONGEST_GAP), start):
            return False  # No rash, ulcer or edema is present.
        is_alone = position == "last" or is_stated
        first = index if is_alone else self._first_in_list(index, self._floors[name], "等" in gap)
        for each in range(first, index + 1):
            self.verdicts[each] = {**self.verdicts[each], name: verdict}
        return True

    def _first_in_list(self, index: int, floor: int, takes_commas: bool) -> int:
        """Commas join only in `A, B and C`, `A, B, and C` and `A，B等`. Others part clauses."""
        findings = self._findings
        while index and findings[index - 1][1] >= floor:
            gap = self._gap(findings[index - 1][1], findings[index][0])
            comma = _COMMA.fullmatch(gap)
            if comma and comma[1] and index > 1:
                takes_commas = (
                    self._gap(findings[index - 2][1], findings[index - 1][0]).strip() == ","
                )
            if not (takes_commas if comma else _JOINT.fullmatch(gap)):
                break
            takes_commas = takes_commas or gap.strip() in ("and", "or")
            index -= 1
        return index

    def _gap(self, start: int, end: int) -> str:
        """The text between two places, or a full stop if they are too far apart to be joined."""
        gap = self._text[start:end] if end - start <= _LONGEST_GAP else "。"
        return "。" if "\n" in gap or gap.startswith(". ") else gap

    def _close(self, name: str) -> None:
        if name in self._open:
            self._open = {key: each for key, each in self._open.items() if key != name}

    def _pass_comma(self, place: int) -> None:
        """Chinese lists with 、, and its comma parts clauses. English lists with commas."""
        self._comma = place
        if not self._open or place < self._list_end:
            return
        text = self._text
        ending = [
            name
            for name, (value, start, end) in self._open.items()
            if (name == "status" or value == "hypothetical")
            and HAN_CHARACTER.search(text, start, end)
        ]
        bare = _BARE_LIST.match(text, place) if ending else None
        if (
            bare
            and _LIST_END.match(text, bare.end())
            or bare
            and ending == ["time"]
            and _CLAUSE_END.match(text, bare.end())
        ):
            self._list_end = bare.end()
        else:
            for name in ending:
                self._close(name)

    def _pass_mark(self, mark: str, start: int, end: int) -> None:
        text = self._text
        if mark == "(":
            self._outside = self._open
        elif mark == ")" and (self._outside is not None or not text[start - 1].isdigit()):
            self._open = self._open if self._outside is None else self._outside
            self._outside = None
        elif mark == ":":
            leads_list = self._open and _BLANK_LINE.match(text, end)
            if not self._follows_status_cue(start):
                self._close("status")
            if leads_list:
                self._listed = self._open
        else:
            if mark == "\n":
                if self._follows_status_cue(start) and self._is_cut_off(start):
                    return
                self._start_line(start, end)
            elif self._listed and mark in ".。" and not text[start - 1].isdigit():
                self._listed = self._listed if _ITEM.match(text, end) else {}
            self._open, self._outside = {}, None

    def _is_cut_off(self, place: int) -> bool:
        """Whether a line ends in a cue whose findings are on the next, and not in an answer."""
        text, (_, start, end) = self._text, self._open["status"]
        may_answer = _stands(self._cues.of(text[start:end]), "answer")
        is_apart = text[start - 1 : start] in ("", " ", "\n")
        return not (may_answer and is_apart) and ":" not in text[max(0, start - 2) : place]

    def _start_line(self, start: int, end: int) -> None:
        text = self._text
        if not (self._section or self._listed):
            return
        had_bullet, self._has_bullet = self._has_bullet, bool(_ITEM.match(text, end))
        if self._has_bullet:
            return
        is_first = _COLON.search(text, max(0, start - _LONGEST_GAP), start)
        if not is_first and (had_bullet or not _FINDING.match(text, end)):
            self._listed = {}
        label = _LABEL.match(text, end)
        if label:  # Perhaps a heading that the cues lack.
            self._listed = {}
            if not self._is_part_of_section(label):
                self._section = {}
        elif self._is_inline or _BLANK_LINE.match(text, end):
            is_empty = _GLUE.fullmatch(text, self._heading_end, start)
            self._section = self._section if is_empty else {}

    def _is_part_of_section(self, label: Match[str]) -> bool:
        """A label that names a relative, or that has an answer, is no heading."""
        cues = self._cues
        answer = cues.pattern.match(self._text, label.end())
        if answer and _stands(cues.of(answer[0]), "answer") and self._is_answer(*answer.span()):
            return True
        return any(RELATIVE in cues.of(found) for found in cues.pattern.findall(label[0]))

    def _start_section(self, senses: Sequence[Sense], start: int, end: int) -> bool:
        text = self._text
        closing = _HEADING_END.match(text, end)
        if not closing or text[max(0, start - 2) : start].rstrip(" ").endswith(ENTITY):
            return False
        if not closing[1] and not _LINE_START.search(text, max(0, start - 12), start):
            return False
        self._section = {
            ATTRIBUTE_OF[meaning]: Verdict(meaning, start, end)
            for meaning, position in senses
            if position == "heading" and meaning != "end"
        }
        self._open, self._listed, self._outside = {}, {}, None
        self._heading_end = closing.end()
        self._is_inline = not _LINE_END.match(text, closing.end())
        return True


def _stands(senses: Sequence[Sense], position: str) -> bool:
    return any(sense.position == position for sense in senses)
