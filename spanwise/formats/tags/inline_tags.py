"""Reads labels inside a text, such as `<DIS>gout</DIS>`."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import filterfalse
from typing import Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.corpus import Reading, Record
from spanwise.formats.io.offsets import Claim, resolve
from spanwise.formats.tags.usual_types import USUAL_TYPE
from spanwise.text.document import Document

_HTML = re.compile(
    "(?i)[abipsu]|big|br|center|div|em|font|h[1-6]|html|li|mark|[ou]l|pre|small|span|strong|su[bp]"
    "|table|tbody|t[dhrt]|thead"
)
_PAGE_PARTS = ("body", "code", "head", "title")  # Types, unless the text is a page.
_NAME = r"[^\W\d][\w.-]{0,40}"
_TAG = re.compile(rf"<(/?)({_NAME})((?:\s+{_NAME}\s*=\s*(?:\"[^\"<>]*\"|'[^'<>]*'|\w+))*)\s*>")
_ATTRIBUTE = re.compile(rf"({_NAME})\s*=\s*[\"']?((?<=\")[^\"]*|(?<=')[^']*|\w+)")
_BRACES = re.compile(r"\{\{([^\W\d][\w-]{0,40})[:：]([^{}]+)\}\}")  # BosonNLP's.
_INLINE = Diagnostic(
    "inline_tags",
    "tags inside the text were read as entities, and taken out of it",
    "Pass --from=inline if that is right, and --from={format} if they are part of the text.",
)
_KEPT = Diagnostic(
    "inline_tags_kept",
    "tags inside the text were kept as part of it",
    "If they are labels, pass --from=inline.",
    informative=True,
)


def with_inline_tags(records: Iterator[Record], reading: Reading) -> Iterator[Record]:
    """The records, with `<TYPE>mention</TYPE>` and `{{TYPE:mention}}` as entities."""
    for record in records:
        text = record.text or ""
        is_open = reading.is_inline or (not reading.labelled and ("</" in text or "{{" in text))
        if is_open and isinstance(record, Document) and not (record.entities or record.tokens):
            with reading.record():
                yield _read_inline(record, reading)
        else:
            yield record


def _read_inline(document: Document, reading: Reading) -> Document:
    """Tags that only frame the text, as in `<note>...</note>`, do not show that it is labelled."""
    text = _BRACES.sub(r"<\1>\2</\1>", document.text)
    if not (reading.is_inline or has_inline_tags(text)):
        return document
    if not (reading.is_inline or reading.seeks_labels):
        reading.log.add(_KEPT, document.path, document.line)
        return document
    pairs, strays = _pairs(text)
    plain = "text" if reading.format == "inline" else reading.format  # It would keep the tags.
    if not reading.is_inline:
        reading.log.add(_INLINE.about(format=plain), document.path, document.line)
    reading.is_inline = reading.labelled = True
    for tag in strays:
        if tag[1] or tag[2] in reading.inline_names or re.fullmatch(USUAL_TYPE, tag[2]):
            cause = tr("the tag {} is not both opened and closed", tag[2])
            advice = tr("Write each entity as <TYPE>mention</TYPE>, or pass --from={}.", plain)
            raise document.error(cause, advice)
    parts, offsets, position, length = [], {}, 0, 0
    for start, end in sorted(tag.span() for pair in pairs for tag in pair):
        parts.append(text[position:start])
        position, length = end, length + len(parts[-1])
        offsets[start] = length
    text = "".join([*parts, text[position:]])
    claims = []
    for opening, closing in pairs:
        reading.inline_names.add(opening[2])
        attributes = dict(_ATTRIBUTE.findall(opening[3]))
        key = next((key for key in attributes if key.lower() in ("type", "label", "category")), "")
        entity_type = attributes.pop(key, "").strip() or opening[2]
        fragment = (offsets[opening.start()], offsets[closing.start()])
        facts = {"attributes": attributes} if attributes else {}
        claims.append(Claim((fragment,), entity_type, None, document.line, facts=facts))
    entities, _, _ = resolve(text, claims, reading, document.path or "")
    return replace(document, text=text, entities=entities)


def _pairs(text: str) -> tuple[list[tuple[re.Match[str], re.Match[str]]], list[re.Match[str]]]:
    """Each opening tag with its closing one, and the tags that have no partner."""
    pairs = []
    strays: list[re.Match[str]] = []
    waiting: dict[str, list[re.Match[str]]] = {}
    for tag in _TAG.finditer(text):
        opened = waiting.setdefault(tag[2].lower(), [])
        if tag[1] and opened:
            pairs.append((opened.pop(), tag))
        else:
            (strays if tag[1] else opened).append(tag)
    strays += [tag for tags in waiting.values() for tag in tags]
    is_page = not waiting.keys().isdisjoint(("html", "div", "p"))

    def is_html(tag: re.Match[str]) -> bool:
        is_named = _HTML.fullmatch(tag[2]) or (is_page and tag[2].lower() in _PAGE_PARTS)
        return bool(is_named) and not re.search(rf"=\s*[\"']?{USUAL_TYPE}", tag[3])

    return [pair for pair in pairs if not is_html(pair[0])], list(filterfalse(is_html, strays))


def _marks_mention(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether the tags have a usual type, or running text touches them."""
    before = text[max(0, opening.start() - 2) : opening.start()].rstrip(" ")[-1:]
    after = text[closing.end() : closing.end() + 2].lstrip(" ")[:1]
    touches = before.strip() not in ("", ">") or after.strip() not in ("", "<")
    return touches or bool(re.fullmatch(USUAL_TYPE, opening[2]))


def has_inline_tags(text: str) -> bool:
    return any(_marks_mention(text, *pair) for pair in _pairs(text)[0])
