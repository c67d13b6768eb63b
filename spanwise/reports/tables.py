"""A comparison as tables of text, for the terminal, Markdown and the report alike."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple

from spanwise.scoring.terminal import Terminal, printable

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...]  # The columns that hold words.


def percent(ratio: float | None, sign: str = "") -> str:
    return "-" if ratio is None else f"{100 * ratio:{sign}.2f}"


def heading(comparison: Mapping[str, Any]) -> str:
    return (
        f"Strict scores on {comparison['split']}, in percent: {comparison['records']:,} records, "
        f"resampled as {comparison['documents']:,} independent documents."
    )


def comparison_tables(comparison: Mapping[str, Any]) -> list[Table]:
    interval = f"{comparison['confidence']:.0%} interval"
    scores = [
        [
            f"{group['letter']}: {group['name']}",
            str(len(group["runs"])),
            *(percent(group[key]) for key in ("precision", "recall", "f1", "f1_deviation")),
            " to ".join(map(percent, group["f1_interval"] or [None])),
            percent(group["unseen_sentences_f1"]),
        ]
        for group in comparison["groups"]
    ]
    gaps = [
        [
            f"{pair['second']} against {pair['first']}",
            percent(pair["difference"], "+"),
            " to ".join(percent(end, "+") for end in pair["interval"]),
            "<0.001" if pair["p_value"] < 0.001 else f"{pair['p_value']:.3f}",
            f"{pair['better']} is better" if pair["better"] else "could be chance",
        ]
        for pair in comparison["comparisons"]
    ]
    settings = [
        [group["letter"], ", ".join(f"{key}={value}" for key, value in group["settings"].items())]
        for group in comparison["groups"]
        if group["settings"]
    ]
    attributes = [
        [group["letter"], name, value, percent(row["matched_f1"]), percent(row["end_to_end_f1"])]
        for group in comparison["groups"]
        for name, rows in sorted(group.get("attributes", {}).items())
        for value, row in sorted(rows.items())
    ]
    columns = ["Model", "Seeds", "Precision", "Recall", "F1", "Seed SD", interval, "Unseen F1"]
    tables = [
        Table(columns, scores, (0,)),
        Table(
            ["Pair", "F1 gap", interval, "Corrected p" if len(gaps) > 1 else "p", "Verdict"],
            gaps,
            (0, 4),
        ),
        Table(
            ["Model", "Attribute", "Value", "Matched F1", "End-to-end F1"], attributes, (0, 1, 2)
        ),
        Table(["Model", "Settings that differ"], settings, (0, 1)),
    ]
    return [table for table in tables if table.rows]


def print_comparison(comparison: Mapping[str, Any]) -> None:
    terminal = Terminal()
    terminal.line(heading(comparison), "bold")
    for table in comparison_tables(comparison):
        terminal.line()
        terminal.table(table.header, table.rows, left=table.left)
    for note in comparison["notes"]:
        terminal.line()
        terminal.line(note)


def as_markdown(comparison: Mapping[str, Any]) -> str:
    blocks = [heading(comparison)]
    for header, rows, left in comparison_tables(comparison):
        rule = ["---" if column in left else "---:" for column in range(len(header))]
        lines = [header, rule, *([_escaped(cell) for cell in row] for row in rows)]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*blocks, *map(_escaped, comparison["notes"])])


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))
