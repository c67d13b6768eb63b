"""What happens around each run of the training graph."""

from __future__ import annotations

import math
import time
from typing import Any, Callable, Iterable, Tuple

import numpy as np

from spanwise.compat import cause_of, tf
from spanwise.errors import RunError, tr
from spanwise.layers.signals import published
from spanwise.training.batching import BatchPlan
from spanwise.training.checkpoints import Checkpoints, Tally
from spanwise.training.deadline import Deadline
from spanwise.training.progress import TrainingProgress
from spanwise.training.selection import DIVERGED_ADVICE, ModelSelection

NamedWeights = Iterable[Tuple[str, np.ndarray]]


class InitialWeightsHook(tf.train.SessionRunHook):
    """Feeds the first weights in, so that they are never constants in the graph."""

    def __init__(self, weights: Callable[[], NamedWeights]) -> None:
        self._weights = weights

    def after_create_session(self, session: tf.Session, coord: Any) -> None:
        for name, value in self._weights():
            initializer = session.graph.get_operation_by_name(f"{name}/Assign")
            session.run(initializer, {initializer.inputs[1]: value})


class StoppableHook(tf.train.SessionRunHook):
    interrupted = False  # Set by a signal handler; the current step ends and is saved.


class TrainingHook(StoppableHook):
    """Reports each step, saves checkpoints, and has each epoch scored."""

    def __init__(
        self,
        plan: BatchPlan,
        tally: Tally,
        checkpoints: Checkpoints,
        selection: ModelSelection,
        progress: TrainingProgress,
        save_every: int,
        on_tpu: bool,
        deadline: Deadline,
    ) -> None:
        self._plan = plan
        self._tally = tally
        self._checkpoints = checkpoints
        self._selection = selection
        self._progress = progress
        self._save_every = save_every
        self._on_tpu = on_tpu
        self._deadline = deadline
        self.is_out_of_time = False
        self._passes = int(plan.first_passes[tally.step])
        self._loss_sum = self._units = self._seconds = 0.0  # Of the step under way.

    def begin(self) -> None:
        self._saver = tf.train.Saver(max_to_keep=None)
        self._global_step = tf.train.get_global_step()
        # A TPU loops over many steps in one run, and hands back only the last loss.
        self._fetches = {"loss": tf.get_collection(tf.GraphKeys.LOSSES)[-1]}
        if not self._on_tpu:
            self._fetches.update(published())

    def before_run(self, run_context: tf.train.SessionRunContext) -> tf.train.SessionRunArgs:
        self._started = time.perf_counter()
        return tf.train.SessionRunArgs(self._fetches)

    def after_run(
        self, run_context: tf.train.SessionRunContext, run_values: tf.train.SessionRunValues
    ) -> None:
        scalars = {name: float(value) for name, value in run_values.results.items()}
        if not all(map(math.isfinite, scalars.values())):
            raise RunError(
                tr("the loss or its gradient became NaN at step {}. ", self._tally.step + 1)
                + DIVERGED_ADVICE
            )
        units = scalars.pop("units", 1.0)
        self._loss_sum += scalars["loss"] * units
        self._units += units
        self._seconds += time.perf_counter() - self._started
        self._passes += 1
        if self._on_tpu:
            step = int(run_context.session.run(self._global_step))
        elif self._plan.ends_step[self._passes - 1]:
            step = self._tally.step + 1
        else:
            return
        steps = range(self._tally.step, step)
        self._count(steps, {**scalars, "loss": self._loss_sum / self._units})

        def passes(interval: int) -> bool:
            return interval > 0 and steps.start // interval < steps.stop // interval

        tally = self._tally
        self.is_out_of_time = step < self._plan.step_count and self._deadline.has_passed
        is_last = step >= self._plan.step_count or self.is_out_of_time
        tally.evaluation_due = passes(self._plan.steps_per_epoch) or is_last
        saved_to_stop = self.interrupted  # Read once: a signal may come at any moment.
        is_saved = tally.evaluation_due or passes(self._save_every)
        if not saved_to_stop:
            self._deadline.after_step(step, self._plan, is_saved)
        try:
            if is_saved or saved_to_stop:
                self._checkpoints.save(self._saver, run_context.session, tally)
            if not saved_to_stop:
                self.evaluate_if_due()
        except tf.errors.OutOfRangeError as error:
            # So TensorFlow calls a file too large, and Estimator would take it for the data's end.
            raise OSError(cause_of(error)) from None
        if saved_to_stop or self._selection.should_stop or is_last:
            run_context.request_stop()

    def evaluate_if_due(self) -> None:
        """Scores the checkpoint, not the session: a run killed meanwhile can do it on resuming."""
        tally = self._tally
        if not tally.evaluation_due:
            return
        if not self._selection.has_scored(tally.step):
            prefix, epoch = self._checkpoints.prefix(tally.step), self._plan.epoch_of(tally.step)
            self._progress.scored(tally.step, self._selection.evaluate(prefix, tally, epoch))
        tally.loss_sum, tally.units, tally.evaluation_due = 0.0, 0, False

    def _count(self, steps: range, scalars: dict[str, float]) -> None:
        units = sum(self._plan.step_units[steps.start : steps.stop])
        self._tally.step = steps.stop
        self._tally.seconds += self._seconds
        self._tally.loss_sum += scalars["loss"] * units
        self._tally.units += units
        self._progress.steps_done(steps, self._seconds, scalars)
        self._loss_sum = self._units = self._seconds = 0.0
