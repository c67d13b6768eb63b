"""`spanwise import`: makes a model folder of a transformers token classifier."""

from __future__ import annotations

from pathlib import Path

import click

from spanwise.cli.corpus_options import PATH
from spanwise.text.units import UNIT_KINDS
from spanwise.text.windows import MIN_SEQ_LENGTH
from spanwise.training.process import as_flags, run_recipe


@click.command("import")
@click.argument("source", metavar="NAME_OR_FOLDER")
@click.option("--output", required=True, type=PATH, help="The model folder to write.")
@click.option("--units", type=click.Choice(UNIT_KINDS), help="By default char for Chinese.")
@click.option(
    "--max_seq_length",
    type=click.IntRange(min=MIN_SEQ_LENGTH),
    help="The window in pieces, by default 128. Longer texts take several.",
)
def command(source: str, output: Path, units: str | None, max_seq_length: int | None) -> None:
    """Make a model folder of a transformers token classifier, from the hub or a folder.

    Only its weights, config and vocabulary are read, and none of its code is run. This needs
    TensorFlow. The model then tags without it.
    """
    flags = {"do_import": True, "init_checkpoint": source, "output_dir": output}
    run_recipe(as_flags({**flags, "units": units, "max_seq_length": max_seq_length}), {})
