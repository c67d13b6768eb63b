"""Tags one document of 100,000 characters and one of 1,000,000, each in a process of its own.

    python benchmarks/long_document.py MODEL CORPUS

A document is short stretches of the corpus in random order. Tagger runs equal windows only once, so
the script checks that none repeats. Memory counts from the loaded, warm model. Linux only.
Exits with 1 if time or memory grows faster than the document.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import platform
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from spanwise import Document, Tagger  # noqa: E402
from spanwise.formats import read_corpus  # noqa: E402
from spanwise.store.model_folder import ModelFolder  # noqa: E402
from spanwise.text.windows import SplitDocument  # noqa: E402

GROWTH_ALLOWANCE = 1.2  # Twelvefold for ten times the text.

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


def repeated_share(folder: ModelFolder, text: str) -> float:
    info = folder.info
    split = SplitDocument(Document(text), folder.piece_map(), info.units, info.max_seq_length)
    windows = [tuple(window.input_ids) for window in split.prediction_windows()]
    return 1 - len(set(windows)) / len(windows)


def own_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def measure(model: Path, backend: str | None, text: str) -> Cost:
    tagger = Tagger.load(model, backend)
    tagger.tag([text[:_WARM_UP_CHARACTERS]])
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of loading the model.
    loaded, started = own_megabytes("VmRSS"), time.perf_counter()
    (document,) = tagger.tag([text])
    seconds = time.perf_counter() - started
    return Cost(
        str(tagger.backend), len(document.entities), seconds, own_megabytes("VmHWM"), loaded
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path, help="one split, in any format")
    parser.add_argument("--backend")
    parser.add_argument("--characters", type=int, nargs=2, default=(100_000, 1_000_000))
    flags = parser.parse_args()
    folder = ModelFolder.open(flags.model)
    source = "\n".join(dict.fromkeys(each.text for each in read_corpus(flags.corpus).documents))

    costs = []
    for length in flags.characters:
        text = invent_text(source, length)
        repeated = repeated_share(folder, text)
        if repeated:
            raise SystemExit(f"{repeated:.2%} of the windows repeat: use a larger corpus")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            costs.append(process.submit(measure, flags.model, flags.backend, text).result())

    added = [max(cost.peak_megabytes - cost.loaded_megabytes, 0.1) for cost in costs]
    print(f"{costs[0].backend}: Python {platform.python_version()}, {os.cpu_count()} cores")
    print(f"{'characters':>10}{'entities':>10}{'seconds':>10}{'added MB':>10}{'peak MB':>10}")
    for length, cost, megabytes in zip(flags.characters, costs, added):
        figures = f"{cost.seconds:10.1f}{megabytes:10.1f}{cost.peak_megabytes:10.1f}"
        print(f"{length:10,}{cost.entities:10,}{figures}")
    growth = (costs[1].seconds / costs[0].seconds, added[1] / added[0])
    print(f"{'growth':>10}{'':10}{growth[0]:10.1f}{growth[1]:10.1f}")
    limit = GROWTH_ALLOWANCE * flags.characters[1] / flags.characters[0]
    print(f"{'met' if max(growth) <= limit else 'MISSED'}: growth at most {limit:g}")
    return 0 if max(growth) <= limit else 1


if __name__ == "__main__":
    sys.exit(main())
