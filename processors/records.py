"""Features to a TFRecord file, and that file to batches."""

from __future__ import annotations

import os
from collections import Counter
from itertools import compress, islice
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from processors.examples import InputExample, InputFeatures
from processors.features import as_task, convert_example
from spanwise.compat import shape_of, tf
from spanwise.files import atomic_path
from spanwise.scoring.agreement import is_by_teacher
from spanwise.tasks.task import Task
from spanwise.text.document import Document
from spanwise.training.batching import FILLER, BatchPlan, WindowSizes
from tokenization import FullTokenizer

Shapes = Mapping[str, Tuple[Optional[int], int]]  # As in `Task.target_shapes`.

FEATURE_NAMES = ("input_ids", "input_mask", "segment_ids", "label_ids", "unit_mask")
REPEATS = "repeats"  # The weight of a window that stands for all its copies, as [1, 1].
_WINDOWS_AT_ONCE = 256


class _Record(NamedTuple):
    serialised: bytes
    pieces: int
    units: int
    is_taught: bool


def file_based_convert_examples_to_features(
    examples: Iterable[InputExample | Document],
    token_label_list: Sequence[str] | Task,
    max_seq_length: int,
    tokenizer: FullTokenizer,
    output_file: str | os.PathLike[str],
    *,
    log_text: bool = False,
    targets: Callable[[int, list[list[int]]], Sequence[Sequence[np.ndarray]]] | None = None,
    units: str = "char",
    merge: bool = False,
) -> WindowSizes:
    """Writes a record for each window, without its padding. The file is written atomically.

    Args:
        token_label_list, units: as for `convert_example`.
        targets: a teacher's, for some windows. It is given the number of units before them, and
            each one's label ids.
        merge: write one record, with its `REPEATS`, for windows that are equal, labels and all.
    """
    task = as_task(token_label_list)
    shapes = task.target_shapes(taught=bool(targets))
    windows = (
        (features, isinstance(example, Document) and is_by_teacher([example]))
        for index, example in enumerate(examples)
        for features in convert_example(
            index, example, task, max_seq_length, tokenizer, log_text=log_text, units=units
        )
    )

    def all_records() -> Iterator[_Record]:
        units_before = 0
        for pairs in iter(lambda: list(islice(windows, _WINDOWS_AT_ONCE)), []):
            chunk = [features for features, _ in pairs]
            label_ids = [list(compress(each.label_ids, each.unit_mask or ())) for each in chunk]
            floats = targets(units_before, label_ids) if targets else [f.targets for f in chunk]
            for (features, is_taught), own, labels in zip(pairs, floats, label_ids):
                serialised = _record(features, own, shapes).SerializeToString(deterministic=True)
                yield _Record(serialised, sum(features.input_mask), len(labels), is_taught)
                units_before += len(labels)

    piece_counts: list[int] = []
    unit_counts, taught = [], 0
    with atomic_path(Path(output_file)) as scratch, tf.io.TFRecordWriter(str(scratch)) as writer:
        for record in _merged(all_records()) if merge else all_records():
            writer.write(record.serialised)
            taught += record.is_taught and taught == len(piece_counts)
            piece_counts.append(record.pieces)
            unit_counts.append(record.units)
    return WindowSizes(np.array(piece_counts), np.array(unit_counts), taught)


def _merged(records: Iterable[_Record]) -> Iterator[_Record]:
    for record, count in Counter(records).items():
        example = tf.train.Example.FromString(record.serialised)
        # The count itself would let one stock phrase fill a whole step's clipped gradient.
        example.features.feature[REPEATS].float_list.value.append(count**0.5)
        yield record._replace(serialised=example.SerializeToString(deterministic=True))


def _record(features: InputFeatures, targets: Sequence[Any], shapes: Shapes) -> tf.train.Example:
    record, length = tf.train.Example(), sum(features.input_mask)
    for name in FEATURE_NAMES:
        record.features.feature[name].int64_list.value.extend(getattr(features, name)[:length])
    for (name, (rows, columns)), values in zip(shapes.items(), targets):
        placed = np.zeros((len(values) if rows else length, columns))  # Reading pads it.
        placed[slice(None) if rows else np.flatnonzero(features.unit_mask or ())] = values
        record.features.feature[name].float_list.value.extend(placed.ravel().tolist())
    return record


def file_based_input_fn_builder(
    input_file: str | os.PathLike[str],
    plan: BatchPlan,
    first_step: int | tf.Tensor = 0,
    static_shape: tuple[int, int] | None = None,
    *,
    replica: int = 0,
    lengths: Sequence[int] = (),
    target_shapes: Shapes | None = None,
    merged: bool = False,
) -> Callable[[dict[str, Any]], tf.data.Dataset]:
    """Returns an Estimator's `input_fn`, which yields a replica's batches from `first_step` on.

    Each feature is int32 `[batch, length]`, padded to the batch's longest window, to the next of
    the rising `lengths`, or to `static_shape`. `window`, `step` and `ends_step` are `[batch]`, so
    that a TPU can shard them. Each of `target_shapes` adds floats `[batch, rows, columns]`, and
    `merged` adds `REPEATS`. `params` may set `first_step` and `replica`.
    """
    shapes = {**(target_shapes or {}), **({REPEATS: (1, 1)} if merged else {})}

    def input_fn(params: dict[str, Any]) -> tf.data.Dataset:
        start, own = params.get("first_step", first_step), params.get("replica", replica)
        # The records are a few bytes a piece. Holding them all allows a full shuffle, and a
        # resumed run starts at its own batch without reading up to it.
        all_at_once = tf.data.TFRecordDataset(os.fspath(input_file)).batch(plan.window_count)
        records = tf.data.experimental.get_single_element(all_at_once)
        windows, bounds, steps, ends_step = map(
            tf.constant, (plan.windows, plan.bounds, plan.pass_steps, plan.ends_step)
        )
        integers = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)
        floats = tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True)
        specification = {**dict.fromkeys(FEATURE_NAMES, integers), **dict.fromkeys(shapes, floats)}

        @tf.autograph.experimental.do_not_convert  # Converting it would take seconds.
        def load_batch(pass_number: tf.Tensor) -> dict[str, tf.Tensor]:
            number = pass_number * plan.replicas + own
            chosen = windows[bounds[number] : bounds[number + 1]]
            serialised = tf.gather(records, tf.maximum(chosen, 0))
            parsed = tf.io.parse_example(serialised, specification)
            batch = {name: tf.cast(parsed[name], tf.int32) for name in FEATURE_NAMES}
            batch["unit_mask"] *= tf.cast(tf.not_equal(chosen, FILLER), tf.int32)[:, None]
            rows, longest = shape_of(batch["input_ids"])
            if static_shape or lengths:
                enough = tf.reduce_sum(tf.cast(tf.constant(lengths, tf.int32) < longest, tf.int32))
                rows, length = static_shape or (rows, tf.gather(lengths, enough))
                batch = {name: _pad_to(values, rows, length) for name, values in batch.items()}
            for name, (height, width) in shapes.items():
                height = height or shape_of(batch["input_ids"])[1]
                flat = _pad_to(parsed[name], rows, height * width)
                batch[name] = tf.reshape(flat, [rows, height, width])
            batch["window"] = _pad_to(chosen[:, None], rows, 1)[:, 0]
            batch["step"] = tf.fill([rows], tf.cast(steps[pass_number], tf.int32))
            batch["ends_step"] = tf.fill([rows], tf.cast(ends_step[pass_number], tf.int32))
            return batch

        passes = tf.data.Dataset.range(tf.gather(plan.first_passes, start), len(plan.ends_step))
        return passes.map(load_batch).prefetch(2)

    return input_fn


def _pad_to(values: tf.Tensor, rows: int | tf.Tensor, length: int | tf.Tensor) -> tf.Tensor:
    missing = tf.stack([rows, length]) - tf.shape(values)
    return tf.reshape(tf.pad(values, [[0, missing[0]], [0, missing[1]]]), [rows, length])
