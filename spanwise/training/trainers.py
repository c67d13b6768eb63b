"""A machine's part in a run. The chief keeps the run folder; any other is a worker."""

from __future__ import annotations

import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from spanwise.compat import tf
from spanwise.console import say
from spanwise.devices import describe_device, has_quick_bfloat16
from spanwise.errors import tr
from spanwise.files import write_json
from spanwise.formats import write_corpus
from spanwise.inference.tensorflow_backend import require_plain_path
from spanwise.store.run_folder import RunFolder
from spanwise.tasks.entities.swapping import swapped
from spanwise.tasks.task import Teaching
from spanwise.text.pieces import PieceMap
from spanwise.text.units import size_of
from spanwise.training.batching import BatchPlan
from spanwise.training.cluster import Cluster
from spanwise.training.data import report_fit
from spanwise.training.deadline import Deadline
from spanwise.training.distributed import DistributedTrainer
from spanwise.training.estimator import EstimatorTrainer
from spanwise.training.job import Job
from spanwise.training.loop import follow_the_chief, train_to_the_end
from spanwise.training.selection import ModelSelection
from spanwise.training.serving_graph import ServingGraph

Function = Callable[..., Any]  # An Estimator's `model_fn` or `input_fn`.


class Trainer:
    """Without a `selection` it is a worker, to which the chief sends the weights."""

    def __init__(
        self, job: Job, cluster: Cluster, run: RunFolder, selection: ModelSelection | None = None
    ) -> None:
        self._job, self._cluster, self._run, self._selection = job, cluster, run, selection
        self.records = run.records
        dev_units = sum(size_of(each.text) for each in job.data.dev)
        self._deadline = Deadline(job.settings.training.max_minutes, dev_units)

    def teaching(self) -> Teaching:
        """The text to write as records: with a teacher, once that has read it."""
        job, documents = self._job, self._job.data.train.documents
        training = job.settings.training
        if training.swap_mentions:
            documents = [*documents, *swapped(documents, training.swap_mentions, training.seed)]
        if not job.teacher:
            return Teaching(documents)
        return job.teacher.teach(job.task, documents, self._run.teacher_scores)

    def train(self, plan: BatchPlan, model_fn: Function, input_fn: Function) -> None:
        job, settings, selection = self._job, self._job.settings, self._selection
        train: Callable[[Any], None] = follow_the_chief
        if selection:
            weights = partial(selection.graph.initial_weights, job.backbone)
            train = partial(
                train_to_the_end, self._run, plan, weights, selection, settings, self._deadline
            )
        if not self._cluster.is_distributed:
            train(EstimatorTrainer(model_fn, input_fn, self._run.checkpoints, plan, settings))
            return
        together = DistributedTrainer(self._cluster, model_fn, input_fn, settings.training.seed)
        with together.connected([job.identity(), plan.bounds.tolist(), tf.__version__]):
            train(together)


@contextmanager
def open_trainer(
    job: Job, cluster: Cluster, piece_map: PieceMap, serving_fn: Function
) -> Iterator[Trainer]:
    """Checks and claims the run folder. `serving_fn` is a `model_fn` that need only predict."""
    if not cluster.is_chief:
        with tempfile.TemporaryDirectory(prefix="spanwise-") as scratch:
            yield Trainer(job, cluster, RunFolder(Path(scratch)))
        return
    settings, data, identity = job.settings, job.data, job.identity()
    run = RunFolder(settings.actions.output_dir)
    require_plain_path(run.path)
    run.check_resumable(identity)
    report_fit(job.task, data.train, piece_map, job.info.max_seq_length)
    with closing(ServingGraph(serving_fn, settings.training.seed)) as graph:
        job.backbone.check(graph.shapes)
        info = replace(job.info, parameters=graph.parameter_count)
        machines = tr(" on each of {} machines", cluster.machines) if cluster.jobs else ""
        say(
            "Training {} with the {} head "
            "({:,} parameters, {} labels, "
            "{}) on "
            "{}"
            "{}, with TensorFlow {}.",
            info.backbone["model_type"],
            info.head["name"],
            info.parameters,
            len(info.labels),
            tr("lower-cased" if info.do_lower_case else "cased"),
            tr("a TPU") if settings.devices.has_tpu else describe_device(cluster.devices),
            machines,
            tf.__version__,
        )
        if settings.devices.bfloat16 and not has_quick_bfloat16():
            say("--bfloat16 needs tf2 and a CPU with AVX512-BF16, so this run is in float32.")
        with run.locked():
            run.claim(identity, job.origin())
            write_json(run.seen_index, job.seen())
            write_corpus(data.dev, run.dev_file(data.dev_is_held_out), "jsonl")
            selection = ModelSelection(run, graph, replace(job, info=info), piece_map)
            yield Trainer(job, cluster, run, selection)
