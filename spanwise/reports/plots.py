"""The report's figures, as SVG data URLs.

They hold no text of the user's: names go in the page's own legends, where the browser picks a font
that has their characters, and nothing reads `$` as mathematics.
"""

from __future__ import annotations

import base64
import io
from collections import defaultdict
from typing import Any, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spanwise.reports.groups import Group
from spanwise.scoring.reliability import Bin
from spanwise.store.run_folder import Evaluation

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_WIDTH = 4.4  # In inches. Its labels can still be read at a phone's width.
_METRICS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def scores_by_epoch(history: Sequence[Evaluation]) -> str:
    axes = _epoch_axes("Dev score (%)")
    for number, (metric, label) in enumerate(_METRICS.items()):
        values = [100 * entry.scores[metric] for entry in history]
        epochs = [entry.epoch for entry in history]
        axes.plot(epochs, values, marker="os^"[number], label=label, color=colour_of(number))
    axes.legend(frameon=False)
    return _data_url(axes)


def f1_across_models(groups: Sequence[Group], wide: bool) -> str:
    """The mean over seeds, in a band from the worst seed to the best."""
    axes = _epoch_axes("Dev F1 (%)", 9.5 if wide else _WIDTH)
    for number, group in enumerate(groups):
        at_epoch: dict[float, list[float]] = defaultdict(list)
        for entry in (entry for run in group.runs for entry in run.history):
            at_epoch[round(entry.epoch, 2)].append(100 * entry.scores["f1"])
        epochs, colour = sorted(at_epoch), colour_of(number)
        lowest, mean, highest = (
            [summary(at_epoch[epoch]) for epoch in epochs] for summary in (min, np.mean, max)
        )
        axes.fill_between(epochs, lowest, highest, color=colour, alpha=0.15, linewidth=0)
        axes.plot(epochs, mean, marker="os^Dv"[number % 5], color=colour, label=group.letter)
    axes.legend(frameon=False, ncol=min(len(groups), 6 if wide else 4))
    return _data_url(axes)


def reliability(bins: Sequence[Bin], split: str) -> str:
    axes = _axes("Score", f"Share that is right on {split}")
    axes.plot([0, 1], [0, 1], color="#999999", linestyle="--", linewidth=1)
    points = [(each.mean_score, each.precision) for each in bins]
    axes.plot([x for x, _ in points], [y for _, y in points], marker="o", color=COLOURS[0])
    for each, point in zip(bins, points):
        placing = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{each.predictions:,}", point, fontsize=8, **placing)
    axes.set(xlim=(0, 1.05), ylim=(-0.03, 1.1))
    return _data_url(axes)


def _epoch_axes(y_label: str, width: float = _WIDTH) -> Any:
    axes = _axes("Epoch", y_label, width)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


def _axes(x_label: str, y_label: str, width: float = _WIDTH) -> Any:
    figure = Figure(figsize=(width, 3.0))
    figure.subplots_adjust(left=0.7 / width, right=0.98, bottom=0.16, top=0.97)
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(color="#e4e7eb")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _data_url(axes: Any) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "spanwise"}):  # The same runs give the same page.
        axes.figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
