"""A record or a timeline as HTML, for a notebook. All that comes from a record is escaped."""

from __future__ import annotations

import zlib
from contextlib import suppress
from datetime import date
from html import escape
from itertools import groupby
from operator import itemgetter
from typing import Any, Container, Iterable, Iterator, Mapping, Sequence

from spanwise.text.facts import VALUES, candidates, remarks, score_of
from spanwise.text.nesting import brackets, overlaps

_Records = Sequence[Mapping[str, Any]]

_STROKE = "linear-gradient(currentColor,currentColor)"
_ARROW = f'<span style="padding-left:1.2em;background:{_STROKE} left/1.6em 2px no-repeat">►</span>'
_LABEL = '<small style="font-weight:600;margin:0 .3em">{}</small>'
_BRACKET = '<small style="font-weight:600;font-size:1.2em">{}</small>'
_LINES = {
    "negated": ";text-decoration:line-through",
    "uncertain": ";text-decoration:underline wavy",
}


def draw_record(record: Mapping[str, Any]) -> str:
    """The text, its relations and codes, which name an entity by its number, and its events."""
    entities, relations = record["entities"], record.get("relations", ())
    coded = {n: cells for n, cells in enumerate(map(_code_cells, entities)) if any(cells)}
    numbered = {*coded, *(each[end] for each in relations for end in ("head", "tail"))}
    code_rows = [_cell(_named(entities, n)) + "".join(map(_cell, c)) for n, c in coded.items()]
    # The classes keep MathJax from reading what lies between two $ signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        '<div style="white-space:pre-wrap;line-height:2">'
        f"{''.join(_parts(record['text'], entities, numbered))}</div>"
        f"{_table(['From', 'Relation', 'To'], list(_relation_rows(entities, relations)))}"
        f"{_table(['Entity', 'Code', 'Runners-up'], code_rows)}"
        f"{draw_timeline(_events(entities))}</div>"
    )


class Picture(str):
    """HTML, which a notebook shows."""

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self}</div>'


def draw_timeline(events: Iterable[Sequence[Any]]) -> str:
    """Each event is its date, type, text, value and unit. The page's timeline.js draws the same."""
    labelled = {
        (e[0] or "?", e[1], " ".join(str(p) for p in e[2:] if p is not None)) for e in events
    }
    rows, earlier = [], ""
    for day, group in groupby(sorted(labelled), itemgetter(0)):
        gap = ""
        with suppress(ValueError):  # Only between days.
            gap = f"+{(date.fromisoformat(day) - date.fromisoformat(earlier)).days:,} d"
        marks = " ".join(_marked(escape(text), kind) for _, kind, text in group)
        dot = f'<span style="margin:0 .6em 0 -1.2em">{"●" if len(day) == 10 else "○"}</span>'
        rows.append(
            _cell(f"{_LABEL.format(gap)}{escape(day)}", "text-align:right;white-space:nowrap")
            + _cell(dot + marks, "border-left:2px solid #8888;line-height:2")
        )
        earlier = day
    return _table([], rows)


def _events(entities: _Records) -> Iterator[list[Any]]:
    """The findings that the text dates, if they are the patient's own and happened."""
    for each in entities:
        facts = each.get("attributes", {})
        is_own = all(
            facts.get(name, plain) in (plain, "past") for name, (plain, *_) in VALUES.items()
        )
        if is_own and facts.get("date") and each["type"] != "DATE":
            yield [
                str(facts["date"]),
                each["type"],
                each["text"],
                *map(facts.get, ("value", "unit")),
            ]


def _parts(text: str, entities: _Records, numbered: Container[int]) -> Iterator[str]:
    """The text is cut at every entity's edge. Entities that nest or cross get brackets."""
    offsets = [(entity["start"], entity["end"]) for entity in entities]
    bracketed = {each for pair in overlaps(offsets) for each in pair}
    position = 0
    inside: list[int] = []
    for at, each, opens, number in brackets(offsets):
        stretch = escape(text[position:at])
        for outer in reversed(inside if stretch else ()):
            status = entities[outer].get("attributes", {}).get("status")
            stretch = _marked(stretch, entities[outer]["type"], _LINES.get(status, ""))
        yield stretch
        position, entity = at, entities[each]
        label = ""
        if opens:
            inside.append(each)
        else:
            inside.remove(each)
            evidence = {} if entity["type"] == "DATE" else entity.get("evidence", {})  # Its text.
            facts = remarks(entity.get("attributes", {}), evidence)
            facts += [*entity.get("codes", ()), *[f"#{each}"] * (each in numbered)]
            label = _LABEL.format(escape(" ".join([entity["type"], *facts])))
        if each in bracketed:
            label += _BRACKET.format(("[" if opens else "]") + number)
        if label:
            yield _marked(label, entity["type"])
    yield escape(text[position:])


def _relation_rows(entities: _Records, relations: _Records) -> Iterator[str]:
    """A line from each head. Those that end at one entity join in one arrow."""
    for tail, group in groupby(sorted(relations, key=itemgetter("tail")), itemgetter("tail")):
        fan = list(group)
        for place, relation in enumerate(fan):
            lines = ["center/100% 2px"]
            lines += ["right top/2px 50%"] * (place > 0)
            lines += ["right bottom/2px 50%"] * (place < len(fan) - 1)
            drawn = ",".join(f"{_STROKE} {line} no-repeat" for line in lines)
            label = _LABEL.format(escape(f"{relation['type']} {score_of(relation)}".strip()))
            row = _cell(_named(entities, relation["head"]), "text-align:right;padding-right:0")
            row += _cell(label, f"text-align:center;padding:0 1em 1.5em;background:{drawn}")
            if place == 0:
                row += _cell(_ARROW + _named(entities, tail), "padding-left:0", len(fan))
            yield row


def _code_cells(entity: Mapping[str, Any]) -> list[str]:
    """Such as `I21.9 心梗 (急性心肌梗死) 0.93`: the name that matched, and the main one."""

    def line(each: Mapping[str, Any]) -> str:
        preferred = each.get("preferred") and f"({each['preferred']})"
        parts = (each.get("code"), each.get("name"), preferred, score_of(each))
        return escape(" ".join(map(str, filter(None, parts))))

    found = (candidates(entity.get("evidence", {}), kind) for kind in ("matches", "runners_up"))
    return ["<br>".join(map(line, each)) for each in found]


def _table(header: Sequence[str], rows: Sequence[str]) -> str:
    top = "".join(f'<th style="text-align:center">{name}</th>' for name in header)
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in [top, *rows] if row)
    return f'<table style="border-collapse:collapse;margin:1em 0 0">{body}</table>' if rows else ""


def _cell(content: str, style: str = "", rows: int = 1) -> str:
    usual = "text-align:left;vertical-align:middle;line-height:1.5;padding:.2em .8em"
    return f'<td rowspan="{rows}" style="{usual};{style}">{content}</td>'


def _named(entities: _Records, number: int) -> str:
    entity = entities[number]
    label = _LABEL.format(escape(f"{entity['type']} #{number}"))
    return _marked(escape(entity["text"]) + label, entity["type"])


def _marked(content: str, entity_type: str, line: str = "") -> str:
    hue = zlib.crc32(entity_type.encode("utf-8", "replace")) % 360
    style = f"background:hsla({hue},80%,60%,.3);color:inherit;padding:.2em 0{line}"
    return f'<mark style="{style}">{content}</mark>'
