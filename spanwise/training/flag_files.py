"""Finds the flag file that a config's name stands for."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

from spanwise.errors import InputError, tr

_FLAGFILE = ("--flagfile", "-flagfile")


def with_shipped_configs(argv: Sequence[str], configs: Path) -> list[str]:
    """Points each `--flagfile` that names no file of the user's at the shipped one."""
    result = list(argv)
    for index, argument in enumerate(argv[1:], 1):
        flag, equals, name = argument.partition("=")
        if flag in _FLAGFILE and equals:
            result[index] = f"{flag}={_find_config(name, configs)}"
        elif argv[index - 1] in _FLAGFILE:
            result[index] = _find_config(argument, configs)
    return result


def _find_config(name: str, configs: Path) -> str:
    path = os.path.expanduser(name)
    if os.path.exists(path) and not os.path.isdir(path):  # A pipe will do; a corpus's folder not.
        return name
    shipped = {file.stem: file for file in sorted(configs.glob("*.flags"))}
    for stem, file in shipped.items():
        if os.path.normpath(name) in (stem, file.name, os.path.join("configs", file.name)):
            return str(file)
    raise InputError(
        "there is no such flag file", tr("Give a path, or one of: {}.", ", ".join(shipped)), name
    )
