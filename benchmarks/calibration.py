"""Measures how well entity scores match how often those entities are right.

    scripts/run python benchmarks/calibration.py GOLD RUN/predict/predictions.jsonl

Prints the expected calibration error over ten equal bins of score, and the bins.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from spanwise.formats import read_corpus
from spanwise.scoring.calibration import task_outcomes
from spanwise.scoring.reliability import calibration_error, reliability_bins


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
    bins = reliability_bins(task_outcomes("entities", gold, predicted))
    print("scores from  entities  mean score  right")
    for each in bins:
        low, count, score, right = each
        print(f"{low:11.1f}  {count:8}  {score:10.3f}  {right:5.3f}")
    total = sum(each.predictions for each in bins)
    print(f"expected calibration error: {calibration_error(bins):.4f}, over {total:,} entities")


if __name__ == "__main__":
    main()
