"""The `run-sequence-labeling` command: run_sequence_labeling.py, wherever it is installed."""

from __future__ import annotations

import importlib
import os
import pickle
import sys
import threading
from pathlib import Path
from typing import Any, Callable, Sequence

from spanwise.console import say
from spanwise.errors import InputError, tr


def main() -> None:
    sys.exit(_run(sys.argv[1:], {}, lambda error: say("error: {}", error)))


def serve_parent(descriptor: int) -> None:
    """The other end of `training.process`, which reads an error back from `descriptor`."""
    flags, documents = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open(descriptor, "wb") as outcome:
        sys.exit(_run(flags, documents, lambda error: pickle.dump(error, outcome)))


def _end_with_parent() -> None:
    """Or it would hold the run folder, and the command that resumes would be refused."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _run(flags: Sequence[str], documents: Any, report: Callable[[Exception], object]) -> int:
    # First, so that a user's own modeling.py or tokenization.py does not win.
    sys.path.insert(0, str(recipe_folder()))
    try:
        importlib.import_module("spanwise.compat")  # The likeliest absence has the best message.
        recipe = importlib.import_module("run_sequence_labeling")
    except ModuleNotFoundError as error:
        cause = tr("this needs the package {}, which is not installed", error.name)
        advice = tr("Install Spanwise with its `tf1` or `tf2` extra, or start it with scripts/run.")
        report(InputError(cause, advice))
    except InputError as error:
        report(error)
    else:
        from spanwise.training.launch import launch

        argv = ["run-sequence-labeling", *flags]
        return launch(lambda: recipe.main(recipe.parse_flags(argv), documents), report)
    return InputError.exit_code


def recipe_folder() -> Path:
    """The wheel's private copy of the top-level files, or else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_recipe" if (package / "_recipe").is_dir() else package.parent
