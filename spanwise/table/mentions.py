"""The list of mentions, by which any cell can be checked. It waits on disk, not in memory."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from typing import IO, Any, Iterator, Sequence

from spanwise.formats.entity_table import list_cues
from spanwise.formats.spreadsheets import Sheet
from spanwise.table.findings import Mention
from spanwise.text.document import Document, Offsets
from spanwise.text.sentences import split_sentences

COLUMNS = (
    *("finding", "note", "text", "status", "subject", "time", "counted", "score", "cues"),
    *("sentence", "start", "end"),
)
_IF_USED = ("code_name", "value", "unit")
# On each side of a mention. A note with no full stops would be copied whole for each one.
_MOST_CONTEXT = 200


class Mentions:
    def __init__(self, by: str, spool: IO[str]) -> None:
        self._by, self._spool = by, spool
        self._used: set[str] = set()
        self._counts: Counter[str] = Counter()

    def add(self, document: Document, mentions: Sequence[Mention]) -> None:
        if not mentions:
            return
        sentences = split_sentences(document.text)
        starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
        for key, column, span, standing, code_name in mentions:
            given = (code_name, span.attributes.get("value"), span.attributes.get("unit"))
            further = {name: each for name, each in zip(_IF_USED, given) if each}
            self._used.update(further)
            row = [
                *(key, column, document.id, span.text, *standing),
                "yes" if standing.counts else "no",
                span.score,
                list_cues(span),
                _quote(document.text, (span.start, span.end), starts, ends),
                *(span.start, span.end),
            ]
            self._spool.write(json.dumps([row, further]) + "\n")
            self._counts[column] += 1

    def sheet(self, columns: Sequence[str]) -> Sheet:
        """Those of the findings `columns`, in the order of the notes."""
        length = sum(self._counts[column] for column in columns)
        used = [name for name in _IF_USED if name in self._used]
        names = [*COLUMNS, *used]
        header = [f"meta.{self._by}" if self._by in names else self._by, *names]
        return Sheet("mentions", header, self._rows(set(columns), used), length, ["sentence"])

    def _rows(self, columns: set[str], used: Sequence[str]) -> Iterator[list[Any]]:
        self._spool.seek(0)
        for row, further in map(json.loads, self._spool):
            if row[1] in columns:
                yield [*row, *map(further.get, used)]


def _quote(text: str, mention: Offsets, starts: Sequence[int], ends: Sequence[int]) -> str:
    """The sentences that a mention lies in, with an ellipsis where they are cut."""
    before, after = bisect_right(starts, mention[0]) - 1, bisect_left(ends, mention[1])
    start = starts[before] if before >= 0 else mention[0]
    end = ends[after] if after < len(ends) else mention[1]
    first, last = max(start, mention[0] - _MOST_CONTEXT), min(end, mention[1] + _MOST_CONTEXT)
    return "…" * (first > start) + text[first:last] + "…" * (last < end)
