"""Measures how well entity scores match how often those entities are right.

    scripts/run python benchmarks/calibration.py GOLD RUN/predict/predictions.jsonl

Prints the expected calibration error over ten equal bins of score, and the bins.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from spanwise.formats import read_corpus

BINS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("predicted", type=Path)
    arguments = parser.parse_args()
    gold, predicted = (
        read_corpus(path).documents for path in (arguments.gold, arguments.predicted)
    )
    if [each.text for each in gold] != [each.text for each in predicted]:
        raise SystemExit("the two files do not hold the same texts")
    outcomes = [
        (span.score, span in truth.entities)
        for truth, guess in zip(gold, predicted)
        for span in guess.entities
    ]
    scores, right = np.array(outcomes, float).T
    bins = np.minimum((scores * BINS).astype(int), BINS - 1)
    error = 0.0
    print("scores      entities  mean score  right")
    for index in np.unique(bins):
        chosen = bins == index
        stated, found = scores[chosen].mean(), right[chosen].mean()
        error += chosen.mean() * abs(stated - found)
        low, high = index / BINS, (index + 1) / BINS
        print(f"{low:.1f} to {high:.1f}  {chosen.sum():8}  {stated:10.3f}  {found:5.3f}")
    print(f"expected calibration error: {error:.4f}, over {len(scores):,} entities")


if __name__ == "__main__":
    main()
