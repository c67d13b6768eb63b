"""Small files read whole, with every failure as an `InputError`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from spanwise.errors import InputError, tr

FETCH_AGAIN = tr("Download or copy the file again.")

_LFS_POINTER = b"version https://git-lfs"


def read_bytes(path: Path, limit: int = -1) -> bytes:
    try:
        with path.open("rb") as stream:
            content = stream.read(limit)
    except OSError as error:
        raise InputError(
            tr("cannot be read ({})", tr(error.strerror)), "Check the path.", path
        ) from error
    if content.startswith(_LFS_POINTER):
        raise InputError(
            "this is a Git LFS pointer, not the file it stands for",
            "Install Git LFS and run `git lfs pull` in its folder.",
            path,
        )
    if not content:
        raise InputError("the file is empty", FETCH_AGAIN, path)
    return content


def read_text(path: Path) -> str:
    """UTF-8 less any byte order mark, with line ends as they are."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            "not UTF-8 text", "Check that it is the right file, or save it as UTF-8.", path, line
        ) from error


def read_json_object(path: Path) -> dict[str, Any]:
    advice = tr("Check that it is the right file, and complete.")
    try:
        value = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            tr("not valid JSON ({})", error.msg), advice, path, error.lineno
        ) from error
    if not isinstance(value, dict):
        raise InputError("expected a JSON object", advice, path)
    return value
