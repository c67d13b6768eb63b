"""The files of a corpus folder."""

from __future__ import annotations

import re
from pathlib import Path

_CLUTTER = re.compile(
    r"\.|~\$|__macosx$|thumbs\.db$|desktop\.ini$|(readme|licen[cs]e)(\.\w+)?$"
    r"|.*(~|\.(bak|conf|log|md|py|sh|tf_?record))$"
)


def is_clutter(path: Path) -> bool:
    """Whether `path` is what editors, archivers and authors leave beside data."""
    return bool(_CLUTTER.match(path.name.lower()))


def list_folder(folder: Path) -> list[Path]:
    """Its files and folders without the clutter, with `2.txt` before `10.txt`."""
    return sorted((path for path in folder.iterdir() if not is_clutter(path)), key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.name), path.name
