"""What a column holds, by its header: in a record's `meta`, or in a table inside a note."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Iterator

from spanwise.rules.identifiers.note import SURE, Note
from spanwise.rules.identifiers.words import pattern
from spanwise.text.document import Span
from spanwise.text.identifiers import ADDRESS, AGE, EMAIL, ID, NAME, ORGANISATION, PHONE
from spanwise.text.patients import STAND_IN, patient_keys
from spanwise.text.structure import fold

_CELL = re.compile(r"(?:^|(?<=[|\t])) *([^|\t\n]*)", re.M)


@lru_cache(maxsize=1024)
def column_type(header: str) -> str | None:
    """The type of identifier that a column of this name holds. Dates have `text.dates`."""
    name = re.sub(r"\(.*?\)|[\W_]|\d+$", "", fold(header[:100]))
    kinds = (EMAIL, PHONE, ADDRESS, ORGANISATION, NAME, ID, AGE)
    fitting = (kind for kind in kinds if pattern(f"{{{kind.lower()} header}}$").search(name))
    return next(fitting, ID if patient_keys([header]) else None)


def in_tables(note: Note) -> Iterator[Span]:
    """The cells under a header such as 姓名, in rows whose cells are apart by bars or tabs."""
    text = note.cased
    kinds: list[str | None] = []
    for line in re.finditer(".+", text) if "|" in text or "\t" in text else ():
        cells = list(_CELL.finditer(text, *line.span()))
        if len(cells) != len(kinds):
            kinds = [] if re.search(r"[\d:]", line[0]) else [column_type(each[1]) for each in cells]
            kinds = kinds if len(cells) > 2 and any(kinds) else []
            continue
        for kind, cell in zip(kinds, cells):
            start, value = cell.start(1), cell[1].rstrip()
            is_value = not STAND_IN.fullmatch(value.lower().strip(":") or "-")
            is_young = kind == AGE and not note.at("old", start)
            if kind and is_value and not is_young and not column_type(value):
                yield Span(start, start + len(value), kind, score=SURE)
