"""`spanwise compare`: says whether one recipe really beats another."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable, Sequence

import click


def run_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the arguments and the flag of a command that reads finished runs."""
    function = click.option(
        "--split",
        type=click.Choice(["dev", "test"]),
        help="By default test, if a run has scored it. Choose settings on dev.",
    )(function)
    runs = click.argument(
        "paths", nargs=-1, required=True, metavar="RUN...", type=click.Path(path_type=Path)
    )
    return runs(function)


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
def command(paths: Sequence[Path], split: str | None, target: str, as_json: bool) -> None:
    """Compare runs, with intervals and a paired test.

    Each RUN is an --output_dir, or a folder of them. Runs that differ only in --seed form a group.
    """
    # Imported here, so that `spanwise --help` loads neither NumPy nor the tokenizers.
    from spanwise.reports.comparison import compare_groups
    from spanwise.reports.groups import group_runs
    from spanwise.reports.runs import load_runs
    from spanwise.reports.tables import as_markdown, print_comparison

    runs, split = load_runs(paths, split)
    comparison = compare_groups(group_runs(runs), split)
    if as_json or target == "json":
        click.echo(json.dumps(comparison, ensure_ascii=False, indent=2))
    elif target == "markdown":
        click.echo(as_markdown(comparison))
    else:
        print_comparison(comparison)
