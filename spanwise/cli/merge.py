"""`spanwise merge`: joins corrected and new records into a corpus."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, Sequence

import click

from spanwise.cli.convert import files_of
from spanwise.cli.corpus_options import (
    PATH,
    paths_argument,
)
from spanwise.cli.job_options import overwrite_option
from spanwise.cli.language import FilledHelp
from spanwise.cli.options import reading_options
from spanwise.corpus.loading import find_splits, read_labelled, with_patient_ids
from spanwise.corpus.merging import Changes, Merging, check_crossing
from spanwise.corpus.saving import SPLIT_FORMATS, check_destination, default_format, write_splits
from spanwise.corpus.types import is_training
from spanwise.diagnostics import report
from spanwise.errors import tr
from spanwise.formats import Corpus, ReadOptions, read_corpus, write_corpus
from spanwise.formats.catalogue import output_format, output_help
from spanwise.messages import worded
from spanwise.outputs import Output
from spanwise.scoring.terminal import Terminal, listed
from spanwise.text.document import Document

_LISTED_IDS = 20


@click.command("merge")
@paths_argument("CORPUS")
@click.option("--output", type=PATH, required=True, help="Where to write the result.")
@click.option(
    "--to",
    "target",
    type=click.Choice(SPLIT_FORMATS),
    cls=FilledHelp,
    help=output_help(tr("the first CORPUS's"), SPLIT_FORMATS),
)
@overwrite_option
@reading_options
def command(
    paths: Sequence[Path], output: Path, target: str | None, overwrite: bool, options: ReadOptions
) -> None:
    """Join corpora by id, and say what changed. The later record wins.

    Two patients' notes are never taken for one. What an annotation tool cannot hold, such as
    attributes in doccano, is kept from the earlier record.

    If the first CORPUS holds train, dev and test, so does the output: a corrected record stays in
    its set, and a new one goes to its patient's set, or else to train.
    """
    members = find_splits(paths[0])
    if members:
        check_destination(output, paths)
    sets = {
        name: read_labelled(path, options) for name, path in (members or {"": paths[0]}).items()
    }
    later = [read_labelled(path, options) for path in paths[1:]]
    first = next(iter(sets.values()))
    usual = default_format(list(sets.values()))
    if members:
        target, destination = target or usual, None
    else:
        format = output_format(output, target, usual, SPLIT_FORMATS)
        inputs = [file for each in (first, *later) for file in files_of(each)]
        target, destination = format.name, Output(output, inputs, overwrite, format.is_folder)

    merging = Merging({name: corpus.documents for name, corpus in sets.items()})
    held_out = _held_out(sets, paths, output, options)
    taken = [merging.take(corpus) for corpus in later]
    merged = merging.sets
    if destination:
        losses = write_corpus(
            merged[""], destination, target, first.style, first.units, strict=options.strict
        )
    else:
        _, losses = write_splits(merged, output, target, first, options.strict)
    report(*losses)
    moved = [] if members or is_training(first.path.name) else first.documents
    crossing = [*check_crossing(first.path.name, moved, held_out)]
    for corpus, changes in zip(later, taken):
        crossing += check_crossing(corpus.path.name, changes.arrivals, held_out)
    report(*(doubt for changes in taken for doubt in changes.doubts), *crossing)
    _print_changes(later, taken)
    count = sum(map(len, merged.values()))
    click.echo(worded(tr("Wrote {:,} records to {} ({}).", count, output, target)))


def _held_out(
    sets: Mapping[str, Corpus], paths: Sequence[Path], output: Path, options: ReadOptions
) -> dict[str, Sequence[Document]]:
    """The dev and test sets in the first corpus or, for a training set, beside any of the paths."""
    if "" not in sets:
        return {name: corpus.documents for name, corpus in list(sets.items())[1:]}
    if not (is_training(paths[0].name) or is_training(output.name)):
        return {}
    found = {
        member.resolve(): member
        for path in (*paths, output)
        for name, member in find_splits(path.parent).items()
        if name != "train" and member.resolve() != output.resolve()
    }
    return {
        str(path): with_patient_ids(read_corpus(path, options), options).documents
        for path in found.values()
    }


def _print_changes(corpora: Sequence[Corpus], taken: Sequence[Changes]) -> None:
    terminal = Terminal()
    for corpus, changes in zip(corpora, taken):
        terminal.line(
            tr(
                "{}: {:,} records changed, {:,} added, {:,} unchanged.",
                corpus.path,
                len(changes.replaced),
                len(changes.added),
                changes.unchanged,
            )
        )
        for task, counts in changes.labels().items():
            if counts:
                told = tr(", ").join(
                    tr("{:,} {}", count, tr(how)) for how, count in sorted(counts.items())
                )
                terminal.line(tr("  {} in the changed records: {}.", tr(task.title()), told))
        ids = [new.id for _, new in changes.replaced]
        if ids:
            terminal.line(tr("  Changed: {}", listed(ids, _LISTED_IDS)))
