"""Reads a table of cues: each row has a cue, its meaning, and perhaps its position."""

from __future__ import annotations

import re
from itertools import islice, permutations
from pathlib import Path
from typing import Container, Iterator, Sequence

from spanwise.diagnostics import report
from spanwise.errors import tr
from spanwise.formats.io.cells import DELIMITERS, MAX_TITLE_LINES, SEPARATOR_HINT, Row, plain_name
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.source import Source
from spanwise.formats.tags.column_layout import bare, split_line
from spanwise.rules.status.cues import ATTRIBUTE_OF, MEANINGS, POSITIONS, Cues, Sense
from spanwise.text.structure.headings import SECTION, SUBSECTION, built_in_headings
from spanwise.text.structure.phrases import fold, spellings

BUILT_IN = Path(__file__).with_name("cues.tsv")

_COLUMNS = (
    re.compile("cues?|phrase|text|term|words?|trigger|.{0,4}词语?|短语"),
    re.compile("meaning|means|value|含义|意义|取值"),
    re.compile("position|位置"),
)
_MEANINGS = {plain_name(meaning): meaning for meaning in MEANINGS}
_COMMENT = re.compile(r'[\s"]*#')
_LONGEST_CUE = 100
_MOST_SPELLINGS = 50_000
_ADVICE = tr("Write a cue, its meaning and its position on each line, such as: 未诉,negated,before")


def read_cues(path: Path, options: ReadOptions) -> Cues:
    reading = Reading(options)
    source = Source(path, reading)
    cues: Cues = {}
    count = 0
    for number, (cue, meaning, position) in _entries(source):
        try:
            sense = _sense(meaning, position)
            for spelling in islice(_spellings(cue), _MOST_SPELLINGS + 1):
                cues[spelling] = _added(cues.get(spelling, ()), sense)
                count += 1
        except _Fault as fault:
            raise source.error(fault.args[0], fault.args[1], number) from None
        if count > _MOST_SPELLINGS:
            cause = tr("the cues so far have over {:,} spellings", _MOST_SPELLINGS)
            raise source.error(cause, "Give fewer cues, or fewer choices in braces.", number)
    if not cues:
        raise source.error("there are no cues", _ADVICE)
    report(*reading.log.gathered())
    return cues


class _Fault(Exception):
    """A row's fault: the cause, and the advice."""


def _entries(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its cue, meaning and position."""
    header, rows = _cut_header(_rows(source), source)
    columns = _named(header) if header else _unnamed(rows)
    width = len(header) or 3
    for row in rows:
        cells = source.fitted(row, width)
        yield row.line, ["" if index is None else cells[index] for index in columns]


def _cut_header(rows: list[Row], source: Source) -> tuple[list[str], list[Row]]:
    for index, (_, cells) in enumerate(rows[: MAX_TITLE_LINES + 1]):
        is_header = None not in _named(cells)[:2]
        # With no header, a wider line above the first cue is a faulty row, and no title.
        has_titles = not any(any(above.cells[1:]) for above in rows[:index])
        if is_header or (has_titles and _has_meaning(cells)):
            source.skip_titles(rows[:index])
            return (cells, rows[index + 1 :]) if is_header else ([], rows[index:])
    return [], rows


def _named(header: Sequence[str]) -> Sequence[int | None]:
    names = list(enumerate(map(_plain, header)))
    return [next((i for i, name in names if each.fullmatch(name)), None) for each in _COLUMNS]


def _unnamed(rows: Sequence[Row]) -> Sequence[int]:
    """The columns' order by what they hold. A tie goes to the usual one."""

    def count(column: int, words: Container[str]) -> int:
        return sum(_plain("".join(cells[column:][:1])) in words for _, cells in rows[:50])

    return max(
        permutations(range(3)),
        key=lambda order: count(order[1], _MEANINGS) + count(order[2], POSITIONS),
    )


def _plain(cell: str) -> str:
    return plain_name(fold(cell))


def _rows(source: Source) -> list[Row]:
    """Cut at the separator that gives most rows a meaning."""
    lines = [
        (number, line)
        for number, line in source.lines()
        if line.strip(' \t,;|"\u3000') and not _COMMENT.match(line)
        if not SEPARATOR_HINT.match(line)
    ]
    delimiter = max(
        (*DELIMITERS, "，", "；", " "),
        key=lambda each: sum(_has_meaning(_cells(line, each)) for _, line in lines[:50]),
    )
    if not any(_has_meaning(_cells(line, delimiter)) for _, line in lines[:50]):
        delimiter = next((d for d in (*DELIMITERS, "，") if lines and d in lines[-1][1]), " ")
    return [Row(number, _cells(line, delimiter)) for number, line in lines]


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter != " ":
        return ["" if cell == '""' else bare(cell) for cell in split_line(line, delimiter)]
    words = line.split()  # A cue may have spaces of its own, and so may `end status`.
    if fold(" ".join(words)) in ("cue meaning", "cue meaning position"):
        return words
    has_position = len(words) > 2 and fold(" ".join(words[-2:])) not in MEANINGS
    has_position = has_position and (fold(words[-1]) in POSITIONS or fold(words[-2]) in MEANINGS)
    position = [words.pop()] if has_position and fold(words[-1]) not in MEANINGS else []
    cut = -2 if len(words) > 2 and fold(" ".join(words[-2:])) in MEANINGS else -1
    cells = [bare(" ".join(words[:cut])), " ".join(words[cut:]), *position]
    return cells if cells[0] and (position or _has_meaning(cells)) else [" ".join(words)]


def _has_meaning(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(_plain(cell) in (*_MEANINGS, "heading") for cell in cells)


def _sense(meaning: str, position: str) -> Sense:
    known = _MEANINGS.get(_plain(meaning))
    if known in (SECTION, SUBSECTION):
        position = position or "heading"
    if not known:
        heading = _plain(position) == "heading" and built_in_headings().named(meaning)
        if heading:
            return Sense(heading.section, "heading")
        cause = (
            tr("the meaning {!r} is not known", meaning[:40])
            if meaning
            else tr("there is no meaning")
        )
        raise _Fault(cause, tr("After the cue, give one of: {}.", ", ".join(MEANINGS)))
    sense = Sense(known, _plain(position) or "before")
    if sense.position not in POSITIONS:
        advice = tr("Leave it out, or give one of: {}.", ", ".join(POSITIONS))
        raise _Fault(tr("the position {!r} is not known", position[:40]), advice)
    usual = "heading" if known in (SECTION, SUBSECTION) else "before"
    if known not in ATTRIBUTE_OF and sense not in ((known, usual), ("end", "heading")):
        raise _Fault(
            tr("`{}` cannot have the position `{}`", known, sense.position), tr("Leave it out.")
        )
    return sense


def _spellings(cue: str) -> Iterator[str]:
    try:
        every = spellings(cue)
    except ValueError as error:
        raise _Fault(str(error), tr("Write choices as {this/that}.")) from None
    for spelling in every:
        if not spelling:
            raise _Fault(tr("the cue is empty"), _ADVICE)
        if len(spelling) > _LONGEST_CUE:
            raise _Fault(
                tr("the cue is over {} characters long", _LONGEST_CUE), tr("Give a short phrase.")
            )
        yield spelling


def _added(senses: tuple[Sense, ...], new: Sense) -> tuple[Sense, ...]:
    for old in senses:
        is_rival = ATTRIBUTE_OF.get(old.meaning, "") == ATTRIBUTE_OF.get(new.meaning)
        is_rival = is_rival or "ignore" in (old.meaning, new.meaning)
        if is_rival and old.position == new.position and old != new:
            cause = tr(
                "the cue means `{}` here, and `{}` on an earlier line", new.meaning, old.meaning
            )
            raise _Fault(cause, tr("Remove one of the two."))
    return senses if new in senses else (*senses, new)
