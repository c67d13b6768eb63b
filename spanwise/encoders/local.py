"""Which files on disk make up a checkpoint."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from spanwise.encoders.reading import FETCH_AGAIN, read_json_object
from spanwise.errors import InputError, tr

# Each in order of preference.
WEIGHT_NAMES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_OTHER_VOCABS = ("vocab*.txt", "30k-clean.model", "assets/vocab.txt", "assets/30k-clean.model")
_GOOGLE_CONFIGS = ("bert_config.json", "albert_config.json", "*bert_config*.json")

SHARD_INDEX_SUFFIX = ".index.json"
_TF_FILE = re.compile(r"(.+)\.(index|meta|data-\d{5}-of-\d{5})")
_SHARD = re.compile(r"(.+)-\d{5}-of-\d{5}(\.safetensors|\.bin)")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz")
_OTHER_FORMATS = (".h5", ".msgpack", ".onnx", ".pb", ".pdparams", ".json", ".txt", ".model")
FILE_SUFFIXES = (
    *(".ckpt", ".index", ".meta", ".safetensors", ".bin", ".pt", ".pth"),
    *_ARCHIVES,
    *_OTHER_FORMATS,
)
_WHAT_LOADS = tr(
    "Give a TensorFlow checkpoint (such as bert_model.ckpt), or a folder with model.safetensors "
    "or pytorch_model.bin."
)


def find_weights(path: Path) -> Path | None:
    """A weights file, an index of shards or a TensorFlow .index; None if nothing is at `path`."""
    if path.is_dir():
        return _weights_in(path)
    tf_file = _TF_FILE.fullmatch(path.name)
    index = path.with_name(f"{tf_file[1] if tf_file else path.name}.index")
    if index.is_file() or _data_files(index):  # `list_weight_files` names a part that is missing.
        return index
    if not path.exists():
        return None
    if path.suffix in _ARCHIVES:
        raise InputError("this is an archive", "Unpack it and give the folder.", path)
    if path.suffix in _OTHER_FORMATS and not path.name.endswith(SHARD_INDEX_SUFFIX):
        raise InputError("not a kind of weights file that Spanwise reads", _WHAT_LOADS, path)
    shard = _SHARD.fullmatch(path.name)
    return path.with_name(shard[1] + shard[2] + SHARD_INDEX_SUFFIX) if shard else path


def is_tensorflow(weights: Path) -> bool:
    return weights.suffix == ".index"


def list_weight_files(weights: Path) -> list[Path]:
    """Every file that holds part of what `find_weights` found."""
    if is_tensorflow(weights):
        found = _data_files(weights)
        count = int(found[0].name[-5:]) if found else 1
        suffixes = [f".data-{number:05}-of-{count:05}" for number in range(count)]
        files = [weights, *map(weights.with_suffix, suffixes)]
    elif weights.name.endswith(SHARD_INDEX_SUFFIX):
        files = [weights.with_name(name) for name in shard_names(weights)]
    else:
        files = [weights]
    for file in files:
        if not file.is_file():
            raise InputError("this part of the checkpoint is missing", FETCH_AGAIN, file)
    return files


def shard_names(index: Path) -> list[str]:
    weight_map = read_json_object(index).get("weight_map")
    names = list(weight_map.values()) if isinstance(weight_map, dict) else []
    if not names or not all(isinstance(n, str) and re.fullmatch(r"\w[^/\\]*", n) for n in names):
        raise InputError("weight_map does not list files in this folder", FETCH_AGAIN, index)
    return sorted(set(names))


def find_config(weights: Path) -> Path:
    """A folder may hold both layouts, so the weights' own kind of config comes first."""
    if is_tensorflow(weights):
        patterns = (*_GOOGLE_CONFIGS, "config.json", "assets/*config.json")
    else:
        patterns = ("config.json", *_GOOGLE_CONFIGS, "assets/*config.json")
    return _find_beside(weights, patterns, "config", "--bert_config_file")


def find_vocab(weights: Path, names: Sequence[str]) -> Path:
    return _find_beside(weights, (*names, *_OTHER_VOCABS), "vocabulary", "--vocab_file")


def _find_beside(weights: Path, patterns: Sequence[str], what: str, flag: str) -> Path:
    folder = weights.parent
    if folder.name == "variables":  # A TF-Hub module keeps its checkpoint one level down.
        folder = folder.parent
    found = _sole_match(
        folder, patterns, tr("files could be the {}", tr(what)), tr("Choose one with {}.", tr(flag))
    )
    if found is None:
        cause = tr("no {} beside the weights (such as {})", tr(what), patterns[0])
        raise InputError(cause, tr("Name it with {}.", tr(flag)), folder)
    return found


def _weights_in(folder: Path) -> Path:
    patterns = (*WEIGHT_NAMES, "[!.]*.index", "variables/variables.index", "[!.]*.safetensors")
    found = _sole_match(folder, patterns, tr("checkpoints are here"), tr("Give the path of one."))
    if found:
        return find_weights(found) or found
    held = sorted(folder.iterdir())
    contents = tr("it holds {}", _listed(held)) if held else tr("it is empty")
    raise InputError(tr("no weights in this folder ({})", contents), _WHAT_LOADS, folder)


def _sole_match(folder: Path, patterns: Sequence[str], several: str, advice: str) -> Path | None:
    """The file of the first pattern that matches any."""
    for pattern in patterns:
        found = sorted(file for file in folder.glob(pattern) if file.is_file())
        if len(found) > 1:
            raise InputError(tr("several {} ({})", several, _listed(found)), advice, folder)
        if found:
            return found[0]
    return None


def _data_files(index: Path) -> list[Path]:
    files = index.parent.glob("*.data-?????-of-?????")
    return sorted(file for file in files if file.stem == index.stem and file.name[-5:].isdigit())


def _listed(files: Sequence[Path], most: int = 6) -> str:
    return ", ".join(file.name for file in files[:most]) + (", ..." if len(files) > most else "")
