"""A study's table: exactly the variables that its file asks for."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any, Iterator, NamedTuple, Sequence

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import tr
from spanwise.formats.io.spreadsheets import Sheet
from spanwise.formats.lists.study import COLUMNS, Variable
from spanwise.table.findings import Findings, own_findings
from spanwise.table.mentions import Key, Mention
from spanwise.table.order import at_end, by_event, in_order, is_within
from spanwise.table.standing import status_of
from spanwise.table.values import as_cell, before_change, converted, extreme, scale_of, valued
from spanwise.text.dates import DATE, When
from spanwise.text.document import Span
from spanwise.text.facts import SECTION

_UNCERTAIN = tr("uncertain")
_MOST_LINKED = 30_000  # Cells. A link takes far more memory than its cell, and Excel has a limit.

_UNMATCHED = Diagnostic(
    "study_unmatched",
    "the variable {variable} matches no mention",
    "Check its row of the study. The entities' types are: {types}.",
)
_UNFILLED = Diagnostic(
    "study_unfilled",
    "the variable {variable} matches {mentions:,} mentions, but none of them fills a cell",
    "It needs the patient's own mentions, as rules:status, rules:values and rules:dates tag them.",
)
_UNORDERED = Diagnostic(
    "study_unordered",
    "{variable} is empty in {cells:,} of its cells, as no date tells the values' order in time",
    "See their mentions.",
)
_INCOMPARABLE = Diagnostic(
    "study_incomparable",
    "{variable} is empty in {cells:,} of its cells, as values or units cannot be compared",
    "See their mentions. The study's column `unit` keeps the values of one unit.",
)
_UNITLESS = Diagnostic(
    "study_unitless",
    "{variable} takes a value with no unit to have the others' unit, in {cells:,} of its cells",
    "The study's column `unit` leaves such values out.",
)
_OTHER_UNIT = Diagnostic(
    "study_other_unit",
    "{variable} leaves out a value that cannot be converted to its unit, in {cells:,} of its cells",
    "See their mentions.",
)
_UNDATED = Diagnostic(
    "study_undated",
    "{variable} leaves out a mention that has no date, in {cells:,} of its cells",
    "See their mentions.",
    informative=True,
)
_UNITS = Diagnostic(
    "study_units",
    "the rows of {variable} are in {units} different units",
    "Before you compare them, name one in the study's column `unit`.",
)
_NO_NUMBER = Diagnostic(
    "study_text",
    "{variable} is text in {cells:,} of its cells, as a value such as <0.01 or 130/80 is no number",
    informative=True,
)


class _Answer(NamedTuple):
    cell: Any = None
    unit: str | None = None
    deciding: Sequence[Mention] = ()
    doubts: Sequence[Diagnostic] = ()


class Study:
    def __init__(self, variables: Sequence[Variable], keeps_others: bool) -> None:
        """With `keeps_others`, an entity that no variable matches is a finding as usual."""
        self._variables, self._keeps_others = variables, keeps_others
        # Variables that choose alike share a finding. No type is empty, so no other has its name.
        first = {each.choice: each for each in reversed(variables)}
        self._findings = {each.name: f":{first[each.choice].name}" for each in variables}

        @lru_cache(maxsize=2**14)
        def matching(*entity: Any) -> list[str]:
            return [f":{each.name}" for each in first.values() if each.matches(*entity)]

        self._matching = matching
        self.needs_dates = any(
            each.after or each.take.startswith(("first", "last")) for each in variables
        )

    def findings_of(self, span: Span) -> list[str]:
        found = self._matching(span.type, span.text, span.codes, span.attributes.get(SECTION, ""))
        return found or (own_findings(span) if self._keeps_others and span.type != DATE else [])

    def sheets(self, findings: Findings) -> list[Sheet]:
        """The table, its mentions by row and variable, and the definitions."""
        by, word = findings.options.by, findings.options.word
        header = [*by, *(name for each in self._variables for name in each.columns)]
        is_linked = len(findings.rows) * len(self._variables) <= _MOST_LINKED
        rows, links, listed = [], {}, 0
        filled: Counter[str] = Counter()
        doubts: Counter[tuple[str, Diagnostic]] = Counter()
        units = defaultdict(set)
        for number, key in enumerate(findings.rows, 2):
            row: list[Any] = list(key)
            for variable, answer, roles in self._answers(findings, key):
                if roles and is_linked and answer.cell is not None:
                    links[number, len(row) + 1] = ("mentions", listed + 2)
                is_word = variable.take == "status" or answer.cell is _UNCERTAIN
                row += (word(answer.cell) if is_word else answer.cell, answer.unit)[
                    : len(variable.columns)
                ]
                listed += len(roles)
                filled[variable.name] += answer.cell is not None and bool(answer.deciding)
                doubts.update((variable.name, doubt) for doubt in answer.doubts)
                if answer.unit:
                    units[variable.name].add(scale_of(answer.unit))
            rows.append(row)
        report(*(doubt.about(variable=name, cells=n) for (name, doubt), n in doubts.items()))
        defined = []
        for each in self._variables:
            name, count = each.name, findings.counts[self._findings[each.name]]
            defined.append(
                [*each.cells, word(each.meaning), filled[name], count, each.remark or None]
            )
            if not count:
                types = ", ".join(sorted(findings.seen_types)) or tr("none")
                report(_UNMATCHED.about(variable=name, types=types))
            elif not filled[name] and not any(name == doubted for doubted, _ in doubts):
                report(_UNFILLED.about(variable=name, mentions=count))
            if len(units[name]) > 1:
                report(_UNITS.about(variable=name, units=len(units[name])))
        about = list(map(word, [*COLUMNS, "meaning", "rows_filled", "mentions", "remark"]))
        return [
            Sheet("table", header, rows, len(rows), links=links),
            findings.mentions.sheet(
                findings.options, self._listed(findings), listed, "variable", ["role"]
            ),
            Sheet("variables", about, defined, len(defined), [word("match"), word("meaning")]),
        ]

    def _answers(
        self, findings: Findings, key: Key
    ) -> Iterator[tuple[Variable, _Answer, dict[Mention, str | None]]]:
        cells: dict[str, Any] = {}
        for variable in self._variables:
            finding = self._findings[variable.name]
            mentions = findings.mentions.of(key, finding) if finding in findings.rows[key] else []
            answer, roles = _answer(variable, mentions, cells.get(variable.after))
            cells[variable.name] = answer.cell
            yield variable, answer, roles

    def _listed(self, findings: Findings) -> Iterator[tuple[Mention, str | None]]:
        for key in findings.rows:
            for variable, answer, roles in self._answers(findings, key):
                deciding = set(map(_place, answer.deciding))
                for each in in_order(list(roles)):
                    shown = each._replace(finding=variable.name, counted=not roles[each])
                    decides = _place(each) in deciding
                    yield shown, roles[each] or (tr("gives the cell") if decides else None)


def _place(mention: Mention) -> tuple[int, int, str]:
    return mention.note_number, mention.start, mention.value_start


def _answer(
    variable: Variable, mentions: list[Mention], anchor: str | None
) -> tuple[_Answer, dict[Mention, str | None]]:
    """The cell, and for each mention why it does not count."""
    start = When.parse(anchor) if anchor else None
    roles: dict[Mention, str | None] = {}
    sure: list[Mention] = []
    unsure: list[Mention] = []
    for each in mentions:
        own = converted(each, variable.unit) if variable.unit else each
        inside = is_within(each, start, variable.days) if start else not variable.after
        reasons = {
            tr("not the patient's own"): each.subject not in (None, "patient"),
            tr("hypothetical or not done"): not each.counted,
            tr("not affirmed"): variable.take != "status" and each.status != "affirmed",
            tr("no value"): variable.has_value and not each.value,
            tr("no date in {}", variable.after): variable.after and not start,
            tr("outside the window"): inside is False,
            tr("another unit"): not own,
            # An undated denial may be of any time, so it says nothing of this one.
            tr("no date"): inside is None and not each.date and each.status == "negated",
        }
        roles[each] = next((reason for reason, holds in reasons.items() if holds), None)
        if own and not roles[each]:
            (sure if inside else unsure).append(own)
            roles[each] = None if inside else tr("may be in the window")
    if variable.after and not start:
        return _Answer(anchor if mentions else None), roles
    answer = _take(variable, sure)
    is_settled = variable.take == "status" and answer.cell in ("yes", "conflict")
    if unsure and not is_settled and _take(variable, sure + unsure).cell != answer.cell:
        answer = _Answer(_UNCERTAIN, None, unsure)
    more = [_OTHER_UNIT] * ("another unit" in roles.values())
    return answer._replace(doubts=[*answer.doubts, *more]), roles


def _take(variable: Variable, mentions: list[Mention]) -> _Answer:
    take = variable.take
    if take == "status":
        return _Answer(status_of(each.status for each in mentions), None, mentions)
    if take == "count":
        return _Answer(len(mentions), None, mentions)
    if variable.has_value:
        return _value(valued(mentions), take) if mentions else _Answer()
    events = by_event(mentions)
    doubts = [_UNDATED] * bool(events.pop("", None))
    if take == "count_dates":
        dated = [each for event in events.values() for each in event]
        return _Answer(len(events) if events or not mentions else None, None, dated, doubts)
    date = (max if take == "last_date" else min)(events, default=None)
    return _Answer(date, None, events[date], doubts) if date else _Answer()


def _value(mentions: list[Mention], take: str) -> _Answer:
    by_size = take in ("min", "max")
    rivals = mentions if by_size else at_end(mentions, take == "last_value")
    if take != "last_value":
        rivals = [*map(before_change, rivals), *(rivals if by_size else ())]
    found = extreme(rivals, take == "max" if by_size else None)
    if not found:
        return _Answer(doubts=[_INCOMPARABLE if by_size else _UNORDERED])
    cell = as_cell(found.value)
    doubts = [
        *[_UNITLESS] * (len({bool(each.unit) for each in rivals}) > 1 and by_size),
        *[_UNDATED] * (len({bool(each.date) for each in mentions}) > 1 and not by_size),
        *[_NO_NUMBER] * isinstance(cell, str),
    ]
    return _Answer(cell, found.unit or None, [found], doubts)
