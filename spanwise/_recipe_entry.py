"""The `run-sequence-labeling` command: run_sequence_labeling.py, wherever it is installed."""

from __future__ import annotations

import importlib
import os
import pickle
import sys
from pathlib import Path
from typing import Any, Callable, Sequence

from spanwise.console import say
from spanwise.errors import InputError

_FLAGFILE = ("--flagfile", "-flagfile")


def main() -> None:
    sys.exit(_run(sys.argv[1:], {}, lambda error: say(f"error: {error}")))


def serve_parent(descriptor: int) -> None:
    """The other end of `training.process`, which reads an error back from `descriptor`."""
    flags, documents = pickle.load(sys.stdin.buffer)
    with open(descriptor, "wb") as outcome:
        sys.exit(_run(flags, documents, lambda error: pickle.dump(error, outcome)))


def _run(flags: Sequence[str], documents: Any, report: Callable[[Exception], object]) -> int:
    folder = recipe_folder()
    # First, so that a user's own modeling.py or tokenization.py does not win.
    sys.path.insert(0, str(folder))
    try:
        importlib.import_module("spanwise.compat")  # The likeliest absence has the best message.
        recipe = importlib.import_module("run_sequence_labeling")
        argv = with_shipped_configs(["run-sequence-labeling", *flags], folder / "configs")
    except ModuleNotFoundError as error:
        cause = f"this needs the package {error.name}, which is not installed"
        advice = "Install Spanwise with its `tf1` or `tf2` extra, or start it with scripts/run."
        report(InputError(cause, advice))
    except InputError as error:
        report(error)
    else:
        from spanwise.training.launch import launch

        return launch(lambda: recipe.main(recipe.parse_flags(argv), documents), report)
    return InputError.exit_code


def recipe_folder() -> Path:
    """The wheel's private copy of the top-level files, or else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_recipe" if (package / "_recipe").is_dir() else package.parent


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
        "there is no such flag file", f"Give a path, or one of: {', '.join(shipped)}.", name
    )
