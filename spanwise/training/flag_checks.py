"""Refuses flags that are out of range or contradict each other, before any work is done."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Mapping

from spanwise.compat import IS_TF1
from spanwise.errors import InputError
from spanwise.inference.tensorflow_backend import require_plain_path
from spanwise.layers.heads import HEADS
from spanwise.text.windows import MIN_SEQ_LENGTH

ACTIONS = ("do_train", "do_eval", "do_predict", "do_export")

_AT_LEAST = {
    "max_seq_length": MIN_SEQ_LENGTH,
    "train_batch_size": 1,
    "eval_batch_size": 1,
    "predict_batch_size": 1,
    "gradient_accumulation_steps": 1,
    "max_batch_pieces": 0,
    "num_devices": 1,
    "num_layers": 1,
    "lstm_units": 1,
    "attention_size": 1,
    "idcnn_filters": 1,
    "idcnn_blocks": 1,
    "embedding_size": 1,
    "word2vec_epochs": 1,
    "iterations_per_loop": 1,
    "num_tpu_cores": 1,
    "seed": 0,
    "save_checkpoints_steps": 0,
    "keep_checkpoint_max": 0,
    "early_stopping_patience": 0,
    "weight_decay": 0,
    "learning_rate": 0,
    "head_learning_rate": 0,
    "warmup_proportion": 0,
    "dropout": 0,
}
_WORD2VEC_ONLY = ("word2vec_file", "embedding_size", "bigrams", "term_file")
_TRANSFORMER_ONLY = ("bert_config_file", "vocab_file", "num_layers", "reference_encoder")
_OWN_ENCODER_ONLY = ("recompute", "mixed_precision")
_NOT_ON_TPU = ("max_batch_pieces", "mixed_precision", "use_xla")
_TPU_ONLY = ("tpu_name", "tpu_zone", "gcp_project", "master")


def check_flags(flags: Any) -> None:
    """`flags` is the script's parsed `FLAGS`."""
    if not any(getattr(flags, action) for action in ACTIONS):
        choices = ", ".join(f"--{action}" for action in ACTIONS)
        raise InputError("there is nothing to do", f"Give one or more of {choices}, or see --help.")
    if not flags.output_dir:
        raise InputError("--output_dir is missing", "Name the folder of the run.")
    if "://" in flags.output_dir:
        raise InputError("--output_dir is a URL", "Give a local folder, or mount the bucket.")
    _check_ranges(flags)
    if flags.do_train:
        require_plain_path(Path(flags.output_dir).expanduser())
        _check_combinations(flags)


def _check_ranges(flags: Any) -> None:
    for name, lowest in _AT_LEAST.items():
        value = getattr(flags, name)
        if value is not None and not lowest <= value < math.inf:
            raise InputError(f"--{name} is {value}", f"It must be a number, at least {lowest}.")
    for name, is_valid, limit in (
        ("num_train_epochs", 0 < flags.num_train_epochs < math.inf, "above 0"),
        ("warmup_proportion", flags.warmup_proportion <= 1, "at most 1"),
        ("teacher_weight", 0 <= flags.teacher_weight <= 1, "from 0 to 1"),
        ("dropout", flags.dropout < 1, "below 1"),
        ("seed", flags.seed < 2**31, "below 2147483648"),
    ):
        if not is_valid:
            raise InputError(f"--{name} is {getattr(flags, name)}", f"It must be {limit}.")


def _check_combinations(flags: Any) -> None:
    def refuse(names: tuple[str, ...], reason: str) -> None:
        for name in names:
            if getattr(flags, name):
                raise InputError(f"--{name} {reason}", "Leave one of the two out.")

    if flags.backbone == "word2vec":
        refuse(_TRANSFORMER_ONLY, "does not go with --backbone=word2vec")
    if flags.backbone != "word2vec" or flags.init_checkpoint:
        refuse(_WORD2VEC_ONLY, "is for --backbone=word2vec with no --init_checkpoint")
        if not flags.teacher:
            reason = "is for --backbone=word2vec with no --init_checkpoint, or for a --teacher"
            refuse(("unlabelled_file",), reason)
    if not flags.use_tpu:
        refuse(_TPU_ONLY, "contradicts --use_tpu=false")
    if flags.tpu_name:
        refuse(("master",), "and --tpu_name both name a TPU")
    if flags.use_tpu:
        several = ("gradient_accumulation_steps", "num_devices")
        several_given = tuple(name for name in several if getattr(flags, name) > 1)
        refuse(_NOT_ON_TPU + several_given, "does not go with --use_tpu")
    if flags.reference_encoder:
        refuse(_OWN_ENCODER_ONLY, "does not go with --reference_encoder")
    if 0 < (flags.max_batch_pieces or 0) < flags.max_seq_length:
        raise InputError(
            f"--max_batch_pieces is {flags.max_batch_pieces}, less than one window",
            "Raise it to --max_seq_length or more, or lower that.",
        )
    if flags.reference_encoder and not IS_TF1:
        raise InputError("--reference_encoder needs TensorFlow 1.15", "Set SPANWISE_ENV=tf1.")


def check_model(flags: Any, config: Mapping[str, Any], head: str, vocab_size: int) -> None:
    """The checks that need to know the backbone."""
    kind = config["model_type"]
    if flags.backbone not in (None, kind):
        raise InputError(
            f"--backbone is {flags.backbone}, but {flags.init_checkpoint or flags.bert_config_file}"
            f" is {kind}",
            "Leave --backbone out, or name another checkpoint.",
        )
    if flags.reference_encoder and kind != "bert":
        raise InputError(f"--reference_encoder is a BERT, not {kind}", "Leave the flag out.")
    for name in _OWN_ENCODER_ONLY if kind == "word2vec" else ():
        if getattr(flags, name):
            raise InputError(f"--{name} is for BERT and ALBERT, not word2vec", "Leave it out.")
    if flags.use_tpu and not HEADS[head].runs_on_tpu:
        usable = ", ".join(name for name, each in HEADS.items() if each.runs_on_tpu)
        raise InputError(f"the {head} head has no TPU kernel", f"With --use_tpu, use {usable}.")
    if vocab_size > config["vocab_size"]:
        raise InputError(
            f"the vocabulary has {vocab_size} entries, but the model's vocab_size is "
            f"{config['vocab_size']}",
            "Use the --vocab_file that came with the checkpoint.",
            flags.vocab_file,
        )
    if (flags.num_layers or 0) > config["num_hidden_layers"]:
        raise InputError(
            f"--num_layers is {flags.num_layers}, but the backbone has "
            f"{config['num_hidden_layers']}",
            "Lower it or leave it out.",
        )
    if flags.num_layers and config.get("num_hidden_groups", 1) > 1:
        raise InputError("--num_layers would regroup this ALBERT's layers", "Leave it out.")
    if kind != "word2vec" and flags.max_seq_length > config["max_position_embeddings"]:
        raise InputError(
            f"--max_seq_length is {flags.max_seq_length}, but the backbone has only "
            f"{config['max_position_embeddings']} positions",
            "Lower it. Longer texts are cut into windows, and lose nothing.",
        )
