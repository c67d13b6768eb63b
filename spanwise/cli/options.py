"""The flags of every command that reads a corpus."""

from __future__ import annotations

import functools
from typing import Any, Callable

import click

from spanwise.cli.language import FilledHelp
from spanwise.errors import tr
from spanwise.formats.flags import READING_FLAGS, options_of

# Only for the commands that stream.
skip_bad_option = click.option(
    "--skip_bad", is_flag=True, help="Pass over bad records, and list their lines."
)


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the reading flags to a command, which receives them as `options: ReadOptions`."""

    @functools.wraps(function)
    def with_options(*arguments: Any, **flags: Any) -> Any:
        values = {each.script_name: flags.pop(f"read_{each.field}") for each in READING_FLAGS}
        return function(*arguments, options=options_of(values), **flags)

    decorated: Callable[..., Any] = with_options
    for flag in reversed(READING_FLAGS):
        decorated = click.option(
            f"--{flag.name}",
            f"read_{flag.field}",
            type=click.Choice(flag.choices, case_sensitive=False) if flag.choices else None,
            is_flag=flag.default is False,
            multiple=flag.is_repeatable,
            metavar=flag.metavar,
            cls=FilledHelp,
            help=tr(flag.help) + (tr(" By default {}.", flag.default) if flag.default else ""),
        )(decorated)
    return decorated
