"""A comparison as tables of text, for the terminal, Markdown and the report alike."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple

from spanwise.console import printable
from spanwise.errors import tr
from spanwise.scoring.terminal import Terminal, between, percent
from spanwise.scoring.words import WORDS

_VIEWS = {None: "", "matched": tr(", on matched entities"), "end_to_end": tr(", end to end")}
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...]  # The columns that hold words.


def heading(comparison: Mapping[str, Any]) -> str:
    task = "" if comparison["task"] == "entities" else tr(" of {}", tr(comparison["task"]))
    return tr(
        "Strict scores{} on {}, in percent: {:,} records, resampled as {:,} independent documents.",
        task,
        comparison["split"],
        comparison["records"],
        comparison["documents"],
    )


def comparison_tables(comparison: Mapping[str, Any]) -> list[Table]:
    interval = tr("{:.0%} interval", comparison["confidence"])
    scores = [
        [
            f"{group['letter']}: {group['name']}",
            str(len(group["runs"])),
            *(percent(group[key]) for key in ("precision", "recall", "f1", "f1_deviation")),
            between(group["f1_interval"]),
            percent(group["unseen_sentences_f1"]),
        ]
        for group in comparison["groups"]
    ]
    further = {each["measure"] + _VIEWS[each["view"]]: each for each in comparison["further"]}
    values = [
        [name, letter, percent(score["value"]), between(score["interval"])]
        for name, measure in further.items()
        for letter, score in measure["groups"].items()
    ]
    gaps = [[name, *_gap(pair)] for name, each in further.items() for pair in each["comparisons"]]
    settings = [
        [group["letter"], ", ".join(f"{key}={value}" for key, value in group["settings"].items())]
        for group in comparison["groups"]
        if group["settings"]
    ]
    recall = WORDS[comparison["task"]].recall
    columns = ["Model", tr("Seeds"), "Precision", recall, "F1", tr("Seed SD"), interval]
    test = [
        interval,
        tr("Corrected p") if len(comparison["comparisons"]) > 1 else "p",
        tr("Verdict"),
    ]
    tables = [
        Table([*columns, "Unseen F1"], scores, (0,)),
        Table(["Pair", tr("F1 gap"), *test], list(map(_gap, comparison["comparisons"])), (0, 4)),
        Table(["Measure", "Model", "Score", interval], values, (0, 1)),
        Table(["Measure", "Pair", "Gap", *test], gaps, (0, 1, 5)),
        Table(["Model", tr("Settings that differ")], settings, (0, 1)),
    ]
    return [table for table in tables if table.rows]


def _gap(pair: Mapping[str, Any]) -> list[str]:
    return [
        tr("{} against {}", pair["second"], pair["first"]),
        percent(pair["difference"], "+"),
        between(pair["interval"], "+"),
        "<0.001" if pair["p_value"] < 0.001 else f"{pair['p_value']:.3f}",
        tr("{} is better", pair["better"]) if pair["better"] else tr("could be chance"),
    ]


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
    blocks = [_escaped(heading(comparison))]
    for header, rows, left in comparison_tables(comparison):
        rule = ["---" if column in left else "---:" for column in range(len(header))]
        lines = [header, rule, *([_escaped(cell) for cell in row] for row in rows)]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*blocks, *map(_escaped, comparison["notes"])])


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))
