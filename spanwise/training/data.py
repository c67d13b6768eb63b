"""The training and dev sets, checked before any time is spent on them."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from typing import Iterable, Sequence

from spanwise.audit import hold_out, quick_checks
from spanwise.console import say, warn
from spanwise.errors import InputError
from spanwise.formats import Corpus
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.schemes import TagStyle
from spanwise.text.units import align_entities
from spanwise.text.windows import SplitDocument

_HELD_OUT_SHARE = 0.1
_HIGH_UNKNOWN_RATE = 0.05


@dataclass(frozen=True)
class TrainingData:
    corpus: Corpus  # All that was read for training, a held-out part included.
    train: Sequence[Document]
    dev: Sequence[Document]
    dev_is_held_out: bool
    units: str
    style: TagStyle
    types: list[str]


def prepare_data(train: Corpus, dev: Corpus | None, seed: int) -> TrainingData:
    """Holds out a dev set if there is none, and reports what would spoil the scores."""
    for corpus in (train, dev):
        if corpus is not None:
            require_entities(corpus)
    if dev is None:
        train_documents, dev_documents = hold_out(train.documents, _HELD_OUT_SHARE, seed)
        for part in (train_documents, dev_documents):
            if not any(document.entities for document in part):
                cause = "there is no dev set, and too few entities to hold one out"
                raise InputError(cause, "Label more text, or give --dev_file.", train.path)
        say(
            f"There is no dev set, so {len(dev_documents)} of the {len(train.documents)} training "
            "records are held out as one."
        )
    else:
        train_documents, dev_documents = train.documents, dev.documents
    for finding in quick_checks({"train": train_documents, "dev": dev_documents}):
        warn(finding)
    types = sorted({span.type for document in train_documents for span in document.entities})
    style = train.style or TagStyle()
    return TrainingData(
        train, train_documents, dev_documents, dev is None, train.units, style, types
    )


def require_entities(corpus: Corpus) -> None:
    if not corpus.labelled or not any(document.entities for document in corpus.documents):
        raise InputError(
            "there are no labelled entities here",
            "Training and evaluation need labels: beside token_data.txt, put label_data.txt.",
            corpus.path,
        )


def require_known_types(documents: Iterable[Document], labels: LabelSet, label_file: str) -> None:
    for document in documents:
        for span in document.entities:
            if span.type not in labels.types:
                raise document.error(
                    f"unknown tag: the type {span.type!r} is not in {label_file}",
                    f"Correct the tag, or list the type there beside {', '.join(labels.types)}.",
                )


def digest_documents(documents: Iterable[Document]) -> str:
    """Depends on the content alone: not on the file's name, time, format or encoding."""
    digest = hashlib.sha256()
    for document in documents:
        spans = [(span.start, span.end, span.type) for span in document.entities]
        digest.update(json.dumps([document.text, spans, document.tokens]).encode())
    return digest.hexdigest()


def report_fit(data: TrainingData, piece_map: PieceMap, max_seq_length: int) -> None:
    """Says how well the vocabulary, the units and the window suit the training set."""
    counts: Counter[str] = Counter()
    for document in data.train:
        split = SplitDocument(document, piece_map, data.units, max_seq_length)
        alignment = align_entities(document.entities, split.units)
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
        f"Training set: {len(data.train):,} records, tagged by {data.units}; "
        f"{counts['pieces']:,} pieces, {rate:.2%} of them [UNK]."
    )
    if rate > _HIGH_UNKNOWN_RATE:
        warn("that [UNK] rate is high. Check the backbone's language, and --do_lower_case.")
    problems = {
        "misaligned": "entities do not start and end where units do, and are trained as the "
        "units they touch. --units=char can reach any offset but white space.",
        "oversized": "units have more pieces than a window, and are read by their first pieces. "
        "Raise --max_seq_length.",
        "cut": "entities are longer than a window, and are trained in parts. "
        "Raise --max_seq_length.",
    }
    for key, message in problems.items():
        if counts[key]:
            warn(f"{counts[key]:,} {message}")
