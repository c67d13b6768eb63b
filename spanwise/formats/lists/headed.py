"""A small table that a person typed, whose cells may hold any separator."""

from __future__ import annotations

import re
from itertools import islice
from typing import Callable, Sequence

from spanwise.formats.io.cells import DELIMITERS, MAX_TITLE_LINES, SEPARATOR_HINT, Row, plain_name
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import split_rows

_COMMENT = re.compile(r"#+(\s|$)")


def headed_rows(
    source: Source, reading: Reading, is_header: Callable[[Sequence[str]], object]
) -> tuple[list[str], list[Row], str]:
    """The header, which may be empty; the rows below it; and the header's separator."""
    lines = (line for line in source.head() if not _COMMENT.match(line) and plain_name(line))
    top, marks = list(islice(lines, MAX_TITLE_LINES + 2)), (*DELIMITERS, "，", "；")
    headed = (mark for line in top for mark in marks if is_header(line.split(mark)))
    delimiter = next(headed, "\t" if "\t" in "".join(top) else ",")
    rows = [
        row
        for row in split_rows(source, delimiter, reading)
        if "".join(row.cells).strip() and not SEPARATOR_HINT.match("".join(row.cells) + delimiter)
        if not _COMMENT.match(row.cells[0])
    ]
    for at, (_, header) in enumerate(rows[: MAX_TITLE_LINES + 1]):
        if is_header(header):
            source.skip_titles(rows[:at])
            return header, [row for row in rows[at:] if row.cells != header], delimiter
    return [], rows, delimiter
