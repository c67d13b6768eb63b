"""Writes an encoder with the softmax head as transformers saves a token classifier."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any, Mapping

import numpy as np
from safetensors.numpy import save
from tokenizers import Tokenizer

from spanwise.console import say
from spanwise.encoders import Checkpoint, read_config, to_transformers_name
from spanwise.encoders.config import config_keys
from spanwise.encoders.families import FAMILIES
from spanwise.encoders.weights import SafetensorsFile
from spanwise.errors import InputError, RunError, tr
from spanwise.export.placing import placing
from spanwise.export.transformers_tokenizer import describe_tokenizer, tokenizer_config
from spanwise.files import write_json
from spanwise.store.model_folder import SAVED_MODEL, TOKENIZER, ModelFolder, ModelInfo
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import special_piece

FOLDER = "transformers"
_CONFIG, _TENSORS, _TOKENIZER_CONFIG = "config.json", "model.safetensors", "tokenizer_config.json"
_FILES = (_CONFIG, _TENSORS, TOKENIZER, _TOKENIZER_CONFIG)
PATHS = [f"{FOLDER}/{name}" for name in _FILES]

_CLASSIFIER = {
    "classifier.weight": "token_label_output_weights",
    "classifier.bias": "token_label_output_bias",
}
_ACTIVATIONS = {"gelu_erf": "gelu", "gelu_tanh": "gelu_new"}
# The pipeline groups by B- and I- alone, so BIOES models give two labels each of these names.
_PREFIXES = {"B": "B-", "S": "B-", "I": "I-", "E": "I-", "O": "O"}


def export_transformers(folder: ModelFolder) -> None:
    from spanwise.inference.tensorflow_backend import open_weights

    folder.verified(SAVED_MODEL)
    reader = open_weights(folder)
    trained = {name: reader.get_tensor(name) for name in sorted(reader.get_variable_to_shape_map())}
    is_tag = [tag is not None for tag in LabelSet(folder.info.labels).tags]
    classifier = {name: trained[ours][is_tag] for name, ours in _CLASSIFIER.items()}
    encoder = {name: values for name, values in trained.items() if name.startswith("bert/")}
    backbone = _backbone(folder.info)

    with placing(folder, PATHS) as staging:
        scratch = staging / FOLDER
        tensors = {**_encoder_tensors(encoder, backbone), **classifier}
        (scratch / _TENSORS).write_bytes(save(tensors, metadata={"format": "pt"}))
        write_json(scratch / _CONFIG, _config(folder, backbone))
        write_json(scratch / TOKENIZER, describe_tokenizer(folder))
        write_json(scratch / _TOKENIZER_CONFIG, tokenizer_config(folder))
        differing = _read_back(scratch, backbone, encoder, classifier)
        if differing:
            raise RunError(
                "the transformers export was not kept. Read back, it differs from the trained "
                "model in {}.",
                tr(", ").join(differing[:5]),
            )
    say(
        "Wrote {}. Read back, its settings and its "
        "{} tensors differ from the trained model's by 0 "
        "(tolerance 0).",
        folder.path / FOLDER,
        len(encoder) + len(classifier),
    )


def _backbone(info: ModelInfo) -> dict[str, Any]:
    """The settings with which the encoder really ran."""
    backbone = dict(info.backbone)
    backbone["embedding_size"] = backbone["embedding_size"] or backbone["hidden_size"]
    is_reference = info.training.get("reference_encoder")
    if is_reference:  # bert-tensorflow has one epsilon and one GELU, whatever the config says.
        backbone["layer_norm_eps"] = 1e-12
    if backbone["hidden_act"] == "gelu" or (is_reference and backbone["hidden_act"] == "gelu_erf"):
        backbone["hidden_act"] = "gelu_tanh"
    return backbone


def _encoder_tensors(
    encoder: Mapping[str, np.ndarray], backbone: Mapping[str, Any]
) -> dict[str, np.ndarray]:
    width = backbone["hidden_size"]
    if FAMILIES[backbone["model_type"]].always_projects and backbone["embedding_size"] == width:
        encoder = {
            **encoder,
            "bert/encoder/embedding_hidden_mapping_in/kernel": np.eye(width, dtype=np.float32),
            "bert/encoder/embedding_hidden_mapping_in/bias": np.zeros(width, np.float32),
        }
    # With more groups than layers, some never run, but transformers expects their tensors.
    unused = {
        name.replace("/group_0/", f"/group_{group}/"): np.zeros_like(values)
        for name, values in encoder.items()
        for group in range(1, backbone["num_hidden_groups"])
    }
    tensors = {}
    for ours, values in {**unused, **encoder}.items():
        name, transpose = to_transformers_name(ours, backbone["model_type"])
        tensors[name] = np.ascontiguousarray(values.T if transpose else values)
    return tensors


def _config(folder: ModelFolder, backbone: Mapping[str, Any]) -> dict[str, Any]:
    family = FAMILIES[backbone["model_type"]]
    activation = _ACTIVATIONS.get(backbone["hidden_act"], backbone["hidden_act"])
    values = {**backbone, "hidden_act": activation}
    labels = [_PREFIXES[tag.role] + tag.type for tag in LabelSet(folder.info.labels).tags if tag]
    return {
        "architectures": [f"{family.class_name}ForTokenClassification"],
        "model_type": backbone["model_type"],
        "pad_token_id": special_piece("pad_token", folder.piece_map().tokenizer.token_to_id)[1],
        **{theirs: values[ours] for ours, theirs in config_keys(backbone["model_type"]).items()},
        **({family.dropout_key: folder.info.head["dropout"]} if family.dropout_key else {}),
        "id2label": dict(enumerate(labels)),
        "label2id": {label: labels.index(label) for label in labels},
    }


def _read_back(
    path: Path,
    backbone: Mapping[str, Any],
    encoder: Mapping[str, np.ndarray],
    classifier: Mapping[str, np.ndarray],
) -> list[str]:
    """What differs, when the folder is read like any pretrained checkpoint."""
    try:
        Tokenizer.from_file(str(path / TOKENIZER))
    except Exception as error:  # The library raises nothing narrower.
        return [tr("its tokenizer ({})", error)]
    try:
        config = read_config(path / _CONFIG)
        checkpoint = Checkpoint(
            config, path / _CONFIG, path / TOKENIZER, [path / _TENSORS], "transformers"
        )
        loaded = checkpoint.load({name: values.shape for name, values in encoder.items()})
        head = ((name, SafetensorsFile(path / _TENSORS).read(name)) for name in classifier)
        trained = {**encoder, **classifier}
        return [key for key, value in config.items() if value != backbone[key]] + [
            name for name, read in chain(loaded, head) if not np.array_equal(read, trained[name])
        ]
    except InputError as error:
        return [tr("that it cannot be read ({})", error.cause)]
