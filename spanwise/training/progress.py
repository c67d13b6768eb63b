"""What a person sees of training: a bar in a terminal, lines in a log, curves in TensorBoard."""

from __future__ import annotations

import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Mapping

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from spanwise.compat import tf
from spanwise.console import say
from spanwise.errors import tr
from spanwise.messages import worded
from spanwise.scoring import Scores
from spanwise.training.batching import BatchPlan

_SECONDS_BETWEEN_LINES = 30
_SMOOTHING = 0.9


class TrainingProgress:
    def __init__(self, plan: BatchPlan, first_step: int, events: Path) -> None:
        self._plan = plan
        self._pieces_left = sum(plan.step_pieces[first_step:])
        self._pieces = 0
        self._seconds = 0.0
        self._loss_sum = self._units = 0.0  # Both decay, so their ratio follows recent steps.
        self._last_line = -float("inf")
        with tf.Graph().as_default():
            self._events = tf.summary.FileWriter(str(events), flush_secs=10)
        # Tells TensorBoard to forget what a killed run logged past its last checkpoint.
        restart = tf.SessionLog(status=tf.SessionLog.START)
        self._events.add_session_log(restart, first_step + 1)
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(bar_width=None),
            TextColumn("{task.fields[status]}"),
            console=Console(stderr=True),
            disable=not sys.stderr.isatty(),
            refresh_per_second=2,
            expand=True,
        )
        self._task = self._bar.add_task(
            worded(tr("Starting")), total=plan.step_count, completed=first_step, status=""
        )

    def __enter__(self) -> TrainingProgress:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self._events.close()

    def steps_done(self, steps: range, seconds: float, scalars: Mapping[str, float]) -> None:
        """`steps` holds one step, or on a TPU a whole loop of them."""
        plan = self._plan
        pieces = sum(plan.step_pieces[steps.start : steps.stop])
        units = sum(plan.step_units[steps.start : steps.stop])
        self._pieces += pieces
        self._seconds += seconds
        self._pieces_left -= pieces
        self._loss_sum = self._loss_sum * _SMOOTHING + scalars["loss"] * units
        self._units = self._units * _SMOOTHING + units
        speed = self._pieces / self._seconds
        values = {f"train/{name}": value for name, value in scalars.items()}
        self._write({**values, "train/pieces_per_second": pieces / seconds}, steps.stop)

        place = tr(
            "Epoch {:.2f}, step {}/{}", plan.epoch_of(steps.stop), steps.stop, plan.step_count
        )
        left = timedelta(seconds=round(self._pieces_left / speed))
        status = tr(
            "loss {:.4f}, {:,.0f} pieces/s, {} left", self._loss_sum / self._units, speed, left
        )
        self._bar.update(
            self._task, completed=steps.stop, description=worded(place), status=worded(status)
        )
        is_due = time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES
        if self._bar.disable and (is_due or steps.stop == plan.step_count):
            self._last_line = time.monotonic()
            say("{}: {}", place, status)

    def scored(self, step: int, scores: Scores) -> None:
        values, name_of_set = {}, "agreement" if scores.is_agreement else "dev"
        for metric in ("precision", "recall", "f1"):
            values[f"{name_of_set}/{metric}"] = getattr(scores, metric)
            for name, counts in scores.per_type.items():
                values[f"{name_of_set}_{metric}_by_type/{name}"] = getattr(counts, metric)
        self._write(values, step)
        self._events.flush()

    def _write(self, values: Mapping[str, float], step: int) -> None:
        entries = [tf.Summary.Value(tag=tag, simple_value=value) for tag, value in values.items()]
        self._events.add_summary(tf.Summary(value=entries), step)
