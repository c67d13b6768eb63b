"""The reading flags, from which the commands and the training script each define their own."""

from __future__ import annotations

import re
from typing import Any, Mapping, NamedTuple, Sequence

from spanwise.errors import tr
from spanwise.formats.catalogue import READABLE_FORMATS
from spanwise.formats.io.corpus import ReadOptions
from spanwise.text.dates import ORDERS
from spanwise.text.schemes import REPAIRS, SCHEMES


class ReadingFlag(NamedTuple):
    field: str  # Of ReadOptions, which has the default.
    help: str
    choices: Sequence[str] = ()
    metavar: str | None = "NAME"
    is_repeatable: bool = False

    @property
    def default(self) -> Any:
        return getattr(ReadOptions, self.field)

    @property
    def name(self) -> str:
        return {"format": "from", "scheme": "from_scheme"}.get(self.field, self.field)

    @property
    def script_name(self) -> str:
        return "data_format" if self.field == "format" else self.name


READING_FLAGS = (
    ReadingFlag(
        "format",
        tr("The input's format, instead of detecting it: {}.", ", ".join(READABLE_FORMATS)),
        READABLE_FORMATS,
        "FORMAT",
    ),
    ReadingFlag("scheme", "The input's tag scheme, instead of detecting it.", SCHEMES, None),
    ReadingFlag("encoding", "The input's encoding, such as cp1252 or big5."),
    ReadingFlag("strict", "Stop at any guess or repair.", metavar=None),
    ReadingFlag(
        "repair",
        "Keep an entity with illegal tags as conlleval does, discard it, or stop.",
        REPAIRS,
        None,
    ),
    ReadingFlag(
        "text_column",
        "The column or JSON key with the text or the token. A table may have several.",
        is_repeatable=True,
    ),
    ReadingFlag("id_column", "The column or JSON key with each record's id."),
    ReadingFlag("tag_column", "The column with the tags, by name or by number from 1."),
    ReadingFlag("date_order", "The order of day, month and year in 03/04/2019.", ORDERS, None),
    ReadingFlag("sheet", "The sheet of a workbook."),
    ReadingFlag(
        "tag_names", "For tags given by number: their names in order, from 0.", metavar="O,B-X,..."
    ),
    ReadingFlag("entities_column", "The column or JSON key with a record's list of entities."),
    ReadingFlag("start_column", "The column or JSON key with an entity's start, or both offsets."),
    ReadingFlag("end_column", "The column or JSON key with an entity's end."),
    ReadingFlag("type_column", "The column or JSON key with an entity's type."),
    ReadingFlag("mention_column", "The column or JSON key with an entity's own text."),
    ReadingFlag(
        "place_mentions", "Find each entity with no offsets, or wrong ones, by its text.", (), None
    ),
    ReadingFlag(
        "mentions_from",
        "A sheet's column that lists mentions, and their type. Repeat it for each column.",
        metavar="COLUMN=TYPE",
        is_repeatable=True,
    ),
)


def options_of(values: Mapping[str, Any], **others: Any) -> ReadOptions:
    """From each flag's value, under its `script_name`. `others` are fields that have no flag."""
    given = {each.field: values[each.script_name] for each in READING_FLAGS}
    given.update({f.field: tuple(given[f.field] or ()) for f in READING_FLAGS if f.is_repeatable})
    given["tag_names"] = tuple(re.findall(r"[^,\s]+", given["tag_names"] or ""))
    return ReadOptions(**{field: value for field, value in given.items() if value}, **others)
