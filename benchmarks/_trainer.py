"""What the training benchmarks share: the script's own graph, stepped by hand, and samples."""

from __future__ import annotations

import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, Dict, List, Sequence

import numpy as np

import run_sequence_labeling as script
from processors import file_based_convert_examples_to_features
from processors.splits import Splits
from spanwise.compat import tf
from spanwise.devices import session_config
from spanwise.formats import find_split, read_corpus, write_corpus
from spanwise.inference.arrays import batch_rows
from spanwise.layers.signals import published
from spanwise.store.model_folder import INPUTS
from spanwise.text.document import Document, Relation, Span
from spanwise.training.allocator import keep_freed_memory
from spanwise.training.hooks import InitialWeightsHook
from spanwise.training.serving_graph import ServingGraph
from tokenization import FullTokenizer

__all__ = ["Step", "Trainer", "full_windows", "real_pieces", "script", "training_documents"]

Batch = Dict[str, np.ndarray]
Step = List[Batch]  # One update of the weights.
_STATUSES = ("affirmed", "negated")
_TRACED = tf.RunOptions(trace_level=tf.RunOptions.SOFTWARE_TRACE)


def training_documents(corpus: Path, count: int | None = None) -> list[Document]:
    """All, or `count` at evenly spaced ranks of length, so that their lengths are the corpus's."""
    documents = read_corpus(find_split(corpus, "train") or corpus).documents
    if count is None:
        return documents
    documents.sort(key=lambda document: len(document.text))
    return [documents[int((index + 0.5) * len(documents) / count)] for index in range(count)]


def full_windows(flags: Sequence[str]) -> list[Document]:
    """A step's worth of text that fills every window to the last piece, with 31 tags.

    Every eighth piece is an entity, with an attribute and a relation for the tasks that learn them.
    """
    _parse(flags)
    length = script.FLAGS.max_seq_length - 2
    rows = script.FLAGS.train_batch_size * script.FLAGS.gradient_accumulation_steps
    random, documents = np.random.RandomState(0), []
    for row in range(rows):
        spans = tuple(
            Span(2 * at, 2 * at + 1, f"T{row % 15}", attributes={"status": _STATUSES[row % 2]})
            for at in range(0, length, 8)
        )
        relations = tuple(Relation(*pair, "R") for pair in zip(spans[::2], spans[1::2]))
        text = " ".join(random.choice(list("abcdeimo"), length))
        documents.append(Document(text, spans, relations=relations))
    return documents


def _parse(flags: Sequence[str]) -> None:
    script.FLAGS.unparse_flags()
    script.FLAGS(["benchmark", *flags])


class Trainer:
    """The batches and the graph that these flags would train with. `steps` is the first epoch."""

    def __init__(
        self, flags: Sequence[str], documents: Sequence[Document], on_cpu: bool = False
    ) -> None:
        keep_freed_memory()
        config = session_config()
        if on_cpu:
            config.device_count["GPU"] = 0
        with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default():
            data, records = Path(folder, "data.jsonl"), Path(folder, "train.tf_record")
            write_corpus(documents, data, "jsonl")
            _parse(
                [
                    *flags,
                    f"--train_file={data}",
                    f"--dev_file={data}",
                    f"--output_dir={folder}",
                    "--do_train",
                ]
            )
            settings = script.read_settings()
            job = script.prepare(settings, Splits(settings, script.PROCESSORS))
            self.info = info = job.info
            tokenizer = FullTokenizer(job.backbone.vocab_file, info.do_lower_case)
            self.piece_map = tokenizer.piece_map
            sizes = file_based_convert_examples_to_features(
                *(documents, job.task, info.max_seq_length, tokenizer, records),
                units=info.units,
                merge=settings.training.merge_repeats,
            )
            plan = job.plan(sizes)
            tf.train.create_global_step()
            input_fn = script.build_input_fn(job, plan, records)
            batches = tf.data.make_initializable_iterator(input_fn({}))
            self._features = batches.get_next()
            mode = tf.estimator.ModeKeys.TRAIN
            specification = script.build_model_fn(job, plan)(self._features, None, mode, {})
            self._fetches = {"loss": specification.loss, **published()}
            self._train = specification.train_op
            self._session = tf.Session(config=config)
            self._session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
            self._session.run(batches.initializer)
            passes = np.diff(plan.first_passes[: min(plan.steps_per_epoch, plan.step_count) + 1])
            self.steps: list[Step] = [
                [self._session.run(self._features) for _ in range(count)] for count in passes
            ]
        self._dev = ServingGraph(script.build_model_fn(job))
        self._dev_batch_size = settings.actions.eval_batch_size
        weights = self._dev.initial_weights(job.backbone)
        InitialWeightsHook(lambda: weights).after_create_session(self._session, None)
        self.scalars: dict[str, float] = {}  # Of the last batch: its loss, the gradient's norm.

    def time(self, step: Step, **options: Any) -> float:
        """Trains on a step, and returns the seconds that it took."""
        started = time.perf_counter()
        for batch in step:
            feeds = {self._features[name]: values for name, values in batch.items()}
            self.scalars = self._session.run([self._fetches, self._train], feeds, **options)[0]
        return time.perf_counter() - started

    def peak_bytes(self, step: Step) -> int:
        """The most that the process's allocator held, in this step or in scoring a dev batch.

        That includes Adam's state and the dev graph's weights, as in any epoch but the first.
        A CPU's allocator counts only with TF_CPU_ALLOCATOR_USE_BFC=true, which is the GPU's kind.
        """
        session, trace = self._dev._session, tf.RunMetadata()
        session.run([each.initializer for each in session.graph.get_collection("variables")])
        operations = self._trace(step)
        rows = np.zeros(batch_rows(self.info.max_seq_length, self._dev_batch_size), int)
        feeds = {f"{name}:0": step[0][name][rows] for name in INPUTS}
        session.run([f"{name}:0" for name in self.info.arrays], feeds, _TRACED, trace)
        return max(
            # What was in use as an operation ended, and what it had borrowed until then.
            int(use.allocator_bytes_in_use + use.peak_bytes - use.live_bytes)
            for operation in [*operations, *_operations(trace)]
            for use in operation.memory
        )

    def shares_of_time(self, step: Step) -> dict[str, float]:
        """By type of operation. Some run side by side, so these are shares of their sum."""
        microseconds: Counter[str] = Counter()
        for operation in self._trace(step):
            kind = re.search(r"= (\w+)\(", operation.timeline_label)
            microseconds[kind.group(1) if kind else "other"] += operation.all_end_rel_micros
        total = sum(microseconds.values())
        return {kind: spent / total for kind, spent in microseconds.most_common()}

    def close(self) -> None:
        self._session.close()
        self._dev.close()

    def _trace(self, step: Step) -> list[Any]:
        operations = []
        for batch in step:
            trace = tf.RunMetadata()
            self.time([batch], options=_TRACED, run_metadata=trace)
            operations += _operations(trace)
        return operations


def _operations(trace: tf.RunMetadata) -> list[Any]:
    return [each for device in trace.step_stats.dev_stats for each in device.node_stats]


def real_pieces(step: Step) -> int:
    return int(sum(batch["input_mask"].sum() for batch in step))
