"""Puts an export into the model folder, and leaves alone whatever Spanwise did not write."""

from __future__ import annotations

import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Iterator, Sequence

from spanwise.errors import InputError
from spanwise.files import PARTIAL_SUFFIX, atomic_path, file_digest
from spanwise.inference.model_folder import ModelFolder


def refuse_to_overwrite(folder: ModelFolder, files: Sequence[str]) -> None:
    """Raises InputError unless each file is absent, or is as Spanwise wrote it."""
    for name in files:
        path = folder.path / name
        if path.parent != folder.path and (path.parent.is_symlink() or path.parent.is_file()):
            path = path.parent
        elif not os.path.lexists(path) or _is_ours(folder, name):
            continue
        raise InputError(
            "the export would replace this, but Spanwise did not write it, or it has changed since",
            "Move or delete it, and export again.",
            path,
        )


@contextmanager
def placing_folder(target: Path, files: Sequence[str]) -> Iterator[Path]:
    """Yields an empty folder, whose `files` go to `target` if the block succeeds."""
    if not target.exists():
        with atomic_path(target) as scratch:
            scratch.mkdir()
            yield scratch
        return
    # The user may keep files of their own in an earlier export, so ours are replaced one by one.
    with TemporaryDirectory(PARTIAL_SUFFIX, ".", target.parent) as staging:
        yield Path(staging)
        for name in files:
            os.replace(Path(staging, name), target / name)


def _is_ours(folder: ModelFolder, name: str) -> bool:
    path = folder.path / name
    return name in folder.files and path.is_file() and file_digest(path) == folder.files[name]
