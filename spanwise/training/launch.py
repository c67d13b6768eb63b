"""What surrounds the script's `main`: the process's set-up, and errors that a user can act on."""

from __future__ import annotations

from typing import Callable

from spanwise.compat import cause_of, tf
from spanwise.console import say, use_utf8
from spanwise.errors import InputError, RunError, from_os_error, tr
from spanwise.training.allocator import keep_freed_memory

_INTERRUPTED = 130
_DISK_ERRORS = (
    tf.errors.DataLossError,
    tf.errors.OutOfRangeError,
    tf.errors.PermissionDeniedError,
    tf.errors.ResourceExhaustedError,
)


def launch(work: Callable[[], object], report: Callable[[Exception], object] | None = None) -> int:
    """Returns the exit code: 2 for bad input, 1 for work that failed. Prints or reports why."""
    use_utf8()
    keep_freed_memory()
    failure: InputError | RunError
    try:
        work()
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (InputError, RunError) as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error, tr("Mend that, then repeat the command."))
    except _DISK_ERRORS as error:
        failure = RunError("{}. Mend that, then repeat the command.", cause_of(error))
    report(failure) if report else say("error: {}", failure)
    return failure.exit_code
