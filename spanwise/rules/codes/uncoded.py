"""The mentions that got no code, as a sheet that a person fills in and gives back to `codes:`."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterable

from spanwise.errors import InputError, tr
from spanwise.formats.io.spreadsheets import Sheet
from spanwise.formats.lists.code_list import CANDIDATES, SHEET_COLUMNS
from spanwise.text.document import Span
from spanwise.text.facts import candidates, coding_of
from spanwise.text.folding import standard_table, unwrapped


class Uncoded:
    """Give it every entity, and then ask for its `sheet`."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], tuple[str, list[str]]] = {}  # Wording, and candidates.
        self._was_coded = False

    def add(self, spans: Iterable[Span]) -> None:
        """Those that no step of codes looked at are passed over."""
        for span in spans:
            coding = coding_of(span.evidence)
            self._was_coded |= bool(coding)
            if coding and not span.codes:
                # An abbreviation may mean something else in the next note.
                name = unwrapped(str(coding.get("spelt_out") or span.text))
                key = (span.type, name.translate(standard_table()).casefold())
                self._counts[key] += 1
                if key not in self._first:
                    self._first[key] = (
                        name,
                        [
                            f"{each.get('code')} {each.get('preferred') or each.get('name')}"
                            for each in candidates(span.evidence, "runners_up")
                        ],
                    )

    def sheet(self, word: Callable[[str], str] = str) -> Sheet:
        if not self._was_coded:
            cause = tr("no step has tried to code these mentions, so --uncoded has nothing to list")
            raise InputError(cause, "Tag with --then codes:FILE, or with a model of codes.")
        rows = []
        for key, count in self._counts.most_common():
            name, shown = self._first[key]
            offered = [*shown, *[None] * len(CANDIDATES)][: len(CANDIDATES)]
            rows.append([None, name, key[0], count, *offered])
        header, wide = (list(map(word, names)) for names in (SHEET_COLUMNS, ["name", *CANDIDATES]))
        return Sheet("uncoded", header, rows, len(rows), wide, [word("code")])
