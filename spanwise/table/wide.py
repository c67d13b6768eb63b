"""The ordinary table: a column for each finding, and then one for each finding's values."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Sequence

from spanwise.diagnostics import Diagnostic, report
from spanwise.formats.io.spreadsheets import Sheet
from spanwise.table.findings import HAS_VALUE, Findings
from spanwise.table.mentions import Mention
from spanwise.table.order import at_end, in_order
from spanwise.table.standing import word_of
from spanwise.table.values import as_text, before_change, valued

_TOO_RARE = Diagnostic("table_rare", "no finding fills {rows:,} rows", "Lower --min_count.")
_FILE_ORDER = Diagnostic(
    "table_file_order",
    "there are no dates, so --values {kept} goes by the order of the file, and not by time",
    "Name the column of the notes' dates with --date, or tag with --then rules:dates.",
)
_UNORDERED = Diagnostic(
    "table_unordered",
    "the dates do not tell which value is the {kept} in {cells:,} of the cells",
    "Those cells list each value that may be.",
)


def kept_findings(findings: Findings) -> list[str]:
    """By type, and then the fullest first."""
    filled = Counter(name for row in findings.rows.values() for name, bits in row.items() if bits)
    return sorted(
        (name for name in findings.counts if filled[name] >= findings.options.min_count),
        key=lambda name: (findings.types[name], -filled[name], name),
    )


def wide_sheets(findings: Findings) -> list[Sheet]:
    """The table, and its mentions."""
    options, columns = findings.options, kept_findings(findings)
    if findings.counts and not columns:
        report(_TOO_RARE.about(rows=options.min_count))
    rows = findings.rows.values() if options.values != "none" else ()
    with_values = {name for row in rows for name, bits in row.items() if bits & HAS_VALUE}
    more = [name for name in columns if name in with_values]
    if more and options.values != "all" and not any(findings.dated_by):
        report(_FILE_ORDER.about(kept=options.values))
    header = [*options.by, *map(findings.title, columns)]
    header += (f"{options.word('value')}:{findings.title(name)}" for name in more)
    kept = set(columns)
    listed = ((each,) for each in findings.mentions if each.finding in kept)
    return [
        Sheet("table", header, _rows(findings, columns, more), len(findings.rows)),
        findings.mentions.sheet(options, listed, sum(map(findings.counts.__getitem__, kept))),
    ]


def _rows(findings: Findings, columns: list[str], more: list[str]) -> Iterator[list[str | None]]:
    kept, unordered = findings.options.values, 0
    position = {name: number for number, name in enumerate(columns, len(findings.options.by))}
    for key, row in findings.rows.items():
        cells: list[str | None] = [*key, *[None] * len(columns)]
        for name, bits in row.items():
            if name in position:
                cells[position[name]] = findings.options.word(word_of(bits))
        for name in more:
            found = findings.mentions.of(key, name) if row.get(name, 0) & HAS_VALUE else []
            texts = _values(valued(found), kept, any(findings.dated_by)) if found else []
            unordered += kept != "all" and len(texts) > 1
            cells.append("; ".join(texts) or None)
        yield cells
    if unordered:
        report(_UNORDERED.about(kept=kept, cells=unordered))


def _values(mentions: Sequence[Mention], kept: str, has_dates: bool) -> list[str]:
    if kept == "all":
        return list(map(as_text, in_order(mentions)))
    mentions = list(map(before_change, mentions)) if kept == "first" else mentions
    if not has_dates:
        return [as_text(mentions[-1 if kept == "last" else 0])]
    return list(dict.fromkeys(map(as_text, at_end(mentions, kept == "last"))))
