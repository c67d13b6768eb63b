"""Times raw text to entities for a teacher and its student, on each back end that both have.

    python benchmarks/student_speed.py TEACHER STUDENT CORPUS

Exits with 1 if the student is under 20 times as fast on any of them.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from statistics import median

from tagging_speed import fair_sample, read_gold, run_tagger

from spanwise.console import say
from spanwise.errors import InputError
from spanwise.inference.backends import BACKENDS
from spanwise.inference.tagger import Tagger
from spanwise.store.model_folder import ModelFolder

LEAST_SPEEDUP = 20


def run_benchmark(flags: argparse.Namespace) -> bool:
    folders = [ModelFolder.open(path) for path in (flags.teacher, flags.student)]
    sample = fair_sample(read_gold(flags.corpus), folders[0], flags.sentences)
    texts = [document.text for document in sample]
    print(f"{'sentences/s':14}{'teacher':>10}{'student':>10}{'ratio':>8}")
    ratios: list[float] = []
    for backend, file in BACKENDS.items():
        if not all(folder.has(file) for folder in folders):
            continue
        taggers = [Tagger.load(folder.path, backend) for folder in folders]
        for tagger in taggers:
            tagger.tag(texts[:16])  # To warm up.
        rounds = [
            [run_tagger(each, texts).seconds for each in taggers] for _ in range(flags.rounds)
        ]
        teacher, student = (len(texts) / median(seconds) for seconds in zip(*rounds))
        ratios.append(student / teacher)
        print(f"{backend:14}{teacher:10.1f}{student:10.1f}{ratios[-1]:8.1f}")
    passed = min(ratios) >= LEAST_SPEEDUP
    print(f"{'met' if passed else 'MISSED'}: the student at least {LEAST_SPEEDUP} times as fast")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("teacher", "student", "corpus"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sentences", type=int, default=192)
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    if min(flags.sentences, flags.rounds) < 1:
        parser.error("--sentences and --rounds must be at least 1")
    try:
        return 0 if run_benchmark(flags) else 1
    except InputError as error:
        say(f"error: {error}")
        return error.exit_code


if __name__ == "__main__":
    sys.exit(main())
