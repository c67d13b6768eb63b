"""`spanwise review`: ranks labels by how doubtful they are, or text by how useful it would be."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Sequence

import click

from spanwise.cli.convert import files_of
from spanwise.cli.corpus_options import PATH, PATH_OR_DASH, training_options
from spanwise.cli.job_options import backend_options, overwrite_option
from spanwise.cli.language import FilledHelp
from spanwise.cli.options import reading_options
from spanwise.console import say, warn
from spanwise.corpus.loading import read_set
from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, write_corpus
from spanwise.formats.catalogue import output_format, output_help
from spanwise.outputs import Output
from spanwise.progress import with_progress
from spanwise.scoring.seen import is_seen
from spanwise.text.document import Document

if TYPE_CHECKING:
    from spanwise.store.model_folder import ModelFolder

_FORMATS = ("jsonl", "brat", "doccano", "label_studio")
_MOSTLY = 0.8  # A test set may share half of its sentences with training, as CCKS 2017's does.


@click.command("review")
@click.argument("model", type=PATH)
@backend_options
@click.argument("path", metavar="CORPUS", type=PATH_OR_DASH)
@click.option("--limit", type=click.IntRange(min=1), help="Write only the first N records.")
@click.option(
    "--to",
    "target",
    type=click.Choice(_FORMATS, case_sensitive=False),
    cls=FilledHelp,
    help=output_help("jsonl", _FORMATS),
)
@click.option("--output", type=PATH_OR_DASH, help="The file or folder to write.")
@click.option(
    "--entities",
    type=click.Choice(["given", "proposed"]),
    help="The labels to write: by default the given ones in jsonl, and the proposed for a tool.",
)
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="For a training set: train N models like MODEL, each without the part that it judges.",
)
@training_options
@click.option(
    "--labelled", type=PATH_OR_DASH, help="For unlabelled text: leave out what repeats this."
)
@overwrite_option
@reading_options
def command(
    model: Path,
    backend: str | None,
    batch_size: int,
    path: Path,
    limit: int | None,
    target: str | None,
    output: Path | None,
    entities: str | None,
    folds: int | None,
    work_dir: Path | None,
    train_flags: Sequence[str],
    labelled: Path | None,
    overwrite: bool,
    options: ReadOptions,
) -> None:
    """Find the labels most likely to be wrong, or the text most worth labelling.

    With labels, CORPUS gives the records that MODEL doubts, most suspect first. Without, it gives
    those that MODEL is least sure of, pre-annotated, and with no near duplicates.
    """
    # Imported here, so that `spanwise --help` loads neither NumPy nor the tokenizers.
    from spanwise.inference.model import Model
    from spanwise.store.model_folder import ModelFolder
    from spanwise.store.run_folder import work_folder
    from spanwise.tasks import find_task, task_of
    from spanwise.tasks.task import Task
    from spanwise.training.folds import cross_validated, judged_by, recipe_flags

    output = None if output == Path("-") else output
    format = output_format(output, target, "jsonl", _FORMATS)
    folder = ModelFolder.open(model)
    kind = find_task(folder.info.task)
    if not (issubclass(kind, Task) and kind.reviews):
        raise InputError(tr("this model knows {}", tr(kind.name)), "Give one of entities.", model)
    task = task_of(folder)
    corpus = read_set(path, replace(options, units=folder.info.units, wanted="either"))
    done = [read_set(labelled, ReadOptions())] if labelled else []
    inputs = [file for each in (corpus, *done) for file in (each.path, *files_of(each))]
    destination = (
        Output(output, [folder.path, *inputs], overwrite, format.is_folder) if output else None
    )
    documents, seen = corpus.documents, _seen_sentences(folder)
    has_labels = any(map(task.answers, documents))
    _check_flags(corpus, has_labels, folds, bool(work_dir or train_flags), labelled)
    propose = entities == "proposed" if entities else format.name != "jsonl"

    if folds:
        flags = recipe_flags(folder, train_flags)
        with work_folder(work_dir) as place:
            judged = cross_validated(documents, folds, flags, place, batch_size)
            ranked = task.most_doubtful(judged, propose)
    else:
        judge = Model.load(model, backend, batch_size)
        unseen = [document for document in documents if not is_seen(document, seen)]
        if has_labels:
            _check_types(corpus, judge.types)
            if len(unseen) < (1 - _MOSTLY) * len(documents):
                warn("the model was trained on this text, and has memorised it. Add --folds 5.")
            judged = judged_by(judge, with_progress(documents, "Reviewing", len(documents)))
            ranked = task.most_doubtful(judged, propose)
        else:
            judged = judged_by(judge, with_progress(unseen, "Ranking", len(unseen)))
            texts = [document.text for each in done for document in each.documents]
            ranked = task.most_instructive(judged, texts)

    _write(ranked[:limit], destination, format.name)
    if has_labels:
        which = tr("the model's proposals in place of the doubted") if propose else tr("the given")
        found = tr("have a doubt. They are written with {} labels", which)
    else:
        found = tr("are worth labelling. The rest are blank, labelled already, or repeats")
    cut = tr("; --limit keeps the first {:,}", limit) if limit and limit < len(ranked) else ""
    say("{:,} of {:,} records {}{}.", len(ranked), len(documents), found, cut)


def _seen_sentences(folder: ModelFolder) -> set[str]:
    """Known only while the model is in its run folder."""
    from spanwise.store.run_folder import RunFolder

    run = RunFolder.around(folder.path)
    return set(((run and run.seen()) or {}).get("sentences", ()))


def _check_flags(
    corpus: Corpus, has_labels: bool, folds: int | None, for_folds: bool, labelled: Path | None
) -> None:
    if for_folds and not folds:
        raise InputError("--work_dir and --train_flag are for --folds", "Add --folds 5.")
    if folds and not has_labels:
        raise InputError("there are no labels to cross-validate", "Leave --folds out.", corpus.path)
    if labelled and has_labels:
        cause = tr("--labelled is for ranking unlabelled text, and this has labels")
        raise InputError(cause, "Leave the flag out.", corpus.path)


def _check_types(corpus: Corpus, known: Sequence[str]) -> None:
    counts = Counter(span.type for document in corpus.documents for span in document.entities)
    lacking = sorted(set(counts) - set(known))
    if len(lacking) == len(counts):
        raise InputError(
            tr(
                "the model knows none of these types ({}), only {}",
                ", ".join(lacking),
                ", ".join(known),
            ),
            "Use a model of this corpus, or add --folds 5, which trains some.",
            corpus.path,
        )
    for name in lacking:
        warn("the model lacks the type {!r}: its {:,} entities are not judged.", name, counts[name])


def _write(ranked: Sequence[Document], output: Output | None, target: str) -> None:
    if target == "brat":  # It lists files by name.
        width = len(str(len(ranked)))
        ranked = [replace(each, id=f"{n:0{width}}-{each.id}") for n, each in enumerate(ranked, 1)]
    report(*write_corpus(ranked, output, target, predicted=True))
