"""Decides which expression dates each finding, whether it stands before the finding or after it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from typing import Sequence

from spanwise.rules.dates.expressions import WORDS, Expression
from spanwise.text.document import Offsets
from spanwise.text.structure import WRAP, Structure
from spanwise.text.units import HAN_CHARACTER

_NEAR = 60  # Characters, between a finding and a date after it, or a label and its date.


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
            reason = WORDS.REASON.match(self._text, each.last_end)
            start = reason.end() if reason and reason.start(1) < following else each.last_end
            limit = starts[bisect_left(starts, start)]
            limit, quoted = (min(limit, quoted), quoted) if each.start < quoted else (limit, start)
            is_bound = each.written and WORDS.BOUND.match(self._text, each.last_end)
            if not (is_bound or self._leads(WORDS.LABEL, each)):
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
        if index < 0 or places[index][0] < floor or not 0 <= each.start - places[index][1] <= _NEAR:
            return []
        is_in_a_row = re.search("[|\t]", self._note.text[places[index][1] : each.start])
        if is_in_a_row and WORDS.ROW_END.match(text, each.last_end):
            return list(range(index, bisect_left(self._starts, floor) - 1, -1))
        if not self._follows(each, index):
            return []
        lead = text[max(floor, each.start - 4 * _NEAR) : each.start]
        is_history, has_verb = WORDS.IN_HISTORY.search(lead), WORDS.VERB.search(lead)
        taken = [index]
        while index and places[index - 1][0] >= floor and not is_history:
            joint = text[places[index - 1][1] : places[index][0]].replace(WRAP, " ")
            is_listed = WORDS.LATIN_JOINT.fullmatch(joint) and (has_verb or "," not in joint)
            if not (is_listed or WORDS.HAN_JOINT.fullmatch(joint)) or self.owners[index - 1]:
                break
            index -= 1
            taken.append(index)
        return taken

    def _follows(self, each: Expression, index: int) -> bool:
        """Whether it is the date of the finding before it."""
        text, (start, end), owner = self._text, self._places[index], self.owners[index]
        gap = text[end : each.start].replace(WRAP, " ")
        if WORDS.BRACKET.fullmatch(gap) and WORDS.CLOSING.match(text, each.last_end):
            return True
        is_free = not owner or owner.last_end < self._note.clauses().around(start)[0]
        is_last = WORDS.ONLY_A_VERB.match(text, each.last_end)
        if not self._is_english(each):
            return bool(is_free and is_last and WORDS.HAN_GAP.fullmatch(gap))
        # In `March 5 CEA 18, May 5 CEA 5`, each date leads its own result.
        is_next = gap.strip() == "," or (owner and each.written and WORDS.A_RESULT.search(gap))
        is_fronted = (is_next and not is_last) or text.startswith(":", each.last_end)
        return not (is_fronted or WORDS.APART.search(gap)) and bool(is_free or gap.strip())

    def _is_english(self, each: Expression) -> bool:
        return not HAN_CHARACTER.search(self._text, max(0, each.start - 12), each.last_end + 3)

    def _end(self, each: Expression, start: int, limit: int, is_postposed: bool) -> int:
        """Where its hold on what follows `start` ends."""
        text = self._text
        heading = each.written and WORDS.HEADING_END.match(text, start)
        if heading and self._leads(WORDS.HEADING, each):
            return _first(text, heading.end(), limit, WORDS.BLANK_LINE, WORDS.LEAVING)
        closing = is_postposed and WORDS.CLOSING.match(text, start, limit)
        start = closing.end() if closing else start
        opening, end = self._note.sentences().around(start)
        end = min(end, limit)
        if WORDS.HISTORY.search(text, max(opening, each.start - _NEAR), each.start):
            end = _first(text, start + 1, end, WORDS.CLAUSE_END)  # Each item has its own time.
        report = WORDS.REPORT.search(text, start, end)
        if is_postposed:
            clause_end = _first(text, start, end, WORDS.CLAUSE_END)
            if not (report and report.start() < clause_end):
                return clause_end if closing or self._is_english(each) else start
        end = self._past_sentences(start, end, limit)
        # 于3月5日行术后化疗 is on that day, so only what follows the first event can be a sequel.
        index, clause = bisect_left(self._starts, start), WORDS.FIRST_CLAUSE.match(text, start, end)
        first_ends = [place[1] for place in self._places[index : index + 1]]
        settled = min([clause.end() if clause else end, *first_ends])
        end = _first(text, settled, _first(text, start, end, WORDS.HISTORY), WORDS.LEAVING)
        sequel = WORDS.SEQUEL.search(text, settled, min(report.start(), end) if report else end)
        return sequel.start() if sequel else end

    def _past_sentences(self, start: int, end: int, limit: int) -> int:
        """A report goes on through its numbered items, and an operation through what was seen."""
        text, around = self._text, self._note.sentences().around
        seen = text.find("术中", start, end + 5)
        section = self._note.sections().at(seen + 3) if seen >= 0 else None
        if section and section.name == "operative_findings":
            sections = self._note.sections()
            following = bisect_right(sections.starts, seen + 3)
            over = _first(text, seen, limit, WORDS.OPERATION_OVER)
            return max(end, min([over, *sections.starts[following : following + 1]]))
        has_items = text[max(start, end - 3) : end].rstrip().endswith((":", "示"))
        while has_items and end < limit:
            more = WORDS.NEXT_ITEM.match(text, end)
            if not more:
                break
            end = min(max(around(more.end())[1], more.end()), limit)
        return end


def _first(text: str, start: int, end: int, *patterns: re.Pattern[str]) -> int:
    for pattern in patterns:
        found = pattern.search(text, start, end)
        end = found.start() if found else end
    return end
