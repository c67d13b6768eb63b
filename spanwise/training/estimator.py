"""Builds the `TPUEstimator`, with its own saving and logging left to Spanwise's hooks."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, NamedTuple

from spanwise.compat import tf
from spanwise.console import warn
from spanwise.devices import session_config
from spanwise.errors import InputError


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


def build_estimator(
    model_fn: Callable[..., Any],
    model_dir: Path,
    batch_size: int,
    seed: int,
    tpu: TpuAddress | None,
) -> tf.estimator.Estimator:
    config = tf.estimator.tpu.RunConfig(
        model_dir=str(model_dir),
        tf_random_seed=seed,
        session_config=session_config(),
        save_checkpoints_steps=None,
        save_checkpoints_secs=None,
        save_summary_steps=0,
        log_step_count_steps=None,
        **(_tpu_options(tpu) if tpu else {}),
    )
    return tf.estimator.tpu.TPUEstimator(
        model_fn=model_fn, config=config, use_tpu=tpu is not None, train_batch_size=batch_size
    )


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
