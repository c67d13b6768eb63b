"""Google's and Hugging Face's config files, reduced to one set of keys."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, Mapping

from spanwise.encoders.reading import read_json_object
from spanwise.errors import InputError

# Whose code made a checkpoint. It decides which function the word "gelu" names.
GOOGLE = "google"
TRANSFORMERS = "transformers"

SUPPORTED = (
    "Use a BERT or ALBERT checkpoint. Chinese RoBERTa-wwm and MacBERT are BERT-shaped and load."
)

_PLAIN_GELU = {GOOGLE: "gelu_tanh", TRANSFORMERS: "gelu_erf"}
_ACTIVATIONS = {
    "gelu_erf": "gelu_erf",
    "gelu_python": "gelu_erf",
    "gelu_tanh": "gelu_tanh",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_accurate": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "tanh": "tanh",
    "linear": "linear",
}
_TRANSFORMERS_KEYS = ("model_type", "architectures", "transformers_version")
_ALBERT_KEYS = ("embedding_size", "num_hidden_groups", "inner_group_num")


def read_config(path: str | os.PathLike[str], origin: str | None = None) -> dict[str, Any]:
    """The encoder that a config file describes. Keys that it does not need are dropped.

    `origin` is "google" or "transformers"; by default the file's keys tell.
    """
    path = Path(path)
    given = read_json_object(path)
    if origin is None:
        origin = TRANSFORMERS if any(key in given for key in _TRANSFORMERS_KEYS) else GOOGLE
    if origin not in _PLAIN_GELU:
        raise ValueError(f"origin must be {GOOGLE!r} or {TRANSFORMERS!r}, not {origin!r}")
    model_type = _model_type(given, path)
    _refuse_variants(given, path)

    values = {**_defaults(model_type, origin), **given}
    if model_type == "bert":
        values.update(embedding_size=values["hidden_size"], num_hidden_groups=1, inner_group_num=1)
    config = {
        "model_type": model_type,
        "vocab_size": _size(values, "vocab_size", path),
        "hidden_size": _size(values, "hidden_size", path),
        "embedding_size": _size(values, "embedding_size", path),
        "num_hidden_layers": _size(values, "num_hidden_layers", path),
        "num_attention_heads": _size(values, "num_attention_heads", path),
        "intermediate_size": _size(values, "intermediate_size", path),
        "hidden_act": _activation(values["hidden_act"], origin, path),
        "hidden_dropout_prob": _fraction(values, "hidden_dropout_prob", path),
        "attention_probs_dropout_prob": _fraction(values, "attention_probs_dropout_prob", path),
        "max_position_embeddings": _size(values, "max_position_embeddings", path),
        "type_vocab_size": _size(values, "type_vocab_size", path),
        "initializer_range": _positive(values, "initializer_range", path),
        "layer_norm_eps": _positive(values, "layer_norm_eps", path),
        "num_hidden_groups": _size(values, "num_hidden_groups", path),
        "inner_group_num": _size(values, "inner_group_num", path),
    }
    if values["hidden_size"] % values["num_attention_heads"]:
        heads = values["num_attention_heads"]
        raise _wrong(values, "hidden_size", f"a multiple of num_attention_heads ({heads})", path)
    if values["num_hidden_groups"] > values["num_hidden_layers"]:
        raise _wrong(values, "num_hidden_groups", "at most num_hidden_layers", path)
    return config


def _model_type(given: Mapping[str, Any], path: Path) -> str:
    declared = given.get("model_type")
    classes = given.get("architectures")
    if not declared and isinstance(classes, list) and classes:
        # Older files name only a class, such as RobertaForMaskedLM.
        declared = str(classes[0]).partition("For")[0].partition("Model")[0].lower()
    if not declared:
        return "albert" if any(key in given for key in _ALBERT_KEYS) else "bert"
    if declared not in ("bert", "albert"):
        raise InputError(f"the {declared} architecture is not supported", SUPPORTED, path)
    return str(declared)


def _refuse_variants(given: Mapping[str, Any], path: Path) -> None:
    """These have BERT's tensors but compute something else, so they would load in silence."""
    variants = [
        ("position_embedding_type", "absolute", "relative or rotary positions are"),
        ("use_relative_position", False, "relative positions are"),
        ("is_decoder", False, "a decoder is"),
        ("ln_type", "postln", "normalising before the residual is"),
        ("pre_layer_norm", False, "normalising before the residual is"),
    ]
    for key, ordinary, feature in variants:
        if given.get(key) not in (None, ordinary):
            raise InputError(
                f"{key} is {given[key]!r}, and {feature} not supported", SUPPORTED, path
            )


def _defaults(model_type: str, origin: str) -> dict[str, Any]:
    """What the code of that origin assumes for a key that a file leaves out."""
    albert = model_type == "albert"
    return {
        "embedding_size": 128,
        "hidden_size": 4096 if albert else 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 64 if albert else 12,
        "intermediate_size": 16384 if albert else 3072,
        "hidden_act": "gelu_tanh" if albert else "gelu",
        "hidden_dropout_prob": 0.0 if albert else 0.1,
        "attention_probs_dropout_prob": 0.0 if albert else 0.1,
        "max_position_embeddings": 512,
        "type_vocab_size": 16 if origin == GOOGLE and not albert else 2,
        "initializer_range": 0.02,
        "layer_norm_eps": 1e-12,
        "num_hidden_groups": 1,
        "inner_group_num": 1,
    }


def _activation(name: object, origin: str, path: Path) -> str:
    known = {"gelu": _PLAIN_GELU[origin], **_ACTIVATIONS}
    key = str(name or "linear").lower()
    if key not in known:
        raise InputError(
            f"hidden_act is {name!r}, which is not supported",
            f"The choices are {', '.join(sorted(known))}.",
            path,
        )
    return known[key]


def _size(values: Mapping[str, Any], key: str, path: Path) -> int:
    if key not in values:
        raise InputError(f"{key} is missing", "Check that this is the model's config file.", path)
    if type(values[key]) is not int or values[key] < 1:
        raise _wrong(values, key, "a whole number above 0", path)
    return int(values[key])


def _fraction(values: Mapping[str, Any], key: str, path: Path) -> float:
    if type(values[key]) not in (int, float) or not 0 <= values[key] < 1:
        raise _wrong(values, key, "a number from 0 up to, but not including, 1", path)
    return float(values[key])


def _positive(values: Mapping[str, Any], key: str, path: Path) -> float:
    if type(values[key]) not in (int, float) or not 0 < values[key] < math.inf:
        raise _wrong(values, key, "a number above 0", path)
    return float(values[key])


def _wrong(values: Mapping[str, Any], key: str, expected: str, path: Path) -> InputError:
    return InputError(f"{key} is {values[key]!r}", f"It must be {expected}.", path)
