"""Reads a study file: a table with a row for each variable."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence, Union

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import cell_text, plain_name
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.json_values import plain_value
from spanwise.formats.io.source import HeldFile, Source
from spanwise.formats.lists.headed import headed_rows
from spanwise.formats.reading import require_source
from spanwise.messages import table_word
from spanwise.text.dates import DATE
from spanwise.text.expressions import Expression, folded
from spanwise.text.folding import unwrapped
from spanwise.text.structure.headings import is_in_section

StudyFile = Union[str, "os.PathLike[str]", HeldFile, Iterable[Mapping[str, Any]]]  # Or its rows.

# Each with its spellings, which are read without case, spaces or punctuation.
COLUMNS = {
    "variable": "variables?(name)?|name|(研究)?变量名?称?|名称|字段名?|指标",
    "type": "(entity)?types?|(实体)?类[型别]",
    "match": "match(es)?|pattern|regexp?|匹配.{0,3}|正则|(正则)?表达式|模式",
    "code": "codes?(prefix)?|[编代]码(前缀)?",
    "take": "takes?|取[值法]?(方[式法]|规则)?|(提取|统计|汇总|计算)(方[式法]|内容)?",
    "after": "after|在?[之以]?后|[晚后]于|起点(变量)?|(起[始算]|参[照考]|基准)(日期|变量)?|锚点",
    "within_days": "(within|window)(days)?|days|(时间)?窗口?|.{0,4}(天数|[天日][以之]?内).{0,2}",
    "section": "sections?|章节|段落",
    "unit": "units?|单位",
}
_FIRST, _LAST = (
    "(first|earliest|首次|首个|最早|第一次|初次)",
    "(last|latest|末次|最[后晚近](一次)?)",
)
_TAKES = {  # And what each means.
    "status": ("status|状态|是否|有无", tr("The status of")),
    "count": ("count|[次计个]数|数量", tr("The number of")),
    "count_dates": ("countdates|日期数|事件数", tr("The number of dates of")),
    "first_date": (f"{_FIRST}(date|日期|时间)", tr("The first date of")),
    "last_date": (f"{_LAST}(date|日期|时间)", tr("The last date of")),
    "first_value": (f"{_FIRST}(value|数?值|结果)|[首初]值", tr("The value, first by date, of")),
    "last_value": (f"{_LAST}(value|数?值|结果)|末值", tr("The value, last by date, of")),
    "min": ("min(imum)?(value)?|最[小低]值?", tr("The least value of")),
    "max": ("max(imum)?(value)?|最[大高]值?", tr("The greatest value of")),
}
_REMARK = re.compile("remarks?|notes?|comments?|description|definition|label|备注|说明|描述|定义")
_DAYS = re.compile(r"([0-9]{1,6})(\.0+)? ?(d|days?|[天日]以?内?)?", re.IGNORECASE)
_ADVICE = tr("Give a header row with the columns {}.", ", ".join(COLUMNS))
_UNKNOWN = Diagnostic(
    "study_column",
    "the study's column {name!r} is not known, and is only a remark",
    tr("The columns are {} and remark.", ", ".join(COLUMNS)),
)


class Variable:
    def __init__(self, row: Mapping[str, str], path: str, line: int | None, language: str) -> None:
        """`row` has a cell for each of `COLUMNS`, and a `remark`."""
        self._row, self._place, self._language = row, (path, line), language
        self.name, self.after, self.unit = row["variable"], row["after"], row["unit"]
        self.remark, self.take = row["remark"], _named(row["take"], _TAKES)
        self.has_value = self.take in ("first_value", "last_value", "min", "max")
        self.columns = [
            self.name,
            *[f"{self.name}_{table_word('unit', language)}"] * self.has_value,
        ]
        self._types, self._codes = _several(row["type"]), _several(row["code"])
        self._match = Expression(f"(?i){row['match']}", path, line) if row["match"] else None
        self.choice = (self._types, row["match"], self._codes, row["section"])
        days = _DAYS.fullmatch(folded(row["within_days"]))
        self.days = int(days[1]) if days else None

    def matches(self, kind: str, text: str, codes: Sequence[str], section: str) -> bool:
        return (
            (_plain(kind) in self._types if self._types else kind != DATE)
            and (not self._codes or any(_plain(code).startswith(self._codes) for code in codes))
            and (not self._row["section"] or is_in_section(section, self._row["section"]))
            and (not self._match or any(map(self._match.is_in, {text, unwrapped(text)})))
        )

    @property
    def cells(self) -> list[Any]:
        read = {
            **self._row,
            "take": table_word(self.take, self._language),
            "within_days": self.days,
        }
        return [None if read[name] == "" else read[name] for name in COLUMNS]

    @property
    def meaning(self) -> str:
        conditions = {
            "type": tr(" of the type {}"),
            "match": tr(" that match {}"),
            "code": tr(" whose code starts with {}"),
            "section": tr(" in the section {}"),
            "unit": tr(", in {}"),
            "after": tr(", from the day of {} on" if self.days is None else ", from the day of {}"),
            "within_days": tr(" to day {} after it", self.days),
        }
        said = (words.format(self._row[n]) for n, words in conditions.items() if self._row[n])
        whose = tr("the patient's own" if self.take == "status" else "the patient's own affirmed")
        return tr("{} {} mentions{}.", _TAKES[self.take][1], whose, tr("").join(said))

    def check(self, taken: set[str], dated: dict[str, str]) -> None:
        """Against the folded names of the columns and the date variables so far, which it joins."""
        row, takes = self._row, ", ".join(_TAKES)
        for is_faulty, cause, advice in (
            (not self.name, tr("the row has no `variable`"), tr("Name it.")),
            (
                taken & set(map(_plain, self.columns)),
                tr("the table would have two columns for {!r}", self.name),
                tr("Give the variable another name than the others, their units and --by."),
            ),
            (not self.take, tr("`take` is {!r}", row["take"]), tr("Give one of {}.", takes)),
            (
                not any(self.choice),
                tr("the row has no `type`, `match` or `code`"),
                tr("Give at least one."),
            ),
            (
                re.search(r"｜|（[^（）()]*\|", row["match"]),
                tr("`match` has a full-width ｜ or （, which stands only for itself"),
                tr("Type the choices with ASCII signs, as in (切除|根治)."),
            ),
            (
                self._match and "|" in row["match"] and self._match.is_in(""),
                tr("`match` has an empty choice, so it would match every mention"),
                tr("Remove the spare |."),
            ),
            (
                self.after and _plain(self.after) not in dated,
                tr("`after` is {!r}, which is no date variable above this row", self.after),
                tr("Name an earlier variable that takes first_date or last_date."),
            ),
            (
                row["within_days"] and self.days is None,
                tr("`within_days` is {!r}", row["within_days"]),
                tr("Give a whole number of days, from 0."),
            ),
            (
                row["within_days"] and not self.after,
                tr("the row has `within_days`, but no `after`"),
                tr("Name the date variable that the days are counted from."),
            ),
            (self.unit and not self.has_value, tr("`unit` is only for a value"), tr("Remove it.")),
        ):
            if is_faulty:
                raise InputError(cause, advice, *self._place)
        self.after = dated.get(_plain(self.after), "")
        taken.update(map(_plain, self.columns))
        if self.take.endswith("_date"):
            dated[_plain(self.name)] = self.name


def read_study(
    study: StudyFile, by: Sequence[str], options: ReadOptions, language: str = "en"
) -> list[Variable]:
    """`by` are the table's keys, which no variable may be named after."""
    reading = Reading(ReadOptions(encoding=options.encoding, strict=options.strict))
    variables: list[Variable] = []
    unknown, taken = set(), set(map(_plain, by))
    dated: dict[str, str] = {}
    for cells, path, line in _rows(study, reading):
        row = dict.fromkeys([*COLUMNS, "remark"], "")
        for name, cell in cells:
            column = _named(name, COLUMNS)
            if column and row[column] and cell.strip():
                raise InputError(tr("two columns are both `{}`", column), "Keep one.", path, line)
            if not (column or name in unknown or _REMARK.fullmatch(plain_name(folded(name)))):
                unknown.add(name)
                reading.log.add(_UNKNOWN.about(name=name), path)
            row[column or "remark"] = f"{row[column or 'remark']} {cell}".strip()
        if any(row[name] for name in COLUMNS):
            variables.append(Variable(row, path, line, language))
            variables[-1].check(taken, dated)
    if not variables:
        where = study if isinstance(study, (str, os.PathLike)) else None
        raise InputError("the study has no variables", "Give each one a row.", where)
    report(*reading.log.gathered())
    return variables


def _rows(
    study: StudyFile, reading: Reading
) -> Iterator[tuple[Iterable[tuple[str, str]], str, int | None]]:
    """Each row's cells with their columns' names, and its place."""
    if not isinstance(study, (str, os.PathLike, HeldFile)):
        for number, given in enumerate(study):
            if not isinstance(given, Mapping):
                raise InputError("the study is neither a path nor a list of dicts", _ADVICE)
            cells = [(str(name), cell_text(plain_value(cell))) for name, cell in given.items()]
            yield cells, f"study[{number}]", None
        return
    if isinstance(study, HeldFile):
        source = Source(HeldFile(study.getvalue(), study.name), reading)
    else:
        require_source(Path(study).expanduser())
        source = Source(Path(study).expanduser(), reading)
    header, rows, _ = headed_rows(source, reading, _is_header)
    if not header:
        cause = tr("no row is a header with the columns `variable` and `take`")
        raise source.error(cause, _ADVICE, rows[0].line if rows else None)
    for row in rows:
        cells = list(zip(header, source.fitted(row, len(header))))
        yield [pair for pair in cells if any(map(str.strip, pair))], source.name, row.line


def _is_header(cells: Sequence[str]) -> bool:
    return {"variable", "take"} <= {_named(cell, COLUMNS) for cell in cells}


def _named(cell: str, known: Mapping[str, Any]) -> str:
    """The name that it spells, perhaps beside another language's, as in `变量 (variable)`."""
    parts = [plain_name(part) for part in (folded(cell), *re.split("[(/]", folded(cell)))]
    spellings = {name: each if isinstance(each, str) else each[0] for name, each in known.items()}
    return next((n for part in parts for n in known if re.fullmatch(spellings[n], part)), "")


def _several(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_plain, re.split("[,;|、]", folded(cell)))))


def _plain(text: str) -> str:
    return folded(text).strip().casefold()
