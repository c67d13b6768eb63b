"""What a run is made of, and the order in which it is checked, claimed and trained."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable

from spanwise.compat import tf
from spanwise.console import say
from spanwise.devices import describe_device
from spanwise.encoders.backbones import Backbone, digest_files
from spanwise.files import write_json
from spanwise.formats import write_corpus
from spanwise.scoring import seen_index
from spanwise.store.model_folder import ModelInfo
from spanwise.store.run_folder import TEACHER_SCORES, RunFolder
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.training.batching import BatchPlan, WindowSizes
from spanwise.training.choices import backbone_flags, piece_budget
from spanwise.training.cluster import Cluster
from spanwise.training.data import TrainingData, digest_documents, report_fit
from spanwise.training.distillation import Teacher
from spanwise.training.distributed import DistributedTrainer
from spanwise.training.estimator import EstimatorTrainer, TpuAddress
from spanwise.training.loop import follow_the_chief, train_to_the_end
from spanwise.training.selection import ModelSelection
from spanwise.training.serving_graph import ServingGraph


@dataclass(frozen=True)
class Recipe:
    """The inputs, read and checked, and the functions that the script lends."""

    flags: Any
    data: TrainingData
    backbone: Backbone
    piece_map: PieceMap
    info: ModelInfo
    teacher: Teacher | None
    write_records: Callable[..., WindowSizes]  # (path, documents, a teacher's targets)
    build_input_fn: Callable[..., Callable[..., tf.data.Dataset]]  # (records, plan, step, replica)
    build_model_fn: Callable[..., Callable[..., Any]]  # (plan); without one, it can only predict.

    def settings(self) -> dict[str, Any]:
        """What must be the same for a run to resume."""
        shaping = ("labels", "units", "max_seq_length", "do_lower_case", "backbone", "head")
        terms = self.backbone.terms
        return {
            **{name: getattr(self.info, name) for name in shaping},
            **self.info.training,
            "training_data_digest": digest_documents(self.data.train),
            "initial_weights_digest": self.backbone.digest(),
            "vocabulary_digest": digest_files([self.backbone.vocab_file]),
            **({"term_list_digest": terms.digest()} if terms else {}),
            **(self.teacher.settings() if self.teacher else {}),
        }

    def origin(self) -> dict[str, Any]:
        """What `spanwise compare` and `review` need to know, but a resumed run may change."""
        corpus_digest = digest_documents(self.data.corpus.documents)
        return {"corpus_digest": corpus_digest, "flags": backbone_flags(self.flags)}

    def plan(self, records: Path, replicas: int = 1) -> BatchPlan:
        """Writes the training set as TFRecords, and plans every batch of the run."""
        flags, documents, targets = self.flags, self.data.train, None
        if self.teacher:
            labels, store = LabelSet(self.info.labels), records.with_name(TEACHER_SCORES)
            lessons = self.teacher.teach(documents, labels, store, flags.predict_batch_size)
            documents, targets = lessons.documents, lessons.targets
        return BatchPlan(
            self.write_records(records, documents, targets),
            flags.train_batch_size,
            flags.num_train_epochs,
            flags.seed,
            flags.gradient_accumulation_steps,
            max_pieces=piece_budget(flags, self.info.backbone["model_type"]),
            replicas=replicas,
        )


def train_as_chief(run: RunFolder, recipe: Recipe, cluster: Cluster) -> None:
    flags, data, settings = recipe.flags, recipe.data, recipe.settings()
    run.check_resumable(settings)
    report_fit(data, recipe.piece_map, flags.max_seq_length)
    graph = ServingGraph(recipe.build_model_fn(None), flags.seed)
    recipe.backbone.check(graph.shapes)
    info = replace(recipe.info, parameters=graph.parameter_count)
    tpu = TpuAddress.from_flags(flags)
    machines = f" on each of {cluster.machines} machines" if cluster.jobs else ""
    say(
        f"Training {info.backbone['model_type']} with the {info.head['name']} head "
        f"({info.parameters:,} parameters, {len(info.labels)} labels, "
        f"{'lower-cased' if info.do_lower_case else 'cased'}) on "
        f"{'a TPU' if tpu else describe_device(cluster.devices)}{machines}, "
        f"with TensorFlow {tf.__version__}."
    )

    with run.locked():
        run.claim(settings, recipe.origin())
        write_json(run.seen_index, seen_index(data.train))
        if data.dev_is_held_out:
            write_corpus(data.dev, run.held_out_dev, "jsonl")
        plan = recipe.plan(run.records, cluster.replicas)
        patience = flags.early_stopping_patience
        train = partial(
            train_to_the_end,
            run,
            plan=plan,
            initial_weights=partial(graph.initial_weights, recipe.backbone, info.labels),
            selection=ModelSelection(
                run, graph, info, recipe.piece_map, data.dev, flags.eval_batch_size, patience
            ),
            save_every=flags.save_checkpoints_steps,
            keep=flags.keep_checkpoint_max,
            on_tpu=tpu is not None,
        )
        if cluster.is_distributed:
            _train_together(recipe, settings, run.records, plan, cluster, train)
        else:
            model_fn = recipe.build_model_fn(plan)
            input_fn_from = partial(recipe.build_input_fn, run.records, plan)
            train(EstimatorTrainer(model_fn, input_fn_from, run.checkpoints, plan, flags, tpu))
    graph.close()


def train_as_worker(recipe: Recipe, cluster: Cluster) -> None:
    """Needs no folder in common with the chief, which sends it the weights."""
    with tempfile.TemporaryDirectory(prefix="spanwise-") as scratch:
        records = Path(scratch) / "train.tf_record"
        plan = recipe.plan(records, cluster.replicas)
        _train_together(recipe, recipe.settings(), records, plan, cluster, follow_the_chief)


def _train_together(
    recipe: Recipe,
    settings: dict[str, Any],
    records: Path,
    plan: BatchPlan,
    cluster: Cluster,
    train: Callable[[DistributedTrainer], None],
) -> None:
    input_fn_of = partial(recipe.build_input_fn, records, plan)
    trainer = DistributedTrainer(
        cluster, recipe.build_model_fn(plan), input_fn_of, recipe.flags.seed
    )
    with trainer.connected([settings, plan.bounds.tolist(), tf.__version__]):
        train(trainer)
