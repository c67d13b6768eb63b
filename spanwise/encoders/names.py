"""Tensor names. Spanwise uses Google's; this maps them to and from what files hold."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Iterable

from spanwise.encoders.families import FAMILIES

_PARAMETERS = {"kernel": "weight", "bias": "bias", "gamma": "weight", "beta": "bias"}
_KERAS_NORM = re.compile(r"(.*)/layer_normalization(?:_(\d+))?/(gamma|beta)")
_GROUP = "bert/encoder/transformer/group_0/inner_group_0/"
# brightmart's ALBERT keeps its one layer under BERT's names for the parts.
_SHARED_LAYER = {
    f"bert/encoder/layer_shared/{theirs}/": f"{_GROUP}{ours}/"
    for theirs, ours in zip(FAMILIES["bert"].layer_scopes, FAMILIES["albert"].layer_scopes)
}


def to_transformers_name(tf_name: str, model_type: str) -> tuple[str, bool]:
    """The name in transformers, with the family's prefix, and whether to transpose.

    Raises KeyError for a variable that is no part of that model's encoder.
    """
    scope, _, parameter = tf_name.rpartition("/")
    if parameter not in _PARAMETERS:  # An embedding table has no suffix.
        scope = tf_name
    family = FAMILIES[model_type]
    for pattern, module in family.modules.items():
        match = re.fullmatch("bert/" + pattern, scope)
        if match and (parameter in _PARAMETERS) != scope.endswith("_embeddings"):
            suffix = _PARAMETERS.get(parameter, "weight")
            return f"{family.prefix}.{match.expand(module)}.{suffix}", parameter == "kernel"
    raise KeyError(tf_name)


def index_transformers_names(stored: Iterable[str], model_type: str) -> dict[str, str]:
    """From the spelling that `to_transformers_name` gives to the one that a file uses."""
    # DataParallel adds "module.", and a bare encoder is saved with no prefix.
    prefixes = "|".join(family.prefix for family in FAMILIES.values())
    index = {}
    for name in stored:
        module, _, parameter = re.sub(rf"^(module\.)?(({prefixes})\.)?", "", name).rpartition(".")
        suffix = _PARAMETERS.get(parameter, parameter)
        index[f"{FAMILIES[model_type].prefix}.{module}.{suffix}"] = name
    return index


def index_google_names(stored: Iterable[str]) -> dict[str, str]:
    """From the spelling of Google's releases to the one that a file uses."""
    index = {}
    keras_norms: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in stored:
        plain = re.sub(r"^module/", "", name)
        scope = max(filter(plain.startswith, _SHARED_LAYER), key=len, default="")
        plain = _SHARED_LAYER.get(scope, "") + plain[len(scope) :]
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
