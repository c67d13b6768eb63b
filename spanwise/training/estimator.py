"""Builds the `TPUEstimator`, with its own saving and logging left to Spanwise's hooks."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

from spanwise.compat import tf
from spanwise.console import warn
from spanwise.devices import session_config
from spanwise.errors import InputError
from spanwise.training.batching import BatchPlan


class TpuAddress(NamedTuple):
    name: str | None
    zone: str | None
    project: str | None
    master: str | None
    cores: int
    iterations_per_loop: int

    @classmethod
    def from_flags(cls, flags: Any) -> TpuAddress | None:
        if flags.tpu_name or flags.master:
            place = (flags.tpu_name, flags.tpu_zone, flags.gcp_project, flags.master)
            return cls(*place, flags.num_tpu_cores, flags.iterations_per_loop)
        if flags.use_tpu:
            warn("no --tpu_name or --master is given, so the TPU's static graph runs locally.")
        return None


class EstimatorTrainer:
    """Trains on one device, or on a TPU."""

    def __init__(
        self,
        model_fn: Callable[..., Any],
        input_fn_from: Callable[[int], Callable[..., tf.data.Dataset]],
        model_dir: Path,
        plan: BatchPlan,
        flags: Any,
        tpu: TpuAddress | None,
    ) -> None:
        """`input_fn_from` gives the `input_fn` that starts at a step."""
        config = tf.estimator.tpu.RunConfig(
            model_dir=str(model_dir),
            tf_random_seed=flags.seed,
            session_config=session_config(),
            save_checkpoints_steps=None,
            save_checkpoints_secs=None,
            save_summary_steps=0,
            log_step_count_steps=None,
            **(_tpu_options(tpu) if tpu else {}),
        )
        self._estimator = tf.estimator.tpu.TPUEstimator(
            model_fn, config=config, use_tpu=bool(tpu), train_batch_size=flags.train_batch_size
        )
        self._input_fn_from = input_fn_from
        self._step_count = plan.step_count

    def train(self, checkpoint: str | None, hooks: Sequence[tf.train.SessionRunHook]) -> None:
        """`checkpoint` is the one that `model_dir` points at, which Estimator restores."""
        step = int(tf.train.load_variable(checkpoint, "global_step")) if checkpoint else 0
        self._estimator.train(self._input_fn_from(step), hooks, max_steps=self._step_count)

    def dismiss(self) -> None:
        """No other machine waits to hear that the run has finished."""


def _tpu_options(tpu: TpuAddress) -> dict[str, Any]:
    options = {
        "tpu_config": tf.estimator.tpu.TPUConfig(
            iterations_per_loop=tpu.iterations_per_loop, num_shards=tpu.cores
        )
    }
    if not tpu.name:
        return {**options, "master": tpu.master}
    try:
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver
        return {**options, "cluster": resolver(tpu.name, zone=tpu.zone, project=tpu.project)}
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        advice = "Check --tpu_name, --tpu_zone and --gcp_project, or give --master."
        raise InputError(f"the TPU {tpu.name!r} was not found ({error})", advice) from None
