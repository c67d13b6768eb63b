"""`spanwise compare`: says whether one recipe really beats another."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable, Sequence

import click

from spanwise.cli.options import reading_options
from spanwise.formats import ReadOptions
from spanwise.scoring.words import WORDS


def run_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the arguments and flags of `load_runs`, for a command that reads finished runs."""
    a_path = click.Path(path_type=Path)
    parameters = [
        click.argument("paths", nargs=-1, required=True, metavar="RUN...", type=a_path),
        click.option(
            "--split",
            type=click.Choice(["dev", "test"]),
            help="By default test, if a run has scored it. Choose settings on dev.",
        ),
        click.option(
            "--gold", type=a_path, help="The gold, if every RUN is a file of predictions."
        ),
        click.option(
            "--task",
            type=click.Choice(list(WORDS)),
            help="What to score files on. By default what the runs learnt, or else entities.",
        ),
    ]
    for parameter in reversed(parameters):
        function = parameter(function)
    return function


@click.command("compare")
@run_options
@click.option(
    "--to",
    "--format",
    "target",
    type=click.Choice(["text", "markdown", "json"], case_sensitive=False),
    default="text",
    show_default=True,
    help="The form of the result.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --to json.")
@reading_options
def command(
    paths: Sequence[Path],
    split: str | None,
    gold: Path | None,
    task: str | None,
    target: str,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Compare runs, with intervals and a paired test.

    Each RUN is an --output_dir, a folder of them, or a file of predictions. Runs that differ only
    in --seed form a group.
    """
    # Imported here, so that `spanwise --help` loads no tokenizer.
    from spanwise.reports.comparison import compare_groups
    from spanwise.reports.groups import group_runs
    from spanwise.reports.runs import load_runs
    from spanwise.reports.tables import as_markdown, print_comparison

    runs, split = load_runs(paths, split, gold, task, options)
    comparison = compare_groups(group_runs(runs), split)
    if as_json or target == "json":
        click.echo(json.dumps(comparison, ensure_ascii=False, indent=2))
    elif target == "markdown":
        click.echo(as_markdown(comparison))
    else:
        print_comparison(comparison)
