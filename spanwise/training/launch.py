"""Runs the script's `main`: parses its flags, and turns errors into a message and an exit code."""

from __future__ import annotations

import sys
from typing import Callable, Sequence

from absl import flags

from spanwise.compat import cause_of, tf
from spanwise.console import say, use_utf8
from spanwise.errors import InputError, RunError
from spanwise.training.allocator import keep_freed_memory

_INTERRUPTED = 130
_WRONG_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)
_DISK_ERRORS = (
    tf.errors.DataLossError,
    tf.errors.OutOfRangeError,
    tf.errors.PermissionDeniedError,
    tf.errors.ResourceExhaustedError,
)


def launch(main: Callable[[Sequence[str]], None], argv: Sequence[str]) -> int:
    """Returns the exit code: 2 for bad input, 1 for work that failed."""
    if {"-h", "--help", "--helpshort", "--helpfull"} & set(argv[1:]):
        module = sys.modules[main.__module__]
        print(module.__doc__, flags.FLAGS.module_help(module), sep="\n")
        return 0
    use_utf8()
    keep_freed_memory()
    try:
        main(_parse_flags(argv))
    except (InputError, RunError) as error:
        say(f"error: {error}")
        return error.exit_code
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"error: {place}{error.strerror or error}. Mend that, then repeat the command.")
        return InputError.exit_code if isinstance(error, _WRONG_PATH) else RunError.exit_code
    except _DISK_ERRORS as error:
        say(f"error: {cause_of(error)}. Mend that, then repeat the command.")
        return RunError.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _parse_flags(argv: Sequence[str]) -> list[str]:
    try:
        rest: list[str] = flags.FLAGS(list(argv))
    except (flags.Error, UnicodeDecodeError) as error:
        raise InputError(str(error).rstrip(". "), "See --help.") from None
    if len(rest) > 1:
        raise InputError(
            f"unexpected argument {rest[1]!r}",
            "Write flags as --name=value, switches included: --do_train or --do_train=false.",
        )
    return rest
