"""The mentions that every sheet is made from. They wait on disk, not in memory."""

from __future__ import annotations

import pickle
import sqlite3
from contextlib import closing, contextmanager
from typing import Any, Iterable, Iterator, NamedTuple, Sequence, Tuple

from spanwise.errors import RunError, tr
from spanwise.formats.io.spreadsheets import Sheet
from spanwise.table.options import TableOptions
from spanwise.text.facts import VALUES

Key = Tuple[str, ...]

_COLUMNS = ("note", "text", "status", "subject", "time", "counted", "score", "cues", "sentence")
_IF_USED = ("code_name", "value", "unit", "date", "dated_by")
_WORDS = {**VALUES, "dated_by": ("text", "note")}  # Any other cell is the user's own.


class Mention(NamedTuple):
    key: Key
    finding: str
    note: str  # Its id.
    text: str
    status: str | None
    subject: str | None
    time: str | None
    counted: bool
    score: float | None
    cues: str | None
    sentence: str | None
    start: int
    end: int
    code_name: str
    value: str
    unit: str
    date: str  # ISO, or empty.
    dated_by: str  # "text", "note" or empty.
    slack: int  # Days by which a date from a round count, such as 2周前, may miss.
    note_number: int  # Ids may repeat.
    note_date: str
    note_time: str
    value_start: str  # A name and its abbreviation may share one value in the text.
    changed_from: tuple[str, ...] = ()  # The value and unit before it, as in 由18降至5.


class Mentions:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._used: set[str] = set()
        database.execute("CREATE TABLE mentions (cell TEXT, mention BLOB)")
        database.execute("CREATE INDEX cells ON mentions (cell)")

    def add(self, mentions: Sequence[Mention]) -> None:
        rows = [(ascii(each[:2]), pickle.dumps(tuple(each))) for each in mentions]
        self._database.executemany("INSERT INTO mentions VALUES (?, ?)", rows)
        unused = set(_IF_USED) - self._used
        self._used.update(name for each in mentions for name in unused if getattr(each, name))

    def __iter__(self) -> Iterator[Mention]:
        """In the order of the notes."""
        return self._found("")

    def of(self, key: Key, finding: str) -> list[Mention]:
        return list(self._found("WHERE cell = ?", ascii((key, finding))))

    def sheet(
        self,
        options: TableOptions,
        listed: Iterable[tuple[Any, ...]],
        length: int,
        first: str = "finding",
        last: Sequence[str] = (),
    ) -> Sheet:
        """Each of `listed` is a mention, and then its cells under the names `last`."""
        fields = [*_COLUMNS, "start", "end", *(name for name in _IF_USED if name in self._used)]
        places = list(map(Mention._fields.index, ["finding", *fields]))
        word = options.word

        def rows() -> Iterator[list[Any]]:
            for mention, *more in listed:
                shown = mention._replace(counted=word("yes" if mention.counted else "no"))
                if options.language != "en":
                    own = {n: getattr(shown, n) for n in _WORDS if getattr(shown, n) in _WORDS[n]}
                    shown = shown._replace(**{name: word(each) for name, each in own.items()})
                cells = (None if shown[at] == "" else shown[at] for at in places)
                yield [*mention.key, *cells, *map(word, more)]

        header = keyed(options, [first, *fields, *last])
        return Sheet("mentions", header, rows(), length, [word("sentence")])

    def _found(self, condition: str, *values: str) -> Iterator[Mention]:
        query = f"SELECT mention FROM mentions {condition} ORDER BY rowid"
        return (Mention(*pickle.loads(row[0])) for row in self._database.execute(query, values))


@contextmanager
def waiting_mentions(in_memory: bool) -> Iterator[Mentions]:
    """Their file has no name, so no text stays behind."""
    try:
        with closing(sqlite3.connect(":memory:" if in_memory else "")) as database:
            yield Mentions(database)
    except sqlite3.OperationalError as error:
        advice = tr("Set TMPDIR to a folder with more room.")
        raise RunError("the mentions could not be kept on disk: {}. {}", error, advice) from None


def keyed(options: TableOptions, names: Sequence[str]) -> list[str]:
    """The header of a sheet whose columns `names` follow the keys."""
    names = list(map(options.word, names))
    return [*(f"meta.{key}" if key in names else key for key in options.by), *names]
