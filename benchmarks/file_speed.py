"""Times `spanwise tag` from a file of notes to a file of JSON Lines.

    python benchmarks/file_speed.py MODEL CORPUS --baseline CHECKOUT    one core, against that code
    python benchmarks/file_speed.py MODEL CORPUS --spark                --jobs and Spark, all cores

The notes are CORPUS's distinct sentences, ten to a note, shuffled anew for each pass over them.
Every side must give the same entities. --spark needs the `spark` extra, Java and Linux.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, Callable, Iterable

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import spanwise  # noqa: E402
from spanwise.cpu import core_count  # noqa: E402

_SENTENCES_IN_A_NOTE = 10
_ROWS_IN_A_FILE = 2_500


def make_notes(corpus: Path, characters: int) -> list[str]:
    sentences = sorted({each.text for each in spanwise.read(corpus)})
    chance, size = random.Random(0), _SENTENCES_IN_A_NOTE
    notes: list[str] = []
    while sum(map(len, notes)) < characters:
        chance.shuffle(sentences)
        notes += ("".join(sentences[at : at + size]) for at in range(0, len(sentences), size))
    return notes


def spans_of(records: Iterable[Any]) -> list[Any]:
    by_id = {int(each["id"]): each["entities"] for each in records}
    return [[(e["start"], e["end"], e["type"]) for e in by_id[at]] for at in sorted(by_id)]


class Command:
    """`spanwise tag`, from some checkout."""

    def __init__(self, model: Path, notes: list[str], folder: Path) -> None:
        self._model, self._folder = model.resolve(), folder
        lines = (json.dumps({"id": str(at), "text": text}) + "\n" for at, text in enumerate(notes))
        (folder / "notes.jsonl").write_text("".join(lines))

    def seconds(self, checkout: Path, *flags: str, **variables: str) -> float:
        files = [str(self._folder / "notes.jsonl"), f"--output={self._folder}/tagged.jsonl"]
        program = "from spanwise.cli.main import main; main()"
        command = [sys.executable, "-c", program, "tag", str(self._model), *files, *flags]
        started = time.perf_counter()
        subprocess.run(command, check=True, cwd=checkout, env={**os.environ, **variables})
        return time.perf_counter() - started

    def spans(self) -> list[Any]:
        return spans_of(map(json.loads, (self._folder / "tagged.jsonl").open("rb")))


def against_baseline(command: Command, baseline: Path, characters: int, rounds: int) -> None:
    seconds: dict[Path, list[float]] = {baseline: [], ROOT: []}
    found = []
    for _ in range(rounds):
        for checkout, own in seconds.items():
            own.append(command.seconds(checkout, OMP_NUM_THREADS="1"))
            found.append(command.spans())
    for checkout, own in seconds.items():
        print(f"{1e6 * median(own) / characters:5.1f} microseconds a character: {checkout}")
    ratio = median(seconds[baseline]) / median(seconds[ROOT])
    print(f"{ratio:.2f} times as fast. The same entities: {all(e == found[0] for e in found)}")


def peak_megabytes(work: Callable[[], object]) -> dict[str, int]:
    """The most that a Python worker, and an executor, held while Spark did `work`."""
    peaks, done = {"pyspark.daemon": 0, "ExecutorBackend": 0}, threading.Event()

    def watch() -> None:
        while not done.wait(1):
            for process in Path("/proc").glob("[0-9]*"):
                with suppress(OSError):
                    for name in filter((process / "cmdline").read_text().__contains__, peaks):
                        pages = int((process / "statm").read_text().split()[1])
                        peaks[name] = max(peaks[name], pages * os.sysconf("SC_PAGESIZE") // 10**6)

    threading.Thread(target=watch).start()
    try:
        work()
    finally:
        done.set()
    return peaks


def against_spark(command: Command, model: Path, notes: list[str], folder: Path) -> None:
    import pyarrow.parquet
    from pyspark.sql import SparkSession

    from spanwise import spark

    cores, characters = core_count(), sum(map(len, notes))
    seconds = {
        "one process, one core": command.seconds(ROOT, OMP_NUM_THREADS="1"),
        f"--jobs {cores}": command.seconds(ROOT, f"--jobs={cores}"),
    }
    builder = SparkSession.builder.master(f"local-cluster[{cores},1,1024]")
    session = builder.config("spark.ui.enabled", "false").getOrCreate()

    def run(name: str, count: int) -> None:
        source, rows = folder / name, min(_ROWS_IN_A_FILE, -(-count // cores))
        source.mkdir()
        for at in range(0, count, rows):
            ids = range(at, min(at + rows, count))
            table = pyarrow.table({"id": list(ids), "text": [notes[each] for each in ids]})
            pyarrow.parquet.write_table(table, source / f"{at}.parquet")
        started = time.perf_counter()
        tagged = spark.tag(session.read.parquet(str(source)), model)
        peaks = peak_megabytes(lambda: tagged.write.parquet(f"{source}-tagged"))
        seconds["Spark"] = time.perf_counter() - started
        print(f"Spark, {name}, {count:,} notes: {seconds['Spark']:.0f} s; peaks in MB {peaks}")

    run("a tenth", len(notes) // 10)  # It also starts the workers and warms the JVMs.
    run("all", len(notes))
    session.stop()
    written = pyarrow.parquet.read_table(folder / "all-tagged", columns=["id", "entities"])
    rows = (row for batch in written.to_batches(1000) for row in batch.to_pylist())
    for name, spent in seconds.items():
        share = seconds[f"--jobs {cores}"] / spent
        print(f"{characters / spent:9,.0f} characters a second, {share:4.0%}: {name}")
    print(f"The same entities: {spans_of(rows) == command.spans()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path)
    side = parser.add_mutually_exclusive_group(required=True)
    side.add_argument("--baseline", type=Path, help="a checkout that can load MODEL")
    side.add_argument("--spark", action="store_true")
    parser.add_argument("--characters", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=2, help="for --baseline")
    flags = parser.parse_args()
    notes = make_notes(flags.corpus, flags.characters)
    characters = sum(map(len, notes))
    print(f"{len(notes):,} notes of {characters / len(notes):.0f} characters")
    with tempfile.TemporaryDirectory() as folder:
        command = Command(flags.model, notes, Path(folder))
        if flags.spark:
            against_spark(command, flags.model, notes, Path(folder))
        else:
            against_baseline(command, flags.baseline, characters, flags.rounds)


if __name__ == "__main__":
    main()
