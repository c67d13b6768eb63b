"""Help and click's own messages follow the locale. A result's language is a flag."""

from __future__ import annotations

import copy
import inspect
from typing import Any

import click

from spanwise.messages import LANGUAGES, locale_language, tr, worded

language_option = click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default="en",
    help="zh writes the sheets' own words in Chinese. The locale never does.",
)


class FilledHelp(click.Option):
    """For help that `tr` has filled, of which click would keep only the English."""

    def __init__(self, *names: Any, help: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.help = help


def in_locale(command: click.Command) -> click.Command:
    if locale_language() == "en":
        return command
    _word_click()
    shown = copy.copy(command)
    shown.help = worded(tr(inspect.cleandoc(command.help or "")))
    shown.params = list(map(copy.copy, command.params))
    for option in shown.params:
        if isinstance(option, click.Option):
            option.help = worded(tr(option.help or ""))
    return shown


def _word_click() -> None:
    """click marks its messages for gettext, which reads only a compiled catalogue."""
    for name in ("core", "decorators", "exceptions", "formatting", "parser", "types"):
        vars(getattr(click, name)).update(
            _=lambda text: text if text == "file" else worded(tr(text)),  # That one is a metavar.
            ngettext=lambda one, many, count: worded(tr(one if count == 1 else many)),
        )
