"""The long table: a row for each patient, finding and date."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

from spanwise.formats.io.spreadsheets import Sheet
from spanwise.table.findings import Findings
from spanwise.table.mentions import Key, Mention, keyed
from spanwise.table.order import by_event
from spanwise.table.standing import status_of
from spanwise.table.values import as_cell, as_text, extreme
from spanwise.table.wide import kept_findings
from spanwise.text.folding import unwrapped

_COLUMNS = ("finding", "date", "dated_by", "status", "value", "unit", "text", "mentions", "notes")
_MOST_LISTED = 50


def events_sheet(findings: Findings) -> Sheet:
    kept = set(kept_findings(findings))

    def rows() -> Iterator[list[Any]]:
        for key, row in findings.rows.items():
            events = (each for name in kept & row.keys() for each in _events(findings, key, name))
            for event in sorted(events, key=lambda each: (not each[1], each[1], each[0])):
                yield [*key, *event]

    header = keyed(findings.options, _COLUMNS)
    return Sheet(
        "events",
        header,
        rows(),
        sum(1 for _ in rows()),
        list(map(findings.options.word, ("finding", "text"))),
    )


def _events(findings: Findings, key: Key, finding: str) -> Iterator[list[Any]]:
    """What is denied or doubted is no event, but a denial on an event's own date is a conflict."""
    word = findings.options.word
    counted = [each for each in findings.mentions.of(key, finding) if each.counted]
    denied = {each.date for each in counted if each.status == "negated" and each.date}
    told = [each for each in counted if each.status not in ("negated", "uncertain")]
    for date, mentions in by_event(told).items():
        yield [
            findings.title(finding).lstrip(":"),
            date or None,
            word(max(each.dated_by for each in mentions if each.date == date) or None),
            word(status_of([*(each.status for each in mentions), *["negated"] * (date in denied)])),
            *_value([each for each in mentions if each.value]),
            _listed(unwrapped(each.text) for each in mentions),
            len(mentions),
            _listed(each.note for each in mentions),
        ]


def _value(mentions: list[Mention]) -> tuple[Any, str | None]:
    one = extreme(mentions, None) if mentions else None
    return (
        (as_cell(one.value), one.unit or None) if one else (_listed(map(as_text, mentions)), None)
    )


def _listed(texts: Iterable[str]) -> str | None:
    distinct = list(dict.fromkeys(texts))
    return "; ".join(distinct[:_MOST_LISTED] + ["…"] * (len(distinct) > _MOST_LISTED)) or None
