"""Tensor names. Spanwise uses Google's; this maps them to and from what files hold."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Iterable

_EMBEDDINGS = [
    (r"embeddings/((?:word|position|token_type)_embeddings)", r"embeddings.\1"),
    (r"embeddings/LayerNorm", "embeddings.LayerNorm"),
]
_LAYER = r"encoder/layer_(\d+)/"
_GROUP = r"encoder/transformer/group_(\d+)/inner_group_(\d+)/"
_ALBERT_LAYER = r"encoder.albert_layer_groups.\1.albert_layers.\2."

# Pairs of a scope under bert/ and the transformers module that holds the same weights.
_MODULES = {
    "bert": [
        *_EMBEDDINGS,
        (_LAYER + "attention/self/(query|key|value)", r"encoder.layer.\1.attention.self.\2"),
        (_LAYER + "attention/output/(dense|LayerNorm)", r"encoder.layer.\1.attention.output.\2"),
        (_LAYER + "intermediate/dense", r"encoder.layer.\1.intermediate.dense"),
        (_LAYER + "output/(dense|LayerNorm)", r"encoder.layer.\1.output.\2"),
        ("pooler/dense", "pooler.dense"),
    ],
    "albert": [
        *_EMBEDDINGS,
        ("encoder/embedding_hidden_mapping_in", "encoder.embedding_hidden_mapping_in"),
        (_GROUP + "attention_1/self/(query|key|value)", _ALBERT_LAYER + r"attention.\3"),
        (_GROUP + "attention_1/output/dense", _ALBERT_LAYER + "attention.dense"),
        (_GROUP + "LayerNorm", _ALBERT_LAYER + "attention.LayerNorm"),
        (_GROUP + "ffn_1/intermediate/dense", _ALBERT_LAYER + "ffn"),
        (_GROUP + "ffn_1/intermediate/output/dense", _ALBERT_LAYER + "ffn_output"),
        (_GROUP + "LayerNorm_1", _ALBERT_LAYER + "full_layer_layer_norm"),
        ("pooler/dense", "pooler"),
    ],
}
_PARAMETERS = {"kernel": "weight", "bias": "bias", "gamma": "weight", "beta": "bias"}
_KERAS_NORM = re.compile(r"(.*)/layer_normalization(?:_(\d+))?/(gamma|beta)")


def to_transformers_name(tf_name: str, model_type: str) -> tuple[str, bool]:
    """The name in transformers, with its `bert.` or `albert.` prefix, and whether to transpose.

    Raises KeyError for a variable that is no part of that model's encoder.
    """
    scope, _, parameter = tf_name.rpartition("/")
    if parameter not in _PARAMETERS:  # An embedding table has no suffix.
        scope = tf_name
    for pattern, module in _MODULES[model_type]:
        match = re.fullmatch("bert/" + pattern, scope)
        if match and (parameter in _PARAMETERS) != scope.endswith("_embeddings"):
            suffix = _PARAMETERS.get(parameter, "weight")
            return f"{model_type}.{match.expand(module)}.{suffix}", parameter == "kernel"
    raise KeyError(tf_name)


def index_transformers_names(stored: Iterable[str], model_type: str) -> dict[str, str]:
    """From the spelling that `to_transformers_name` gives to the one that a file uses."""
    index = {}
    for name in stored:
        # DataParallel adds "module.", and a bare encoder is saved with no prefix.
        module, _, parameter = re.sub(r"^(module\.)?((al)?bert\.)?", "", name).rpartition(".")
        index[f"{model_type}.{module}.{_PARAMETERS.get(parameter, parameter)}"] = name
    return index


def index_google_names(stored: Iterable[str]) -> dict[str, str]:
    """From the spelling of Google's releases to the one that a file uses."""
    index = {}
    keras_norms: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in stored:
        plain = re.sub(r"^module/", "", name)
        match = _KERAS_NORM.fullmatch(plain)
        if match:
            keras_norms[match[1], match[3]][int(match[2] or 0)] = name
        else:
            index[plain] = name
    # Keras numbers its norms across the whole model, so only their order in a scope has meaning.
    for (scope, parameter), numbered in keras_norms.items():
        if len(numbered) <= 2:  # With more, the layers did not share their norms as ALBERT's do.
            for spelling, number in zip(("LayerNorm", "LayerNorm_1"), sorted(numbered)):
                index[f"{scope}/{spelling}/{parameter}"] = numbered[number]
    return index
