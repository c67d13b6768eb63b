"""Trains from wherever a run last stopped: as its chief, which writes, or as another worker."""

from __future__ import annotations

import signal
from contextlib import contextmanager
from typing import Any, Callable, Iterator

from spanwise.console import say
from spanwise.errors import RunError
from spanwise.settings import Settings
from spanwise.store.run_folder import RunFolder
from spanwise.training.batching import BatchPlan
from spanwise.training.checkpoints import Checkpoints
from spanwise.training.deadline import Deadline
from spanwise.training.distributed import DistributedTrainer
from spanwise.training.estimator import EstimatorTrainer
from spanwise.training.hooks import InitialWeightsHook, NamedWeights, StoppableHook, TrainingHook
from spanwise.training.progress import TrainingProgress
from spanwise.training.selection import ModelSelection

# Epochs that suit thousands of sentences leave a model half trained on a hundred notes.
_FEW_STEPS = 100


def train_to_the_end(
    run: RunFolder,
    plan: BatchPlan,
    initial_weights: Callable[[], NamedWeights],
    selection: ModelSelection,
    settings: Settings,
    deadline: Deadline,
    trainer: EstimatorTrainer | DistributedTrainer,
) -> None:
    save_every, on_tpu = settings.training.save_checkpoints_steps, settings.devices.has_tpu
    checkpoints = Checkpoints(run.checkpoints, settings.training.keep_checkpoint_max)
    tally = checkpoints.resume()
    selection.score_the_rivals()
    with TrainingProgress(plan, tally.step, run.events) as progress:
        hook = TrainingHook(
            plan, tally, checkpoints, selection, progress, save_every, on_tpu, deadline
        )
        hook.evaluate_if_due()
        if selection.has_scored(plan.step_count) or selection.should_stop:
            say("This run has already finished.")
            trainer.dismiss()
        else:
            hooks = [hook] if tally.step else [InitialWeightsHook(initial_weights), hook]
            if tally.step:
                say("Resuming from step {} of {}.", tally.step, plan.step_count)
            with _stopping_on_signal(hook):
                trainer.train(checkpoints.prefix(tally.step) if tally.step else None, hooks)
    if hook.interrupted:
        say("Stopped and saved at step {}. The same command resumes from there.", tally.step)
        raise KeyboardInterrupt
    if hook.is_out_of_time:
        say("The time is up at step {} of {}.", tally.step, plan.step_count)
    elif not (selection.has_scored(plan.step_count) or selection.should_stop):
        raise RunError("training ended at step {}, too soon. Repeat the command.", tally.step)
    run.mark_finished()
    if selection.should_stop and tally.step < plan.step_count:
        say("Stopped early at step {}: dev F1 was no longer rising.", tally.step)
    selection.conclude()
    if plan.step_count < _FEW_STEPS and not selection.should_stop:
        say(
            "That took only {} steps. More --num_train_epochs or a smaller "
            "--train_batch_size, in a new --output_dir, will probably score better.",
            plan.step_count,
        )


def follow_the_chief(trainer: DistributedTrainer) -> None:
    say("This is a worker: the chief reports, scores and saves.")
    hook = StoppableHook()
    with _stopping_on_signal(hook):
        trainer.train(None, [hook])
    if hook.interrupted:
        say("Stopped, and the chief has saved. The same commands resume from there.")
        raise KeyboardInterrupt


@contextmanager
def _stopping_on_signal(hook: StoppableHook) -> Iterator[None]:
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
