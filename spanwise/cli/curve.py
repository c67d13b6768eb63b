"""`spanwise curve`: whether more labels would still help, and for which types."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import click

from spanwise.cli.corpus_options import (
    PATH,
    print_json,
    training_options,
)
from spanwise.cli.options import reading_options
from spanwise.console import say
from spanwise.corpus import hold_out
from spanwise.corpus.loading import find_splits, read_set
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.scoring.terminal import Terminal, between, percent

_HELD_OUT_SHARE = 0.2  # Each type needs enough of dev for an interval.
_FEWEST_RECORDS = 16


@click.command("curve")
@click.argument("data", type=PATH)
@click.option("--config", default="student", show_default=True, help="A flag file, or its name.")
@training_options
@click.option("--seeds", type=click.IntRange(min=1), default=1, help="Runs at each size.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
def command(
    data: Path,
    config: str,
    train_flags: Sequence[str],
    seeds: int,
    work_dir: Path | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Train on an eighth, a quarter, a half and all of the labels, and score each on dev.

    DATA is a folder that holds train and dev, or one corpus, of which a fifth is then held out.
    """
    from spanwise.reports.curve import learning_curve
    from spanwise.store.run_folder import work_folder

    splits = find_splits(data)
    train = read_set(splits.get("train", data), options).documents
    if len({each.text for each in train if each.entities}) < _FEWEST_RECORDS:
        cause = tr("there are fewer than {} different labelled records", _FEWEST_RECORDS)
        raise InputError(cause, "Label more, or cut long documents into parts.", data)
    if "dev" in splits:
        dev = read_set(splits["dev"], options).documents
    else:
        train, dev = hold_out(train, _HELD_OUT_SHARE, seed=0)
        say("There is no dev set, so {:,} records are held out as one.", len(dev))
    flags = [f"--flagfile={config}", *train_flags]
    with work_folder(work_dir) as folder:
        curve = learning_curve(train, dev, flags, seeds, folder)
    if as_json:
        print_json(curve)
        return
    terminal, sizes = Terminal(), [f"{count:,}" for count in curve["records"]]
    terminal.line(tr("Dev F1, by the number of training records"))
    header = ["Type", "Labels", *sizes, tr("Last doubling"), "95% interval", "Verdict"]
    rows = [_row(name, row) for name, row in curve["per_type"].items()]
    terminal.table(header, rows, [_row(tr("all"), curve)], left=(0, len(header) - 1))
    terminal.line(
        tr("Doubling the labels again usually gains a little less than the last doubling.")
    )
    if seeds == 1:
        terminal.line(
            tr("With one seed, the intervals leave out seed noise. --seeds 3 includes it.")
        )


def _row(name: str, row: Mapping[str, Any]) -> list[str]:
    scores = [percent(each, digits=1) for each in row["f1"]]
    gain = percent(row["last_gain"], "+", 1), between(row["interval"], "+", 1)
    return [name, f"{row['labels']:,}", *scores, *gain, row["verdict"]]
