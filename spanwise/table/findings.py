"""Reads the notes. It keeps a few bits for each row and finding in memory, and no note."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any, Callable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.formats.sinks.entity_table import list_cues
from spanwise.table.keys import Keys
from spanwise.table.mentions import Key, Mention, Mentions
from spanwise.table.options import TableOptions
from spanwise.table.standing import BITS, Standing, Standings, bit_of
from spanwise.text.dates import DATE, When
from spanwise.text.document import Document, PositionId, Span
from spanwise.text.facts import SECTION, name_of_code
from spanwise.text.folding import names_of
from spanwise.text.sentences import Quotes
from spanwise.text.structure.headings import is_in_section

HAS_VALUE = 16  # Beside the bits of a status.
_HISTORY = ("past_history", "family_history", "personal_history", "reproductive_history")
_MOST_LISTED = 30

_NO_TYPE = Diagnostic("table_type", "no entity has the type {absent}", "The types are: {types}.")
_NO_SECTION = Diagnostic(
    "table_section", "no entity is in the section {absent}", "The sections are: {sections}."
)
_EMPTY = Diagnostic("table_empty", "there are no entities, so the table has no findings")
_UNUSED_RULE = Diagnostic("table_map", "no entity has {pair}, which --map names")
_STATUS_MISSING = tr("no entity has a status, so `mentioned` includes what the notes deny")
_UNJUDGED = Diagnostic("table_status", _STATUS_MISSING, "Tag with --then rules:status.")
_UNMAPPED = Diagnostic(
    "table_status_unmapped",
    _STATUS_MISSING,
    "Tag with --then rules:status, or --map an attribute: {names}.",
)
_NO_DATE = Diagnostic(
    "table_bad_date", "an entity's `date` is no date, so it has none", "Write it as 2019-03-05."
)
_UNDATED = Diagnostic(
    "table_undated",
    "no finding has a date",
    "Tag with --then rules:dates, or name the column of the notes' dates with --date.",
)
_ONLY_NOTES = Diagnostic(
    "table_note_dates",
    "no finding is dated by its text, so each has its note's date",
    "If the notes tell of earlier days, tag with --then rules:dates.",
    informative=True,
)
_ONLY_TEXT = Diagnostic(
    "table_text_dates",
    "no note has its own date, so a finding has one only if its text gives it",
    "If a column has the notes' dates, name it with --date.",
    informative=True,
)


def own_findings(span: Span) -> list[str]:
    """`TYPE:NAME`, for each of its codes or else for its text."""
    return [f"{span.type}:{name}" for name in names_of(span)]


def _miss(kind: Diagnostic, absent: list[str], has_others: bool, **present: str) -> None:
    if absent:
        doubt = kind.about(absent=", ".join(absent), **present)
        if not has_others:
            raise InputError(*doubt.words())
        report(doubt)


def _noted(span: Span, attribute: str, name: str, default: Any) -> Any:
    """A part of an attribute's evidence, which another tool may have written."""
    evidence = span.evidence.get(attribute)
    part = evidence.get(name) if isinstance(evidence, dict) else None
    return part if isinstance(part, type(default)) else default


class Findings:
    """Give it every document, and then `finish` it."""

    def __init__(
        self,
        options: TableOptions,
        mentions: Mentions,
        name: Callable[[Span], Sequence[str]] = own_findings,
        quotes: bool = False,
    ) -> None:
        """`name` gives the findings that an entity is a mention of."""
        self.options, self.mentions = options, mentions
        self.rows: dict[Key, dict[str, int]] = {}  # The bits of the mentions that count.
        self.counts: Counter[str] = Counter()  # Of each finding's mentions.
        self.types: dict[str, str] = {}  # Of each finding.
        self.coded: set[str] = set()  # The findings that are named by a code.
        self.dated_by: set[str] = set()
        self.seen_types: set[str] = set()
        self._name, self._quotes = name, quotes
        self._types = {name.casefold(): name for name in options.types}
        self._log = DiagnosticLog(options.strict)
        self._keys = [Keys(name, self._log, len(options.by) == 1) for name in options.by]
        self._standings = Standings(options.mapping, self._log)
        self._code_names: dict[str, str] = {}
        self._seen_attributes: set[str] = set()
        self._names_of_section: dict[str, list[str]] = {}  # Those asked for that it is in.
        self._has_status = self._has_note_dates = False
        self._notes = 0

    def add(self, document: Document) -> list[Span]:
        """Returns its entities of the chosen types and sections."""
        key = tuple([keys.of(document) for keys in self._keys])
        is_repeated = isinstance(document.id, PositionId) and key in self.rows
        if is_repeated and any(keys.is_id for keys in self._keys):
            cause = tr(
                "these records have no ids, and their positions repeat, so rows would mix notes"
            )
            raise document.error(cause, "Give --by source --by id, or give each note an id.")
        row = self.rows.setdefault(key, {})
        self._notes += 1
        self._has_note_dates |= bool(document.date)
        spans = list(filter(self._is_chosen, document.entities))
        mentions = list(self._mentions(key, document, spans))
        for each in mentions:
            bits = each.counted and bit_of(each.status) | HAS_VALUE * bool(each.value)
            row[each.finding] = row.get(each.finding, 0) | bits
            self.counts[each.finding] += 1
            self.dated_by.add(each.dated_by)
        self.mentions.add(mentions)
        return spans

    def finish(self, needs_dates: bool) -> None:
        """Reports what was odd."""
        for keys in self._keys:
            keys.require_some()
        self._require_types()
        self._require_sections()
        report(*self._log.gathered(), *self._doubts(needs_dates))

    def title(self, finding: str) -> str:
        name = self._code_names.get(finding) if self.options.code_names else None
        return f"{finding} {name}" if name else finding

    def _mentions(self, key: Key, document: Document, spans: list[Span]) -> Iterator[Mention]:
        quotes = None
        for span in spans:
            standing = self._standings.of(span, document)
            self._seen_attributes.update(span.attributes)
            self._has_status |= standing.status in BITS
            for finding in map(sys.intern, self._name(span)):  # One string for all rows.
                self.types[finding] = span.type
                if span.codes:
                    self.coded.add(finding)
                code_name = name_of_code(span.evidence, finding[len(span.type) + 1 :])
                if code_name:
                    self._code_names.setdefault(finding, code_name)
                if self._quotes:
                    quotes = quotes or Quotes(document.text)
                was = _noted(span, "value", "changed_from", {})
                mention = Mention(
                    key,
                    finding,
                    str(document.id),
                    span.text,
                    standing.status,
                    standing.subject,
                    standing.time,
                    standing.counts,
                    span.score,
                    list_cues(span, self.options.word) if quotes else None,
                    quotes.around(span.start, span.end) if quotes else None,
                    span.start,
                    span.end,
                    code_name,
                    str(span.attributes.get("value") or ""),
                    str(span.attributes.get("unit") or ""),
                    *self._date(span, standing, document),
                    _noted(span, "date", "give_or_take", 0),
                    self._notes,
                    document.date,
                    document.time,
                    str(_noted(span, "value", "start", span.start)),
                    tuple(str(was.get(name, "")) for name in ("value", "unit") if was),
                )
                yield mention
                for each in _noted(span, "date", "further", []):
                    when = isinstance(each, dict) and When.parse(each.get("date"))
                    if when:
                        yield mention._replace(
                            value=str(each.get("value", "")),
                            value_start=str(each.get("start")),
                            date=str(when),
                            dated_by="text",
                            slack=0,
                            changed_from=(),
                        )

    def _date(self, span: Span, standing: Standing, document: Document) -> tuple[str, str]:
        """The mention's date, and whether the text or the note gave it."""
        given = span.attributes.get("date")
        when = given and When.parse(given)
        if when:
            return str(when), "text"
        if given:
            self._log.add(_NO_DATE, document.path, document.line)
        # Evidence alone says that the text dates it, in words that could not be resolved.
        if given or "date" in span.evidence or standing.time == "past" or not document.date:
            return "", ""
        section = span.attributes.get(SECTION)
        is_history = section and any(is_in_section(section, name) for name in _HISTORY)
        return ("", "") if is_history else (document.date, "note")

    def _is_chosen(self, span: Span) -> bool:
        self.seen_types.add(span.type)
        if self._types and span.type.casefold() not in self._types:
            return False
        if span.type == DATE and not self._types and self._name is own_findings:
            return False
        section, asked = span.attributes.get(SECTION, ""), self.options.sections
        if section not in self._names_of_section:
            self._names_of_section[section] = [n for n in asked if is_in_section(section, n)]
        return not asked or bool(self._names_of_section[section])

    def _require_sections(self) -> None:
        met = {name for names in self._names_of_section.values() for name in names}
        absent = [name for name in self.options.sections if name not in met]
        seen = sorted({part for each in self._names_of_section for part in each.split("/") if part})
        if absent and not seen:
            raise InputError("no entity has a section", "Tag with --then rules:status.")
        _miss(_NO_SECTION, absent, bool(met), sections=", ".join(seen[:_MOST_LISTED]))

    def _require_types(self) -> None:
        seen = set(map(str.casefold, self.seen_types))
        absent = [name for folded, name in self._types.items() if folded not in seen]
        types = ", ".join(sorted(self.seen_types)) or tr("none")
        _miss(_NO_TYPE, absent, len(absent) < len(self._types), types=types)

    def _doubts(self, needs_dates: bool) -> Iterator[Diagnostic]:
        if not self.counts:
            yield from [_EMPTY] * (self.options.study is None)
            return
        yield from (_UNUSED_RULE.about(pair=pair) for pair in self._standings.unused())
        if not self._has_status:
            names = ", ".join(sorted(self._seen_attributes))
            yield _UNMAPPED.about(names=names) if names else _UNJUDGED
        if needs_dates and "date" not in self._seen_attributes:
            yield _ONLY_NOTES if "note" in self.dated_by else _UNDATED
        elif needs_dates and not self._has_note_dates:
            yield _ONLY_TEXT
