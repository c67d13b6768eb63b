"""Measures what helps a person to label: which text to choose, and which labels to doubt."""

from __future__ import annotations

import random
import statistics
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Callable, Sequence

import click
from _common import EXISTING, NEW, POSITIVE, benchmarks

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.formats import find_split
from spanwise.inference.model import Model
from spanwise.tasks.entities.finding import lattices_of
from spanwise.tasks.entities.review.ranking import rank_labelled
from spanwise.tasks.entities.review.selection import without_repeats
from spanwise.training.folds import cross_validated, judged_by

main = benchmarks(__doc__)


def read_splits(corpus: Path) -> list[list[Document]]:
    names = ("train", "dev", "test")
    return [spanwise.read(find_split(corpus, name) or corpus / name) for name in names]


@main.command("few_labels")
@click.argument("corpus", type=EXISTING)
@click.argument("output", type=NEW)
@click.option("--every", type=POSITIVE, default=20)
@click.option("--offset", default=0)
def few_labels(corpus: Path, output: Path, every: int, offset: int) -> None:
    """Makes the corpus of the few-labels experiment from a full one.

    Every 20th training sentence keeps its labels, and all are unlabelled text. Dev keeps every 6th.
    """
    if not 0 <= offset < every:
        raise click.UsageError("--offset must be from 0 to one less than --every")
    train, dev, test = read_splits(corpus)
    parts = {"train": train[offset::every], "dev": dev[::6], "test": test}
    for name, documents in parts.items():
        spanwise.write(documents, output / "labelled" / f"{name}.jsonl")
    spanwise.write([each.with_entities(()) for each in train], output / "unlabelled.jsonl")


SPOILT, TOP, _SPOILING_SEEDS = 40, 80, range(1, 6)


def other_types(span: Span, document: Document, types: Sequence[str]) -> list[list[Span]]:
    return [[replace(span, type=name)] for name in types if name != span.type]


def moved_ends(span: Span, document: Document, types: Sequence[str]) -> list[list[Span]]:
    """By one character, and not into a neighbour."""
    others = [other for other in document.entities if other != span]
    moves = [
        (span.start + left, span.end + right) for left, right in ((-1, 0), (1, 0), (0, -1), (0, 1))
    ]
    return [
        [Span(start, end, span.type)]
        for start, end in moves
        if 0 <= start < end <= len(document.text)
        and not any(other.start < end and start < other.end for other in others)
    ]


FAULTS: dict[str, Callable[[Span, Document, Sequence[str]], list[list[Span]]]] = {
    "changed type": other_types,
    "moved boundary": moved_ends,
    "deleted entity": lambda *_: [[]],
}


@main.command("wrong_labels")
@click.argument("folder", metavar="MODEL", type=EXISTING)
@click.argument("corpus", type=EXISTING)
@click.option("--folds", type=POSITIVE, help="Train so many of `student`, in the folder MODEL.")
def wrong_labels(folder: Path, corpus: Path, folds: int | None) -> None:
    """Spoils an entity in each of 40 records, and counts those in `spanwise review`'s first 80.

    The corpus's own wrong labels, and the model's mistakes, compete for the same places.
    """
    documents = [replace(each, id=str(index)) for index, each in enumerate(spanwise.read(corpus))]
    types = sorted({span.type for each in documents for span in each.entities})
    # The text stays the same, so once is enough. Folds learn from the unspoilt labels.
    if folds:
        judged = cross_validated(documents, folds, ["--flagfile=student"], folder, 32)
    else:
        judged = judged_by(Model.load(folder), documents)
    lattices = sorted(lattices_of(judged), key=lambda each: int(each.document.id))
    print(f"Unspoilt, {len(rank_labelled(lattices))} of {len(documents)} records have a doubt.")
    for name, fault in FAULTS.items():
        found = []
        for seed in _SPOILING_SEEDS:
            chance, trial = random.Random(seed), list(lattices)
            spoilt: set[str] = set()
            for document in chance.sample(documents, len(documents)):
                span = chance.choice(document.entities) if document.entities else None
                options = fault(span, document, types) if span else []
                if options and len(spoilt) < SPOILT:
                    spoilt.add(document.id)
                    entities = [each for each in document.entities if each != span]
                    wrong = document.with_entities(entities + chance.choice(options))
                    trial[int(document.id)] = replace(lattices[int(document.id)], document=wrong)
            found.append(sum(each.id in spoilt for each in rank_labelled(trial)[:TOP]))
        print(f"{name:>15}: {statistics.mean(found):.1f} of {SPOILT} in the first {TOP}; {found}")


SHARES, SEEDS = (0.05, 0.10, 0.20), (1, 2, 3)
WAYS = ("review", "random", "random without repeats")
_DEV_RECORDS = 100  # Only to pick an epoch. Someone with so few labels has no more.


def train(labelled: Sequence[Document], dev: Sequence[Document], seed: int) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        spanwise.write(labelled, Path(folder, "train.jsonl"))
        spanwise.write(dev, Path(folder, "dev.jsonl"))
        run = Path(folder, "run")
        spanwise.train(run, "word2vec_bilstm_crf", data_dir=folder, train_batch_size=16, seed=seed)
        return Model.load(run)


def in_order(
    way: str, pool: Sequence[Document], labelled: Sequence[Document], model: Model
) -> list[Document]:
    """`pool` is shuffled already."""
    texts = [document.text for document in labelled]
    if way == "review":
        by_id = {document.id: document for document in pool}
        unlabelled = (document.with_entities(()) for document in pool)
        ranked = model.task.most_instructive(judged_by(model, unlabelled), texts)
        return [by_id[each.id] for each in ranked]
    if way == "random":
        return list(pool)
    return [pool[index] for index in without_repeats([each.text for each in pool], texts)]


def filled(
    labelled: Sequence[Document], offered: Sequence[Document], size: float
) -> list[Document]:
    chosen, characters = list(labelled), sum(len(document.text) for document in labelled)
    for document in offered:
        if characters + len(document.text) > size:
            break
        chosen.append(document)
        characters += len(document.text)
    return chosen


@main.command()
@click.argument("folder", metavar="CORPUS", type=EXISTING)
def loop(folder: Path) -> None:
    """Simulates labelling a corpus bit by bit: text chosen by `spanwise review`, against at random.

    Every way starts from the same random share of the training text, and trains a word2vec
    BiLSTM-CRF anew after each round. Leaving out repeats helps by itself, so the third way does
    only that.
    """
    corpus, dev, test = read_splits(folder)
    assert len({document.id for document in corpus}) == len(corpus), "ids must be unique"
    size = sum(len(document.text) for document in corpus)
    small_dev = random.Random(0).sample(dev, _DEV_RECORDS)

    def dev_and_test_f1(model: Model) -> list[float]:
        tagger = Tagger([model])
        return [100 * spanwise.score(gold, tagger.tag(gold)).micro.f1 for gold in (dev, test)]

    scores = defaultdict(list)
    for seed in SEEDS:
        shuffled = random.Random(seed).sample(corpus, len(corpus))
        start = filled([], shuffled, SHARES[0] * size)
        first = train(start, small_dev, seed)
        first_f1 = dev_and_test_f1(first)
        for way in WAYS:
            labelled, model = start, first
            scores[SHARES[0], way].append(first_f1)
            for share in SHARES[1:]:
                taken = {document.id for document in labelled}
                pool = [document for document in shuffled if document.id not in taken]
                labelled = filled(labelled, in_order(way, pool, labelled, model), share * size)
                model = train(labelled, small_dev, seed)
                scores[share, way].append(dev_and_test_f1(model))
                print(
                    f"seed {seed}, {way}, {share:.0%}: dev {scores[share, way][-1][0]:.2f}",
                    flush=True,
                )

    for column, split in enumerate(("dev", "test")):
        print(
            f"\n| Characters labelled; {split} F1 | {' | '.join(WAYS)} |\n|---|{'---|' * len(WAYS)}"
        )
        for share in SHARES:
            seeds = [[pair[column] for pair in scores[share, way]] for way in WAYS]
            cells = [f"{statistics.mean(f1):.1f} ± {statistics.stdev(f1):.1f}" for f1 in seeds]
            print(f"| {share * size:,.0f} ({share:.0%}) | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
