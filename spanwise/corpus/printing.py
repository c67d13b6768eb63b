"""An audit as tables and findings for people."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import astuple
from itertools import groupby
from typing import Mapping, Sequence

from spanwise.corpus.findings import ERROR, SEVERITIES, WARNING, Finding, Place
from spanwise.corpus.full import Audit
from spanwise.corpus.sizes import Lengths, RelationSizes
from spanwise.errors import tr
from spanwise.scoring.terminal import Terminal

_STYLES = {ERROR: "bold red", WARNING: "bold yellow"}
_LONGEST_QUOTE = 200
_LISTED_PAIRS = 2  # For each type of relation. Real corpora have a long tail of slips.


def print_audit(audit: Audit, examples: int, show_text: bool) -> None:
    """Prints `examples` places for each finding, and their text only if `show_text`."""
    terminal = Terminal()
    for name, corpus in audit.corpora.items():
        tags = tr(", {} tags", corpus.style.scheme.upper()) if corpus.style else ""
        terminal.line(
            tr("{}: {} ({}{}, {} units)", name, corpus.path, corpus.format, tags, tr(corpus.units))
        )
    terminal.line()
    columns = [_column(audit, name) for name in audit.corpora]
    terminal.table(
        ["", *audit.corpora], [[row, *(column[row] for column in columns)] for row in columns[0]]
    )
    relations = [sizes.relations for sizes in audit.sizes.values() if sizes.relations]
    tables: dict[str, Sequence[Mapping[str, int]]] = {
        "Type": [sizes.types for sizes in audit.sizes.values()],
        "Attribute": [sizes.attributes or {} for sizes in audit.sizes.values()],
        "Relation": [each.types for each in relations],
        tr("Relation: head -> tail"): _commonest_pairs(relations),
    }
    for title, by_split in tables.items():
        if any(by_split):
            terminal.line()
            terminal.table([title, *audit.corpora], type_rows(by_split))

    # One kind of problem is usually in every split: its advice is given once.
    kinds = {finding.kind: None for finding in audit.findings}
    order = {kind: position for position, kind in enumerate(kinds)}
    findings = sorted(audit.findings, key=lambda f: (SEVERITIES.index(f.severity), order[f.kind]))
    for (severity, kind, advice), alike in groupby(
        findings, lambda finding: (finding.severity, finding.kind, finding.advice)
    ):
        terminal.line()
        terminal.line(tr("{}: {}", tr(severity), kind), _STYLES.get(severity, "bold"))
        for finding in alike:
            _print_finding(finding, examples, show_text, terminal)
        terminal.line("  " + tr(advice))

    counts = Counter(finding.severity for finding in findings)
    tally = tr(", ").join(tr("{} " + n + "s" * (counts[n] != 1), counts[n]) for n in SEVERITIES)
    terminal.line()
    terminal.line(tr("{}.", tally) if findings else tr("No problems found."), "bold")
    if findings and not show_text:
        terminal.line(tr("--show_text quotes each case, and --json lists them all."))


def type_rows(counts: Sequence[Mapping[str, int]]) -> list[list[str]]:
    """A row for each type, with its count in each split."""
    types = sorted({name for split in counts for name in split})
    return [[name, *(f"{split.get(name, 0):,}" for split in counts)] for name in types]


def _commonest_pairs(splits: Sequence[RelationSizes]) -> list[Counter[str]]:
    pooled: dict[str, Counter[str]] = defaultdict(Counter)
    for sizes in splits:
        for name, pairs in sizes.type_pairs.items():
            pooled[name].update(pairs)
    rows: list[Counter[str]] = [Counter() for _ in splits]
    for name, counts in pooled.items():
        listed = dict(counts.most_common(_LISTED_PAIRS))
        for row, sizes in zip(rows, splits):
            for pair, count in sizes.type_pairs.get(name, {}).items():
                row[f"{name}: " + (pair if pair in listed else tr("others (see --json)"))] += count
    return rows


def _column(audit: Audit, name: str) -> dict[str, str]:
    sizes = audit.sizes[name]
    column = {
        tr("Records"): f"{sizes.records:,}",
        tr("Records with no entity"): f"{sizes.records_without_entities:,}",
        tr("Sentences"): f"{sizes.sentences:,}",
        tr("Units"): f"{sizes.units:,}",
        tr("Entities"): f"{sizes.entities:,}",
        tr("Units per record: median / 95% / most"): _lengths(sizes.record_units),
        tr("Characters per entity: median / 95% / most"): _lengths(sizes.entity_characters),
    }
    if sizes.relations:
        column[tr("Relations")] = f"{sizes.relations.count:,}"
        column[tr("Relations across a sentence's end")] = f"{sizes.relations.across_sentences:,}"
        column[tr("Characters between ends: median / 95% / most")] = _lengths(
            sizes.relations.distance
        )
    if sizes.codes:
        column[tr("Entities with a code")] = f"{sizes.codes.entities:,}"
        column[tr("Entities with several codes")] = f"{sizes.codes.with_several:,}"
        column[tr("Distinct codes")] = f"{sizes.codes.distinct:,}"
    if audit.coverage:
        coverage = audit.coverage[name]
        column[tr("Pieces per unit")] = f"{coverage.pieces / max(coverage.units, 1):.2f}"
        column[tr("[UNK] rate of units")] = f"{coverage.rate:.2%}"
    return column


def _lengths(lengths: Lengths) -> str:
    return " / ".join(f"{length:,}" for length in astuple(lengths))


def _print_finding(finding: Finding, examples: int, show_text: bool, terminal: Terminal) -> None:
    terminal.line("  " + tr("{}: {}", finding.split, tr(finding.message)))
    for place in finding.places[:examples]:
        detail = tr(": {}", place.detail) if place.detail else ""
        other = tr("; see {}", place.other) if place.other else ""
        terminal.line("    " + str(place) + detail + other)
        if show_text:
            quotes = (_quote(each) for each in (place, place.other) if each and each.text)
            for quote in dict.fromkeys(quotes):
                terminal.line(f"      | {quote}")


def _quote(place: Place) -> str:
    text = " ".join(place.text.split())
    half = _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} ... {text[-half:]}"
