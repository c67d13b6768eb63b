"""A record as HTML, for a notebook. All that comes from the record is escaped."""

from __future__ import annotations

import zlib
from html import escape
from typing import Any, Iterator, Mapping, Sequence

_LABEL = '<small style="font-weight:600;margin:0 .3em">{}</small>'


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
    """The text is cut at every entity's edge, so that entities may nest or cross."""
    edges: dict[int, list[Mapping[str, Any]]] = {len(text): []}
    for entity in entities:
        for edge in (entity["start"], entity["end"]):
            edges.setdefault(edge, []).append(entity)
    position = 0
    covering: list[Mapping[str, Any]] = []
    for edge, here in sorted(edges.items()):
        stretch = escape(text[position:edge])
        for entity in reversed(covering):
            stretch = _marked(stretch, entity["type"])
        yield stretch
        for entity in reversed(here):
            if entity["end"] == edge:
                facts = [f"{name}={value}" for name, value in entity.get("attributes", {}).items()]
                label = " ".join([entity["type"], *facts, *entity.get("codes", ())])
                yield _marked(_LABEL.format(escape(label)), entity["type"])
        position, covering = edge, [each for each in (*covering, *here) if each["end"] > edge]


def _marked(content: str, entity_type: str) -> str:
    hue = zlib.crc32(entity_type.encode("utf-8", "replace")) % 360
    style = f"background:hsla({hue},80%,60%,.3);color:inherit;padding:.2em 0"
    return f'<mark style="{style}">{content}</mark>'
