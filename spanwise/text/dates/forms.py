"""The ways to write a date, as patterns over folded text.

`<NAME>` is one of the pieces. The groups `y`, `m` and `d` are the parts, and `a`, `b` and `c` are
parts in an order that is yet to be settled. A form that could be something else has a cue, which is
searched for in the text around it. There the form stands between ⟦ and ⟧, and `@` is all of it.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Pattern

from spanwise.text.dates import numerals
from spanwise.text.dates.numerals import HAN_DIGIT, ZEROS

PIECES = {  # Each may use those below it.
    "@": "⟦[^⟧]*⟧",
    "<EVENT>": "(?:<AT>⟦|<OPENING>⟦[^⟧]*⟧<CARE>)",
    "<OPENING>": r"(?:^|[\n,;。、(:]|\D\.|患者|患儿|病人|[,。]后) *",
    "<AT>": "(?:(?<![大小高低等位少多介当约见由对属])于|自|从|日期:?|时间[:为]) *",
    "<CARE>": " ?(?:起|开始|再次?|[始又即曾])?(?:[行予查因在于至到]|给予|复[查诊]|出现|发[现生热]"
    "|[入出住转][院科]|[我本外]院|[就确急门]诊|诊断|[手化放][术疗]|改[为用]|[停加]用|收[入住]|无明显|接受"
    r"|[^\x00-\x7f。、]{0,3}(?:ct|mri?|b超|彩超|[胃肠]镜))",
    "<ON>": r"\b(?:on|since|dated?:?|from|until|till|do[bs]:?|admitted|discharged) +",
    "<IN>": r"\b(?:in|since|from|until|till|during|early|late|mid|last|next|this|circa|between|year"
    r"|before|after|(?:end|start|beginning|as|summer|winter|spring|fall|autumn) of)[- ]+",
    "<Y>": "(?P<y><YEAR>)",
    "<M>": "(?P<m><MONTH>)",
    "<D>": "(?P<d><DAY>)",
    "<YY>": rf"(?P<y>\d\d|(?:{HAN_DIGIT}|[〇零]){{2}})",
    "<A.B>": r"(?P<a>\d\d?)(?P<s>[-./])(?P<b>\d\d?)",
    "<年>": rf"(?P<y><YEAR>|(?:一九|二[{ZEROS}])(?:{HAN_DIGIT}|[{ZEROS}]){{2}})<_>年",
    "<月>": f"(?P<m><MONTH>|十[一二]?|元|{HAN_DIGIT})<_>月",
    "<日>": f"(?P<d><DAY>|(?:[二三]?十|[廿卅]){HAN_DIGIT}?|{HAN_DIGIT})<_>[日号]",
    "<某年>": "[今去前明同次当翌本]年的?",
    "<NAME>": "(?P<m><MONTH NAME>)",
    "<MONTH NAME>": rf"{numerals.MONTH_NAME}(?![a-z])",
    "<NTH>": rf"(?P<d><DAY>(?:st|nd|rd|th)?|{numerals.ORDINAL})",
    "<,Y>": r"(?:\.?(?: ?,|\sof)?\s{0,2}(?:'(?=\d\d\b)|(?=<YEAR>))(?P<y>\d{4}|\d\d)<BARE>)",
    "<YEAR>": r"(?:19|20)\d\d",
    "<MONTH>": r"(?:1[0-2]|0?[1-9])(?!\d)",
    "<DAY>": r"(?:[12]\d|3[01]|0?[1-9])(?!\d(?!\d:\d\d))",  # A time may be glued to it.
    "<TO>": " ?(?:[-~、,&至到及和]|to|and|or|through) ?",
    "<PART>": "(?:份?(?:[上中下]旬|<EDGE>)|份)",
    "<EDGE>": "[初底末](?![步诊次梢端发])",
    # Neither the start of a longer number, nor an amount.
    "<BARE>": r"(?!\d|[.:]\d| ?(?:[%°℃×*^]|/[a-z]|<UNIT>))",
    "<UNIT>": "(?:[mcdknuμµp]?(?:g|l|m|mol|u|iu|eq|gy)|mmhg|cc|hrs?|h|mins?|x|bpm|k?cal|lymph|ns"
    "|(?:hour|day|week|month|year|time|dose|cycle|tab|tablet|unit|node|patient|case|gram)s?)"
    "(?![a-z])|[个次天岁片粒支袋枚度秒克毫厘米斤倍级期组肋椎颗例点程型段区床元]|小时|单位|疗程|分(?!别)"
    "|周(?![一二三四五六日])",
    "<NO SPAN>": "(?! ?(?:[余多半后内来间龄经]|前(?![往来])|[以之][前后内上来]|左右|[一1]次))",
    "<_>": r"\s{0,2}",
}
# The first that fits counts. Each has its cue, and they are grouped by their first character.
_CHINESE = (
    ("<年><_><M>(?=(?:<TO><MONTH>){1,11}月)", ""),
    ("<年><_><月>(?:<_><日>|(?P<d2><DAY>)<BARE>(?![年月余])|<PART>)?", ""),
    ("<年><_><M>[-./]<D>(?:[日号]|<BARE>)", ""),
    ("<年>(?:[上下]半年|年?<EDGE>)?", ""),
    (
        "<YY>年<_><月>(?:<_><日>|<PART>|<NO SPAN>)",
        "(?<![史程已达约共])(?<!术后)@(?![,。;]|$)|[日号份]⟧|(?:<AT>|<OPENING>)⟦",
    ),
    ("<YY>年<NO SPAN>", "<AT>@<CARE>|<OPENING>@<CARE>|⟦[0〇零]|⟦[89].年⟧<CARE>"),
    ("<月>(?:<_><日>|(?P<d2><DAY>)<BARE>(?![年月余]))", r"(?<!\d岁)⟦"),
    ("<月><PART>", "(?<![个第孕])⟦"),
    ("<月><NO SPAN>", "<EVENT>|<某年>⟦|⟦0"),
    ("<日><NO SPAN>(?![床管线])", "[本上下同次当]个?月的?⟦|(?:<AT>|[,;。])⟦[^⟧]+日⟧<CARE>"),
)
_NUMERIC = (
    (r"<Y> ?(?P<s>[-./]) ?<M> ?(?:[-./]|(?<=\d)月) ?<D>(?:[日号]|(?!-\d{3}(?!\d[-./年])))", ""),
    (r"<Y>[-./]<M>月<PART>?", ""),
    (r"<Y>(?P<s>[-/ ])<NAME>(?:(?P=s)<D><BARE>)?", r"\d⟧|⟦\d+[-/]"),
    (r"<Y>[-/]<M><BARE>(?![-/]\d(?!\d{3}))", r"(?<![a-z号#])(?<![a-z]-)(?<!号:)(?<!record )⟦"),
    (r"<Y>\.<M><BARE>", r"(?:<AT>|<OPENING>(?<!:)(?<!: )|<IN>)⟦|⟧<CARE>|⟧[-~至]<YEAR>\."),
    (r"<Y>(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)<BARE>", r"<EVENT>|<ON>⟦|(?:^|\n)@(?:[ :\n]|$)"),
    (r"<Y>(?=<TO><YEAR>年)", ""),
    (
        r"<Y><BARE>(?![-/]\d(?!\d{3}\b)|'?s\b)",
        r"<IN>⟦|[a-z] ?\(@\)|(?:^|\n)@: |<AT>@<CARE>|(?:s/p|status post|history|pmh|psh|h/o"
        r"|diagnosed)\b[^.\n]*[a-z] @(?<!2000⟧) ?(?:[,;.)\n]|$)",
    ),
    ("<M>(?=<TO><MONTH>月<NO SPAN>)", "(?:<AT>|<某年>)⟦"),
    (r"<A.B>(?P=s)(?P<c><YEAR>)(?!\d|[-/]\d{3})", ""),
    (
        r"<A.B>(?P=s)(?P<c>\d\d?)(?![./]\d)(?:日|<BARE>)",
        r"<AT>⟦\d\d|<OPENING>@<CARE>|<ON>⟦"
        # Not C3/4/5, 第5/6/7 or GCS 4/5/6, nor a scale of doses.
        r"|(?<![a-z第./-])⟦(?!\d?[05]/\d[05]/\d[05]|10/11/12)\d+/\d+/\d\d⟧",
    ),
    (r"<M>[-/]<Y><BARE>", r"(?<![./:-])⟦(?!1/2000)"),
    (
        r"<D>(?P<s>[-/.]?)(?:<NAME>|(?P<m2><MONTH>)月 ?)(?P=s)(?P<y><YEAR>|\d\d(?![日号]))(?!\d)",
        "⟦.*([a-z]|-.*-)",
    ),
    (r"<NTH>(?=<TO><DAY>(?:st|nd|rd|th)? (?:of )?<MONTH NAME>)", "(?:<ON>|between |the |^)⟦"),
    (
        r"<A.B>(?![-./]\d(?!\d?[-./]\d))(?:日|<BARE>(?! of\b))",
        r"(?:<AT>|<OPENING>(?<![:(]))@<CARE>|<AT>@[-~、,至]\d\d?[-./]\d+[-~、,行予给]"
        r"|(?:<AT>|<OPENING>)⟦0[1-9][-./]\d\d|[-./]\d+日⟧(?![前后内余])(?<!\d-\d日⟧)|<ON>⟦\d+/",
    ),
)
_DAY_FIRST = (
    r"<NTH>(?: (?:day )?of)?[\s-]?<NAME>(?!\.? <DAY><BARE>)<,Y>?",
    r"(?<!may|dec|mar|oct)⟧|(?:\bon|the|by|since|from|^) ?@(?! be| have)|⟦.*(?:[dht] |of )",
)
_ENGLISH = (
    (r"<NAME>(?P<s>[-/])<D>(?P=s)(?P<y><YEAR>|\d\d)(?!\d)", ""),
    (r"<NAME>\.?\s{0,2}(?:the )?<NTH><BARE>(?!/\d)<,Y>?", "⟦(?!may [a-z]+⟧ [a-z])|<ON>⟦"),
    (r"<NAME>[-/]?<,Y>", ""),
    (r"<NAME>", r"<IN>@(?<!this ⟦may⟧)|⟧(?:,| of)? (?:last|this|next) year"),
)
# After another date: a form, the part that the other must have, and its cue after a comma.
LISTED = (
    (r"<月>(?:<PART>|<NO SPAN>(?!\d))", "month", "⟧(?:<CARE>|[,、])"),
    ("<日><NO SPAN>(?!床)", "day", "⟧(?:<CARE>|[,、])"),
    (r"<A.B>(?![./]\d)(?:日|<BARE>(?!淋巴))", "day", r"⟧(?:<CARE>|分别|[,、]\d)"),
    (
        r"(?:the )?<NTH>(?![-./]\d|[月年时])(?:<,Y>|<BARE>(?! (?!and|to)[a-z]{2,}s\b))",
        "day",
        r"⟧,? and \d",
    ),
    (r"<M>(?![-./]\d|[月年日时])<BARE>", "month", "(?!)"),
    (r"<NAME>(?!\.? ?\d| (?:be|have|not|need)\b)", "month", "⟧,? and"),
    (r"<Y><BARE>(?![-./]\d)", "year", "⟧,? and"),
)
JOINT = " ?(?:[-~至到]{1,2}|[、,/&及和与]|,? ?(?:and|to|through|until|or) ) ?"
# Most numbers in a note are amounts, and this spares them the forms.
START = (
    r"(?=[\d一二三四五六七八九十〇零元廿卅adfjmnost])(?:(?<!\d)(?:<YEAR>|(?<!\d\.)(?<![a-z])\d\d?(?="
    r"<_>[年月日号]|st|nd|rd|th|[-/. ]?<MONTH NAME>|[-./~、,至到及和]\d\d?(?!\d)<BARE>"
    r"| (?:[-&]|to|and)|[-./]\d\d?[-./月]|[-/]<YEAR>))"
    r"|(?<![一二三四五六七八九十〇零两])[一二三四五六七八九十〇零元廿卅]"
    rf"(?=[^年月日号]{{0,3}}[年月日号])|(?<![a-z])(?:<MONTH NAME>|{numerals.ORDINAL}(?= of))"
    r"|(?<=[a-z])\d\d?(?=[月日]))"
)


@lru_cache(maxsize=None)
def compiled(pattern: str) -> Pattern[str]:
    for name, piece in PIECES.items():
        pattern = pattern.replace(name, piece)
    return re.compile(pattern)


@lru_cache(maxsize=256)
def starting_with(character: str) -> list[tuple[Pattern[str], str]]:
    chosen: tuple[tuple[str, str], ...]
    if character.isdecimal():
        chosen = (*_CHINESE, *_NUMERIC[:-1], _DAY_FIRST, _NUMERIC[-1])
    else:
        chosen = (_DAY_FIRST, *_ENGLISH) if character.isascii() else _CHINESE
    return [(compiled(form), cue) for form, cue in chosen]
