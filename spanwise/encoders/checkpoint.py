"""A pretrained encoder's config, vocabulary and weights, whatever layout they came in."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from spanwise.encoders import hub, local, names
from spanwise.encoders.config import GOOGLE, SUPPORTED, TRANSFORMERS, read_config
from spanwise.encoders.families import FAMILIES
from spanwise.encoders.reading import read_bytes
from spanwise.encoders.torch_file import TorchFile
from spanwise.encoders.weights import SafetensorsFile, Shape, TensorFlowFile, WeightFile
from spanwise.errors import InputError, tr

TOKENIZER_SETTINGS = "tokenizer_config.json"
_MOST_LISTED = 8
_ARCHITECTURE = re.compile(
    r"(?:module[./])?(bert|roberta|electra|distilbert|deberta|ernie|nezha|roformer|mobilebert)[./]"
)
# brightmart's ALBERT widens its word vectors by a second table before it adds positions. The
# product of the two is the table of an ALBERT of Google's that needs no projection.
_WORDS, _WIDENING = "bert/embeddings/word_embeddings", "bert/embeddings/word_embeddings_2"


class _Source(NamedTuple):
    file: WeightFile
    name: str
    transpose: bool
    factor: _Source | None = None  # A matrix to multiply it by.

    @property
    def shape(self) -> Shape:
        stored = self.file.shapes[self.name]
        if self.factor:
            fits = stored[1:] == self.factor.shape[:1]
            return (stored[0], *self.factor.shape[1:]) if fits else (*stored, *self.factor.shape)
        return stored[::-1] if self.transpose else stored


@dataclass(frozen=True)
class Checkpoint:
    """Tensors go by the names and layouts of Google's TensorFlow variables."""

    config: dict[str, Any]
    config_file: Path
    vocab_file: Path
    weight_files: list[Path]
    origin: str

    def check(self, shapes: Mapping[str, Sequence[int]]) -> None:
        """Raises InputError unless every tensor is there in that shape. Reads only headers."""
        self._sources(shapes)

    def load(self, shapes: Mapping[str, Sequence[int]]) -> Iterator[tuple[str, np.ndarray]]:
        """Checks at once, then yields float32 tensors one at a time, in the order asked for."""
        sources = self._sources(shapes)
        return ((name, _read_float32(source)) for name, source in sources.items())

    def classifier(self, labels: int) -> list[np.ndarray]:
        """A token classifier's weights `[labels, H]` and bias `[labels]`."""
        files = _open(self.weight_files)
        wanted = {"weight": (labels, self.config["hidden_size"]), "bias": (labels,)}
        names = [f"classifier.{part}" for part in wanted]
        if [name in files and files[name].shapes[name] for name in names] != [*wanted.values()]:
            cause = tr("these weights have no plain classifier of {} labels on the encoder", labels)
            advice = tr("Give a model that transformers' AutoModelForTokenClassification saved.")
            raise InputError(cause, advice, self.weight_files[0])
        if any(re.match(r"(crf|(bi)?lstm)\b", name) for name in files):
            cause = tr("this model has a CRF or an LSTM, which only its own code can run")
            raise InputError(cause, "Give a plain token classifier.", self.weight_files[0])
        return [_read_float32(_Source(files[name], name, False)) for name in names]

    def _sources(self, shapes: Mapping[str, Sequence[int]]) -> dict[str, _Source]:
        files = _open(self.weight_files)
        model_type = self.config["model_type"]
        if self.origin == GOOGLE:
            index = names.index_google_names(files)
        else:
            index = names.index_transformers_names(files, model_type)

        sources, missing, misshapen = {}, [], []
        for name, shape in shapes.items():
            try:
                if self.origin == GOOGLE:
                    stored, transpose = index[name], False
                else:
                    spelling, transpose = names.to_transformers_name(name, model_type)
                    stored = index[spelling]
            except KeyError:
                missing.append(name)
                continue
            factor = None
            if name == _WORDS and _WIDENING in index:
                factor = _Source(files[index[_WIDENING]], index[_WIDENING], False)
            source = sources[name] = _Source(files[stored], stored, transpose, factor)
            if source.shape != tuple(shape):
                misshapen.append(tr("{} is {}, not {}", name, list(source.shape), list(shape)))
        if missing or misshapen:
            faults = [_listed(tr("missing"), missing), _listed(tr("of another shape"), misshapen)]
            raise InputError(
                tr("the weights do not fit the model; {}", tr("; ").join(filter(None, faults))),
                tr("Check that {} is the config of these weights.", self.config_file),
                self.weight_files[0],
            )
        return sources


def find_checkpoint(
    name: str,
    *,
    config_file: str | None = None,
    vocab_file: str | None = None,
    with_settings: bool = False,
) -> Checkpoint:
    """Finds a TensorFlow checkpoint, a Hugging Face folder or a hub model, in that order.

    The config and the vocabulary are looked for beside the weights unless they are given.
    `with_settings` fetches the tokenizer's settings too, if the hub's model has any.
    """
    for given in filter(None, (config_file, vocab_file)):
        read_bytes(_expanded(given), limit=64)  # Fail on a typo before a long download.
    config_path = _expanded(config_file) if config_file else None
    weights = _find_weights(name, config_path, with_vocab=not vocab_file)
    if with_settings and hub.is_hub_name(name) and not _expanded(name).exists():
        hub.fetch_if_there(name, TOKENIZER_SETTINGS, weights)
    weight_files = local.list_weight_files(weights)
    origin = GOOGLE if local.is_tensorflow(weights) else TRANSFORMERS
    stored = {tensor: file.shapes[tensor] for tensor, file in _open(weight_files).items()}
    _refuse_other_layouts(stored, origin, weights)

    config_path = config_path or local.find_config(weights)
    config = read_config(config_path, origin)
    _refuse_other_family(stored, config["model_type"], config_path, weights)
    if _WIDENING in names.index_google_names(stored):
        config["embedding_size"] = config["hidden_size"]
    if config["embedding_size"] == config["hidden_size"] and any(
        "embedding_hidden_mapping_in" in tensor for tensor in stored
    ):
        # transformers always projects, Google only to change width. To skip it would be wrong.
        raise InputError(
            tr(
                "the weights project their embeddings as ALBERT does, but {} gives "
                "embeddings as wide as the hidden layers, which Spanwise does not project",
                config_path,
            ),
            "Check that it is the config of these weights.",
            weights,
        )
    vocab_names = FAMILIES[config["model_type"]].vocab_files
    vocab_path = _expanded(vocab_file) if vocab_file else local.find_vocab(weights, vocab_names)
    return Checkpoint(config, config_path, vocab_path, weight_files, origin)


def _find_weights(name: str, config: Path | None, with_vocab: bool) -> Path:
    if not name or "://" in name:
        raise InputError(
            tr("{!r} is not a local path or a hub name", name),
            "Copy the checkpoint to this machine, or give a name such as "
            "google-bert/bert-base-chinese.",
        )
    try:
        weights = local.find_weights(_expanded(name))
    except OSError as error:
        raise InputError(
            tr("cannot be read ({})", tr(error.strerror)), "Check the path.", name
        ) from error
    if weights is not None:
        return weights
    if hub.is_hub_name(name):
        return hub.fetch_weights(name, config, with_vocab)
    raise InputError(
        "no such file, folder or TensorFlow checkpoint",
        "Check the path. A hub name looks like google-bert/bert-base-chinese.",
        name,
    )


def _expanded(path: str) -> Path:
    """No shell expands the ~ in `--flag=~/x`, or in a flag file."""
    return Path(os.path.expanduser(path))


def _open(weight_files: Sequence[Path]) -> dict[str, WeightFile]:
    """The file that holds each stored tensor."""
    if local.is_tensorflow(weight_files[0]):
        weight_files = weight_files[:1]  # The index leads to the rest.
    kinds: dict[str, type[WeightFile]] = {".index": TensorFlowFile, ".safetensors": SafetensorsFile}
    files = [kinds.get(path.suffix, TorchFile)(path) for path in weight_files]
    return {name: file for file in files for name in file.shapes}


def _architectures(stored: Iterable[str]) -> list[str]:
    """Old config files do not name their architecture, but its tensors do."""
    return sorted({match[1] for match in map(_ARCHITECTURE.match, stored) if match})


def _refuse_other_layouts(stored: Mapping[str, Shape], origin: str, weights: Path) -> None:
    for name in _architectures(stored):
        if name not in FAMILIES:
            raise InputError(tr("the {} architecture is not supported", name), SUPPORTED, weights)
        if origin == GOOGLE and name != "bert":
            cause = tr("the {} architecture is not read from a TensorFlow checkpoint", name)
            raise InputError(cause, "Use the model's Hugging Face release.", weights)
    for name, shape in stored.items():
        if origin != GOOGLE and "word_embeddings_2" in name:
            raise InputError(
                "this is brightmart's original ALBERT layout, converted for PyTorch",
                "Use the TensorFlow checkpoint that albert_zh publishes.",
                weights,
            )
        if name.endswith("ffn_1/intermediate/dense/kernel") and len(shape) == 3:
            raise InputError(
                "this ALBERT's feed-forward layers are cut into groups, which is not supported",
                'Use an albert_zh release without "fast" in its name.',
                weights,
            )


def _refuse_other_family(
    stored: Iterable[str], model_type: str, config: Path, weights: Path
) -> None:
    """BERT's and RoBERTa's tensors fit each other's configs, but number their positions apart."""
    family = FAMILIES[model_type]
    for name in _architectures(stored):
        # Converters leave BERT's name on other families' tensors.
        if name != family.prefix and (name != "bert" or family.counts_after_padding):
            raise InputError(
                tr(
                    "the weights are of the {} architecture, but {} describes {}",
                    name,
                    config,
                    model_type,
                ),
                "Check that it is the config of these weights, and its model_type.",
                weights,
            )


def _read_float32(source: _Source) -> np.ndarray:
    tensor = source.file.read(source.name)
    if tensor.dtype.kind != "f":
        raise InputError(
            tr("{} holds {} values, not floating-point weights", source.name, tensor.dtype.name),
            "Use a checkpoint that is not quantised.",
            source.file.path,
        )
    with np.errstate(over="ignore"):
        tensor = np.ascontiguousarray(tensor.T if source.transpose else tensor, np.float32)
    if not np.isfinite(tensor).all():
        raise InputError(
            tr("{} holds NaN or infinite values", source.name),
            "The file is damaged or its training diverged: use another copy or checkpoint.",
            source.file.path,
        )
    return tensor @ _read_float32(source.factor) if source.factor else tensor


def _listed(fault: str, tensors: Sequence[str]) -> str:
    if not tensors:
        return ""
    rest = len(tensors) - _MOST_LISTED
    shown = ", ".join(tensors[:_MOST_LISTED]) + (tr(" and {} more", rest) if rest > 0 else "")
    subject = tr("1 tensor is") if len(tensors) == 1 else tr("{} tensors are", len(tensors))
    return tr("{} {}: {}", subject, fault, shown)
