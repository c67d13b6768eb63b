"""`--max_minutes`: refuses a run that will take too long while nothing is lost by that."""

from __future__ import annotations

import time

from spanwise.errors import RunError, tr
from spanwise.training.batching import BatchPlan

_WARM_STEPS, _FEWEST_STEPS, _TRIAL_SECONDS = 2, 3, 20
_ACCEPTED, _ADVISED = 0.92, 0.82  # Shares of the limit. A machine's speed drifts.


class TooSlow(RunError):
    share = 1.0  # Of its steps, which the run would have had time for.


class Deadline:
    def __init__(self, minutes: float, dev_units: int) -> None:
        self._seconds, self._dev_units, self._started = 60 * minutes, dev_units, time.monotonic()
        self._warm: float | None = None  # When the trial began, while it lasts.

    @property
    def has_passed(self) -> bool:
        return 0 < self._seconds < time.monotonic() - self._started

    def after_step(self, step: int, plan: BatchPlan, will_save: bool) -> None:
        """A run that resumes is past its trial."""
        now = time.monotonic()
        if step == _WARM_STEPS and self._seconds:
            self._warm = now
        if self._warm and (will_save or now - self._warm > _TRIAL_SECONDS):
            trial, self._warm = now - self._warm, None
            if step >= _WARM_STEPS + _FEWEST_STEPS:
                self._judge(step, plan, sum(plan.step_pieces[_WARM_STEPS:step]) / trial)

    def _judge(self, step: int, plan: BatchPlan, speed: float) -> None:
        # Saving and scoring an epoch take about as long as training on the dev set would.
        scoring = self._dev_units * max(plan.epoch_of(plan.step_count), 1)
        before = time.monotonic() - self._started - sum(plan.step_pieces[:step]) / speed
        needed = (sum(plan.step_pieces) + scoring) / speed
        if before + needed > _ACCEPTED * self._seconds:
            error = TooSlow(
                tr(
                    "this run would take about {:,.0f} minutes, at {:,.0f} "
                    "pieces a second. Lower --num_train_epochs, or raise --max_minutes.",
                    (before + needed) / 60,
                    speed,
                )
            )
            error.share = max(_ADVISED * self._seconds - before, 0) / needed
            raise error
