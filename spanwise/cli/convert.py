"""`spanwise convert`: writes a corpus in another format."""

from __future__ import annotations

from pathlib import Path

import click

from spanwise.cli.options import print_notes, reading_options
from spanwise.formats import WRITABLE_FORMATS, ReadOptions, read_corpus, write_corpus


@click.command("convert")
@click.argument("source", type=click.Path(path_type=Path, allow_dash=True))
@click.argument("dest", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option("--to", "target", type=click.Choice(WRITABLE_FORMATS), required=True)
@reading_options
def command(source: Path, dest: Path | None, target: str, options: ReadOptions) -> None:
    """Write a corpus in another format."""
    corpus = read_corpus(source, options)
    print_notes(corpus.notes)
    print_notes(write_corpus(corpus.documents, dest, target, corpus.style, corpus.units))
