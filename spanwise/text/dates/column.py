"""A note's own date, from a column as hospitals export it."""

from __future__ import annotations

import pickle
import re
from datetime import datetime, timedelta
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import Iterable, Iterator, NamedTuple

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.text.dates.when import ORDERS, When
from spanwise.text.dates.written import Written, read_at
from spanwise.text.document import Document
from spanwise.text.patients import STAND_IN
from spanwise.text.structure import fold

_NOTE = (
    "(?:notes?|record(?:ed)?|chart|doc(?:ument)?|report|entry|written|service"
    "|(?:病程|病历|文书|护理)?(?:记录|书写)|病历|病程|文书|报告)"
)
_VISIT = (
    "(?:visit|encounter|exam(?:ination)?|study|event|creat(?:ed?|ion)"
    "|就诊|门诊|检查|检验|随访|创建)"
)
_STAY = "(?:admi(?:t|ssion|tted)|disch(?:arged?)?|[入出住]院)"
_DATE, _TIME = "(?:date|dt|日期)", "(?:(?:date)?time(?:stamp)?|dttm|at|on|(?:日期)?时间)"
# The surest first. JLRQ and the like are initials in pinyin, as of 记录日期.
_RANKS = [
    re.compile(pattern)
    for pattern in (
        f"{_NOTE}{_DATE}|dateof{_NOTE}|jlrq",
        f"{_NOTE}{_TIME}|jlsj",
        "date|日期|rq",
        "datetime|timestamp|日期时间|时间",
        f"{_VISIT}(?:{_DATE}|{_TIME})|dateof{_VISIT}|j[zc](?:rq|sj)",
        f"{_STAY}(?:{_DATE}|{_TIME})|dateof{_STAY}|[rc]y(?:rq|sj)",
    )
]
_REMARK = re.compile(r"[(\[【].*?[)\]】]|[\W_]")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(上午|下午|晚上) ?|(?<!\d))(\d\d?)(?:[:时点](\d\d)|[时点])(?:[:分](\d\d))?"
    r"[.\d]*[分秒]? ?([ap]m|[上下]午)?(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]t)\b)?(?: ?[+-]\d\d:?\d\d)?"
)
_ORACLE_CLOCK = re.compile(r"(?<= \d\d)\.(\d\d)\.(?=\d\d\.\d{3})")
_DIGITS = re.compile(r"(\d{8})(?:[ t]?(\d\d)(\d\d)(\d\d)?)?(?:\.0+)?")
_SERIAL = re.compile(r"[1-6]\d{4}(?:\.\d+)?")  # From 1927 to 2091.
_MILLISECONDS = re.compile(r"1\d{12}")  # As pandas writes a date in JSON.
_LEAD = re.compile(r"""[\s'"=]*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]*)?""")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_ZEROS = (When(1900, 1, 1), When(1970, 1, 1))  # What databases write for a missing date.
_HELD_IN_MEMORY = 2**24  # Bytes of notes that wait for the order to be settled.

_CHOSEN = Diagnostic(
    "date_column",
    "the column {column!r} was read as each note's own date",
    "To choose another, give --date, or write rules:dates:KEY in a chain.",
    informative=True,
)
_SEVERAL = Diagnostic(
    "date_columns",
    "any of {columns} may be a note's own date, so none was used",
    "To choose one, give --date, or write rules:dates:KEY in a chain.",
)
_ABSENT = Diagnostic("date_column_absent", "no record has {column!r}, so no note has its own date")
_UNREAD = Diagnostic(
    "date_unread",
    "a cell of {column!r} is no date, so its note has none",
    "Write it as 2019-03-05.",
)
_SETTLED = Diagnostic(
    "date_order",
    "dates such as 03/04/2019 in {column!r} were read in the order {order}, as its other rows show",
    informative=True,
)


class Cell(NamedTuple):
    when: When | None  # None too if it is ambiguous.
    time: str = ""
    written: Written | None = None  # None for a count of days or milliseconds.


def date_keys(keys: Iterable[object]) -> list[str]:
    """Those that are named like a note's date, the surest first."""
    ranks = {key: _rank(key) for key in keys if isinstance(key, str)}
    return sorted((key for key in ranks if ranks[key] < len(_RANKS)), key=ranks.__getitem__)


def date_key(keys: Iterable[object]) -> str | None:
    """The usual column for a note's own date, unless there is none, or two that are as likely."""
    found = date_keys(keys)
    is_tied = len(found) > 1 and _rank(found[0]) == _rank(found[1])
    return found[0] if found and not is_tied else None


@lru_cache(maxsize=1024)
def _rank(key: str) -> int:
    name = _plain(key)
    return next((at for at, rank in enumerate(_RANKS) if rank.fullmatch(name)), len(_RANKS))


@lru_cache(maxsize=1024)
def _plain(key: str) -> str:
    return _REMARK.sub("", fold(key))


def read_cell(value: object, order: str | None = None) -> When | None:
    """None if it is no date, or an ambiguous one."""
    return cell_of(str(value), order).when


@lru_cache(maxsize=4096)
def cell_of(text: str, order: str | None) -> Cell:
    text = _ORACLE_CLOCK.sub(r":\1:", fold(text[:80]))
    plain, time = text.strip(), ""
    if _SERIAL.fullmatch(plain) or _MILLISECONDS.fullmatch(plain):
        if _SERIAL.fullmatch(plain):
            moment = _EXCEL_EPOCH + timedelta(seconds=round(float(plain) * 86400))
        else:
            moment = datetime(1970, 1, 1) + timedelta(milliseconds=int(plain))
        return Cell(When.of(moment), f"{moment:%H:%M:%S}".replace("00:00:00", ""))
    clock, digits = _CLOCK.search(text), _DIGITS.fullmatch(plain)
    if digits:
        text = text[: text.index(digits[1]) + 8]
        time = ":".join(digits.groups("00")[1:]) if digits[2] else ""
    elif clock:
        half, hour = clock[1] or clock[5], int(clock[2])
        hour = hour % 12 + 12 * (half not in ("上午", "am")) if half else hour
        time = f"{hour:02}:{clock[3] or '00'}:{clock[4] or '00'}"
        if not re.fullmatch(r" ?\d{4}\s*", text[clock.end() :]):  # C puts it before the year.
            text = text.replace(clock[0], " " * len(clock[0]), 1)
    lead = _LEAD.match(text)
    written = read_at(text, lead.end() if lead else 0, order, is_due=True)
    if not (written and written.year) or re.search(r"\d", text[written.end :]):
        return Cell(None)
    return Cell(written.when(None, None), time.replace("00:00:00", ""), written)


class NoteDates:
    """Reads one column of dates, in which any row may settle the order of the others."""

    def __init__(self, key: str | None = None, order: str | None = None) -> None:
        self.key, self._named, self._log = key, order, DiagnosticLog()
        self._orders = {order} if order else set(ORDERS)  # Those that no row has ruled out.
        self._ambiguous: Document | None = None  # The first note whose date needs the order.
        self._others: dict[str, None] = {}  # The records' keys, for as long as `key` is in none.
        self.column: str | None = None

    @property
    def order(self) -> str | None:
        return min(self._orders) if len(self._orders) == 1 else None

    def dated(self, documents: Iterable[Document]) -> Iterator[Document]:
        """With `date` and `time`. From an ambiguous date on, they wait until a row settles it."""
        remaining = iter(documents)
        for document in remaining:
            if self.learn(document):
                yield self.with_date(document)
                continue
            # It has no name, so no text stays behind, and only we can have written it.
            with SpooledTemporaryFile(_HELD_IN_MEMORY) as held:
                pickle.dump(document, held)
                for later in remaining:
                    pickle.dump(later, held)
                    if self.learn(later):
                        break
                self.require_order()
                end = held.tell()
                held.seek(0)
                while held.tell() < end:
                    yield self.with_date(pickle.load(held))
        self.finish()

    def learn(self, document: Document) -> bool:
        """Whether the dates so far can all be read."""
        text = self._text(document)
        when, _, written = cell_of(text, None)
        if written and written.orders:
            self._orders.intersection_update(written.orders)
            self._ambiguous = self._ambiguous or (document if written.is_ambiguous else None)
        elif text and (not when or when in _ZEROS):
            self._log.add(_UNREAD.about(column=self.column or ""), document.path, document.line)
        if self._ambiguous and not self._orders:
            known = tr("--date_order {}", self._named) if self._named else tr("one order")
            cause = tr(
                "the dates in {!r} do not all fit {} of day, month and year", self.column, known
            )
            raise document.error(cause, "Check --date_order, or write them as 2019-03-05.")
        return bool(self.order or not self._ambiguous)

    def require_order(self) -> None:
        if self._ambiguous and not self.order:
            cause = tr(
                "a date in {!r} can be read in two ways, and no row settles which", self.column
            )
            raise self._ambiguous.error(
                cause, tr("Give --date_order {}.", tr(" or ").join(sorted(self._orders)))
            )

    def with_date(self, document: Document) -> Document:
        when, time, _ = cell_of(self._text(document), self.order)
        if not when or when in _ZEROS:
            return document
        dated = object.__new__(Document)  # `replace` would check every entity again.
        vars(dated).update(vars(document), date=str(when), time=time)
        return dated

    def finish(self) -> None:
        self.require_order()
        if self.key and not self.column:
            if self._others:
                advice = tr("Name one of {}.", ", ".join(self._others))
                raise InputError(tr("no record has the date column {!r}", self.key), advice)
            report(_ABSENT.about(column=self.key))
        elif not self.column and date_keys(self._others):
            report(_SEVERAL.about(columns=", ".join(date_keys(self._others))))
        if self._ambiguous and not self._named:
            report(_SETTLED.about(column=self.column or "", order=self.order or ""))
        report(*self._log.gathered())

    def _text(self, document: Document) -> str:
        """Empty for a gap."""
        meta = document.meta
        if not meta:
            return ""
        column = self.column if self.column in meta else _find(self.key, tuple(meta))
        if column and not self.column:
            self.column = column
            report(*(() if self.key else [_CHOSEN.about(column=column)]))
        if not self.column and len(self._others) < 50:
            self._others.update(dict.fromkeys(map(str, meta)))
            if self.key and document.header and meta:  # A table's rows all have the same keys.
                self.finish()
        text = str(meta[column]).strip() if column else ""
        return "" if text == "NaT" or STAND_IN.fullmatch(text.lower()) else text


@lru_cache(maxsize=64)
def _find(key: str | None, keys: tuple[str, ...]) -> str | None:
    if not key:
        return date_key(keys)
    return key if key in keys else next((k for k in keys if _plain(str(k)) == _plain(key)), None)


def with_dates(
    documents: Iterable[Document], key: str | None = None, order: str | None = None
) -> Iterator[Document]:
    """Each with the `date` and `time` that its `meta` has under `key`, or else in the usual column.

    Raises:
        InputError: nothing settles the order of 03/04/2019, or `key` is none of the records' keys.
    """
    return NoteDates(key, order).dated(documents)
