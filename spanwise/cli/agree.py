"""`spanwise agree`: compares annotators."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, Sequence

import click

from spanwise.cli.corpus_options import (
    listing_options,
    paths_argument,
    print_json,
)
from spanwise.cli.options import reading_options
from spanwise.corpus.agreement import by_annotator, measure_agreement
from spanwise.corpus.findings import Place
from spanwise.corpus.loading import read_labelled
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.scoring.terminal import Terminal, percent
from spanwise.scoring.words import WORDS
from spanwise.text.document import Document


@click.command("agree")
@paths_argument("CORPUS")
@listing_options("disagreements", 20)
@reading_options
def command(
    paths: Sequence[Path], examples: int, show_text: bool, as_json: bool, options: ReadOptions
) -> None:
    """Compare annotators: F1 by type, and the disagreements to settle.

    Each CORPUS is one annotator's. Alone, it is a Label Studio or doccano export with several.
    """
    agreement = measure_agreement(_read_work(paths, options), show_text)
    if as_json:
        print_json(agreement)
        return
    terminal = Terminal()
    _print_scores(agreement, terminal)
    listed = agreement["disagreements"]
    terminal.line()
    terminal.line(tr("Disagreements: {:,}", len(listed)), "bold")
    for each in listed[:examples]:
        place = Place(each["path"], each["line"])
        terminal.line(
            tr("{}, record {}: {}", place, each["id"], tr(each["kind"].replace("_", " ")))
        )
        for name, side in zip(each["annotators"], ("first", "second")):
            terminal.line(f"  {name}: " + _in_words(each[side]))
    if listed:
        terminal.line(tr("--show_text quotes each mention, and --json lists them all."))


def _read_work(paths: Sequence[Path], options: ReadOptions) -> dict[str, list[Document]]:
    if len(paths) == 1:
        return by_annotator(read_labelled(paths[0], replace(options, each_annotation=True)))
    for index, path in enumerate(paths):
        if path in paths[:index]:
            raise InputError("this corpus is named twice", "Name each annotator's once.", path)
    are_distinct = len({path.name for path in paths}) == len(paths)
    return {
        path.name if are_distinct else str(path): read_labelled(path, options).documents
        for path in paths
    }


def _print_scores(agreement: Mapping[str, Any], terminal: Terminal) -> None:
    terminal.line(tr("Agreement, as strict F1 in percent"), "bold")
    pairs = []
    for pair in agreement["pairs"]:
        names = [f"{name} ({agreement['annotators'][name]:,})" for name in pair["annotators"]]
        pairs.append([*names, f"{pair['records']:,}", percent(pair["f1"])])
    terminal.table(
        ["First (records)", "Second (records)", "Records in common", "Entity F1"],
        pairs,
        left=(0, 1),
    )
    for task, words in WORDS.items():
        scores = agreement if task == "entities" else agreement.get(task)
        if scores:
            where = "" if task == "entities" else tr(", on the entities that both marked")
            terminal.line()
            terminal.line(tr(task.title()) + where, "bold")
            terminal.table(
                [words.row, "F1", "First", "Second", "Both"],
                [_row(*each) for each in scores["per_type"].items()],
                [_row(tr("all"), scores)],
            )


def _row(name: str, figures: Mapping[str, Any]) -> list[str]:
    counts = (f"{figures[key]:,}" for key in ("first", "second", "both"))
    return [name, percent(figures["f1"]), *counts]


def _in_words(fact: Mapping[str, Any] | None) -> str:
    if fact is None:
        return tr("nothing")
    if "head" in fact:
        return tr(
            "{} from {} to {}", fact["type"], _in_words(fact["head"]), _in_words(fact["tail"])
        )
    words = [f"{fact['type']} [{fact['start']}, {fact['end']})", fact.get("text")]
    words += [f"{name}={value}" for name, value in fact.get("attributes", {}).items()]
    return " ".join(filter(None, [*words, *fact.get("codes", ())]))
