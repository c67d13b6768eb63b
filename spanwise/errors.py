"""The errors that a user can act on. Commands print them without a traceback."""

from __future__ import annotations

import os

from spanwise.console import LAYOUT, printable
from spanwise.messages import changed, tr

__all__ = ["InputError", "RunError", "from_os_error", "tr"]

_WRONG_PATH = (
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)


class InputError(ValueError):
    """A file, flag or argument is wrong. Reads `file:line: cause. Advice.` and exits with 2."""

    exit_code = 2

    def __init__(
        self,
        cause: str,
        advice: str = "",
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        self.cause = tr(cause)
        self.advice = tr(advice)
        self.path = None if path is None else os.fspath(path)
        self.line = line
        place = ":".join(str(part) for part in (self.path, line) if part)
        message = tr("{}. {}", self.cause, self.advice) if advice else self.cause
        message = tr("{}: {}", place, message) if place else message
        super().__init__(changed(message, lambda text: printable(text, LAYOUT)))


class RunError(RuntimeError):
    """Work on valid input failed: a loss that diverged, no memory, an export that differs."""

    exit_code = 1

    def __init__(self, message: str, *values: object) -> None:
        super().__init__(tr(message, *values))


def from_os_error(error: OSError, advice: str = "") -> InputError | RunError:
    """A wrong path is bad input. A full disk is not."""
    failure = InputError(
        error.strerror or str(error), advice, error.filename and str(error.filename)
    )
    return failure if isinstance(error, _WRONG_PATH) else RunError(str(failure))
