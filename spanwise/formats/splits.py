"""Finds the train, dev and test sets of a data folder."""

from __future__ import annotations

import re
from pathlib import Path

from spanwise.errors import InputError, tr
from spanwise.formats.io.folders import is_clutter

_NAMES = {
    "train": re.compile("train(ing|set)?"),
    "dev": re.compile("dev(el|elop|elopment|set)?|val(id|idation)?|testa"),
    "test": re.compile("test(ing|set|b)?"),
}


def find_split(data_dir: Path, split: str) -> Path | None:
    """The folder or file of a split, such as `train/`, `dev.char.bmes` or `eng.testb`."""
    data_dir = Path(data_dir)
    if not data_dir.is_dir():
        raise InputError("no such folder", "Name the folder with train, dev and test.", data_dir)
    found = [path for path in sorted(data_dir.iterdir()) if _splits_in(path) == {split}]
    # `train.tsv` is the split, and `train_stats.json` beside it is not.
    found = [path for path in found if _is_named(path, split)] or found
    if len(found) > 1:
        raise InputError(
            tr(
                "more than one could be the {} set: {}",
                split,
                ", ".join(path.name for path in found),
            ),
            tr("Keep one, or name it with {}.", tr(f"--{split}_file")),
            data_dir,
        )
    return found[0] if found else None


def splits_named(folder: Path) -> list[Path]:
    """For each split, the first file or folder in `folder` that has its very name."""
    paths = [path for path in sorted(folder.iterdir()) if not is_clutter(path)]
    found = ([path for path in paths if _is_named(path, split)] for split in _NAMES)
    return [named[0] for named in found if named]


def _is_named(path: Path, split: str) -> bool:
    return bool(_NAMES[split].fullmatch(path.name.lower().split(".")[0]))


def _splits_in(path: Path) -> set[str]:
    if is_clutter(path):
        return set()
    words = set(re.findall("[a-z]+", path.name.lower()))
    return {split for split, name in _NAMES.items() if any(map(name.fullmatch, words))}
