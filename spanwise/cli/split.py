"""`spanwise split`: divides a corpus into train, dev and test sets."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Mapping, Sequence

import click

from spanwise.cli.corpus_options import (
    PATH,
    PATH_OR_DASH,
    paths_argument,
)
from spanwise.cli.options import reading_options
from spanwise.console import say, warn
from spanwise.corpus.labels import Labels, labels_in
from spanwise.corpus.loading import number_conll_documents, read_splits
from spanwise.corpus.printing import type_rows
from spanwise.corpus.saving import SPLIT_FORMATS, check_destination, default_format, write_splits
from spanwise.corpus.splitting import DUPLICATE_RULES, split_documents
from spanwise.corpus.types import check_missing
from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions
from spanwise.formats.catalogue import FORMATS
from spanwise.messages import worded
from spanwise.scoring.terminal import Terminal
from spanwise.text.document import Document, PositionId


@click.command("split")
@paths_argument("SOURCES", PATH_OR_DASH)
@click.argument("dest", type=PATH)
@click.option("--dev", default=0.1, show_default=True, help="Dev's share of the records, or 0.")
@click.option("--test", default=0.1, show_default=True, help="Test's share of the records, or 0.")
@click.option("--seed", default=42, show_default=True, help="The same seed gives the same sets.")
@click.option(
    "--group_by",
    metavar="KEY",
    multiple=True,
    help="Keep together the records with one value of this meta key, such as a hospital.",
)
@click.option("--mix_patients", is_flag=True, help="Let a patient's records be in several sets.")
@click.option(
    "--duplicates",
    type=click.Choice(DUPLICATE_RULES),
    default="loose",
    show_default=True,
    help="Keep together exact copies; near ones too; or exact ones as far as the groups allow.",
)
@click.option(
    "--to",
    "target",
    type=click.Choice(SPLIT_FORMATS),
    help="The format to write. By default the source's, or else jsonl.",
)
@reading_options
def command(
    paths: tuple[Path, ...],
    dest: Path,
    dev: float,
    test: float,
    seed: int,
    group_by: tuple[str, ...],
    mix_patients: bool,
    duplicates: str,
    target: str | None,
    options: ReadOptions,
) -> None:
    """Divide a corpus into train, dev and test sets.

    Patients, documents and duplicates stay together, and types are balanced. A patient is known
    by a column such as patient_id or 病案号. DEST becomes a folder to give as --data_dir. Several
    SOURCES, or one that holds train, dev and test, are pooled first.
    """
    if not (dev >= 0 and test >= 0 and 0 < dev + test < 1):
        raise InputError(
            tr("--dev {:g} and --test {:g} are not shares that leave some for training", dev, test),
            "Give fractions such as 0.1, with a sum above 0 and below 1.",
        )
    shares = {"train": 1 - dev - test, "dev": dev, "test": test}
    shares = {name: share for name, share in shares.items() if share}
    check_destination(dest, paths)
    corpora = read_splits(paths, options)
    for corpus in corpora.values():
        report(*corpus.diagnostics)
    first = next(iter(corpora.values()))
    target = target or default_format(list(corpora.values()))
    documents = _pool(corpora, target, options)

    division = split_documents(
        documents,
        shares,
        seed,
        group_by=group_by,
        by_patient=not mix_patients,
        duplicates=duplicates,
    )
    written, losses = write_splits(division.splits, dest, target, first, options.strict)
    kinds = [labels for labels in labels_in([documents]) if labels.are_classes]
    report(*losses, *division.of_patients, *division.of_balance)
    for warning in _type_warnings(division.splits, kinds):
        warn(warning)
    _print_sizes(division.splits, kinds)
    if division.columns:
        Terminal().line(tr("Each patient is in one set, by {}.", division.columns))
    Terminal().line(tr("Groups of records kept together: {:,}. Seed: {}.", division.groups, seed))
    click.echo(worded(tr("Wrote {} ({}).", ", ".join(map(str, written)), target)))


def _pool(corpora: Mapping[str, Corpus], target: str, options: ReadOptions) -> list[Document]:
    unlabelled = [corpus for corpus in corpora.values() if not corpus.labelled]
    if 0 < len(unlabelled) < len(corpora):
        raise InputError(
            "this set has no labels, and would be mixed with sets that have",
            "Name only a labelled set as the source.",
            unlabelled[0].path,
        )
    ids = [{document.id for document in corpus.documents} for corpus in corpora.values()]
    ids_clash = sum(map(len, ids)) > len(set().union(*ids))
    if ids_clash and not FORMATS[target].has_tags:
        say("note: The sets share ids, so each id now starts with its old set.")
    pooled = []
    for name, corpus in corpora.items():
        documents = number_conll_documents(corpus, options)
        if documents is not corpus.documents:
            remark = tr('-DOCSTART- lines became the meta key "document", to keep documents whole.')
            say("note: {}: {}", corpus.path, remark)
        for document in documents:
            if FORMATS[target].has_tags and isinstance(document.id, PositionId):
                document = replace(document, id="")  # It was never in the file, so is not lost.
            elif ids_clash:
                document = replace(document, id=f"{name}-{document.id}")
            pooled.append(document)
    return pooled


def _type_warnings(splits: Mapping[str, Sequence[Document]], kinds: Sequence[Labels]) -> list[str]:
    return [
        tr("{} has no entities.", finding.split)
        if finding.kind == "no_entities"
        else tr(
            "{}: {}. Too few groups have them to reach every set.", finding.split, finding.message
        )
        for labels in kinds
        for finding in check_missing(splits, labels)
    ]


def _print_sizes(splits: Mapping[str, Sequence[Document]], kinds: Sequence[Labels]) -> None:
    counts = {labels.task: list(map(labels.count, splits.values())) for labels in kinds}
    totals = [[tr("Records"), *(f"{len(documents):,}" for documents in splits.values())]]
    for task in ("entities", "relations"):
        if task in counts:
            totals.append([task.title(), *(f"{sum(each.values()):,}" for each in counts[task])])
    Terminal().table(["", *splits], totals, *map(type_rows, counts.values()))
