"""A model on the Hugging Face hub, brought into the local cache file by file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Sequence

from spanwise.encoders import local
from spanwise.encoders.config import TRANSFORMERS, read_config
from spanwise.errors import InputError

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_NOT_LOCAL = "no such file or folder"
_OFFLINE_ADVICE = (
    "If you meant a path, check it. Otherwise set HF_ENDPOINT to a mirror of the hub, or download "
    "the model on another machine and give its folder (see docs/checkpoints.md)."
)


def is_hub_name(name: str) -> bool:
    """False for what can only be a path, so that its absence is not blamed on the network."""
    is_file_name = name.endswith(local.FILE_SUFFIXES) or ".ckpt" in name
    return bool(_HUB_NAME.fullmatch(name)) and not is_file_name


def fetch_weights(name: str, *, with_config: bool, with_vocab: bool) -> Path:
    """The cached weights, with the config and one vocabulary beside them if asked for.

    A complete copy in the cache is used as it is: a run then starts without the network, and
    resumes on the same weights even if the model has changed upstream.
    """
    try:
        return _Repository(name, cached_only=True).fetch(with_config, with_vocab)
    except _AbsentError:
        return _Repository(name, cached_only=False).fetch(with_config, with_vocab)


class _AbsentError(InputError):
    """The hub, or the cache, lacks a file that the checkpoint needs."""


class _Repository:
    def __init__(self, name: str, *, cached_only: bool) -> None:
        self.name = name
        self.cached_only = cached_only
        self.revision: str | None = None

    def fetch(self, with_config: bool, with_vocab: bool) -> Path:
        # Small files first, so that a model we cannot use is refused before its weights download.
        if with_config:
            read_config(self._first(["config.json"]), TRANSFORMERS)
        if with_vocab:
            self._first(local.VOCAB_NAMES)
        weights = self._first(local.WEIGHT_NAMES)
        if weights.name.endswith(local.SHARD_INDEX_SUFFIX):
            for shard in local.shard_names(weights):
                self._first([shard])
        return weights

    def _first(self, file_names: Sequence[str]) -> Path:
        for file_name in file_names:
            path = self._cached(file_name) if self.cached_only else self._download(file_name)
            if path is not None:
                # The folder is named for its commit. The other files must come from the same one.
                self.revision = path.parent.name
                return path
        raise _AbsentError(
            f"the hub's model has no {' or '.join(file_names)}",
            "Choose another model, or download this one and give its folder.",
            self.name,
        )

    def _cached(self, file_name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        try:
            path = try_to_load_from_cache(self.name, file_name, revision=self.revision)
        except ValueError:  # An invalid name, which the download reports.
            return None
        return Path(path) if isinstance(path, str) else None

    def _download(self, file_name: str) -> Path | None:
        from huggingface_hub import hf_hub_download

        errors = _hub_errors()

        try:
            return Path(hf_hub_download(self.name, file_name, revision=self.revision))
        except Exception as error:  # The HTTP library, and so its errors, differ by version.
            unreachable = isinstance(error, errors.LocalEntryNotFoundError)
            if isinstance(error, errors.EntryNotFoundError) and not unreachable:
                return None
            raise InputError(*_explain(error, file_name), self.name) from error


def _explain(error: Exception, file_name: str) -> tuple[str, str]:
    """The cause of a failed download, and advice."""
    from huggingface_hub import constants

    errors = _hub_errors()

    if isinstance(error, errors.HFValidationError):
        return f"{_NOT_LOCAL}, and not a valid hub name", "Check the spelling."
    if constants.HF_HUB_OFFLINE:
        return (
            f"{_NOT_LOCAL}; HF_HUB_OFFLINE is set, and the cache has no complete copy",
            "If you meant a path, check it. Otherwise unset HF_HUB_OFFLINE for one run, or "
            "download the model on another machine and give its folder.",
        )
    reason = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else None
    reason = reason or error
    status = getattr(getattr(reason, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"{_NOT_LOCAL}, and the hub has no such model or will not serve it (HTTP {status})",
            "Check the spelling. For a private or gated model, set HF_TOKEN.",
        )
    detail = f"HTTP {status}" if status else getattr(reason, "strerror", None)
    return (
        f"{_NOT_LOCAL}, and {file_name} could not be fetched from the hub "
        f"({detail or type(reason).__name__})",
        _OFFLINE_ADVICE,
    )


def _hub_errors() -> Any:
    """Every release has its exceptions here, though the newer ones do not declare them."""
    from huggingface_hub import utils

    return utils
