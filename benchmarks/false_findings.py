"""Measures how often `spanwise compare` finds a difference between two equally good systems.

    scripts/run python benchmarks/false_findings.py

Each simulated system has strengths of its own, on some documents, which cancel out over the
population that the test set is drawn from. The last row has a real gap, to show the test's power.
"""

from __future__ import annotations

import argparse

import numpy as np

from spanwise.scoring.bootstrap import CONFIDENCE, estimate, resample

# Seeds, the deviation that a seed adds in log-odds, and the second system's true advantage.
CASES = [(1, 0.0, 0.0), (3, 0.0, 0.0), (3, 0.05, 0.0), (3, 0.2, 0.0), (5, 0.2, 0.0), (3, 0.05, 0.4)]


def simulate_pair(
    random: np.random.RandomState, documents: int, seeds: int, seed_noise: float, advantage: float
) -> list[np.ndarray]:
    """Two systems' counts, `[seeds, documents, 3]`."""
    gold = random.poisson(3.5, documents)
    ease = random.normal(2.8, 1.0, documents)
    systems = []
    for lift in (0.0, advantage):
        own = random.normal(0, 0.5, documents)
        log_odds = ease + own + lift + random.normal(0, seed_noise, (seeds, 1))
        chance = 1 / (1 + np.exp(-log_odds))  # [seeds, documents]
        correct = random.binomial(gold, chance)
        found = correct + random.binomial(gold - correct, 0.6) + random.poisson(1.5 * (1 - chance))
        systems.append(np.stack([np.broadcast_to(gold, found.shape), found, correct], axis=2))
    return systems


def finding_rate(trials: int, documents: int, case: tuple[int, float, float]) -> float:
    random, findings = np.random.RandomState(0), 0
    for trial in range(trials):
        first, second = resample(simulate_pair(random, documents, *case), trial, resamples=400)
        findings += estimate(second, first).p_value < 1 - CONFIDENCE
    return findings / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--documents", type=int, default=400)
    arguments = parser.parse_args()
    print("seeds  seed noise  true gap  found a difference")
    for case in CASES:
        rate = finding_rate(arguments.trials, arguments.documents, case)
        print(f"{case[0]:5}  {case[1]:10.2f}  {case[2]:8.1f}  {rate:18.1%}", flush=True)


if __name__ == "__main__":
    main()
