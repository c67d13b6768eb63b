"""`spanwise check`: finds what would spoil training or a score."""

from __future__ import annotations

from pathlib import Path

import click

from spanwise.cli.corpus_options import (
    PATH,
    PATH_OR_DASH,
    listing_options,
    paths_argument,
    print_json,
)
from spanwise.cli.options import reading_options
from spanwise.corpus.findings import SEVERITIES
from spanwise.corpus.full import audit_corpora
from spanwise.corpus.loading import read_splits
from spanwise.corpus.printing import print_audit
from spanwise.corpus.vocabulary import load_piece_map
from spanwise.errors import tr
from spanwise.formats import ReadOptions


@click.command("check")
@paths_argument("PATH", PATH_OR_DASH)
@click.option(
    "--vocab",
    type=PATH,
    help="A vocabulary file, or a checkpoint's or model's folder, for the [UNK] rate.",
)
@listing_options(tr("cases of each finding"), 3)
@click.option(
    "--fail_on",
    type=click.Choice(SEVERITIES),
    help="Exit with 1 if any finding is at least this grave.",
)
@reading_options
def command(
    paths: tuple[Path, ...],
    vocab: Path | None,
    examples: int,
    show_text: bool,
    fail_on: str | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Find what would spoil training or a score.

    Each PATH is a corpus, or a folder that holds train, dev and test. They are compared with
    each other.
    """
    pieces = load_piece_map(vocab) if vocab else None
    audit = audit_corpora(read_splits(paths, options), pieces)
    if as_json:
        print_json(audit.to_dict(show_text))
    else:
        print_audit(audit, examples, show_text)
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    if any(finding.severity in failing for finding in audit.findings):
        click.get_current_context().exit(1)
