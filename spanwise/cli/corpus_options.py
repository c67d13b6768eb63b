"""What the commands on corpora and runs share."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Callable

import click

from spanwise.cli.language import FilledHelp
from spanwise.errors import tr
from spanwise.scoring.words import WORDS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
PATH_OR_DASH = click.Path(path_type=Path, allow_dash=True)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def paths_argument(name: str, kind: click.Path = PATH) -> Decorator:
    return click.argument("paths", metavar=f"{name}...", nargs=-1, required=True, type=kind)


def listing_options(cases: str, listed: int) -> Decorator:
    """For a command that points at `cases` in a corpus."""
    return _together(
        click.option(
            "--examples",
            type=click.IntRange(min=0),
            metavar="N",
            default=listed,
            show_default=True,
            cls=FilledHelp,
            help=tr("How many {} to list.", cases),
        ),
        click.option("--show_text", is_flag=True, help="Quote each. It may be patients' text."),
        click.option("--json", "as_json", is_flag=True, help="Print JSON, with all of them."),
    )


# The arguments of `load_runs`.
run_options = _together(
    paths_argument("RUN"),
    click.option(
        "--split",
        type=click.Choice(["dev", "test"]),
        help="By default test, if a run has scored it. Choose settings on dev.",
    ),
    click.option("--gold", type=PATH, help="The gold, if every RUN is a file of predictions."),
    click.option(
        "--task",
        type=click.Choice(list(WORDS)),
        help="What to score files on. By default what the runs learnt, or else entities.",
    ),
)

# For a command that trains models of its own.
training_options = _together(
    click.option(
        "--train_flag",
        "train_flags",
        multiple=True,
        metavar="FLAG",
        help="For each training, such as --train_flag=--head=span. May be repeated.",
    ),
    click.option("--work_dir", type=PATH, help="Keep the runs here, so that the command resumes."),
)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, ensure_ascii=False, indent=2))
