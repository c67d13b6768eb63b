"""Decides which expression dates each finding, whether it stands before the finding or after it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import Sequence

from spanwise.rules.dates.expressions import Expression
from spanwise.text.document import Offsets
from spanwise.text.structure import ITEM, WRAP, Structure
from spanwise.text.units import HAN_CHARACTER

_NEAR = 60  # Characters, between a finding and a date after it, or a label and its date.

# A date that says nothing of the findings near it.
_LABEL = re.compile(
    r"(?:(?:出生|入院|出院|记录|书写|打印|末次月经)(?:日期|时间|年月)"
    r"|生于|生日|末次月经|预产期|有效期至?|截[至止]到?|(?<![相比])较|对比|对照|与"
    r"|\b(?:dob|born(?: on| in)?|date of (?:birth|admission|discharge)|(?:birth|admission|admit"
    r"|discharge) ?date"
    r"|lmp|before|after|prior to|compared (?:to|with)(?: \w+){0,4}))[ :为]*\Z"
)
_BOUND = re.compile("[以之][前后]|前(?![往来列臂壁胸额庭])|出生|生[,。]")
# A date that heads the lines below it.
_HEADING = re.compile(
    r"(?:\A|\n)[ 【\[#*]*(?:(?:手术|检查|报告)(?:日期|时间)"
    r"|date of (?:surgery|procedure|operation)|(?:exam|procedure) date)?[ :]*\Z"
)
_HEADING_END = re.compile(r"[ t\d:】\]*]*(?:[^\n,。]{0,12}(?:记录|查房|note))?[ :]*\n")
_REASON = re.compile(r'[^,;。因]{0,20}(因)为?[“"][^”"]{1,200}[”"]')
_BLANK_LINE = re.compile(r"\n *\n")

# The story moves on, or steps aside.
_HISTORY = r"既往|\b(?:history of|h/o|hx of|pmh|known)\b"
_OPENING = (
    "(?:[并遂但且]|患者|患儿|病人)?(?:后(?![壁方缘侧部背腹纵穹])|[随此之其以]后|手?术后|出院|现"
    "(?!场)|目前|如今|曾|长期|平[素时]|一直"
    "|近[来期日]|至今|为[求行进]|今|[此本这]次|[期其]间|定期|建议|拟(?!诊)|必要时|择期|计划|嘱"
    "|否认|其?[父母]|家族|院外"
    "|[^,;。]{0,12}(?:病史|过程中|期间)|有[^,;。]{1,12}史)"
)
_LEAVING = re.compile(
    rf"{_HISTORY}|[,;。][ ,{WRAP}]*{_OPENING}"
    r"|\b(?:later|subsequent(?:ly)?|afterwards?|thereafter|then"
    r"|now|currently|previously|followed by|will|plans?|recommend\w*|after (?:which|that)"
    r"|post-?op\w*"
    r"|mother|father|also has|(?:and|but|,) (?:he |she )?(?:has|is|takes|remains|continues))\b"
)
_ALWAYS_LEAVING = re.compile(_HISTORY)
_SEQUEL = re.compile(
    r";|(?<=[术疗院药])后(?!病理)|\b(?:after|following|complicated by)\b"
)  # Unless in a report.
_REPORT = re.compile(
    r"[示见]|(?<!\d):|\b(?:show(?:s|ed|ing)|reveal(?:s|ed|ing)|demonstrat\w+|found|confirmed)\b"
)
_FIRST_CLAUSE = re.compile(r"[ ,:)]*[^,;。\n]*")
_GOING_ON = re.compile(rf"[。\n ]*{ITEM}+|(?<=[:示]) *\n")
_OPERATION_OVER = re.compile("术[顺毕程]|手术(?:顺利|过程)|安返")
_CLAUSE_END = re.compile(r"[,;。\n]|\b(?:and|but|while)\b|\Z")

# What may stand between a finding and its date after it.
_BRACKET = re.compile(r"[^,;。()]{0,24}\)?[”\"]? ?[(\[][^()]{0,8}")
_CLOSING = re.compile(r"[^()]{0,12}[)\]]")
_CHINESE_GAP = re.compile(
    '(?:[ ”"):于为在是]|检查|手术|治疗|[化放]疗|时间|日期|确诊|诊断|发生|出现|开?始|起病?)*'
)
_ONLY_A_VERB = re.compile(
    r" ?(?:已?(?:完成|进行|施行|实施|确诊|开始|出现|发生|行|做)了?)?(?: *(?:[,;。\n]|\Z)|提?示"
    r"|显示)"
)
_APART = re.compile(
    r"[;。\n]|,(?! (?:which|diagnosed|performed|done|start\w+|last)\b| ?\Z)|[^\x00-\x7fμ°]"
    r"|\b(?:and|but|who|when|while|until|then|admitted|present(?:s|ed|ing)|seen|came|comes"
    r"|discharged"
    r"|died|transferred|referred|return\w*|visit\w*|follow|underwent|had|he|she)\b"
)
_ROW_END = re.compile(r"[ |]*(?:\n|\Z)")
_CHINESE_JOINT = re.compile(r"[”\")]*(?:[、及和与]|[^,;。]{0,16}\+) ?[“\"]?|\(|")
_ENGLISH_JOINT = re.compile(
    r"(?: ?[\d.]+ ?[a-z]{1,3}\b)?(?:,? (?:and|or|with|for|plus|of)|,| ?[+/]) ?(?:[a-z]+"
    r"(?<!ed) ){0,2}"
)
_VERB = re.compile(
    r"\b(?:had|has|was|is|underwent|began|took|got|s/p|he|she|who|\w+ed|reports|presents)\b"
)
_LIST_OF_HISTORY = re.compile(
    r"(?:history|pmh|h/o|hx|known)\b(?:(?!\b(?:underwent|had|\w+ed)\b).)*\Z"
)


class Reach:
    """`owners[i]` is the expression that dates `places[i]`. Both lists are in the text's order."""

    def __init__(
        self, note: Structure, expressions: Sequence[Expression], places: Sequence[Offsets]
    ) -> None:
        self._note, self._text, self._places = note, note.marked(), places
        self._starts = [start for start, _ in places]
        self.owners: list[Expression | None] = [None] * len(places)
        floor, quoted, starts = 0, 0, [*(each.start for each in expressions), len(self._text)]
        for each, following in zip(expressions, starts[1:]):
            # What is inside 因“…” neither ends the reach of a date before it, nor reaches out.
            reason = _REASON.match(self._text, each.last_end)
            start = reason.end() if reason and reason.start(1) < following else each.last_end
            limit = starts[bisect_left(starts, start)]
            limit, quoted = (min(limit, quoted), quoted) if each.start < quoted else (limit, start)
            is_bound = each.written and _BOUND.match(self._text, each.last_end)
            if not (is_bound or self._leads(_LABEL, each)):
                behind = [] if each.is_onset else self._behind(each, floor)
                end = self._end(each, start, limit, bool(behind))
                ahead = range(*(bisect_left(self._starts, at) for at in (each.start, end)))
                for index in (*behind, *ahead):
                    self.owners[index] = each
            floor = each.last_end

    def _leads(self, cue: re.Pattern[str], each: Expression) -> bool:
        return bool(cue.search(self._note.folded, max(0, each.start - _NEAR), each.start))

    def _behind(self, each: Expression, floor: int) -> list[int]:
        """The findings that it follows and dates, the nearest first."""
        text, places = self._text, self._places
        floor = max(floor, self._note.sentences().around(each.start)[0])
        index = bisect_left(self._starts, each.start) - 1
        if index < 0 or places[index][0] < floor or each.start - places[index][1] > _NEAR:
            return []
        gap = text[places[index][1] : each.start].replace(WRAP, " ")
        clause = self._note.clauses().around(places[index][0])[0]
        owner = self.owners[index]
        is_free = not owner or owner.last_end < clause
        if _BRACKET.fullmatch(gap) and _CLOSING.match(text, each.last_end):
            pass
        elif _ROW_END.match(text, each.last_end) and re.search(
            "[|\t]", self._note.text[places[index][1] : each.start]
        ):
            return list(range(index, bisect_left(self._starts, floor) - 1, -1))
        elif self._is_english(each):
            is_fronted = gap.strip() == "," and not _ONLY_A_VERB.match(text, each.last_end)
            if (
                _APART.search(gap)
                or not (is_free or gap.strip())
                or is_fronted
                or text.startswith(":", each.last_end)
            ):
                return []
        elif not (
            is_free and _CHINESE_GAP.fullmatch(gap) and _ONLY_A_VERB.match(text, each.last_end)
        ):
            return []
        lead = text[max(floor, each.start - 4 * _NEAR) : each.start]
        is_history, has_verb = _LIST_OF_HISTORY.search(lead), _VERB.search(lead)
        taken = [index]
        while index and places[index - 1][0] >= floor and not is_history:
            joint = text[places[index - 1][1] : places[index][0]].replace(WRAP, " ")
            is_english = _ENGLISH_JOINT.fullmatch(joint) and not _VERB.search(joint)
            is_joined = (is_english and (has_verb or "," not in joint)) or _CHINESE_JOINT.fullmatch(
                joint
            )
            if not is_joined or (self.owners[index - 1] and joint):
                break
            index -= 1
            taken.append(index)
        return taken

    def _is_english(self, each: Expression) -> bool:
        return not HAN_CHARACTER.search(self._text, max(0, each.start - 12), each.last_end + 3)

    def _end(self, each: Expression, start: int, limit: int, is_postposed: bool) -> int:
        """Where its hold on what follows `start` ends."""
        text = self._text
        heading = each.written and _HEADING_END.match(text, start)
        if heading and self._leads(_HEADING, each):
            return _first(text, heading.end(), limit, _BLANK_LINE, _LEAVING)
        end = min(self._note.sentences().around(start)[1], limit)
        report = _REPORT.search(text, start, end)
        if is_postposed or each.is_onset:
            clause_end = _first(text, start, end, _CLAUSE_END)
            if is_postposed and not (report and report.start() < clause_end):
                return clause_end if self._is_english(each) else start
        end = self._past_sentences(start, end, limit)
        # 于3月5日行术后化疗 is on that day, so only what follows the first event can be a sequel.
        index = bisect_right(self._starts, start - 1)
        clause = _FIRST_CLAUSE.match(text, start, end)
        settled = min(
            clause.end() if clause else end,
            *(end for _, end in self._places[index : index + 1]),
            end,
        )
        end = _first(text, settled, _first(text, start, end, _ALWAYS_LEAVING), _LEAVING)
        sequel = _SEQUEL.search(text, settled, min(report.start(), end) if report else end)
        return sequel.start() if sequel else end

    def _past_sentences(self, start: int, end: int, limit: int) -> int:
        """A report goes on through its numbered items, and an operation through what was seen."""
        text, around = self._text, self._note.sentences().around
        seen = text.find("术中", start, end + 5)
        section = self._note.sections().at(seen + 3) if seen >= 0 else None
        if section and section.name == "operative_findings":
            sections = self._note.sections()
            following = bisect_right(sections.starts, seen + 3)
            over = _first(text, seen, limit, _OPERATION_OVER)
            return max(end, min([over, *sections.starts[following : following + 1]]))
        has_items = text[max(start, end - 3) : end].rstrip().endswith((":", "示"))
        while has_items and end < limit:
            more = _GOING_ON.match(text, end)
            if not more:
                break
            end = min(max(around(more.end())[1], more.end()), limit)
        return end


def _first(text: str, start: int, end: int, *patterns: re.Pattern[str]) -> int:
    for pattern in patterns:
        found = pattern.search(text, start, end)
        end = found.start() if found else end
    return end
