"""Only the repeats of a found mention are pooled, and each keeps a share of its own evidence."""

import random

import numpy as np
import pytest

from spanwise import Span
from spanwise.decoding.repeats import pool_repeats


def changed(units, found):
    """The units whose emissions pooling moves, with a dot for each of the others."""
    emissions = np.random.RandomState(0).randn(len(units), 5).astype(np.float32)
    pooled = pool_repeats(emissions, units, [Span(*each, "A") for each in found])
    moved = (pooled != emissions).any(axis=1)
    return "".join(unit if is_moved else "." for unit, is_moved in zip(units, moved))


def test_a_repeat_moves_towards_the_mean_unit_by_unit():
    emissions = np.array([[10.0], [20.0], [7.0], [0.0], [40.0]])
    pooled = pool_repeats(emissions, "血糖和血糖", [Span(0, 2, "A")])
    assert pooled[:, 0].tolist() == pytest.approx([7, 26, 7, 3, 34])
    assert emissions[0, 0] == 10


@pytest.mark.parametrize(
    "units, found, expected",
    [
        ("", [], ""),
        ("血糖和血糖", [], "....."),
        ("血糖和血压", [(0, 2), (3, 5)], "....."),
        ("血糖和空腹血糖", [(0, 2), (3, 7)], "......."),  # Part of another entity.
        ("血糖，血糖仪，血糖仪", [(0, 2), (3, 6)], "...血糖仪.血糖仪"),  # The longer comes first.
        ("肾，肾，肾上", [(0, 1), (2, 3)], "肾.肾..."),
        ("肾，肾上，肾", [(0, 1), (2, 4)], "......"),
        (["gout", ",", "gout", "gouty"], [(0, 1)], "gout.gout."),
    ],
)
def test_what_counts_as_a_repeat(units, found, expected):
    assert changed(units, found) == expected


@pytest.mark.parametrize("seed", range(20))
def test_evidence_only_moves_between_equal_units(seed):
    draw = random.Random(seed)
    units = draw.choices("甲乙", k=60)
    edges = sorted(draw.sample(range(61), 24))
    found = [Span(start, end, "A") for start, end in zip(edges[::2], edges[1::2])]
    emissions = np.random.RandomState(seed).randn(60, 4)
    pooled = pool_repeats(emissions, units, found)
    for unit in "甲乙":
        rows = np.array(units) == unit
        np.testing.assert_allclose(pooled[rows].sum(axis=0), emissions[rows].sum(axis=0))
