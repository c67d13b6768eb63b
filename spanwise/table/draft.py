"""Drafts a study file from the commonest findings, with each one's spellings grouped."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from itertools import groupby, islice
from typing import Any, Iterator

from spanwise.errors import tr
from spanwise.formats.io.cells import plain_name
from spanwise.formats.io.spreadsheets import Sheet
from spanwise.formats.lists.study import COLUMNS
from spanwise.table.findings import HAS_VALUE, Findings
from spanwise.table.wide import kept_findings
from spanwise.text.folding import unwrapped
from spanwise.text.units import HAN

_FOR_EACH_TYPE, _MOST_SPELLINGS = 10, 40
_REMARK = re.compile(r"[(（][^()（）]*[)）]|(?<=[癌瘤])(?:术|[放化]+疗|综合治疗)后")
_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")


def draft_sheet(findings: Findings) -> Sheet:
    heads, word = _heads(findings), findings.options.word
    filled = Counter(
        head for row in findings.rows.values() for head in {heads.get(n) for n in row if row[n]}
    )
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    facts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in findings.mentions:
        if each.finding in heads:
            spellings[heads[each.finding]][unwrapped(each.text)] += 1
            has = {"first_date": each.dated_by == "text", "last_value": bool(each.value)}
            facts[heads[each.finding]].update(take for take in has if has[take])
    ranked = sorted(filter(filled.get, spellings), key=lambda n: (findings.types[n], -filled[n], n))
    rows: list[list[Any]] = []
    taken: Counter[str] = Counter({plain_name(key): 1 for key in findings.options.by})
    for kind, group in groupby(ranked, findings.types.__getitem__):
        for head in islice(group, _FOR_EACH_TYPE):
            texts = [text for text, _ in spellings[head].most_common(_MOST_SPELLINGS)]
            code = head[len(kind) + 1 :] if head in findings.coded else None
            shared = texts[0] if code else min((_REMARK.sub("", t) or t for t in texts), key=len)
            name = "_".join(re.findall(r"\w+", shared)) or kind
            taken[plain_name(name)] += 1
            name += f"_{taken[plain_name(name)]}" * (taken[plain_name(name)] > 1)
            match = "^(" + "|".join(_SPECIAL.sub(r"\\\g<0>", text) for text in texts) + ")$"
            total = sum(spellings[head].values())
            remark = word(tr("rows: {:,}", filled[head])) + f"; {'; '.join(texts)}" * bool(code)
            for take in ["status", *(t for t, n in sorted(facts[head].items()) if 3 * n >= total)]:
                own = name if take == "status" else f"{name}_{word(take)}"
                cells = [own, kind, None if code else match, code, word(take)]
                rows.append([*cells, *[None] * (len(COLUMNS) - len(cells)), remark])
    header, wide = ([*map(word, names), word("remark")] for names in (COLUMNS, ["match"]))
    return Sheet("table", header, rows, len(rows), wide, [word("code")])


def _heads(findings: Findings) -> dict[str, str]:
    """For each finding, the commonest one that it ends in: 胃癌根治术 for 腹腔镜胃癌根治术.

    One that has values stays apart, since 前白蛋白 is no 白蛋白.
    """
    valued = {name for row in findings.rows.values() for name in row if row[name] & HAS_VALUE}
    heads: dict[str, str] = {}
    by_ending: dict[tuple[str, str], str] = {}
    for finding in kept_findings(findings):
        kind, heads[finding] = findings.types[finding], finding
        endings = [(kind, each) for each in _endings(finding[len(kind) + 1 :], finding in valued)]
        if endings and finding not in findings.coded:
            found = next(filter(None, map(by_ending.get, endings)), finding)
            heads[finding] = by_ending.setdefault(endings[0], found)
    return heads


def _endings(name: str, is_whole: bool) -> Iterator[str]:
    """The longest first, without punctuation or remarks. None is a single Chinese character."""
    words = _WORD.findall(name if is_whole else _REMARK.sub("", name))[-30:]
    words += re.findall(r"[%#+]", name)  # 中性粒细胞% is another test than 中性粒细胞#.
    for at in range(1 if is_whole else len(words)):
        ending = "".join(words[at:])
        if ending and (not at or len(ending) > 1):
            yield ending
