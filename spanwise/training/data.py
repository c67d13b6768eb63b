"""The training and dev sets, checked before any time is spent on them."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Sequence

from spanwise.console import say, warn
from spanwise.corpus import hold_out, quick_checks
from spanwise.corpus.grouping import same_patient
from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, read_corpus
from spanwise.scoring.seen import SeenIndex, is_seen
from spanwise.settings import Settings
from spanwise.store.run_folder import RunFolder
from spanwise.tasks.base import BaseTask
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.text.units import align_entities
from spanwise.text.windows import SplitDocument

_HELD_OUT_SHARE = 0.1
_FEWEST_NEW, _MOST_OF_THE_NEW = 20, 0.5
_HIGH_UNKNOWN_RATE = 0.05


@dataclass(frozen=True)
class TrainingData:
    train: Corpus
    dev: Sequence[Document]
    dev_is_held_out: bool
    as_read: Sequence[Document]  # The training set, with a held-out part.


def prepare_data(
    task: type[BaseTask],
    train: Corpus,
    dev: Corpus | None,
    settings: Settings,
    seen: SeenIndex | None = None,
) -> TrainingData:
    """Holds out a dev set if there is none, and reports what would spoil the scores.

    `seen` is what the model that the run continues was trained on.
    """
    for corpus in filter(None, (train, dev)):
        task.require_answers(corpus)
    if dev is None:
        earlier = _held_out_before(task, train.documents, RunFolder(settings.actions.output_dir))
        train_documents, dev_documents = earlier or _hold_out(
            task, train.documents, settings.training.seed, seen
        )
        for part in (train_documents, dev_documents):
            if not any(map(task.answers, part)):
                cause = tr("there is no dev set, and too few {} to hold one out", tr(task.name))
                raise InputError(cause, "Label more text, or give --dev_file.", train.path)
        say(
            "There is no dev set, so {} of the {} training records are held out as one.",
            len(dev_documents),
            len(train.documents),
        )
    else:
        train_documents, dev_documents = train.documents, dev.documents
    splits = {"train": train_documents, "dev": dev_documents}
    report(*quick_checks(splits, task.name, nested=task.nests))
    kept = replace(train, documents=list(train_documents))
    return TrainingData(kept, dev_documents, dev is None, train.documents)


def _held_out_before(
    task: type[BaseTask], documents: Sequence[Document], run: RunFolder
) -> tuple[list[Document], list[Document]] | None:
    """A run that resumes keeps its dev set, whichever release of Spanwise chose that."""
    recorded = run.resumed_settings()
    if not (recorded and run.held_out_dev.is_file()):
        return None
    stored = read_corpus(run.held_out_dev, ReadOptions("jsonl", "utf-8")).documents
    held = {(each.id, each.text) for each in stored}
    train = [each for each in documents if (each.id, each.text) not in held]
    dev = [each for each in documents if (each.id, each.text) in held]
    is_same = len(dev) == len(stored) and task.digest(train) == recorded["training_data_digest"]
    return (train, dev) if is_same else None


def _hold_out(
    task: type[BaseTask], documents: Sequence[Document], seed: int, seen: SeenIndex | None
) -> tuple[list[Document], list[Document]]:
    """From what an earlier model has not seen, if it can: or that one would always seem better."""
    sentences = set(seen["sentences"]) if seen else set()
    old = [each for each in documents if is_seen(each, sentences)] if seen else []
    known, kin = set(map(id, old)), same_patient(documents, old)
    new = [each for at, each in enumerate(documents) if id(each) not in known and at not in kin]
    if len({each.text for each in new}) >= _FEWEST_NEW and len(new) < len(documents):
        share = min(_HELD_OUT_SHARE * len(documents) / len(new), _MOST_OF_THE_NEW)
        with suppress(InputError):  # They may all be of one document.
            dev = hold_out(new, share, seed, task.name)[1]
            if any(map(task.answers, dev)):
                held = set(map(id, dev))
                return [each for each in documents if id(each) not in held], dev
    return hold_out(documents, _HELD_OUT_SHARE, seed, task.name)


def report_fit(task: BaseTask, train: Corpus, piece_map: PieceMap, max_seq_length: int) -> None:
    """Says how well the vocabulary, the units and the window suit the training set."""
    counts: Counter[str] = Counter()
    for document in train.documents:
        split = SplitDocument(document, piece_map, train.units, max_seq_length)
        alignment = align_entities(document.entities if task.types else (), split.units)
        counts["pieces"] += split.piece_count
        counts["unknown"] += sum(
            piece_map.unmarked(pieces).count(piece_map.unk_id) for pieces in split.pieces
        )
        counts["oversized"] += split.oversized_units
        counts["misaligned"] += len(alignment.misaligned)
        counts["cut"] += sum(
            sum(map(len, split.pieces[span.start : span.end])) > max_seq_length - 2
            for span in alignment.spans
        )
    rate = counts["unknown"] / max(counts["pieces"], 1)
    say(
        "Training set: {:,} records, tagged by {}; {:,} pieces, {:.2%} of them [UNK].",
        len(train.documents),
        tr(train.units),
        counts["pieces"],
        rate,
    )
    if rate > _HIGH_UNKNOWN_RATE:
        warn("that [UNK] rate is high. Check the backbone's language, and --do_lower_case.")
    problems = {
        "misaligned": tr(
            "entities do not start and end where units do, and are trained as the "
            "units they touch. --units=char can reach any offset but white space."
        ),
        "oversized": tr(
            "units have more pieces than a window, and are read by their first pieces. "
            "Raise --max_seq_length."
        ),
        "cut": tr(
            "entities are longer than a window, and cannot be learnt whole. Raise --max_seq_length."
        ),
    }
    for key, message in problems.items():
        if counts[key]:
            warn("{:,} {}", counts[key], message)
