"""The flags of every command that reads a corpus."""

from __future__ import annotations

import functools
import re
from typing import Any, Callable, Iterable

import click

from spanwise.formats import READABLE_FORMATS, ReadOptions
from spanwise.text.schemes import REPAIRS, SCHEMES


def _choice(names: Iterable[str]) -> Any:
    return click.Choice(list(names), case_sensitive=False)


# Each flag under the field of ReadOptions that it sets.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "format": (
        "--from",
        {
            "type": _choice(READABLE_FORMATS),
            "metavar": "FORMAT",
            "help": f"The input's format, instead of detecting it: {', '.join(READABLE_FORMATS)}.",
        },
    ),
    "scheme": (
        "--from_scheme",
        {"type": _choice(SCHEMES), "help": "The input's tag scheme, instead of detecting it."},
    ),
    "encoding": (
        "--encoding",
        {"metavar": "NAME", "help": "The input's encoding, such as cp1252 or big5."},
    ),
    "strict": ("--strict", {"is_flag": True, "help": "Stop at any guess or repair."}),
    "repair": (
        "--repair",
        {
            "type": _choice(REPAIRS),
            "default": "conlleval",
            "show_default": True,
            "help": "Keep an entity with illegal tags as conlleval does, discard it, or stop.",
        },
    ),
    "text_column": (
        "--text_column",
        {
            "metavar": "NAME",
            "multiple": True,
            "help": "The column or JSON key with the text or the token. A table may have several.",
        },
    ),
    "id_column": (
        "--id_column",
        {"metavar": "NAME", "help": "The column or JSON key with each record's id."},
    ),
    "tag_column": (
        "--tag_column",
        {"metavar": "NAME", "help": "The column with the tags, by name or by number from 1."},
    ),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "The sheet of a workbook."}),
    "tag_names": (
        "--tag_names",
        {
            "metavar": "O,B-X,...",
            "callback": lambda _context, _flag, names: tuple(re.findall(r"[^,\s]+", names or "")),
            "help": "For tags given by number: their names in order, from 0.",
        },
    ),
    **{
        f"{part}_column": (
            f"--{part}_column",
            {"metavar": "NAME", "help": f"The column or JSON key with {what}."},
        )
        for part, what in (
            ("entities", "a JSON record's list of entities"),
            ("start", "an entity's start, or both its offsets"),
            ("end", "an entity's end"),
            ("type", "an entity's type"),
            ("mention", "an entity's own text"),
        )
    },
}

# Only for the commands that stream.
skip_bad_option = click.option(
    "--skip_bad", is_flag=True, help="Pass over bad records, and list their lines."
)


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the reading flags to a command, which receives them as `options: ReadOptions`."""

    @functools.wraps(function)
    def with_options(*arguments: Any, **flags: Any) -> Any:
        options = ReadOptions(**{field: flags.pop(f"read_{field}") for field in _FLAGS})
        return function(*arguments, options=options, **flags)

    decorated: Callable[..., Any] = with_options
    for field, (flag, settings) in reversed(list(_FLAGS.items())):
        decorated = click.option(flag, f"read_{field}", **settings)(decorated)
    return decorated
