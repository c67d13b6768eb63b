"""A record as HTML, for a notebook. All that comes from the record is escaped."""

from __future__ import annotations

import zlib
from html import escape
from typing import Any, Iterator, Mapping, Sequence

from spanwise.text.facts import remarks
from spanwise.text.nesting import brackets, overlaps

_LABEL = '<small style="font-weight:600;margin:0 .3em">{}</small>'
_BRACKET = '<small style="font-weight:600;font-size:1.2em">{}</small>'
_LINES = {
    "negated": ";text-decoration:line-through",
    "uncertain": ";text-decoration:underline wavy",
}


def draw_record(record: Mapping[str, Any]) -> str:
    entities = record["entities"]
    relations = "".join(
        f"<li>{escape(entities[each['head']]['text'])} → {escape(entities[each['tail']]['text'])}"
        f"{_LABEL.format(escape(each['type']))}</li>"
        for each in record.get("relations", ())
    )
    # The classes keep MathJax from reading what lies between two $ signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;line-height:2">'
        f"{''.join(_parts(record['text'], entities))}{relations and f'<ul>{relations}</ul>'}</div>"
    )


def _parts(text: str, entities: Sequence[Mapping[str, Any]]) -> Iterator[str]:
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
            facts = remarks(entity.get("attributes", {}), entity.get("evidence", {}))
            label = _LABEL.format(
                escape(" ".join([entity["type"], *facts, *entity.get("codes", ())]))
            )
        if each in bracketed:
            label += _BRACKET.format(("[" if opens else "]") + number)
        if label:
            yield _marked(label, entity["type"])
    yield escape(text[position:])


def _marked(content: str, entity_type: str, line: str = "") -> str:
    hue = zlib.crc32(entity_type.encode("utf-8", "replace")) % 360
    style = f"background:hsla({hue},80%,60%,.3);color:inherit;padding:.2em 0{line}"
    return f'<mark style="{style}">{content}</mark>'
