"""What the set-up steps share: folders, errors, child processes and file locks."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

ROOT = Path(__file__).resolve().parents[2]
ENVS = ROOT / ".envs"
CACHE = ENVS / "cache"

_INTERRUPTED = 130
_LINES_SHOWN = 30
_held_locks: list[int] = []


class SetupError(Exception):
    """Says what failed and what to do."""

    exit_code = 1


class UsageError(SetupError):
    exit_code = 2


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def report_failures(main: Callable[[], None]) -> int:
    """Returns the exit code."""
    try:
        main()
    except SetupError as error:
        say(f"error: {error}")
        return error.exit_code
    except OSError as error:
        say(f"error: {error}. Set-up needs to write about 3 GB to {ENVS}. Mend that, then repeat.")
        return SetupError.exit_code
    except KeyboardInterrupt:
        say("Set-up was interrupted. Repeat the command to finish it.")
        return _INTERRUPTED
    return 0


def run(command: Sequence[str | Path], failure: str, cwd: Path | None = None) -> None:
    """pip keeps the user's index and proxy, but not settings that would install elsewhere."""
    dropped = ("PIP_PREFIX", "PIP_PYTHON", "PIP_ROOT", "PIP_TARGET", "PYTHONPATH")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    variables.update(
        PIP_DISABLE_PIP_VERSION_CHECK="1",
        PIP_NO_INPUT="1",
        PIP_REQUIRE_VIRTUALENV="0",
        PIP_ROOT_USER_ACTION="ignore",
        PIP_USER="0",
    )
    with subprocess.Popen(
        command,
        env=variables,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        pass_fds=_held_locks,  # A child that outlives us must still keep the next set-up out.
    ) as child:
        last_lines = _follow(child.stdout or ())
    if child.returncode:
        say("".join(last_lines).rstrip())
        raise SetupError(failure)


def _follow(output: Iterable[str]) -> deque[str]:
    """Keeps the end of the output. A terminal shows its latest line, as a sign of life."""
    last_lines: deque[str] = deque(maxlen=_LINES_SHOWN)
    width = shutil.get_terminal_size().columns - 1
    for line in output:
        last_lines.append(line)
        if sys.stderr.isatty():
            print(f"\033[K{line.strip()[:width]}", end="\r", file=sys.stderr, flush=True)
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr, flush=True)
    return last_lines


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Waits for any other set-up of this folder. The system releases a dead process's lock."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another set-up of {folder} to finish.")
            fcntl.flock(file, fcntl.LOCK_EX)
        _held_locks.append(file.fileno())
        try:
            yield
        finally:
            _held_locks.pop()
