"""Google's and Hugging Face's config files, reduced to one set of keys."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, Mapping

from spanwise.encoders.families import FAMILIES
from spanwise.encoders.reading import read_json_object
from spanwise.errors import InputError, tr

# Whose code made a checkpoint. It decides which function the word "gelu" names.
GOOGLE = "google"
TRANSFORMERS = "transformers"

SUPPORTED = tr(
    "Use a checkpoint whose model_type is one of {}. "
    "Chinese RoBERTa-wwm and MacBERT are BERT-shaped and load.",
    ", ".join(FAMILIES),
)

_PLAIN_GELU = {GOOGLE: "gelu_tanh", TRANSFORMERS: "gelu_erf"}
_TANH_GELUS = ("gelu_tanh", "gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh")
_ACTIVATIONS = {
    **dict.fromkeys(("gelu_erf", "gelu_python"), "gelu_erf"),
    **dict.fromkeys(_TANH_GELUS, "gelu_tanh"),
    **{name: name for name in ("relu", "tanh", "linear")},
}
_TRANSFORMERS_KEYS = ("model_type", "architectures", "transformers_version")
# The keys of BERT's config, with BERT-base's values.
_BERT_BASE: dict[str, Any] = {
    "vocab_size": None,
    "hidden_size": 768,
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
}
# Every family's config is given these. A run resumes only with the same config, so any further key
# belongs in the `defaults` of the families that have it.
_ALBERT_KEYS = {"embedding_size": None, "num_hidden_groups": 1, "inner_group_num": 1}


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
    values = {**_BERT_BASE, **_ALBERT_KEYS, **family.defaults}
    values.update(family.google_defaults if origin == GOOGLE else {})
    for key, spelling in config_keys(model_type).items():
        value = given.get(spelling, given.get(key, values[key]))
        if key == "hidden_act":
            values[key] = _activation(value, origin, path)
        else:
            values[key] = _checked(spelling, value, values[key], path)
    values.update(family.fixed, embedding_size=values["embedding_size"] or values["hidden_size"])
    if values["hidden_size"] % values["num_attention_heads"]:
        heads = values["num_attention_heads"]
        expected = tr("a multiple of num_attention_heads ({})", heads)
        raise _wrong("hidden_size", values["hidden_size"], expected, path)
    return {"model_type": model_type, **values}


def config_keys(model_type: str) -> dict[str, str]:
    """The keys that a family's config file sets, each with its spelling there."""
    family = FAMILIES[model_type]
    keys = [key for key in (*_BERT_BASE, *family.optional_keys) if key not in family.fixed]
    return {key: family.spellings.get(key, key) for key in keys}


def usable_positions(config: Mapping[str, Any]) -> float:
    """The most pieces that a backbone reads at once."""
    if config["model_type"] not in FAMILIES:
        return math.inf
    first = FAMILIES[config["model_type"]].first_position(config.get("pad_token_id", 0))
    return int(config["max_position_embeddings"]) - first


def _model_type(given: Mapping[str, Any], path: Path) -> str:
    declared = given.get("model_type")
    classes = given.get("architectures")
    if not declared and isinstance(classes, list) and classes:
        # Older files name only a class, such as RobertaForMaskedLM.
        named = str(classes[0]).partition("For")[0].partition("Model")[0].lower()
        declared = next((k for k, v in FAMILIES.items() if v.class_name.lower() == named), named)
    if not declared:  # Google's files name nothing, so only the keys can tell.
        return "albert" if given.keys() & _ALBERT_KEYS else "bert"
    if str(declared) not in FAMILIES:
        raise InputError(tr("the {} architecture is not supported", declared), SUPPORTED, path)
    return str(declared)


def _refuse_variants(given: Mapping[str, Any], path: Path) -> None:
    """These have BERT's tensors but compute something else, so they would load in silence."""
    variants = [
        ("position_embedding_type", "absolute", tr("relative or rotary positions are")),
        ("use_relative_position", False, tr("relative positions are")),
        ("is_decoder", False, tr("a decoder is")),
        ("ln_type", "postln", tr("normalising before the residual is")),
        ("pre_layer_norm", False, tr("normalising before the residual is")),
    ]
    for key, ordinary, feature in variants:
        if given.get(key) not in (None, ordinary):
            raise InputError(
                tr("{} is {!r}, and {} not supported", key, given[key], feature), SUPPORTED, path
            )


def _activation(name: object, origin: str, path: Path) -> str:
    known = {"gelu": _PLAIN_GELU[origin], **_ACTIVATIONS}
    key = str(name or "linear").lower()
    if key not in known:
        raise InputError(
            tr("hidden_act is {!r}, which is not supported", name),
            tr("The choices are {}.", ", ".join(sorted(known))),
            path,
        )
    return known[key]


def _checked(key: str, value: Any, default: object, path: Path) -> Any:
    """The value, if it is of its default's kind and in range."""
    is_number = type(value) in (int, float)
    if isinstance(default, bool):
        is_valid, expected = isinstance(value, bool), tr("true or false")
    elif not isinstance(default, float):
        least = 0 if key.endswith("_id") else 1
        is_valid, expected = (
            type(value) is int and value >= least,
            tr("a whole number from {}", least),
        )
    elif "dropout" in key:
        is_valid = is_number and 0 <= value < 1
        expected = tr("a number from 0 up to, but not including, 1")
    else:
        is_valid, expected = is_number and 0 < value < math.inf, tr("a number above 0")
    if not is_valid:
        raise _wrong(key, value, expected, path)
    return float(value) if isinstance(default, float) else value


def _wrong(key: str, value: object, expected: str, path: Path) -> InputError:
    return InputError(tr("{} is {!r}", key, value), tr("It must be {}.", expected), path)
