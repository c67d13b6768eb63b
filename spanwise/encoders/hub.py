"""A model on the Hugging Face hub, brought into the local cache.

File by file, as `snapshot_download` cannot take the first of several names or tell whether the
cache is complete, and needs a listing that a mirror of the files alone does not serve.
"""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Sequence

from spanwise.encoders import local
from spanwise.encoders.config import TRANSFORMERS, read_config
from spanwise.encoders.download import download
from spanwise.encoders.families import FAMILIES
from spanwise.encoders.vocabulary import companion_names
from spanwise.errors import InputError, tr

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_NOT_LOCAL = tr("no such file or folder")
_BY_HAND = tr("download the model on another machine and give its folder (see docs/models.md).")


def is_hub_name(name: str) -> bool:
    """False for what can only be a path, so that its absence is not blamed on the network."""
    is_file_name = name.endswith(local.FILE_SUFFIXES) or ".ckpt" in name
    return bool(_HUB_NAME.fullmatch(name)) and not is_file_name


def fetch_weights(name: str, config: Path | None, with_vocab: bool) -> Path:
    """The cached weights. Beside them are a config unless one is given, and one vocabulary.

    A complete copy in the cache is used as it is: a run then starts without the network, and
    resumes on the same weights even if the model has changed upstream.
    """
    with suppress(InputError):
        return _fetch(name, config, with_vocab, cached_only=True)
    return _fetch(name, config, with_vocab, cached_only=False)


def fetch_if_there(name: str, file: str, weights: Path) -> None:
    """Puts a file that a model need not have beside its cached `weights`."""
    with suppress(Exception):  # It has none, or the cache is used without the network.
        download(name, file, weights.parent.name, weights.with_name(file).exists())


def _fetch(name: str, config: Path | None, with_vocab: bool, cached_only: bool) -> Path:
    commit = None

    def first(files: Sequence[str]) -> Path:
        nonlocal commit
        for file in files:
            try:
                path = download(name, file, commit, cached_only)
            except Exception as error:  # The HTTP library, and so its errors, differ by version.
                # By status, as a mirror's 404 lacks the header that tells the library its meaning.
                if cached_only or (_status(error) == 404 and (commit or file != files[-1])):
                    continue
                raise InputError(*_explain(error, file), name) from error
            commit = path.parent.name  # The other files must come from the same one.
            return path
        advice = tr("Choose another, or {}", _BY_HAND)
        raise InputError(tr("the hub's model has no {}", tr(" or ").join(files)), advice, name)

    # Small files first, so that a model we cannot use is refused before its weights download.
    family = FAMILIES[read_config(config or first(["config.json"]), TRANSFORMERS)["model_type"]]
    if with_vocab:
        for companion in companion_names(first(family.vocab_files).name):
            first([companion])
    weights = first(local.WEIGHT_NAMES)
    if weights.name.endswith(local.SHARD_INDEX_SUFFIX):
        for shard in local.shard_names(weights):
            first([shard])
    return weights


def _status(error: Exception) -> int | None:
    response = getattr(error, "response", getattr(error.__cause__, "response", None))
    return getattr(response, "status_code", None)


def _explain(error: Exception, file: str) -> tuple[str, str]:
    """The cause of a failed download, and advice."""
    from huggingface_hub import constants, utils

    if isinstance(error, utils.HFValidationError):  # type: ignore[attr-defined]
        return tr("{}, and not a valid hub name", _NOT_LOCAL), tr("Check the spelling.")
    if constants.HF_HUB_OFFLINE:
        return (
            tr("{}; HF_HUB_OFFLINE is set, and the cache has no complete copy", _NOT_LOCAL),
            tr("If you meant a path, check it. Otherwise unset it for one run, or {}", _BY_HAND),
        )
    status, reason = _status(error), error.__cause__ or error
    if status in (401, 403, 404):
        return (
            tr(
                "{}, and the hub has no such model or will not serve its {} (HTTP {})",
                _NOT_LOCAL,
                file,
                status,
            ),
            tr("Check the spelling. For a private or gated model, set HF_TOKEN."),
        )
    detail = tr("HTTP {}", status) if status else getattr(reason, "strerror", None)
    return (
        tr(
            "{}, and {} could not be fetched from the hub ({})",
            _NOT_LOCAL,
            file,
            detail or type(reason).__name__,
        ),
        tr(
            "If you meant a path, check it. Otherwise run this again, and the download goes on "
            "where it broke; or set HF_ENDPOINT to a mirror, or {}",
            _BY_HAND,
        ),
    )
