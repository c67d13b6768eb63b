"""Finds what says when: a written date, or a count of days, months or years from some base."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator, Match

from spanwise.text.dates import When, Written, find_written
from spanwise.text.dates.numerals import CARDINAL, HAN_DIGIT, ORDINAL, WEEKDAYS, value_of
from spanwise.text.units import HAN_CHARACTER

# What an expression counts from. LATER is the date before it or, in a plan, the note's.
NOTE, PREVIOUS, LATER, UNKNOWN = "note", "previous", "later", "unknown"
OPERATION, ADMISSION, DISCHARGE = "operation", "admission", "discharge"
DAY, MONTH, YEAR, HOUR, WEEK = "day", "month", "year", "hour", "week"


@dataclass
class Expression:
    start: int
    end: int
    base: str = UNKNOWN
    count: int = 0
    unit: str = DAY
    written: Written | None = None  # With a base, it is in that year or month, as in 去年3月.
    weekday: int | None = None  # In the week that is counted to, or else the nearest.
    is_onset: bool = False  # A duration, which is no date itself.
    listed: list[Expression] = field(default_factory=list)  # The rest of its list or range.
    when: When | None = None

    @property
    def last_end(self) -> int:
        return self.listed[-1].end if self.listed else self.end


_NUMBER = rf"\d{{1,3}}(?:\.5)?|{HAN_DIGIT}?十{HAN_DIGIT}?|{HAN_DIGIT}|两"
AMOUNT = (
    rf"(?<![\d.每])(?:(?P<years>\d\d?|{HAN_DIGIT}|两)年零?(?=.{{1,3}}月))?"
    rf"(?P<vague>(?:{_NUMBER})[-~至到]|[两三四五](?=[三四五六])|[数几](?=十))?(?P<n>{_NUMBER}"
    r"|[半数几多])"
    r" ?(?P<over>[余多几+])?个?(?P<half>半)?多?(?P<unit>[年月天日]|周(?![期岁])|星期|礼拜|小时"
    r"|分钟|[dh](?![a-z]))"
    "(?P<half2>半)?[余多+]?(?:左右)?"
)
ENGLISH_AMOUNT = (
    rf"(?<![\w.])(?:(?P<years>\d\d?|{CARDINAL}|a) years?,? (?:and )?(?=\w+ months?\b))?"
    rf"(?P<vague>(?:\d+|{CARDINAL})(?: ?- ?| to | or )(?!one|two|three|four|five|six|seven|eight"
    r"|nine)"
    rf"|{CARDINAL} (?:to|or) )?(?P<n>\d{{1,3}}(?:\.5)?|{CARDINAL}|half an?|(?:a )?(?:few|couple"
    r"(?: of)?)"
    r"|several|many|some|an?(?= ))(?P<half> and a half)?[- ]?"
    r"(?P<unit>(?:day|week|wk|fortnight|month|mo|year|yr|hour|hr|minute|min)s?|[dh])\b"
    r"(?P<half2> and a half)?"
)
_UNITS = {  # By how each starts.
    **dict.fromkeys(("天", "日", "d"), (1.0, DAY)),
    **dict.fromkeys(("周", "星期", "礼拜", "we", "wk"), (7.0, DAY)),
    **dict.fromkeys(("月", "mo"), (1.0, MONTH)),
    **dict.fromkeys(("年", "ye", "yr"), (1.0, YEAR)),
    **dict.fromkeys(("小时", "h", "ho", "hr"), (1.0, HOUR)),
    **dict.fromkeys(("分钟", "mi"), (1 / 60, HOUR)),
    "da": (1.0, DAY),
    "fo": (14.0, DAY),
}
_HALVES = {YEAR: (12, MONTH), MONTH: (30, DAY)}
_EVENTS = {
    OPERATION: "术|surgery|op",
    ADMISSION: "[入住]院|admi|hospital|^hd|pta|presentation|arrival",
    DISCHARGE: "出院|discharge",
    NOTE: "就诊|ago|back|now|today|hence|前$",
}
_EVENT = (
    "(?:(?:the|her|his|this) )?"
    "(?:surgery|operation|admission|presentation|arrival|discharge|now|today)"
)
_PART_OF_DAY = "(?:[上中下]午|凌晨|[早晚][上晨间]?|夜[间里]?|晨)"
_NAMED = {  # The later ones are tried first.
    (NOTE, 0, DAY): f"(?<![至迄如])今(?:[日天]|{_PART_OF_DAY})|today|tonight"
    "|this (?:morning|afternoon|evening|am)",
    (NOTE, -1, DAY): f"昨(?:[日天]|{_PART_OF_DAY})|yesterday|(?<!the )last (?:night|evening)",
    (
        NOTE,
        -2,
        DAY,
    ): "(?<![目之以提术院餐饭睡疗大])前(?:天|[日晚](?!常))|(?:the )?day before yesterday",
    (NOTE, -3, DAY): "大前天",
    (NOTE, 1, DAY): "(?<![说表证不查发透聪])明(?:[日天晨早晚])|tomorrow",
    (NOTE, 2, DAY): "(?<![\\w])后天(?![性获形])|(?<=[于拟定])后天|(?:the )?day after tomorrow",
    (NOTE, 3, DAY): "大后天",
    (NOTE, 0, MONTH): "(?:(?<![基标])本|这个?)月(?!经)|this month",
    (NOTE, -1, MONTH): "(?<![以加晚早])上个?月(?!经)|(?<!the )last month",
    (NOTE, -2, MONTH): "上上个?月",
    (NOTE, 1, MONTH): "(?<![以如况])下个?月(?!经)|(?<!the )next month",
    (NOTE, 0, YEAR): r"(?:今年|本年度)(?!龄|\d+岁)|this year",
    (NOTE, -1, YEAR): "(?<!过)去年|(?<!the )last year",
    (NOTE, -2, YEAR): "(?<![目之以提术院当大])前年(?![龄轻])|(?:the )?year before last",
    (NOTE, -3, YEAR): "大前年",
    (NOTE, 1, YEAR): "(?<![说表证不])明年(?!龄)|(?<!the )next year",
    (PREVIOUS, 0, DAY): "[当同]日|当[天晚夜]|(?:the|that) same (?:day|night|evening)"
    "|that (?:day|night|evening|afternoon|morning)",
    (PREVIOUS, 1, DAY): r"(?<![\d一二两三四每])(?:次[日晨]|翌[日晨])|(?<![\w])第[二2]天"
    "|the (?:next|following) (?:day|morning)",
    (PREVIOUS, -1, DAY): r"(?<![\w])前一[天日]|the (?:previous day|day before(?! \w))",
    (PREVIOUS, 0, MONTH): "(?<![不相])[同当]月(?![经龄])|(?:the same|that(?: same)?) month",
    (PREVIOUS, 1, MONTH): "(?<![\\d一二两三每])次月(?!经)|the (?:next|following) month",
    (PREVIOUS, 0, YEAR): "(?<![不相])同年(?!龄)|当年(?=.{1,2}月)|(?:the same|that(?: same)?) year",
    (PREVIOUS, 1, YEAR): "[次翌]年(?!龄)|(?<![\\w])第二年|the (?:next|following) year",
    (
        OPERATION,
        0,
        DAY,
    ): "手?术当[日天]|术后当[日天晚]|(?:the )?day of (?:the )?(?:surgery|operation)",
    (OPERATION, 1, DAY): "术后?次[日晨]|(?:the )?day after (?:the )?(?:surgery|operation)",
    (ADMISSION, 0, DAY): "入院当[日天晚]|(?:the )?day of admission",
    (ADMISSION, 1, DAY): "入院后?次日|(?:the )?day after admission",
    (DISCHARGE, 0, DAY): "出院当[日天]|(?:the )?day of discharge",
}
_CHINESE = (
    rf"(?P<event>手?术|[入出住]院|就诊)(?P<way>[前后]|(?<=院)(?=第))的?(?P<nth>第)?约?{AMOUNT}"
    r"(?![内次]|一次|以?来)前?",
    rf"(?=[\d一二两三四五六七八九十半数几多]){AMOUNT}[以之]?(?P<way>前(?![列壁臂])|后(?![壁方]))",
    rf"(?P<onset>近){AMOUNT}(?!内)以?来?",
    r"(?<![每\d一两])(?P<week>上上|[上下本这])?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])"
    r"(?![次度般直个期常])",
    r"(?<![以加如每])(?P<week>[上下本])(?:周|个?星期)(?![围边期身径])",
)
_ENGLISH = (
    rf"{ENGLISH_AMOUNT} (?P<way>ago|back(?! pain)|earlier|previously|pta|prior(?: to)?|before"
    r"|later|hence"
    rf"|afterwards?|after|following|from(?= now| today)|post-?op\w*)\b(?: (?P<event>{_EVENT})\b)?",
    rf"\b(?P<way>in) {ENGLISH_AMOUNT}(?:'? time)?",
    r"\b(?P<event>pod|post-? ?op(?:erative)? day|hospital day|hd(?= ?#)) ?#? ?(?P<nth>)"
    rf"(?P<n>\d\d?\b|{CARDINAL})",
    rf"\b(?P<nth>)(?P<n>\d\d?(?:st|nd|rd|th)|{ORDINAL}) (?P<event>post-?op(?:erative)?"
    r"|hospital) day",
    rf"{ENGLISH_AMOUNT}'? (?P<onset>history|hx) of",
    r"\b(?:(?P<week>last|this|next) |(?<=\bon )|(?<=\bsince ))"
    rf"(?P<weekday>{WEEKDAYS.replace(' ', '|')})\b",
    r"(?<!the )\b(?P<week>last|this|next) week\b",
)
_WEEKS = {"上上": -2, "上": -1, "last": -1, "下": 1, "next": 1}
_BACKWARDS = re.compile("前|ago|back|earlier|previously|pta|prior|before")
_NAMED_PATTERN = re.compile(
    r"(?=[今昨前大明后本这上下去当同次翌第手术入出]|(?<![a-z])[tyldn])"  # The first characters.
    f"(?:{'|'.join(f'({each})' for each in list(_NAMED.values())[::-1])})(?!(?<=[a-z])[a-z])"
)
_MEANINGS = list(_NAMED)[::-1]
_CHINESE_PATTERNS, _ENGLISH_PATTERNS = (
    list(map(re.compile, each)) for each in (_CHINESE, _ENGLISH)
)
_ENGLISH_WORD = re.compile(r"day|week|month|year|hour|pod|ago|hd|\b(?:wk|mo|yr|hr|min|fortnight)")
_BETWEEN = re.compile("的?|,? (?:of |in )?")
_BESIDE_WEEKDAY = re.compile(r"[ ,()]{0,3}(?:the )?")


def find_expressions(folded: str, order: str | None) -> list[Expression]:
    """From left to right, and none overlaps another. The rest of a list is under its first."""
    found: list[Expression] = []
    for written in find_written(folded, order):
        each = Expression(written.start, written.end, written=written)
        (found[-1].listed if written.is_listed else found).append(each)
    found += _relative(folded)
    kept: list[Expression] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or (each.start >= kept[-1].last_end and not _absorbs(kept[-1], each, folded)):
            kept.append(each)
    return kept


def _absorbs(first: Expression, second: Expression, folded: str) -> bool:
    """Makes one of 去年 and 3月, of `March` and `last year`, and of a date and its weekday."""
    dated, other = (first, second) if first.written else (second, first)
    if not dated.written or other.written:
        return False
    gap = folded[first.last_end : second.start]
    if other.weekday is not None and _BESIDE_WEEKDAY.fullmatch(gap):
        vars(first).update(vars(dated))
        return True
    lacking = MONTH if not dated.written.month else YEAR
    if dated.written.year or other.unit != lacking or other.is_onset or not _BETWEEN.fullmatch(gap):
        return False
    first.written, first.base, first.count, first.unit = (
        dated.written,
        other.base,
        other.count,
        lacking,
    )
    first.end, first.listed = first.end if first.listed else second.end, dated.listed
    return True


def _relative(folded: str) -> Iterator[Expression]:
    for found in _NAMED_PATTERN.finditer(folded):
        yield Expression(found.start(), found.end(), *_MEANINGS[(found.lastindex or 0) - 1])
    patterns = _CHINESE_PATTERNS * bool(HAN_CHARACTER.search(folded))
    for pattern in patterns + _ENGLISH_PATTERNS * bool(_ENGLISH_WORD.search(folded)):
        for found in pattern.finditer(folded):
            yield _of_week(found) if "week" in pattern.groupindex else counted(found)


def _of_week(found: Match[str]) -> Expression:
    name, week = found.groupdict().get("weekday"), found["week"]
    if not name:
        return Expression(*found.span(), unit=WEEK)
    weekday = WEEKDAYS.split().index(name) if name.isascii() else (value_of(name) or 7) - 1
    # 上周五 is in last week, but `last Friday` is the latest that there was.
    unit = WEEK if week and (week == "this" or not week.isascii()) else DAY
    return Expression(*found.span(), NOTE, _WEEKS.get(week, 0), unit, weekday=weekday)


def counted(found: Match[str]) -> Expression:
    """Of a pattern with an amount. With no `way`, no `event` and no `nth`, it is a duration."""
    said = {name: text for name, text in found.groupdict().items() if text is not None}
    way, number = said.get("way", ""), said["n"]
    is_onset = not ("way" in said or "nth" in said)
    base = next((k for k, v in _EVENTS.items() if re.search(v, said.get("event", way))), UNKNOWN)
    base = OPERATION if said.get("event") == "pod" else NOTE if is_onset else base
    is_open = way in ("before", "prior to", "after", "following")  # Of something that is not known.
    if base == UNKNOWN and not (
        is_open and re.match(" [a-z]", found.string[found.end() : found.end() + 2])
    ):
        base = LATER
    size, unit = _UNITS[said.get("unit", "d")[:2]]
    is_half = number == "半" or number.startswith("half")
    is_exact = re.fullmatch(rf"{_NUMBER}|\d+[a-z]{{2}}|{CARDINAL}|{ORDINAL}|an?", number)
    count = 0.5 if is_half else value_of(number) + 0.5 * number.endswith(".5") if is_exact else 0
    if "vague" in said or not (is_half or is_exact) or ("over" in said and count >= 10):
        return Expression(*found.span(), is_onset=is_onset, unit=WEEK)  # 10余年 may be 19.
    count = size * (count + 0.5 * ("half" in said or "half2" in said))
    count += 12 * value_of(said.get("years", "0"))
    if count % 1 and unit in _HALVES:
        count, unit = count * _HALVES[unit][0], _HALVES[unit][1]
    if unit == HOUR and count % 24 == 0:
        count, unit = count / 24, DAY
    if base == ADMISSION and "nth" in said and not way:
        count -= 1  # The first day in hospital is the day of admission.
    sign = -1 if is_onset or _BACKWARDS.match(way) else 1
    return Expression(*found.span(), base, sign * round(count), unit, is_onset=is_onset)
