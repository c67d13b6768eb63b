"""Tags a document of a million characters, and then its sentences, each in a process of its own.

    python benchmarks/long_document.py MODEL CORPUS

The document is short stretches of the corpus in random order, as Tagger runs equal windows only
once. Linux only. Exits with 1 if it takes over 1.5 times the sentences' time, or adds over 300 MB.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import platform
import random
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from spanwise import Tagger, read  # noqa: E402

MOST_RATIO, MOST_MEGABYTES = 1.5, 300

_STRETCH = 12  # Characters. Even the shortest window spans several joins.
_WARM_UP_CHARACTERS = 5_000  # More than a full batch.


class Cost(NamedTuple):
    backend: str
    entities: int
    seconds: float
    peak_megabytes: float
    loaded_megabytes: float


def invent_text(source: str, length: int) -> str:
    draw = random.Random(length)
    starts = (draw.randrange(len(source) - _STRETCH) for _ in range(length // _STRETCH + 1))
    return "".join(source[start : start + _STRETCH] for start in starts)[:length]


def own_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def measure(model: Path, backend: str | None, texts: list[str]) -> Cost:
    tagger = Tagger.load(model, backend)
    tagger.tag(["".join(texts)[:_WARM_UP_CHARACTERS]])
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of loading the model.
    loaded, started = own_megabytes("VmRSS"), time.perf_counter()
    entities = sum(len(document.entities) for document in tagger.stream(texts))
    seconds = time.perf_counter() - started
    return Cost(str(tagger.backend), entities, seconds, own_megabytes("VmHWM"), loaded)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path, help="one split, in any format")
    parser.add_argument("--backend")
    parser.add_argument("--characters", type=int, default=1_000_000)
    flags = parser.parse_args()
    source = "".join(dict.fromkeys(each.text for each in read(flags.corpus)))
    text = invent_text(source, flags.characters)
    sides = {"document": [text], "sentences": re.findall(r"[^。！？]+[。！？]*", text)}
    costs = {}
    for name, texts in sides.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            costs[name] = process.submit(measure, flags.model, flags.backend, texts).result()

    whole = costs["document"]
    print(f"{whole.backend}: Python {platform.python_version()}, {os.cpu_count()} cores")
    print(f"{'':10}{'entities':>10}{'seconds':>10}{'added MB':>10}{'peak MB':>10}")
    for name, cost in costs.items():
        added = cost.peak_megabytes - cost.loaded_megabytes
        figures = f"{cost.seconds:10.1f}{added:10.0f}{cost.peak_megabytes:10.0f}"
        print(f"{name:10}{cost.entities:10,}{figures}")
    ratio = whole.seconds / costs["sentences"].seconds
    is_met = ratio <= MOST_RATIO and whole.peak_megabytes - whole.loaded_megabytes <= MOST_MEGABYTES
    print(f"{'met' if is_met else 'MISSED'}: {ratio:.2f} times the time of its sentences")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
