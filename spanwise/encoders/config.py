"""Google's and Hugging Face's config files, reduced to one set of keys."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, Mapping

from spanwise.encoders.families import FAMILIES, OPTIONAL_KEYS
from spanwise.encoders.reading import read_json_object
from spanwise.errors import InputError

# Whose code made a checkpoint. It decides which function the word "gelu" names.
GOOGLE = "google"
TRANSFORMERS = "transformers"

SUPPORTED = (
    f"Use a {' or '.join(map(str.upper, FAMILIES))} checkpoint. "
    "Chinese RoBERTa-wwm and MacBERT are BERT-shaped and load."
)

_PLAIN_GELU = {GOOGLE: "gelu_tanh", TRANSFORMERS: "gelu_erf"}
_TANH_GELUS = ("gelu_tanh", "gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh")
_ACTIVATIONS = {
    **dict.fromkeys(("gelu_erf", "gelu_python"), "gelu_erf"),
    **dict.fromkeys(_TANH_GELUS, "gelu_tanh"),
    **{name: name for name in ("relu", "tanh", "linear")},
}
_TRANSFORMERS_KEYS = ("model_type", "architectures", "transformers_version")
# Every number and name that an encoder needs, with BERT-base's value.
_BERT_BASE: dict[str, Any] = {
    "vocab_size": None,
    "hidden_size": 768,
    "embedding_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "hidden_act": "gelu",
    "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1,
    "max_position_embeddings": 512,
    "type_vocab_size": 2,
    "initializer_range": 0.02,
    "layer_norm_eps": 1e-12,
    "num_hidden_groups": 1,
    "inner_group_num": 1,
}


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
    if "vocab_size" not in given:
        raise InputError("vocab_size is missing", "Check that this is the model's config.", path)

    family = FAMILIES[model_type]
    values = {**_BERT_BASE, **family.defaults}
    values.update(family.google_defaults if origin == GOOGLE else {})
    lacked = set(OPTIONAL_KEYS) - set(family.optional_keys)
    values.update({key: given[key] for key in values if key in given and key not in lacked})
    if "embedding_size" in lacked:
        values["embedding_size"] = values["hidden_size"]
    values["hidden_act"] = _activation(values["hidden_act"], origin, path)
    values.update({key: _number(values, key, path) for key in values if key != "hidden_act"})
    if values["hidden_size"] % values["num_attention_heads"]:
        heads = values["num_attention_heads"]
        raise _wrong(values, "hidden_size", f"a multiple of num_attention_heads ({heads})", path)
    if values["num_hidden_groups"] > values["num_hidden_layers"]:
        raise _wrong(values, "num_hidden_groups", "at most num_hidden_layers", path)
    return {"model_type": model_type, **values}


def _model_type(given: Mapping[str, Any], path: Path) -> str:
    declared = given.get("model_type")
    classes = given.get("architectures")
    if not declared and isinstance(classes, list) and classes:
        # Older files name only a class, such as RobertaForMaskedLM.
        declared = str(classes[0]).partition("For")[0].partition("Model")[0].lower()
    if not declared:  # Google's files name nothing, so only the keys can tell.
        fitting = (name for name, each in FAMILIES.items() if given.keys() & each.optional_keys)
        return next(fitting, "bert")
    if str(declared) not in FAMILIES:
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


def _number(values: Mapping[str, Any], key: str, path: Path) -> float:
    value = values[key]
    if not isinstance(_BERT_BASE[key], float):
        if type(value) is int and value > 0:
            return value
        raise _wrong(values, key, "a whole number above 0", path)
    if key.endswith("_prob"):
        if type(value) not in (int, float) or not 0 <= value < 1:
            raise _wrong(values, key, "a number from 0 up to, but not including, 1", path)
    elif type(value) not in (int, float) or not 0 < value < math.inf:
        raise _wrong(values, key, "a number above 0", path)
    return float(value)


def _wrong(values: Mapping[str, Any], key: str, expected: str, path: Path) -> InputError:
    return InputError(f"{key} is {values[key]!r}", f"It must be {expected}.", path)
