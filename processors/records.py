"""Features to a TFRecord file, and that file to batches."""

from __future__ import annotations

import os
from dataclasses import fields
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

import numpy as np

from processors.examples import InputExample, InputFeatures
from processors.features import convert_example
from spanwise.compat import shape_of, tf
from spanwise.files import atomic_path
from spanwise.training.batching import FILLER, BatchPlan, WindowSizes
from tokenization import FullTokenizer

FEATURE_NAMES = tuple(field.name for field in fields(InputFeatures))


def file_based_convert_examples_to_features(
    examples: Iterable[InputExample],
    token_label_list: Sequence[str],
    max_seq_length: int,
    tokenizer: FullTokenizer,
    output_file: str | os.PathLike[str],
    *,
    log_text: bool = False,
) -> WindowSizes:
    """Writes a record for each window, without its padding. The file is written atomically."""
    pieces, units = [], []
    with atomic_path(Path(output_file)) as scratch, tf.io.TFRecordWriter(str(scratch)) as writer:
        for index, example in enumerate(examples):
            for features in convert_example(
                index, example, token_label_list, max_seq_length, tokenizer, log_text=log_text
            ):
                pieces.append(sum(features.input_mask))
                units.append(sum(features.unit_mask or ()))
                record = tf.train.Example()
                for name in FEATURE_NAMES:
                    values = getattr(features, name)[: pieces[-1]]
                    record.features.feature[name].int64_list.value.extend(values)
                writer.write(record.SerializeToString(deterministic=True))
    return WindowSizes(np.array(pieces), np.array(units))


def file_based_input_fn_builder(
    input_file: str | os.PathLike[str],
    plan: BatchPlan,
    first_step: int | tf.Tensor = 0,
    static_shape: tuple[int, int] | None = None,
    *,
    replica: int = 0,
    lengths: Sequence[int] = (),
) -> Callable[[dict[str, Any]], tf.data.Dataset]:
    """Returns an Estimator's `input_fn`, which yields a replica's batches from `first_step` on.

    Each feature is int32 `[batch, length]`, padded to the batch's longest window, to the next of
    the rising `lengths`, or to `static_shape`. `window`, `step` and `ends_step` are `[batch]`, so
    that a TPU can shard them.
    """

    def input_fn(params: dict[str, Any]) -> tf.data.Dataset:
        del params  # The plan has fixed the batch size.
        # The records are a few bytes a piece. Holding them all allows a full shuffle, and a
        # resumed run starts at its own batch without reading up to it.
        all_at_once = tf.data.TFRecordDataset(os.fspath(input_file)).batch(plan.window_count)
        records = tf.data.experimental.get_single_element(all_at_once)
        windows, bounds, steps, ends_step = map(
            tf.constant, (plan.windows, plan.bounds, plan.pass_steps, plan.ends_step)
        )
        specification = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)

        @tf.autograph.experimental.do_not_convert  # Converting it would take seconds.
        def load_batch(pass_number: tf.Tensor) -> dict[str, tf.Tensor]:
            number = pass_number * plan.replicas + replica
            chosen = windows[bounds[number] : bounds[number + 1]]
            serialised = tf.gather(records, tf.maximum(chosen, 0))
            parsed = tf.io.parse_example(serialised, dict.fromkeys(FEATURE_NAMES, specification))
            batch = {name: tf.cast(values, tf.int32) for name, values in parsed.items()}
            batch["unit_mask"] *= tf.cast(tf.not_equal(chosen, FILLER), tf.int32)[:, None]
            rows, longest = shape_of(batch["input_ids"])
            if static_shape or lengths:
                enough = tf.reduce_sum(tf.cast(tf.constant(lengths, tf.int32) < longest, tf.int32))
                rows, length = static_shape or (rows, tf.gather(lengths, enough))
                batch = {name: _pad_to(values, rows, length) for name, values in batch.items()}
            batch["window"] = _pad_to(chosen[:, None], rows, 1)[:, 0]
            batch["step"] = tf.fill([rows], tf.cast(steps[pass_number], tf.int32))
            batch["ends_step"] = tf.fill([rows], tf.cast(ends_step[pass_number], tf.int32))
            return batch

        passes = tf.data.Dataset.range(
            tf.gather(plan.first_passes, first_step), len(plan.ends_step)
        )
        return passes.map(load_batch).prefetch(2)

    return input_fn


def _pad_to(values: tf.Tensor, rows: int | tf.Tensor, length: int | tf.Tensor) -> tf.Tensor:
    missing = tf.stack([rows, length]) - tf.shape(values)
    return tf.reshape(tf.pad(values, [[0, missing[0]], [0, missing[1]]]), [rows, length])
