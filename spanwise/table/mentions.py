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
# On each side of a mention. A note with no full stops would be copied whole for each one.
_MOST_CONTEXT = 200


class Mentions:
    def __init__(self, by: str, spool: IO[str]) -> None:
        self._header = [f"meta.{by}" if by in COLUMNS else by, *COLUMNS]
        self._spool = spool
        self._counts: Counter[str] = Counter()

    def add(self, document: Document, mentions: Sequence[Mention]) -> None:
        if not mentions:
            return
        sentences = split_sentences(document.text)
        starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
        for key, column, span, standing in mentions:
            row = [
                *(key, column, document.id, span.text, *standing),
                "yes" if standing.counts else "no",
                span.score,
                list_cues(span),
                _quote(document.text, (span.start, span.end), starts, ends),
                *(span.start, span.end),
            ]
            self._spool.write(json.dumps(row) + "\n")
            self._counts[column] += 1

    def sheet(self, columns: Sequence[str]) -> Sheet:
        """Those of the findings `columns`, in the order of the notes."""
        length = sum(self._counts[column] for column in columns)
        return Sheet("mentions", self._header, self._rows(set(columns)), length, ["sentence"])

    def _rows(self, columns: set[str]) -> Iterator[list[Any]]:
        self._spool.seek(0)
        return (row for row in map(json.loads, self._spool) if row[1] in columns)


def _quote(text: str, mention: Offsets, starts: Sequence[int], ends: Sequence[int]) -> str:
    """The sentences that a mention lies in, with an ellipsis where they are cut."""
    before, after = bisect_right(starts, mention[0]) - 1, bisect_left(ends, mention[1])
    start = starts[before] if before >= 0 else mention[0]
    end = ends[after] if after < len(ends) else mention[1]
    first, last = max(start, mention[0] - _MOST_CONTEXT), min(end, mention[1] + _MOST_CONTEXT)
    return "…" * (first > start) + text[first:last] + "…" * (last < end)
