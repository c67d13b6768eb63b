"""`spanwise report`: one HTML page of curves, breakdowns and errors."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Sequence

import click

from spanwise.cli.compare import run_options
from spanwise.cli.options import reading_options
from spanwise.console import say
from spanwise.errors import InputError
from spanwise.files import atomic_path
from spanwise.formats import ReadOptions

_OUR_TITLE = b"<title>Spanwise report</title>"


@click.command("report")
@run_options
@click.option(
    "--output",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    default="-",
    help="The file to write, instead of standard output.",
)
@click.option("--no_text", is_flag=True, help="Leave out the errors, which quote the corpus.")
@reading_options
def command(
    paths: Sequence[Path],
    split: str | None,
    gold: Path | None,
    task: str | None,
    output: Path,
    no_text: bool,
    options: ReadOptions,
) -> None:
    """Write a self-contained HTML report on one run or several.

    Each RUN is an --output_dir, a folder of them, or a file of predictions.
    """
    missing = [name for name in ("jinja2", "matplotlib") if find_spec(name) is None]
    if missing:
        raise InputError(
            f"the report needs packages that are not installed: {', '.join(missing)}",
            "Install Spanwise with its `report` extra, or start the command with scripts/run.",
        )
    to_file = output != Path("-")
    if not to_file and sys.stdout.isatty():
        raise InputError("a web page does not suit a terminal", "Add --output report.html.")
    if to_file and output.is_file() and not _is_replaceable(output):
        raise InputError("this file is not an earlier report", "Name another --output.", output)
    from spanwise.reports.groups import group_runs
    from spanwise.reports.html import render_report
    from spanwise.reports.runs import load_runs

    runs, split = load_runs(paths, split, gold, task, options)
    page = render_report(group_runs(runs), split, with_text=not no_text)
    if to_file and (output.is_file() or not output.exists()):
        with atomic_path(output.resolve()) as scratch:
            scratch.write_bytes(page)
    else:  # A device or a pipe must not be replaced.
        with click.open_file(str(output), "wb") as stream:
            stream.write(page)
    privacy = "" if no_text else " It quotes the corpus; --no_text would leave that out."
    say(f"Wrote the report on {len(runs)} run(s){f' to {output}' if to_file else ''}.{privacy}")


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as stream:
        opening = stream.read(2048)
    return not opening or _OUR_TITLE in opening
