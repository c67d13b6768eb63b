"""`spanwise tag`: finds the entities in files, folders or standard input."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Sequence

import click

from spanwise.cli.job_options import chain_options, overwrite_option, style_options
from spanwise.cli.language import FilledHelp
from spanwise.cli.options import reading_options, skip_bad_option
from spanwise.console import say
from spanwise.errors import tr
from spanwise.formats import WRITABLE_FORMATS, ReadOptions
from spanwise.formats.catalogue import output_help
from spanwise.outputs import STANDARD

if TYPE_CHECKING:
    from spanwise.inference.tagger import Tagger


@click.command("tag")
@chain_options
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path, allow_dash=True)
)
@click.option(
    "--to",
    type=click.Choice([*WRITABLE_FORMATS, "text"], case_sensitive=False),
    cls=FilledHelp,
    help=tr("{} text is coloured, for reading.", output_help("jsonl")),
)
@click.option(
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    default=STANDARD,
    help="The file or folder to write, instead of standard output.",
)
@overwrite_option
@click.option(
    "--min_score",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Leave out entities whose score is lower.",
)
@click.option(
    "--min_precision",
    type=click.FloatRange(0, 1),
    help="Leave out entities below the score at which the dev set had this precision.",
)
@style_options
@click.option(
    "--jobs",
    type=click.IntRange(min=0),
    default=1,
    show_default=True,
    help="How many processes share the work and the cores; 0 is one for each core.",
)
@skip_bad_option
@click.option(
    "--resume",
    is_flag=True,
    help="Keep what is done beside --output, so that the same command goes on after a stop.",
)
@reading_options
def command(paths: Sequence[Path], skip_bad: bool, options: ReadOptions, **job: Any) -> None:
    """Find the entities in text, with a trained model or a term list.

    A STEP is a model folder, a run folder, terms:FILE, patterns:FILE, llm:FILE, codes:FILE,
    rules:status[:FILE], rules:values, rules:dates[:KEY] or rules:identifiers. Each PATH is a file
    or a folder in any format. With no PATH, each line of standard input is a text. Every input
    record gives one record, in order.
    """
    from spanwise.jobs.tag import TagJob  # Here, so that `spanwise --help` loads no NumPy.

    options = replace(options, skip_bad=skip_bad)
    TagJob(paths=paths or [STANDARD], options=options, **job).run(_say_device)


def _say_device(tagger: Tagger) -> None:
    if tagger.backend and (sys.stderr.isatty() or tagger.device != "CPU"):
        say("Tagging with {}, on the {}.", tagger.backend, tagger.device)
