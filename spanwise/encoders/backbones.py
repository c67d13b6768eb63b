"""Where a run starts: a config, a vocabulary, and pretrained or random weights."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Tuple

import numpy as np

from spanwise.console import warn
from spanwise.encoders.checkpoint import Checkpoint
from spanwise.encoders.config import read_config
from spanwise.files import file_digest
from spanwise.text.terms import Terms

Shapes = Mapping[str, Tuple[int, ...]]
BACKBONE_SCOPES = ("bert/", "word2vec/")


class Backbone:
    """A config and a vocabulary. The weights are random unless a subclass has some."""

    config: dict[str, Any]
    vocab_file: Path
    do_lower_case: bool | None = None  # None leaves it to the vocabulary.
    terms: Terms | None = None

    def digest(self) -> str:
        """Tells a resumed run whether its starting weights are the same."""
        return "random"

    def check(self, shapes: Shapes) -> None:
        """Raises InputError if the model's variables cannot be filled."""

    def weights(self, shapes: Shapes) -> Iterator[tuple[str, np.ndarray]]:
        return iter(())


class RandomBackbone(Backbone):
    def __init__(self, config_file: Path, vocab_file: Path) -> None:
        self.config = read_config(config_file)
        self.vocab_file = vocab_file
        warn("there is no --init_checkpoint, so the encoder starts from random weights.")


class PretrainedBackbone(Backbone):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.config = dict(checkpoint.config)
        self.vocab_file = checkpoint.vocab_file
        self._checkpoint = checkpoint

    def digest(self) -> str:
        return digest_files(self._checkpoint.weight_files)

    def check(self, shapes: Shapes) -> None:
        self._checkpoint.check(backbone_only(shapes))

    def weights(self, shapes: Shapes) -> Iterator[tuple[str, np.ndarray]]:
        return self._checkpoint.load(backbone_only(shapes))


def digest_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256("".join(map(file_digest, paths)).encode()).hexdigest()


def lower_scopes(layers: int) -> tuple[str, ...]:
    """What the names of a transformer's first layers start with, and of all below them."""
    below = ("bert/embeddings/", "bert/encoder/embedding_hidden_mapping_in/") if layers else ()
    return (*below, *(f"bert/encoder/layer_{number}/" for number in range(layers)))


def backbone_only(shapes: Shapes) -> Shapes:
    return {name: shape for name, shape in shapes.items() if name.startswith(BACKBONE_SCOPES)}
