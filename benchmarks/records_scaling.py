"""Measures all that precedes the first step, on a corpus and on ten times as much.

    scripts/run python benchmarks/records_scaling.py CORPORA/ruijin

That is reading, checking, writing the TFRecords and planning the batches. Each copy of the corpus
has its Han characters swapped for others, so that it repeats no other copy.
"""

from __future__ import annotations

import argparse
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Iterator, Sequence

from training_steps import script

from spanwise.formats import find_split, read_corpus, write_corpus
from spanwise.text.document import Document
from spanwise.training import trainers
from spanwise.training.launch import launch


def copies(documents: Sequence[Document], count: int) -> Iterator[Document]:
    han = sorted({c for document in documents for c in document.text if "一" <= c <= "龥"})
    for shift in range(count):
        table = str.maketrans(dict(zip(han, han[shift:] + han[:shift])))
        for document in documents:
            yield replace(
                document, text=document.text.translate(table), id=f"{shift}-{document.id}"
            )


def prepare(flags: Sequence[str]) -> None:
    """The script itself, in this process, up to where it would train."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    trainers.train_to_the_end = lambda *_, **__: None  # type: ignore[attr-defined]
    assert launch(lambda: script.main(script.parse_flags(["benchmark", "--do_train", *flags]))) == 0
    after = resource.getrusage(resource.RUSAGE_SELF)
    print(sum(after[:2]) - sum(before[:2]), after.ru_maxrss * 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()
    documents = read_corpus(find_split(arguments.corpus, "train") or arguments.corpus).documents
    for count in (1, arguments.times):
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(copies(documents, count), Path(folder, "train.jsonl"), "jsonl")
            write_corpus(documents[:5], Path(folder, "dev.jsonl"), "jsonl")
            flags = [f"--data_dir={folder}", f"--output_dir={folder}/run"]
            flags += ["--init_checkpoint=google-bert/bert-base-chinese", "--num_train_epochs=9"]
            output = subprocess.check_output([sys.executable, __file__, "--prepare", *flags])
        seconds, peak = map(float, output.split())
        characters = count * sum(len(document.text) for document in documents)
        print(
            f"{characters:12,} characters: {seconds:5.0f} CPU-seconds, {peak / 1e9:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    prepare(sys.argv[2:]) if sys.argv[1:2] == ["--prepare"] else main()
