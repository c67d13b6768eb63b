"""`spanwise report`: one HTML page of curves, breakdowns and errors."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Sequence

import click

from spanwise.cli.corpus_options import (
    run_options,
)
from spanwise.cli.job_options import overwrite_option
from spanwise.cli.options import reading_options
from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.outputs import Output


@click.command("report")
@run_options
@click.option(
    "--output",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    default="-",
    help="The file to write, instead of standard output.",
)
@click.option("--no_text", is_flag=True, help="Leave out the errors, which quote the corpus.")
@overwrite_option
@reading_options
def command(
    paths: Sequence[Path],
    split: str | None,
    gold: Path | None,
    task: str | None,
    output: Path,
    no_text: bool,
    overwrite: bool,
    options: ReadOptions,
) -> None:
    """Write a self-contained HTML report on one run or several.

    Each RUN is an --output_dir, a folder of them, or a file of predictions.
    """
    missing = [name for name in ("jinja2", "matplotlib") if find_spec(name) is None]
    if missing:
        raise InputError(
            tr("the report needs packages that are not installed: {}", ", ".join(missing)),
            "Install Spanwise with its `report` extra, or start the command with scripts/run.",
        )
    to_file = output != Path("-")
    if not to_file and sys.stdout.isatty():
        raise InputError("a web page does not suit a terminal", "Add --output report.html.")
    inputs = [*filter(Path.is_file, paths), *filter(None, [gold])]  # It may go in a run's folder.
    destination = Output(output, inputs, overwrite) if to_file else None
    from spanwise.reports.groups import group_runs
    from spanwise.reports.html import render_report
    from spanwise.reports.runs import load_runs

    runs, split = load_runs(paths, split, gold, task, options)
    page = render_report(group_runs(runs), split, with_text=not no_text)
    if destination:
        with destination.staging() as scratch:
            scratch.write_bytes(page)
    else:
        click.echo(page, nl=False)
    privacy = "" if no_text else tr(" It quotes the corpus; --no_text would leave that out.")
    say(
        "Wrote the report on {} run(s){}.{}",
        len(runs),
        tr(" to {}", output) if to_file else "",
        privacy,
    )
