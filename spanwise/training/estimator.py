"""Builds the `TPUEstimator`, with its own saving and logging left to Spanwise's hooks."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Sequence

from spanwise.compat import tf
from spanwise.console import warn
from spanwise.devices import session_config
from spanwise.errors import InputError, tr
from spanwise.settings import DeviceSettings, Settings
from spanwise.training.batching import BatchPlan


class EstimatorTrainer:
    """Trains on one device, or on a TPU."""

    def __init__(
        self,
        model_fn: Callable[..., Any],
        input_fn: Callable[..., tf.data.Dataset],
        model_dir: Path,
        plan: BatchPlan,
        settings: Settings,
    ) -> None:
        devices, training = settings.devices, settings.training
        if devices.use_tpu and not devices.has_tpu:
            warn("no --tpu_name or --master is given, so the TPU's static graph runs locally.")
        config = tf.estimator.tpu.RunConfig(
            model_dir=str(model_dir),
            tf_random_seed=training.seed,
            session_config=session_config(),
            save_checkpoints_steps=None,
            save_checkpoints_secs=None,
            save_summary_steps=0,
            log_step_count_steps=None,
            **(_tpu_options(devices) if devices.has_tpu else {}),
        )
        self._estimator = tf.estimator.tpu.TPUEstimator(
            model_fn,
            config=config,
            use_tpu=devices.has_tpu,
            train_batch_size=training.train_batch_size,
        )
        self._input_fn, self._step_count = input_fn, plan.step_count

    def train(self, checkpoint: str | None, hooks: Sequence[tf.train.SessionRunHook]) -> None:
        """`checkpoint` is the one that `model_dir` points at, which Estimator restores."""
        step = int(tf.train.load_variable(checkpoint, "global_step")) if checkpoint else 0

        def resumed(params: dict[str, Any]) -> tf.data.Dataset:
            return self._input_fn({**params, "first_step": step})

        self._estimator.train(resumed, hooks, max_steps=self._step_count)

    def dismiss(self) -> None:
        """No other machine waits to hear that the run has finished."""


def _tpu_options(devices: DeviceSettings) -> dict[str, Any]:
    config = tf.estimator.tpu.TPUConfig(devices.iterations_per_loop, devices.num_tpu_cores)
    if not devices.tpu_name:
        return {"tpu_config": config, "master": devices.master}
    try:
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver
        cluster = resolver(devices.tpu_name, zone=devices.tpu_zone, project=devices.gcp_project)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        advice = tr("Check --tpu_name, --tpu_zone and --gcp_project, or give --master.")
        raise InputError(
            tr("the TPU {!r} was not found ({})", devices.tpu_name, error), advice
        ) from None
    return {"tpu_config": config, "cluster": cluster}
