"""Trains in a process of its own, for `spanwise.train` and for a review's folds.

The caller then shares no flags, modules, signal handlers or GPU memory with the recipe.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any, Mapping, Sequence

from spanwise.errors import RunError
from spanwise.processes import command_for
from spanwise.text.document import Document


def as_flags(values: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in values.items():
        if isinstance(value, (list, tuple)):
            value = value if name in ("text_column", "teacher") else [",".join(map(str, value))]
        else:
            value = [] if value is None else [value]
        flags += [f"--{name}={each}" for each in value]
    return flags


def run_recipe(
    flags: Sequence[str], documents: Mapping[str, Sequence[Document]], log: IO[bytes] | None = None
) -> None:
    """Runs run_sequence_labeling.py, with `documents` for some splits. Raises what it raises."""
    reading, writing = os.pipe()
    is_terminal = sys.stderr.isatty()  # Or its lines are passed on, so that a notebook shows them.
    with open(reading, "rb") as outcome:
        with open(writing, "wb"):
            child: Any = subprocess.Popen(
                command_for("spanwise._recipe_entry", "serve_parent", writing),
                stdin=subprocess.PIPE,
                stdout=log or (sys.stderr if is_terminal else subprocess.PIPE),
                stderr=subprocess.STDOUT,
                pass_fds=[writing],
            )
        try:
            with suppress(BrokenPipeError):
                pickle.dump((flags, documents), child.stdin)
                child.stdin.flush()  # It stays open: the child ends if this process is killed.
            _follow(child)
        except BaseException:
            child.terminate()  # It saves, and the same call resumes.
            _follow(child)
            raise
        finally:
            with suppress(BrokenPipeError):
                child.stdin.close()
        error = outcome.read()
    if error:
        raise pickle.loads(error)
    if child.returncode:
        raise RunError("training ended with exit code {}. Repeat it to resume.", child.returncode)


def _follow(child: Any) -> None:
    for line in child.stdout or ():
        print(line.decode("utf-8", "replace"), end="", file=sys.stderr, flush=True)
    child.wait()
