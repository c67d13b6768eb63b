"""Measures how time and memory grow with the job. Linux only. Each exits with 1 if it misses."""

from __future__ import annotations

import json
import multiprocessing
import random
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, Sequence

import click
from _common import EXISTING, POSITIVE, benchmarks, command_cost, conclude, disguised_copies, joined

from spanwise import Document, Span, Tagger, read
from spanwise.corpus.loading import read_splits
from spanwise.formats import ReadOptions, write_corpus

main = benchmarks(__doc__)

_WARM_UP_CHARACTERS = 5_000  # More than a full batch.


class Tagging(NamedTuple):
    entities: int
    relations: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    added_megabytes: float


def own_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def cut(document: Document, length: int) -> Document:
    return Document(document.text[:length], tuple(s for s in document.entities if s.end <= length))


def _tag(model: Path, backend: str | None, warm_up: Document, notes: Sequence[Document]) -> Tagging:
    tagger = Tagger.load(model, backend)
    tagger.tag([warm_up])
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of loading the model.
    loaded, started, cpu_started = own_megabytes("VmRSS"), time.perf_counter(), time.process_time()
    counts = [(len(each.entities), len(each.relations)) for each in tagger.stream(notes)]
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    entities, relations = map(sum, zip(*counts))
    peak = own_megabytes("VmHWM")
    return Tagging(entities, relations, seconds, cpu_seconds, peak, peak - loaded)


def tag_apart(model: Path, backend: str | None, notes: Sequence[Document]) -> Tagging:
    """In a process of its own, after a warm-up."""
    warm_up = cut(joined(notes), _WARM_UP_CHARACTERS)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_tag, model, backend, warm_up, notes).result()


_STRETCH = 12  # Characters. Even the shortest window spans several joins.


def stretches(source: str, count: int) -> list[str]:
    draw = random.Random(count)
    starts = (draw.randrange(len(source) - _STRETCH) for _ in range(count))
    return [source[start : start + _STRETCH] for start in starts]


@main.command("long_document")
@click.argument("model", type=EXISTING)
@click.argument("corpus", type=EXISTING)
@click.option("--backend")
@click.option("--characters", type=POSITIVE, default=1_000_000)
def long_document(model: Path, corpus: Path, backend: str | None, characters: int) -> None:
    """Tags a document of a million characters, and then its sentences.

    It is short stretches of the corpus in random order, as Tagger runs equal windows only once.
    """
    source = "".join(dict.fromkeys(each.text for each in read(corpus)))
    text = "".join(stretches(source, characters // _STRETCH + 1))[:characters]
    sides = {"document": [text], "sentences": re.findall(r"[^。！？]+[。！？]*", text)}
    costs = {name: tag_apart(model, backend, list(map(Document, sides[name]))) for name in sides}
    print(f"{'':10}{'entities':>10}{'seconds':>10}{'added MB':>10}{'peak MB':>10}")
    for name, cost in costs.items():
        figures = f"{cost.seconds:10.1f}{cost.added_megabytes:10.0f}{cost.peak_megabytes:10.0f}"
        print(f"{name:10}{cost.entities:10,}{figures}")
    ratio = costs["document"].seconds / costs["sentences"].seconds
    print(f"The document takes {ratio:.2f} times the time of its sentences.")
    is_met = ratio <= 1.5 and costs["document"].added_megabytes <= 300
    conclude(is_met, "at most 1.5 times, and 300 MB added")


def densely_labelled(document: Document) -> Document:
    count = len(document.text) // 4
    types = random.Random(0).choices([span.type for span in document.entities], k=count)
    return document.with_entities(Span(4 * at, 4 * at + 3, name) for at, name in enumerate(types))


@main.command()
@click.argument("model", type=EXISTING)
@click.argument("corpus", type=EXISTING)
@click.option("--characters", type=POSITIVE, default=1_000_000)
def relations(model: Path, corpus: Path, characters: int) -> None:
    """Finds the relations of one long document, at two lengths.

    The document is the corpus's, joined, with their entities; and again with an entity on every
    fourth character.
    """
    documents, ratios = read(corpus), []
    whole = joined(documents * (1 + characters // sum(len(each.text) for each in documents)))
    print(f"{'characters':>12}{'entities':>12}{'relations':>12}{'CPU seconds':>12}{'added MB':>12}")
    for document in (whole, densely_labelled(whole)):
        costs = []
        for length in (characters // 10, characters):
            cost = tag_apart(model, None, [cut(document, length)])
            counts = f"{length:12,}{cost.entities:12,}{cost.relations:12,}"
            print(f"{counts}{cost.cpu_seconds:12.1f}{cost.added_megabytes:12.0f}", flush=True)
            costs.append((cost.cpu_seconds, cost.added_megabytes))
        ratios += [long / short for short, long in zip(*costs)]
    conclude(max(ratios) <= 15, f"ten times the text costs {max(ratios):.1f} times, of at most 15")


def conclude_level(*peaks: Sequence[float]) -> None:
    is_level = all(large <= 1.1 * small for small, large in peaks)
    conclude(is_level, "the larger job's peak is at most a tenth more")


@main.command("many_notes")
@click.argument("step")
@click.argument("corpus", type=EXISTING)
@click.option("--notes", "counts", type=POSITIVE, nargs=2, default=(100_000, 1_000_000))
def many_notes(step: str, corpus: Path, counts: Sequence[int]) -> None:
    """The peak memory of `spanwise tag` on 100,000 short notes, and on a million."""
    source, peaks = "".join(document.text for document in read(corpus)), []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            notes, output = Path(folder, "notes.jsonl"), Path(folder, "tagged.jsonl")
            with notes.open("w", encoding="utf-8") as file:
                for number, text in enumerate(stretches(source, count)):
                    note = {"id": f"n{number}", "text": text}
                    print(json.dumps(note, ensure_ascii=False), file=file)
            cost = command_cost("tag", step, notes, "--output", output, "--resume")
        print(f"{count:10,} notes{cost.seconds:8.0f} s{cost.megabytes:8.0f} MB")
        peaks.append(cost.megabytes)
    conclude_level(peaks)


_FINDINGS, _MENTIONS = 200, 3
_FILLER = "患者今日一般情况尚可，饮食睡眠如常，继续观察。" * 4
_CUES = {"affirmed": "自诉", "negated": "否认", "uncertain": "疑似"}
# Ten groups of variables, which between them match every mention.
_STUDY = "variable,match,take,after,within_days\n" + "".join(
    f"has{n},{n}$,status\nday{n},{n}$,first_date\nlast{n},{n}$,last_value\n"
    f"most{n},{n}$,max,day{n},90\nagain{n},{n}$,count,day{n},30\n"
    for n in range(10)
)


def write_tagged_notes(path: Path, count: int, patients: int) -> None:
    draw = random.Random(count)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text, entities = "", []
            for _ in range(_MENTIONS):
                status, cue = draw.choice(list(_CUES.items()))
                text += f"{_FILLER}{cue}症状{draw.randrange(_FINDINGS):03}。"
                place = {"start": len(text) - 6, "end": len(text) - 1, "type": "SIGN"}
                said = {"status": status, "value": str(draw.randrange(1000)), "unit": "mg"}
                facts = {"attributes": said, "evidence": {"status": {"cue": cue}}}
                entities.append({**place, **facts, "score": 0.9})
            day = f"{draw.randrange(2019, 2022)}/{draw.randrange(1, 13)}/{draw.randrange(1, 29)}"
            meta = {"patient": f"{number % patients:07}", "date": day}
            note = {"id": f"n{number}", "text": text, "entities": entities, "meta": meta}
            print(json.dumps(note, ensure_ascii=False), file=file)


@main.command()
@click.option("--notes", "counts", type=POSITIVE, nargs=2, default=(10_000, 100_000))
@click.option("--patients", type=POSITIVE, default=2_000)
@click.option("--study", is_flag=True, help="A study of 50 variables, with its events.")
def table(counts: Sequence[int], patients: int, study: bool) -> None:
    """The peak memory of `spanwise table` on 10,000 notes and on 100,000, of the same patients."""
    peaks: dict[str, list[float]] = {"csv": [], "xlsx": []}
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            notes = Path(folder, "tagged.jsonl")
            write_tagged_notes(notes, count, patients)
            given = f"{count:7,} notes{notes.stat().st_size / 1e6:5.0f} MB"
            Path(folder, "study.csv").write_text(_STUDY, "utf-8")
            # Its mentions are more than a sheet holds.
            more = [f"--{name}={folder}/{name}.csv" for name in ("study", "events", "mentions")]
            for format, seen in peaks.items():
                output = Path(folder, format, f"table.{format}")
                cost = command_cost(
                    "table", notes, "--by=patient", "--output", output, *more * study
                )
                print(f"{given} {format:5}{cost.seconds:5.0f} s{cost.megabytes:5.0f} MB")
                seen.append(cost.megabytes)
    conclude_level(*peaks.values())


@main.command()
@click.argument("corpus", type=EXISTING)
@click.option("--copies", type=POSITIVE, default=10)
def check(corpus: Path, copies: int) -> None:
    """`spanwise check` on a data folder, and on several times as much text."""
    small = command_cost("check", corpus)
    with tempfile.TemporaryDirectory() as folder:
        for name, split in read_splits([corpus], ReadOptions()).items():
            documents = disguised_copies(split.documents, copies)
            write_corpus(documents, Path(folder, name), split.format, split.style, split.units)
        large = command_cost("check", folder)
    rows = {"x1": (small.seconds, small.megabytes), f"x{copies}": (large.seconds, large.megabytes)}
    rows["growth"] = (large.seconds / small.seconds, large.megabytes / small.megabytes)
    print(f"{'':8}{'seconds':>10}{'peak MB':>10}")
    for name, (seconds, megabytes) in rows.items():
        print(f"{name:8}{seconds:10.1f}{megabytes:10.1f}")
    limit = 1.2 * copies
    is_met = small.seconds < 15 and max(rows["growth"]) <= limit
    conclude(is_met, f"under 15 s, growth at most {limit:g}")


if __name__ == "__main__":
    main()
