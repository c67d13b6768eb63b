"""What a table is asked to be, by any front end."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Iterable

from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import plain_name
from spanwise.formats.lists.study import StudyFile
from spanwise.messages import LANGUAGES, table_word

KEPT = ("all", "first", "last", "none")


@dataclass(frozen=True)
class TableOptions:
    """Its fields are flags of `spanwise table`."""

    by: tuple[str, ...]  # A row for each combination of these keys' values.
    types: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    min_count: int = 0
    mapping: tuple[str, ...] = ()
    values: str = "all"
    code_names: bool = False
    strict: bool = False
    date: str | None = None  # By default the usual column, if there is one. "" is none.
    study: StudyFile | None = None
    draft_study: bool = False
    language: str = "en"  # Of our own headers and cells. It never comes from the locale.

    def word(self, word: Any) -> Any:
        return table_word(word, self.language)

    def __post_init__(self) -> None:
        for name, known in (("values", KEPT), ("language", LANGUAGES)):
            if getattr(self, name) not in known:
                cause = tr("{} is {!r}", name, getattr(self, name))
                raise InputError(cause, tr("Give one of {}.", ", ".join(known)))
        if self.study is not None and self.draft_study:
            raise InputError("--study and --draft_study contradict each other", "Give one of them.")

    @classmethod
    def of(
        cls,
        by: str | Iterable[str],
        types: str | Iterable[str] = (),
        sections: str | Iterable[str] = (),
        mapping: str | Iterable[str] = (),
        **others: Any,
    ) -> TableOptions:
        """Takes one value in place of a list, and types between commas."""
        keys = _listed(by)
        if not keys or len({plain_name(key) or key for key in keys}) < len(keys):
            cause = tr("--by names one key twice") if keys else tr("nothing says what a row is")
            raise InputError(cause, "Give --by each key once, such as the patient's id.")
        names = (name.strip() for each in _listed(types) for name in re.split("[,，]", each))
        return cls(
            keys, tuple(filter(None, names)), _listed(sections), mapping=_listed(mapping), **others
        )


def _listed(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
