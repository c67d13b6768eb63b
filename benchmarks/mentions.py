"""Measures the placing of mentions, and a filled-in sheet."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import AbstractSet, Any, Sequence

import click
from _common import EXISTING, benchmarks

import spanwise

main = benchmarks(__doc__)

_WHOLE = "(?<![A-Za-z]){}(?![A-Za-z])"


def f1(gold: AbstractSet[Any], found: AbstractSet[Any]) -> str:
    return f"{200 * len(gold & found) / max(1, len(gold) + len(found)):.2f}"


@main.command()
@click.argument("answers", type=EXISTING)
def placing(answers: Path) -> None:
    """Each record of ANSWERS has a model's mentions in `answer`, and the gold in `entities`."""
    with spanwise.listening(lambda diagnostic: None):
        notes = spanwise.read(answers, format="jsonl")
        placed = spanwise.read(answers, entities_column="answer", place_mentions=True)
    gold, ours = (
        {(n, e.start, e.end, e.type) for n, each in enumerate(documents) for e in each.entities}
        for documents in (notes, placed)
    )
    every = {
        (number, *found.span(), mention["type"])
        for number, note in enumerate(notes)
        for mention in note.meta["answer"]
        for found in re.finditer(_WHOLE.format(re.escape(mention["text"])), note.text)
    }
    for name, rests in (("even records (dev)", {0}), ("odd records (test)", {1}), ("all", {0, 1})):
        truth, *found = ({e for e in each if e[0] % 2 in rests} for each in (gold, every, ours))
        click.echo(f"{name}: every occurrence {f1(truth, found[0])}, placed {f1(truth, found[1])}")


@main.command()
@click.argument("reviewed", type=EXISTING)
@click.argument("filled", type=EXISTING)
@click.argument("columns", nargs=-1, required=True)
def sheet(reviewed: Path, filled: Path, columns: Sequence[str]) -> None:
    """F1 of each report's distinct strings in COLUMNS, in two CSV files with the same rows."""

    def strings(path: Path) -> set[tuple[str, int, str]]:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [(c, n, row[c]) for n, row in enumerate(csv.DictReader(file)) for c in columns]
        return {(c, n, s.strip()) for c, n, cell in cells for s in cell.split(",") if s.strip()}

    gold, found = strings(reviewed), strings(filled)
    for column in columns:
        own = ({each for each in side if each[0] == column} for side in (gold, found))
        click.echo(f"{column}: {f1(*own)}")
    rows = {each[:2] for each in gold}
    near = {
        (*cell, string)
        for *cell, string in gold - found
        if any([*at] == cell and (s in string or string in s) for *at, s in found - gold)
    }
    click.echo(f"all: {f1(gold, found)}, on {len(gold)} strings in {len(rows)} cells")
    click.echo(
        f"missed {len(gold - found)}, {len(near)} only by their extent; {len(found - gold)} wrong"
    )


if __name__ == "__main__":
    main()
