"""Measures `rules:status` on gold entities: F1 of each value, and characters a second of CPU time.

    python benchmarks/status_rules.py CORPUS... [--step rules:status:FILE]

The speed is also given for one note of all the records joined, and for one ten times as long.
"""

from __future__ import annotations

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import spanwise  # noqa: E402
from spanwise import Document, Span, Tagger  # noqa: E402

_TIMED_CHARACTERS = 200_000
_ROUNDS = 5


def joined(documents: Sequence[Document]) -> Document:
    spans, offset = [], 0
    for each in documents:
        spans += [Span(offset + s.start, offset + s.end, s.type) for s in each.entities]
        offset += len(each.text) + 1
    return Document("\n".join(each.text for each in documents), tuple(spans))


def speed(tagger: Tagger, documents: Sequence[Document]) -> float:
    """In the median round."""
    seconds = []
    for _ in range(_ROUNDS):
        started = time.process_time()
        tagger.tag(documents)
        seconds.append(time.process_time() - started)
    return sum(len(each.text) for each in documents) / sorted(seconds)[_ROUNDS // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpora", nargs="+", type=Path, help="splits with attributes")
    parser.add_argument("--step", default="rules:status")
    flags = parser.parse_args()
    started = time.process_time()
    tagger = Tagger.load(flags.step)
    print(f"Loading takes {time.process_time() - started:.2f} s.")
    for path in flags.corpora:
        gold = spanwise.read(path)
        bare = [d.with_entities(replace(s, attributes={}) for s in d.entities) for d in gold]
        print(f"\n{path}\n{'':24}Precision  Recall      F1    Gold   Found")
        for name, scores in spanwise.score(gold, tagger.tag(bare)).attributes.items():
            for value, row in scores.matched.items():
                ratios = "".join(f"{100 * x:8.1f}" for x in (row.precision, row.recall, row.f1))
                print(f"{name + '=' + value:25}{ratios}{row.gold:8,}{row.found:8,}")
        many = bare * (1 + _TIMED_CHARACTERS // sum(len(each.text) for each in bare))
        cases = {"records": many, "one note": [joined(many)], "ten times": [joined(many * 10)]}
        for name, documents in cases.items():
            print(f"{name:12}{speed(tagger, documents):12,.0f} characters a second")


if __name__ == "__main__":
    main()
