"""A cascade is an ensemble whose later members read only the windows that the first doubts."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from spanwise.tasks.entities.finding import EntityTask
from spanwise.tasks.task import Task, UnitScores
from spanwise.text.windows import SplitDocument, Window

LEAST_DOUBT = "least_doubt"  # In an ensemble's state: of a window that the later members read.


def doubts(
    task: Task, scored: Sequence[UnitScores], splits: Sequence[SplitDocument]
) -> list[list[tuple[float, Window]]]:
    """For each window of `splits`, the mean chance that `task` is wrong about one of its units."""
    assert isinstance(task, EntityTask)
    result = []
    for lattice, split in zip(task.lattices(scored), splits):
        windows = split.prediction_windows
        starts = [each.kept.start for each in windows]
        sums = np.add.reduceat(1.0 - lattice.confidence(), starts) if windows else ()
        result.append([(total / len(each.kept), each) for total, each in zip(sums, windows)])
    return result
