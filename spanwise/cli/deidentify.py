"""`spanwise deidentify`: takes names and numbers out of notes, and moves their dates."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from spanwise.cli.job_options import backend_options, overwrite_option
from spanwise.cli.language import language_option
from spanwise.cli.options import reading_options, skip_bad_option
from spanwise.console import say
from spanwise.errors import tr
from spanwise.formats import WRITABLE_FORMATS, ReadOptions

_PATH = click.Path(path_type=Path, allow_dash=True)


@click.command("deidentify")
@click.argument("paths", nargs=-1, required=True, metavar="NOTES...", type=_PATH)
@click.option("--output", type=_PATH, required=True, help="The file or folder to write.")
@click.option(
    "--by",
    metavar="KEY",
    help="The column that says whose each note is, or `folder`, or `id` if each note is another "
    "patient's. By default the one usual column.",
)
@click.option(
    "--key",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The secret key, which is made if it is missing. By default in your configuration folder.",
)
@click.option(
    "--keep",
    metavar="COLUMN",
    multiple=True,
    help="A column to keep, with its dates moved and its identifiers replaced. May be repeated.",
)
@click.option(
    "--then",
    metavar="STEP",
    multiple=True,
    help="A list, patterns or a model, whose entities are replaced too. May be repeated.",
)
@click.option("--date", metavar="KEY", help="The column with each note's own date, if unusual.")
@click.option(
    "--sample",
    type=click.Path(path_type=Path),
    help="A .csv or .xlsx file for a person to check: doubtful places, and then whole notes.",
)
@language_option
@click.option("--shuffle", is_flag=True, help="Order the patients by pseudonym, not as they came.")
@click.option(
    "--show_names", is_flag=True, help="Let messages name the input's files, sheets and columns."
)
@click.option(
    "--to",
    type=click.Choice([*WRITABLE_FORMATS, "notes"], case_sensitive=False),
    help="The format to write. By default the suffix's, or else jsonl. A .csv file is `notes`, "
    "with a row for each note.",
)
@overwrite_option
@backend_options
@skip_bad_option
@reading_options
def command(skip_bad: bool, options: ReadOptions, **job: Any) -> None:
    """Replace the identifiers in notes, and move their dates.

    NOTES are files or folders in any format. No rule finds every identifier: have a person check
    a --sample before the notes are released.
    """
    from spanwise.jobs.deidentify import DeidentifyJob  # Here, so that --help loads no NumPy.

    done = DeidentifyJob(options=replace(options, skip_bad=skip_bad), **job).run()
    replaced = ", ".join(f"{kind} {count:,}" for kind, count in done.replaced.items())
    say("Notes: {:,}. Patients: {:,}. Dates moved: {:,}.", done.notes, done.patients, done.moved)
    say("Replaced: {}.", replaced or tr("nothing"))
    say(
        "Have a person check {} before release.",
        tr("the sample") if job["sample"] else tr("a --sample"),
    )
