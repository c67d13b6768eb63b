"""Trains, evaluates, predicts with and exports a named-entity recogniser.

    run_sequence_labeling.py --do_train --do_eval --data_dir=data --output_dir=output/first \\
        --init_checkpoint=google-bert/bert-base-chinese

docs/training.md explains training, and configs/ holds flag files.
"""

from __future__ import annotations

import contextlib
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from absl import flags

import modeling
import optimization
import processors
import tokenization
from processors.records import REPEATS
from processors.splits import Splits
from spanwise.compat import shape_of, tf
from spanwise.devices import has_quick_bfloat16
from spanwise.encoders.backbones import BACKBONE_SCOPES, lower_scopes
from spanwise.encoders.families import FAMILIES
from spanwise.errors import InputError, tr
from spanwise.export import check_formats, export_model, export_unasked
from spanwise.formats.flags import READING_FLAGS
from spanwise.inference import evaluation
from spanwise.layers.dropout import Dropout
from spanwise.layers.heads import HEADS
from spanwise.layers.replicas import sum_over_replicas
from spanwise.layers.signals import publish
from spanwise.messages import worded
from spanwise.settings import Settings
from spanwise.store.model_folder import EMISSIONS, ModelFolder
from spanwise.store.prediction_folder import require_replaceable
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import TASKS, find_task
from spanwise.tasks.base import FittedTask
from spanwise.tasks.task import Task
from spanwise.text.document import Document
from spanwise.text.labels import MODEL_SCHEMES
from spanwise.text.rules import LINE_BREAK_RULES
from spanwise.text.units import UNIT_KINDS
from spanwise.training import text_rules
from spanwise.training.auto.run import AutoRun
from spanwise.training.batching import BatchPlan
from spanwise.training.cluster import Cluster
from spanwise.training.earlier import EarlierModel
from spanwise.training.fitting import FittingJob
from spanwise.training.flag_files import with_shipped_configs
from spanwise.training.job import Job, prepare_job
from spanwise.training.launch import launch
from spanwise.training.memory import CPU_PIECE_BUDGET, train_in_memory
from spanwise.training.own_teacher import with_own_teacher
from spanwise.training.trainers import open_trainer
from spanwise.training.weak.importing import import_tagger
from spanwise.training.weak.rounds import taught_sets

__all__ = ["FLAGS", "PROCESSORS", "main", "model_fn_builder"]

FLAGS = flags.FLAGS
PROCESSORS: dict[str, type[processors.DataProcessor]] = {
    "sequence_labeling": processors.Sequence_Labeling_Processor,
}

# Each flag has a field in spanwise/settings.py, which marks what it decides.

# What to do.
flags.DEFINE_string("output_dir", None, "The folder of the run. A used one resumes.")
flags.DEFINE_bool("do_train", False, "Train, and keep the best model on dev in OUTPUT_DIR/model.")
flags.DEFINE_bool("do_eval", False, "Score the best model on the dev set.")
flags.DEFINE_bool("do_predict", False, "Tag the test set, and score it if it has labels.")
flags.DEFINE_bool("do_export", None, "Export the best model into its folder, as training does.")
flags.DEFINE_bool("do_import", False, "Make OUTPUT_DIR a model of --init_checkpoint's classifier.")
flags.DEFINE_list("export_formats", None, "Of onnx, onnx_int8, transformers; by default what pays.")
flags.DEFINE_bool("auto", False, "Let the data choose the recipe, and make OUTPUT_DIR/fast too.")
flags.DEFINE_float("time_budget", 60, "The minutes that --auto may take.")
flags.DEFINE_list("auto_shares", None, "What an --auto run had time for, to repeat it.")

# The data.
flags.DEFINE_string("learn", "entities", tr("The task: {}, or an installed one.", ", ".join(TASKS)))
flags.DEFINE_string("task_name", "sequence_labeling", "The processor, from PROCESSORS.")
flags.DEFINE_string("data_dir", None, "A folder that holds train, dev and test.")
flags.DEFINE_string("train_file", None, "A file or folder, instead of DATA_DIR/train.")
flags.DEFINE_string("dev_file", None, "A file or folder, instead of DATA_DIR/dev.")
flags.DEFINE_string("test_file", None, "A file or folder, instead of DATA_DIR/test.")
flags.DEFINE_string("label_file", None, "A label per line, or a JSON map from label to id.")
flags.DEFINE_string("code_file", None, "For --learn=codes: a table of codes and their names.")
flags.DEFINE_enum("tag_scheme", None, list(MODEL_SCHEMES), "The model's own tags; by default bio.")
flags.DEFINE_enum("units", None, UNIT_KINDS, "What gets a tag in raw text; by default inferred.")
flags.DEFINE_bool("fold_text", True, "Read other widths and traditional characters as one.")
flags.DEFINE_enum(
    "line_breaks", None, LINE_BREAK_RULES, "Whether they end an entity. It is learnt."
)
flags.DEFINE_bool("log_text", False, "Log the pieces and labels of the first five examples.")

# How the data is read, such as --text_column and --encoding. The commands have the same flags.
for _flag in READING_FLAGS:
    if _flag.choices:
        flags.DEFINE_enum(_flag.script_name, _flag.default, list(_flag.choices), _flag.help)
    elif _flag.default is False:
        flags.DEFINE_bool(_flag.script_name, False, _flag.help)
    elif _flag.is_repeatable:
        flags.DEFINE_multi_string(_flag.script_name, None, _flag.help)
    else:
        flags.DEFINE_string(_flag.script_name, None, _flag.help)

# The backbone.
flags.DEFINE_string(
    "init_checkpoint",
    None,
    "A TensorFlow checkpoint, a Hugging Face folder, a hub name, or an earlier run's model.",
)
flags.DEFINE_enum("backbone", None, [*FAMILIES, "word2vec"], "By default the checkpoint's.")
flags.DEFINE_string("bert_config_file", None, "By default the one beside the checkpoint.")
flags.DEFINE_string("vocab_file", None, "By default the one beside the checkpoint.")
flags.DEFINE_bool("do_lower_case", None, "By default inferred from the vocabulary.")
flags.DEFINE_integer("max_seq_length", 128, "The window in pieces. Longer texts take several.")
flags.DEFINE_integer("num_layers", None, "Use only the encoder's first N layers.")
flags.DEFINE_bool("freeze_backbone", False, "Train the head alone.")
flags.DEFINE_integer("freeze_layers", None, "Do not train the embeddings and the first N layers.")
flags.DEFINE_bool("reference_encoder", False, "Use bert-tensorflow's padded encoder (tf1 only).")
flags.DEFINE_string("word2vec_file", None, "Text or binary vectors; by default they are trained.")
flags.DEFINE_string(
    "unlabelled_file", None, "More text, for word2vec to train on or a teacher to tag."
)
flags.DEFINE_integer("embedding_size", None, "word2vec's dimensions: 100, or the vector file's.")
flags.DEFINE_integer("word2vec_epochs", 10, "word2vec's passes over the text.")
flags.DEFINE_bool("bigrams", False, "Give word2vec a vector for each pair of neighbours too.")
flags.DEFINE_string("term_file", None, "Terms and their types, as a hint to a word2vec model.")

# The head.
_HEAD = modeling.HeadConfig()
flags.DEFINE_enum("head", _HEAD.name, list(HEADS), "What stands on the backbone.")
flags.DEFINE_float("dropout", _HEAD.dropout, "Dropout before and after the head's layers.")
flags.DEFINE_integer("lstm_units", _HEAD.lstm_units, "The BiLSTM's size in each direction.")
flags.DEFINE_integer("attention_size", _HEAD.attention_size, "The width of the head's attention.")
flags.DEFINE_integer("idcnn_filters", _HEAD.idcnn_filters, "The width of the IDCNN.")
flags.DEFINE_integer("idcnn_blocks", _HEAD.idcnn_blocks, "How often the IDCNN's block is applied.")

# Training.
flags.DEFINE_float("num_train_epochs", 3.0, "Passes over the training set.")
flags.DEFINE_integer("train_batch_size", 32, "Windows in a training batch.")
flags.DEFINE_integer("gradient_accumulation_steps", 1, "Batches in one update of the weights.")
flags.DEFINE_bool("merge_repeats", False, "Run equal windows once in an epoch, with more weight.")
flags.DEFINE_integer("swap_mentions", 0, "Add N copies of the training set, with other mentions.")
flags.DEFINE_integer("eval_batch_size", 8, "Windows in a batch of the dev set.")
flags.DEFINE_integer("predict_batch_size", 8, "Windows in a batch of the test set.")
flags.DEFINE_float("learning_rate", 5e-5, "The transformer's peak rate.")
flags.DEFINE_float("head_learning_rate", 1e-3, "The peak rate of all else, word2vec included.")
flags.DEFINE_float("warmup_proportion", 0.1, "The share of steps in which the rates rise.")
flags.DEFINE_float("weight_decay", 0.01, "Decoupled decay of all but biases and layer norms.")
flags.DEFINE_bool("adam_bias_correction", True, "On as in PyTorch; off is Google's optimizer.")
flags.DEFINE_integer("seed", 42, "Decides initial weights, batch order and dropout.")
flags.DEFINE_integer("early_stopping_patience", 0, "Stop after N epochs with no better dev F1.")
flags.DEFINE_float("max_minutes", 0, "End by then, or at once if it would take far longer.")
flags.DEFINE_integer("save_checkpoints_steps", 1000, "Steps between checkpoints, besides epochs'.")
flags.DEFINE_integer("keep_checkpoint_max", 2, "How many checkpoints to keep; 0 keeps all.")
flags.DEFINE_bool("drop_doubtful", False, "Leave out entities too unlikely to raise F1.")

# Distilling.
flags.DEFINE_multi_string("teacher", None, "A model, terms:FILE or any step. It may be repeated.")
flags.DEFINE_integer("teacher_rounds", 1, "From a step: each further round learns from the last.")
flags.DEFINE_string("teacher_checkpoint", None, "Train a teacher first: this, beside word2vec.")
flags.DEFINE_float("teacher_weight", 0.5, "The teacher's share of the target on labelled text.")

# Memory and devices.
flags.DEFINE_integer(
    "max_batch_pieces",
    None,
    tr(
        "A larger step is run in parts, with the same update. By default a transformer takes what "
        "fits the GPU, or {} on a CPU; 0 is no limit.",
        CPU_PIECE_BUDGET,
    ),
)
flags.DEFINE_bool("recompute", False, "Run each encoder layer twice, and hold far less of it.")
flags.DEFINE_bool("mixed_precision", False, "The encoder's products in float16, for a GPU.")
flags.DEFINE_bool("bfloat16", False, "The encoder's products in bfloat16, if the CPU has it.")
flags.DEFINE_bool("use_xla", False, "Compile the model with XLA, on batches padded to few lengths.")
flags.DEFINE_integer("num_devices", 1, "How many of this machine's GPUs share each step.")

# TPUs.
flags.DEFINE_bool("use_tpu", False, "Train a graph with static shapes, on a TPU if one is named.")
flags.DEFINE_string("tpu_name", None, "A Cloud TPU's name or grpc:// address.")
flags.DEFINE_string("tpu_zone", None, "The TPU's zone.")
flags.DEFINE_string("gcp_project", None, "The TPU's project.")
flags.DEFINE_string("master", None, "A TensorFlow master's address, instead of --tpu_name.")
flags.DEFINE_integer("num_tpu_cores", 8, "How many TPU cores to use.")
flags.DEFINE_integer("iterations_per_loop", 1000, "Steps that a TPU makes in one call.")

_CONFIGS = Path(__file__).resolve().parent / "configs"
_XLA_LENGTH_STEP = 32  # XLA compiles anew for each shape.


def model_fn_builder(
    bert_config: modeling.BertConfig,
    task: Task,
    head_config: modeling.HeadConfig,
    optimizer: Callable[..., tf.Operation],
    *,
    units_per_step: float,
    seed: int = 0,
    accumulate: bool = False,
    freeze_backbone: bool = False,
    use_tpu: bool = False,
    reference_length: int | None = None,
    recompute: bool = False,
    mixed_precision: bool = False,
    use_xla: bool = False,
    bfloat16: bool = False,
    freeze_layers: int = 0,
) -> Callable[..., tf.estimator.tpu.TPUEstimatorSpec]:
    """Returns a `TPUEstimator`'s `model_fn`.

    Args:
        optimizer: `optimization.create_optimizer`, with its rates and steps bound.
        units_per_step: the mean over an epoch. Batches group similar lengths, so dividing by a
            batch's own count would make a unit of a short sentence outweigh one of a long one.
    """
    frozen = BACKBONE_SCOPES if freeze_backbone else lower_scopes(freeze_layers)

    def model_fn(
        features: Mapping[str, tf.Tensor], labels: None, mode: str, params: Mapping[str, Any]
    ) -> tf.estimator.tpu.TPUEstimatorSpec:
        is_training = mode == tf.estimator.ModeKeys.TRAIN
        input_ids = features["input_ids"]
        dropout = None
        if is_training:
            dropout = Dropout(True, seed, features["step"][0], features["window"])
        targets = [features[name] for name in task.target_shapes(taught=True) if name in features]
        if not targets:  # The loss is built for prediction too, as it may own variables.
            targets = [
                tf.zeros([shape_of(input_ids)[0], rows or shape_of(input_ids)[1], columns])
                for rows, columns in task.target_shapes(taught=False).values()
            ]
        compiled = use_xla and is_training
        with tf.xla.experimental.jit_scope() if compiled else contextlib.nullcontext():
            output = modeling.create_model(
                bert_config,
                is_training,
                input_ids,
                features["input_mask"],
                features.get("segment_ids", tf.zeros_like(input_ids)),
                features.get("label_ids", tf.zeros_like(input_ids)),
                len(task.labels),
                use_one_hot_embeddings=use_tpu and is_training,
                task=task,
                unit_mask=features["unit_mask"],
                head_config=head_config,
                dropout=dropout,
                static_shapes=(use_tpu or use_xla) and is_training,
                reference_length=reference_length,
                recompute=recompute and is_training,
                mixed_precision=mixed_precision and is_training,
                targets=targets,
                bfloat16=bfloat16 and is_training,
            )
        if not is_training:
            # Annotations are made and scored over whole documents, outside the graph.
            predictions = {EMISSIONS: output.logits, **output.further_arrays}
            return tf.estimator.tpu.TPUEstimatorSpec(mode, predictions, output.loss)

        own_loss = tf.reduce_sum(output.per_token_loss)
        own_units = tf.cast(tf.reduce_sum(features["unit_mask"]), tf.float32)
        loss, units = sum_over_replicas([own_loss, own_units])
        publish(units=units)
        if REPEATS in features:
            own_loss = tf.reduce_sum(output.per_token_loss * features[REPEATS][:, 0])
        train_op = optimizer(
            own_loss / units_per_step,
            variables=[v for v in tf.trainable_variables() if not v.name.startswith(frozen)],
            ends_step=features["ends_step"][0] > 0 if accumulate else None,
        )
        mean_loss = loss / tf.maximum(units, 1.0)
        return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=mean_loss, train_op=train_op)

    return model_fn


def build_model_fn(job: Job, plan: BatchPlan | None = None) -> Callable[..., Any]:
    """Without a plan, it can only predict."""
    encoder, training, devices = job.settings.encoder, job.settings.training, job.settings.devices
    steps = plan.step_count if plan else 1
    optimizer = partial(
        optimization.create_optimizer,
        init_lr=training.learning_rate,
        num_train_steps=steps,
        num_warmup_steps=int(steps * training.warmup_proportion),
        use_tpu=devices.use_tpu,
        head_learning_rate=training.head_learning_rate,
        bias_correction=training.adam_bias_correction,
        weight_decay=training.weight_decay,
        scale_loss=devices.mixed_precision,
    )
    return model_fn_builder(
        modeling.BertConfig.from_dict(job.info.backbone),
        job.task,
        modeling.HeadConfig(**job.info.head),
        optimizer,
        units_per_step=plan.units_per_step if plan else 1.0,
        seed=training.seed,
        accumulate=plan.accumulates if plan else False,
        freeze_backbone=encoder.freeze_backbone,
        use_tpu=devices.use_tpu,
        reference_length=encoder.max_seq_length if encoder.reference_encoder else None,
        recompute=devices.recompute,
        mixed_precision=devices.mixed_precision,
        use_xla=devices.use_xla,
        bfloat16=devices.bfloat16 and has_quick_bfloat16(),
        freeze_layers=encoder.freeze_layers or 0,
    )


def build_input_fn(job: Job, plan: BatchPlan, records: Path) -> Callable[..., tf.data.Dataset]:
    settings, longest = job.settings, job.info.max_seq_length
    xla_lengths = [*range(_XLA_LENGTH_STEP, longest, _XLA_LENGTH_STEP), longest]
    tpu_shape = (settings.training.train_batch_size, longest)
    return processors.file_based_input_fn_builder(
        records,
        plan,
        static_shape=tpu_shape if settings.devices.use_tpu else None,
        lengths=xla_lengths if settings.devices.use_xla else (),
        target_shapes=job.task.target_shapes(taught=job.teacher is not None),
        merged=settings.training.merge_repeats,
    )


def prepare(settings: Settings, splits: Splits) -> Job:
    settings, earlier = text_rules.as_resumed(settings), EarlierModel.named_by(settings)
    settings = earlier.continued(settings) if earlier else settings
    settings.check_needs()
    train = splits.read("train", settings.data.units or (earlier.info.units if earlier else None))
    train = text_rules.with_model_units(train, settings, earlier)
    dev = splits.dev(train.units)
    return prepare_job(settings, train, dev, splits.processor.get_labels(), earlier)


def prepare_any(settings: Settings, splits: Splits) -> Job | FittingJob:
    kind = find_task(settings.data.learn)
    if not issubclass(kind, FittedTask):
        return prepare(settings, splits)
    train = splits.read("train", settings.data.units)
    return FittingJob(kind, settings, train, splits.dev(train.units))


def train(job: Job | FittingJob, cluster: Cluster) -> None:
    if isinstance(job, FittingJob):
        if cluster.is_chief:
            job.run()
        return
    backbone, info = job.backbone, job.info
    tokenizer = tokenization.FullTokenizer(
        backbone.vocab_file, info.do_lower_case, terms=backbone.terms, rules=job.rules
    )
    with open_trainer(job, cluster, tokenizer.piece_map, build_model_fn(job)) as trainer:
        documents, targets = trainer.teaching()
        sizes = processors.file_based_convert_examples_to_features(
            documents,
            job.task,
            info.max_seq_length,
            tokenizer,
            trainer.records,
            log_text=job.settings.data.log_text,
            targets=targets,
            units=info.units,
            merge=job.settings.training.merge_repeats,
        )

        def follow(plan: BatchPlan) -> None:
            input_fn = build_input_fn(job, plan, trainer.records)
            trainer.train(plan, build_model_fn(job, plan), input_fn)

        is_alone = not cluster.is_distributed and not job.settings.devices.use_tpu
        train_in_memory(follow, job.plan(sizes, cluster.replicas), may_retry=is_alone)


def train_automatically(
    settings: Settings,
    splits: Splits,
    lines: Mapping[str, str],
    given: Mapping[str, Sequence[Document]],
) -> None:
    """Runs this script again for each stage."""
    train = splits.read("train", settings.data.units)
    if settings.actions.do_predict:  # So that no fault in it shows an hour late.
        splits.read("test", train.units, keep_blank=True)
    AutoRun(settings, train, splits.dev(train.units), lines, given).train()


def read_settings() -> Settings:
    given = [name for name in FLAGS if FLAGS[name].present]
    return Settings.from_values(FLAGS.flag_values_dict(), given)


def main(argv: Sequence[str] = (), given: Mapping[str, Sequence[Document]] | None = None) -> None:
    """`given` holds the documents of any split that is not to be read from a file."""
    settings = read_settings()
    if settings.actions.do_import:
        config, head = modeling.BertConfig.from_dict, modeling.HeadConfig()
        build = partial(model_fn_builder, optimizer=optimization.create_optimizer, units_per_step=1)
        import_tagger(settings, lambda backbone, task: build(config(backbone), task, head))
        return
    run, splits = RunFolder(settings.actions.output_dir), Splits(settings, PROCESSORS, given)
    lines = {name: FLAGS[name].serialize() for name in sorted(settings.given)}
    if settings.actions.do_train and settings.training.teacher:
        settings, sets = taught_sets(settings, splits.if_any, lines)
        if sets:  # Now they are ordinary labels.
            given = {**(given or {}), **sets}
            splits = Splits(settings, PROCESSORS, given)
            del lines["teacher"]
    if settings.actions.auto and settings.actions.do_train:
        train_automatically(settings, splits, lines, given or {})
        settings = settings.with_flags({"do_train": False, "do_export": False})
    actions, devices = settings.actions, settings.devices
    is_shared = actions.do_train and not devices.use_tpu
    cluster = Cluster.find(devices.num_devices) if is_shared else Cluster()
    job = prepare_any(settings, splits) if actions.do_train else None
    makes_teacher = bool(settings.training.teacher_checkpoint)
    if job and makes_teacher and (cluster.jobs or not (isinstance(job, Job) and job.task.traits())):
        advice = tr("Leave it out, or train a teacher apart and give --teacher.")
        raise InputError("--teacher_checkpoint is for entities, on one machine", advice)
    if job and not cluster.is_chief:
        train(job, cluster)
        return
    info = job.info if job else ModelFolder.open(run.model).info
    # What follows training is checked before it, so that no fault shows an hour late.
    test = None
    if actions.do_predict:
        test = splits.read("test", info.units, keep_blank=True)
        require_replaceable(run.predictions)
    if actions.do_eval:
        require_replaceable(run.dev_predictions)
    exports = bool(job) if actions.do_export is None else actions.do_export
    if exports and actions.export_formats is not None:
        kinds = info.backbone["model_type"], info.head["name"], info.task
        check_formats(actions.export_formats, *kinds)
    if isinstance(job, Job) and makes_teacher:
        job = prepare(with_own_teacher(job), splits)
    if job:
        train(job, cluster)

    dev = splits.dev(info.units, run.held_out_dev) if actions.do_eval or exports else None
    if actions.do_eval:
        if dev is None:
            raise processors.MissingSplit("dev", settings.data.data_dir)
        evaluation.evaluate(run, dev, actions.eval_batch_size)
    if test:
        evaluation.predict(run, test, actions.predict_batch_size)
    if exports:
        export = export_model if actions.do_export else export_unasked
        with run.locked():
            export(
                ModelFolder.open(run.model), actions.export_formats, dev.documents if dev else []
            )


def parse_flags(argv: Sequence[str]) -> list[str]:
    if {"-h", "--help", "--helpshort", "--helpfull"} & set(argv[1:]):
        for flag in FLAGS.get_flags_for_module(sys.modules[__name__]):
            parts = re.split(r"(^<.*?>: |;\n)", worded(flag.help))  # absl adds words to ours.
            flag.help = "".join(worded(tr(part)) for part in parts)
        print(worded(tr(__doc__)), FLAGS.module_help(sys.modules[__name__]), sep="\n")
        sys.exit(0)
    try:
        rest: list[str] = FLAGS(with_shipped_configs(argv, _CONFIGS))
    except (flags.Error, UnicodeDecodeError) as error:
        raise InputError(str(error).rstrip(". "), "See --help.") from None
    if len(rest) > 1:
        advice = tr(
            "Write flags as --name=value, switches included: --do_train or --do_train=false."
        )
        raise InputError(tr("unexpected argument {!r}", rest[1]), advice)
    return rest


if __name__ == "__main__":
    sys.exit(launch(lambda: main(parse_flags(sys.argv))))
