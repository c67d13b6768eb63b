"""`spanwise convert`: writes a corpus in another format."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from spanwise.cli.job_options import overwrite_option, style_options
from spanwise.cli.language import FilledHelp
from spanwise.cli.options import reading_options
from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import WRITABLE_FORMATS, Corpus, ReadOptions, read_corpus, write_corpus
from spanwise.formats.catalogue import output_format, output_help
from spanwise.formats.json import label_studio_writing
from spanwise.formats.writing import written_style
from spanwise.outputs import Output
from spanwise.text.units import UNIT_KINDS


@click.command("convert")
@click.argument("source", type=click.Path(path_type=Path, allow_dash=True))
@click.argument("dest", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option(
    "--to",
    "target",
    type=click.Choice(WRITABLE_FORMATS, case_sensitive=False),
    cls=FilledHelp,
    help=output_help(),
)
@style_options
@click.option(
    "--units",
    type=click.Choice(UNIT_KINDS),
    help="Whether a token is a character or a word, instead of detecting it.",
)
@click.option(
    "--terms",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="Pre-annotate with this list: a term, a tab and its type on each line.",
)
@click.option(
    "--view",
    type=click.Path(path_type=Path, dir_okay=False),
    help="With --to label_studio, write the project's labelling configuration to this file.",
)
@overwrite_option
@reading_options
def command(
    source: Path,
    dest: Path | None,
    target: str | None,
    scheme: str | None,
    tag_position: str | None,
    units: str | None,
    terms: Path | None,
    view: Path | None,
    overwrite: bool,
    options: ReadOptions,
) -> None:
    """Write a corpus in another format.

    SOURCE is a file, a folder, or - for standard input. With no DEST, the result goes to standard
    output. Guesses, repairs and whatever the format cannot hold are listed on standard error.
    """
    dest = None if str(dest) == "-" else dest
    format = output_format(dest, target)
    target = format.name
    written_style(format, None, scheme, tag_position)  # A wrong flag is refused before a long read.
    if view and target != "label_studio":
        raise InputError(
            tr("the {} format has no view", target), "Use --view with --to label_studio."
        )
    corpus = read_corpus(source, replace(options, units=units, wanted="text" if terms else None))
    inputs = [*files_of(corpus), *filter(None, [terms])]
    output = dest and Output(dest, inputs, overwrite, format.is_folder)
    if view and dest and view.resolve() == dest.resolve():
        raise InputError("the view would overwrite the tasks", "Rename it.", view)
    view_output = view and Output(view, inputs, overwrite)
    report(*corpus.diagnostics)
    documents = corpus.documents
    if terms:
        from spanwise.rules.terms import TermStep  # Its dictionary of words is slow to load.

        step = TermStep(str(terms), ReadOptions(strict=options.strict, encoding=options.encoding))
        documents = step.apply(documents, {})
    style = written_style(format, corpus.style, scheme, tag_position)
    report(*write_corpus(documents, output, target, style, corpus.units, strict=options.strict))
    if view_output:
        with view_output.staging() as scratch:
            scratch.write_bytes(label_studio_writing.view(documents).encode())


def files_of(corpus: Corpus) -> set[Path]:
    return set(map(Path, {document.path for document in corpus.documents if document.path}))
