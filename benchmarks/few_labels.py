"""Makes the corpus of the few-labels experiment from a full one.

    python benchmarks/few_labels.py CORPUS OUTPUT [--every 20] [--offset 0]

Every 20th training sentence keeps its labels, and all are unlabelled text. Dev keeps every 6th.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import spanwise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=20)
    parser.add_argument("--offset", type=int, default=0)
    flags = parser.parse_args()
    if not 0 <= flags.offset < flags.every:
        parser.error("--offset must be from 0 to one less than --every")
    train, dev, test = (spanwise.read(flags.corpus / name) for name in ("train", "dev", "test"))
    parts = {"train": train[flags.offset :: flags.every], "dev": dev[::6], "test": test}
    for name, documents in parts.items():
        spanwise.write(documents, flags.output / "labelled" / f"{name}.jsonl")
    spanwise.write([each.with_entities(()) for each in train], flags.output / "unlabelled.jsonl")


if __name__ == "__main__":
    main()
