"""Finds the relations of one long document at two lengths, each in a process of its own.

    python benchmarks/relations_scaling.py MODEL CORPUS

The document is the corpus's, joined, with their entities; and again with an entity on every fourth
character. Linux only. Exits with 1 if ten times the text takes over 15 times the time or memory.
"""

from __future__ import annotations

import argparse
import multiprocessing
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from long_document import own_megabytes

from spanwise import Document, Span, Tagger, read

MOST_RATIO = 15


def joined(corpus: list[Document], length: int, is_dense: bool) -> Document:
    text, spans = "", []
    for each in cycle(corpus):
        spans += [Span(s.start + len(text), s.end + len(text), s.type) for s in each.entities]
        text += each.text
        if len(text) >= length:
            break
    if is_dense:
        types = random.Random(0).choices([span.type for span in spans], k=length // 4)
        spans = [Span(4 * at, 4 * at + 3, name) for at, name in enumerate(types)]
    return Document(text[:length], tuple(span for span in spans if span.end <= length))


def measure(model: Path, document: Document) -> tuple[int, float, float]:
    tagger = Tagger.load(model)
    tagger.tag([joined([document], 5_000, False)])
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of loading the model.
    loaded, started = own_megabytes("VmRSS"), time.process_time()
    [tagged] = tagger.tag([document])
    return len(tagged.relations), time.process_time() - started, own_megabytes("VmHWM") - loaded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("corpus", type=Path, help="one split, as long as --characters if it can be")
    parser.add_argument("--characters", type=int, default=1_000_000)
    flags = parser.parse_args()
    corpus, ratios = read(flags.corpus), []
    print(f"{'characters':>12}{'entities':>12}{'relations':>12}{'CPU seconds':>12}{'added MB':>12}")
    for is_dense in (False, True):
        costs = []
        for length in (flags.characters // 10, flags.characters):
            document = joined(corpus, length, is_dense)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                found, seconds, megabytes = process.submit(measure, flags.model, document).result()
            counts = f"{length:12,}{len(document.entities):12,}{found:12,}"
            print(f"{counts}{seconds:12.1f}{megabytes:12.0f}", flush=True)
            costs.append((seconds, megabytes))
        ratios += [long / short for short, long in zip(*costs)]
    print(f"{'met' if max(ratios) <= MOST_RATIO else 'MISSED'}: at most {max(ratios):.1f} times")
    return 0 if max(ratios) <= MOST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
