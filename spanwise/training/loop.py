"""Trains an Estimator from wherever its run last stopped."""

from __future__ import annotations

import signal
from contextlib import contextmanager
from typing import Any, Callable, Iterator

from spanwise.compat import tf
from spanwise.console import say
from spanwise.errors import RunError
from spanwise.training.batching import BatchPlan
from spanwise.training.checkpoints import Checkpoints
from spanwise.training.hooks import InitialWeightsHook, NamedWeights, TrainingHook
from spanwise.training.progress import TrainingProgress
from spanwise.training.run_folder import RunFolder
from spanwise.training.selection import ModelSelection


def train_to_the_end(
    run: RunFolder,
    estimator: tf.estimator.Estimator,
    input_fn_from: Callable[[int], Callable[..., tf.data.Dataset]],
    plan: BatchPlan,
    initial_weights: Callable[[], NamedWeights],
    selection: ModelSelection,
    *,
    save_every: int,
    keep: int,
    on_tpu: bool,
) -> None:
    """`input_fn_from` gives the `input_fn` that starts at a step."""
    checkpoints = Checkpoints(run.checkpoints, keep)
    tally = checkpoints.resume()
    selection.rescore_if_dev_changed()
    with TrainingProgress(plan, tally.step, run.events) as progress:
        hook = TrainingHook(plan, tally, checkpoints, selection, progress, save_every, on_tpu)
        hook.evaluate_if_due()
        if selection.has_scored(plan.step_count) or selection.should_stop:
            say("This run has already finished.")
        else:
            hooks = [hook] if tally.step else [InitialWeightsHook(initial_weights), hook]
            if tally.step:
                say(f"Resuming from step {tally.step} of {plan.step_count}.")
            with _saving_on_signal(hook), _explaining_exhaustion():
                estimator.train(input_fn_from(tally.step), hooks, max_steps=plan.step_count)
    if hook.interrupted:
        say(f"Stopped and saved at step {tally.step}. The same command resumes from there.")
        raise KeyboardInterrupt
    if selection.should_stop and tally.step < plan.step_count:
        say(f"Stopped early at step {tally.step}: dev F1 was no longer rising.")
    if selection.best:
        best = selection.best
        say(f"Best dev F1 {best.scores['f1']:.2%}, at epoch {best.epoch:.3g}, is in {run.model}")


@contextmanager
def _saving_on_signal(hook: TrainingHook) -> Iterator[None]:
    def interrupt(number: int, frame: Any) -> None:
        if hook.interrupted and number == signal.SIGINT:
            raise KeyboardInterrupt  # A second Ctrl-C does not wait.
        hook.interrupted = True

    earlier = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _explaining_exhaustion() -> Iterator[None]:
    try:
        yield
    except (MemoryError, tf.errors.ResourceExhaustedError) as error:
        if "OOM" not in str(error) and not isinstance(error, MemoryError):
            raise  # TensorFlow reports a full disk as exhaustion too.
        raise RunError(
            "out of memory. Halve --train_batch_size and double --gradient_accumulation_steps, "
            "which keeps the update the same, or lower --max_seq_length; then use a new "
            "--output_dir."
        ) from None
