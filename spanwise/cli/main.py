"""The command group: finds subcommands, and turns errors into a message and an exit code."""

from __future__ import annotations

import importlib
import os
import signal
import sys
from contextlib import contextmanager
from typing import Any, Iterator

import click

from spanwise import __version__
from spanwise.cli.language import in_locale
from spanwise.collector import few_full_collections, skip_last_collections
from spanwise.console import say, use_utf8
from spanwise.errors import InputError, RunError, from_os_error

COMMANDS = (
    "agree",
    "bundle",
    "check",
    "compare",
    "convert",
    "curve",
    "deidentify",
    "ensemble",
    "import",
    "label",
    "merge",
    "report",
    "review",
    "score",
    "serve",
    "split",
    "table",
    "tag",
)

_BROKEN_PIPE_EXIT_CODE = 141  # What a shell reports for a process that SIGPIPE ends.


class _Commands(click.Group):
    """Imports a subcommand only when it runs, so that none pays for another's libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"spanwise.cli.{cmd_name}").command
        command.name = cmd_name
        return in_locale(command)

    def main(self, *arguments: Any, **options: Any) -> Any:
        use_utf8()
        return click.Command.main(in_locale(self), *arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _exiting_on_sigterm():
                result = super().invoke(ctx)
            sys.stdout.flush()  # A full disk or closed pipe shows here, not at exit.
            return result
        except BrokenPipeError:
            _discard_output()
            raise click.exceptions.Exit(_BROKEN_PIPE_EXIT_CODE) from None
        except (InputError, RunError) as error:
            failure = error
        except OSError as error:
            failure = from_os_error(error)
        except MemoryError:
            failure = RunError("out of memory. Work on a smaller file.")
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        say("error: {}", failure)
        raise click.exceptions.Exit(failure.exit_code)


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """So that files which were being written are removed, as after any other failure."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _discard_output() -> None:
    """Python flushes standard output at exit, which would fail again, and loudly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spanwise")
@click.pass_context
def main(context: click.Context) -> None:
    """Prepare and check entity data, tag text with a trained model, and compare runs."""
    skip_last_collections()
    if context.invoked_subcommand != "serve":  # It has no end, and holds no corpus.
        context.with_resource(few_full_collections())
