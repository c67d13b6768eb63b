"""Measures what helps a person to label: the page, which text to choose, which labels to doubt."""

from __future__ import annotations

import os
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

import click
from _common import EXISTING, NEW, POSITIVE, benchmarks, conclude, disguised_copies
from _label_page import LABELS, Page, opened, write_notes

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.formats import find_split
from spanwise.formats.io.json_values import to_json
from spanwise.inference.model import Model
from spanwise.labelling.labels import Entry, Labels
from spanwise.labelling.notes import key_of
from spanwise.tasks.entities.finding import lattices_of
from spanwise.tasks.entities.review.ranking import rank_labelled
from spanwise.tasks.entities.review.selection import without_repeats
from spanwise.text.labelling import CHECKED
from spanwise.text.units import clear_of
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


class Effort(NamedTuple):
    """So far, and the F1 of the model that it gave."""

    notes: float
    edits: float
    edits_in_dev: float
    strict_edits: float
    dev_f1: float
    test_f1: float

    def __str__(self) -> str:
        return "| {:.0f} | {:,.0f} | {:,.0f} | {:,.0f} | {:.1f} | {:.1f} |".format(*self)


def edits_to(gold: Sequence[Span], shown: Sequence[Span]) -> tuple[int, int]:
    """As the page needs them, and strictly: then a suggestion that is replaced counts too."""
    added, wrong = list(set(gold) - set(shown)), set(shown) - set(gold)
    return len(added) + len(list(clear_of(added, wrong))), len(added) + len(wrong)


def replayed(
    corpus: Path, folder: Path, steps: Sequence[str], stops: Sequence[int], target: float
) -> Effort:
    """At the target, on the line between two models. With no steps, no suggestion is used."""
    notes, dev, test = read_splits(corpus)
    gold = {key_of(each): each.entities for each in notes}
    by_chance = iter(random.Random(0).sample(list(gold), len(gold)))
    write_notes(notes, folder)
    print("| Notes | Edits | In dev | Strict edits | Dev F1 | Test F1 |\n" + "|---" * 6 + "|")
    now = Effort(0, 0, 0, 0, 0, 0)
    with opened(folder, steps) as page:
        for stop in stops:
            before = now
            count, edits, in_dev, strict = now[:4]
            while count < stop:
                page.idle()
                answer = page.ask("next", {}) if steps else page.ask(f"note?key={next(by_chance)}")
                note = answer["note"]
                shown = [Span(e["start"], e["end"], e["type"]) for e in note["entities"] if steps]
                own, every = edits_to(gold[note["key"]], shown)
                page.check(note, gold[note["key"]])
                count, edits = count + (note["status"] != CHECKED), edits + own
                in_dev, strict = in_dev + own * note["is_dev"], strict + every
            tagger = Tagger.load(shutil.copytree(page.retrain(), folder / f"after-{stop}"))
            f1 = [100 * spanwise.score(each, tagger.tag(each)).micro.f1 for each in (dev, test)]
            now = Effort(count, edits, in_dev, strict, *f1)
            print(now, flush=True)
            if now.test_f1 >= target:
                share = (target - before.test_f1) / (now.test_f1 - before.test_f1)
                reached = Effort(*(a + share * (b - a) for a, b in zip(before, now)))
                print(reached)
                return reached
    raise click.ClickException(f"a test F1 of {target} was not reached")


@main.command()
@click.argument("corpus", type=EXISTING)
@click.argument("terms", type=EXISTING)
@click.argument("output", type=NEW)
@click.option("--target", default=80.0, help="The test F1 to reach.")
@click.option("--loop_at", default="12,30,50,75,100,130,160,200", help="Notes, at each retraining.")
@click.option("--bare_at", default="100,130,160,200,250", help="The same, from nothing.")
def replay(
    corpus: Path, terms: Path, output: Path, target: float, loop_at: str, bare_at: str
) -> None:
    """Plays the gold as the user of `spanwise label`, against labelling random notes from nothing.

    An edit gives a selection its type, which also removes the suggestions that it touches, or
    deletes a suggestion. Accepting the rest of a note is no edit, and nor is reading it. The user
    makes no slip, applies no correction to other notes, and waits for each retraining. Both ways
    label the page's dev share with no suggestions, and train the page's quick model.
    """
    if output.exists():
        raise click.UsageError("OUTPUT must be new")
    loop, bare = (
        replayed(corpus, output / name, steps, list(map(int, stops.split(","))), target)
        for name, steps, stops in (("loop", [f"terms:{terms}"], loop_at), ("bare", [], bare_at))
    )
    without_dev = (loop.edits - loop.edits_in_dev) / (bare.edits - bare.edits_in_dev)
    shares = loop.edits / bare.edits, without_dev, loop.strict_edits / bare.strict_edits
    print(
        "The loop needs {:.0%} of the edits: {:.0%} without dev, {:.0%} strictly.".format(*shares)
    )
    conclude(3 * loop.edits <= bare.edits, "at most a third of the edits")


def timed_rounds(page: Page, gold: dict[str, Sequence[Span]], count: int) -> list[float]:
    """Milliseconds for all that the page asks between two notes: the save, the next, the state."""
    times, note = [], page.ask("next", {})["note"]
    for _ in range(count):
        time.sleep(0.1)
        started = time.perf_counter()
        page.check(note, gold[note["key"]])
        note = page.ask("next", {})["note"]
        page.ask("state")
        times.append(1000 * (time.perf_counter() - started))
    return sorted(times)


@main.command("page_times")
@click.argument("corpus", type=EXISTING)
@click.argument("steps", metavar="STEP", nargs=-1)
@click.option("--notes", "count", type=POSITIVE, default=100_000)
@click.option("--checked", default=1000, help="Notes that are in the file already.")
def page_times(corpus: Path, steps: Sequence[str], count: int, checked: int) -> None:
    """Times `spanwise label` from its start to the first note, and then from note to note.

    With a model as STEP, the first notes come while it ranks the others.
    """
    train = read_splits(corpus)[0]
    notes = list(disguised_copies(train, -(-count // len(train))))[:count]
    notes = [replace(each, meta={"patient_id": at // 5}) for at, each in enumerate(notes)]
    gold: dict[str, Sequence[Span]] = {key_of(each): each.entities for each in notes}
    lines = (to_json(Entry(Labels(each), CHECKED, 1).to_record()) for each in notes[:checked])
    with tempfile.TemporaryDirectory() as name:
        write_notes(notes, Path(name))
        Path(name, LABELS).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        started, before = time.perf_counter(), os.times()
        with opened(Path(name), [f"--then={each}" for each in steps]) as page:
            page.ask("state"), page.ask("next", {})
            opening, times = time.perf_counter() - started, timed_rounds(page, gold, 100)
    print(
        f"{count:,} notes open in {opening:.1f} s. The server used {cpu_since(before):.1f} CPU s."
    )
    print(f"Note to note: median {times[50]:.0f} ms, 95% {times[94]:.0f}, most {times[-1]:.0f}.")
    conclude(opening < 5 and times[94] < 100, "opens in 5 s, and goes on in under 100 ms")


def cpu_since(before: os.times_result) -> float:
    """Of the processes that have ended."""
    return sum(os.times()[2:4]) - sum(before[2:4])


@main.command()
@click.argument("corpus", type=EXISTING)
@click.argument("terms", type=EXISTING)
def retraining(corpus: Path, terms: Path) -> None:
    """Times the page's button on 100 notes besides dev, until the new model makes suggestions."""
    notes, before = read_splits(corpus)[0], os.times()
    gold = {key_of(each): each.entities for each in notes}
    with tempfile.TemporaryDirectory() as name:
        write_notes(notes, Path(name))
        with opened(Path(name), [f"terms:{terms}"]) as page:
            count = 0
            while count < 100:
                note = page.ask("next", {})["note"]
                page.check(note, gold[note["key"]])
                count += not note["is_dev"]
            started = time.perf_counter()
            page.retrain()
            seconds = time.perf_counter() - started
    print(f"Retraining took {seconds:.0f} s, and the whole process {cpu_since(before):.0f} CPU s.")
    conclude(seconds < 120, "under 2 minutes")


if __name__ == "__main__":
    main()
