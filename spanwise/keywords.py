"""Words errors and diagnostics for a Python caller, who has keywords in place of flags."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import fields
from itertools import islice
from typing import Iterator, TypeVar

from spanwise.diagnostics import naming_controls
from spanwise.errors import InputError, from_os_error, tr
from spanwise.formats import ReadOptions
from spanwise.messages import worded

_Item = TypeVar("_Item")
_SAME = (
    *(field.name for field in fields(ReadOptions)),
    *("backend", "batch_size", "line_breaks", "guess_codes", "then", "min_score", "min_precision"),
    *("output", "overwrite", "resume", "jobs", "by", "types", "min_count", "values", "mentions"),
    *("to", "uncoded", "tag_position", "date", "study", "draft_study", "events", "language"),
)
_KEYWORDS = {
    **{name: name for name in _SAME},
    **{"from": "format", "from_scheme": "scheme", "map": "mapping", "section": "sections"},
    "no_mentions": "mentions=False",
}


@contextmanager
def in_keywords(**renamed: str) -> Iterator[None]:
    """Any other flag than a keyword's is a script's, in a command that the advice spells out."""

    def keyword(flag: str) -> str:
        name = renamed.get(flag) or _KEYWORDS.get(flag)
        return f"`{name}`" if name else f"--{flag}"

    try:
        with naming_controls(keyword):
            yield
    except OSError as error:
        raise from_os_error(error) from None
    except InputError as error:
        cause, advice = (tr("{}", worded(e, "en", keyword)) for e in (error.cause, error.advice))
        raise InputError(cause, advice, error.path, error.line) from None


def each_in_keywords(items: Iterator[_Item]) -> Iterator[_Item]:
    """For a lazy result, between whose items the caller's own code runs."""
    while True:
        with in_keywords():
            taken = list(islice(items, 1))
        if not taken:
            return
        yield from taken
