"""`spanwise ensemble`: makes one model of several."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Sequence

import click

from spanwise.cli.corpus_options import PATH
from spanwise.cli.job_options import backend_options
from spanwise.cli.options import reading_options
from spanwise.console import say, warn
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions, read_corpus, read_reporting
from spanwise.scoring import print_scores
from spanwise.scoring.agreement import f1_name
from spanwise.text.document import Document

if TYPE_CHECKING:
    from spanwise.store.model_folder import ModelFolder


@click.command("ensemble")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True, type=PATH)
@click.option("--output", required=True, type=PATH, help="The model folder to write.")
@click.option("--dev", type=PATH, help="The set to calibrate on; by default the members' own.")
@backend_options
@reading_options
def command(
    models: Sequence[Path],
    output: Path,
    dev: Path | None,
    backend: str | None,
    batch_size: int,
    options: ReadOptions,
) -> None:
    """Make one entity model of several, which tags, serves and teaches like any other.

    They may differ in backbone, head and tag scheme, so long as all give tags or all give spans.
    """
    # Imported here, so that `spanwise --help` loads neither NumPy nor the tokenizers.
    from spanwise.inference.ensembling import check_members, make_ensemble
    from spanwise.store.model_folder import ModelFolder
    from spanwise.tasks import find_task

    output = output.expanduser().resolve()
    members = list(map(ModelFolder.open, models))
    check_members(members, output)
    if dev:
        corpus = read_reporting(dev, options)
        find_task(members[0].info.task).require_answers(corpus)
    documents = corpus.documents if dev else _own_dev(members)
    if not documents:
        warn("no member's run folder holds its dev set, so scores are not calibrated. Give --dev.")
    scores = make_ensemble(members, output, documents, backend, batch_size)
    if scores:
        print_scores(scores)
        for member in (each for each in members if each.info.dev_scores and not dev):
            own = member.info.dev_scores
            say("Alone, {} had a dev {} of {:.2%}.", member.path, f1_name(own), own["f1"])
    scored = tr(", whose dev {} is {:.2%}", f1_name(scores.summary), scores.f1) if scores else ""
    say("Wrote {}{}.", output, scored)


def _own_dev(members: Sequence[ModelFolder]) -> Sequence[Document]:
    """A model that was moved out of its run folder has none."""
    from spanwise.store.run_folder import RunFolder

    runs = filter(None, (RunFolder.around(each.path) for each in members))
    files = [run.stored_dev() for run in runs]
    sets = {file: read_corpus(file).documents for file in files if file}
    texts = {file: {each.text for each in documents} for file, documents in sets.items()}
    first = next(iter(sets), None)
    for file in sets:
        if first and texts[file] != texts[first]:
            raise InputError(
                tr("this dev set is not {}, so one member may have trained on another's", first),
                "Give --dev, with a set that none of them trained on.",
                file,
            )
    return sets[first] if first else []
