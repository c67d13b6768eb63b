"""Knows the parts of an entity by their names, and labels by their look, in any JSON value."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, Iterator, Mapping

from spanwise.errors import tr
from spanwise.formats.io.corpus import ReadOptions
from spanwise.formats.io.json_values import unquoted
from spanwise.formats.tags.tag_reading import looks_like_tag

# Each part's names, the likeliest first, in lower case and without `_`.
_NAMES = {
    "start": "start startoffset startchar begin startidx startpos startindex startposition "
    "beginoffset beginidx beginindex beginpos charstart offset from 起始位置 开始位置 起始 开始",
    "end": "end endoffset endchar endidx endpos endindex endposition charend stop to "
    "结束位置 终止位置 结束",
    "pair": "charspan span offset offsets position pos loc location range",
    "length": "length",
    "mention": "text mention entity word name entityname entitytext value span term 实体 实体名称",
    "type": "type label entitytype entitygroup tag category labeltype entitylabel class "
    "类型 类别 标签 实体类型 实体类别 entity",
    "score": "score",
    "attributes": "attributes",
    "codes": "codes",
    "evidence": "evidence",
}
_SURE_MENTIONS = ("text", "mention", "entity", "word")  # The others may as well be a concept's.
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]{1,18}\s*")
_ABOUT_LABELS = re.compile(
    r"entit(y|ies)|mention|annotat|triple|实体|标注|(?<![a-z])(ner|spo|spans?|labels?|output)(?![a-z])",
    re.IGNORECASE,
)
_HAS_OFFSETS = tr("has entities in a layout that is not read")
HAS_NO_OFFSETS = tr("names entities by their text alone, with no offsets")
_HAS_TAGS = tr("has a tag for each token")
UNTYPED = tr("has offsets with no type")


def is_offset(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_WHOLE_NUMBER.fullmatch(value))
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def are_tags(value: Any) -> bool:
    """Whether `value` is a list of tags, or a string of several."""
    items = value.split() if isinstance(value, str) else value
    is_long = isinstance(items, list) and len(items) > isinstance(value, str)
    return is_long and all(isinstance(item, str) and looks_like_tag(item) for item in items)


def is_about_labels(key: str) -> bool:
    return bool(_ABOUT_LABELS.search(key))


def parts_of(entity: Any, text: str, options: ReadOptions) -> tuple[dict[str, Any], list[str]]:
    """An entity's start, end, type and other parts, and the names of the fields that are left."""
    if not isinstance(entity, dict):
        return _parts_of_list(entity, text) if isinstance(entity, list) else ({}, [])
    left = {key: value for key, value in entity.items() if value not in (None, "", [], {})}
    chosen = (options.start_column, options.end_column, options.type_column, options.mention_column)
    parts: dict[str, Any] = {}
    for part, key, is_sure in _candidates(tuple(left), chosen):
        is_sure = is_sure or (part == "mention" and options.place_mentions)
        if part not in parts and key in left and _fits(part, left[key], text, is_sure):
            parts[part] = left.pop(key)
    if "start" not in parts and "pair" in parts:
        parts["start"], parts["end"] = _flat(parts["pair"])
    if "start" in parts and "end" not in parts and parts.keys() & {"length", "mention"}:
        parts["end"] = int(parts["start"]) + int(
            parts.get("length") or len(parts.get("mention", ""))
        )
    return parts, list(left)


def is_entity(value: Any, text: str, options: ReadOptions) -> bool:
    parts, _ = parts_of(value, text, options)
    is_placed = is_offset(parts.get("start")) and is_offset(parts.get("end"))
    is_placed = is_placed or (options.place_mentions and "mention" in parts)
    return is_placed and isinstance(parts.get("type"), str)


def unread_labels(fields: Mapping[str, Any], text: str, options: ReadOptions) -> dict[str, str]:
    """Those of a record's fields that look like labels, each with what it has."""
    found = {}
    for key, value in fields.items():
        causes = set(_causes(unquoted(value), text, options, is_about_labels(key)))
        if causes:
            found[key] = min(causes - {UNTYPED}, default=UNTYPED)
    # A record for each entity, or for each type, has the parts among its own fields.
    own = {part: key for part, key, _ in _candidates(tuple(fields), (None,) * 4)}
    start, end = (fields.get(own.get(part, "")) for part in ("start", "end"))
    if _lists_offsets(start) and _lists_offsets(end):
        found[own["start"]] = tr("has the starts of entities, apart from their ends and types")
    elif "type" in own:
        is_part = type(start) is type(end) is int and 0 < end - start < len(text) >= end
        key = own.get("mention", "")
        if is_part or (is_about_labels(key) and _is_within(fields[key], text)):
            found[own["start"] if is_part else key] = tr("gives one entity for the whole record")
    return found


@lru_cache(maxsize=256)
def _candidates(
    keys: tuple[str, ...], chosen: tuple[str | None, ...]
) -> list[tuple[str, str, bool]]:
    """Each part, a key that may hold it, and whether the name leaves no doubt."""
    named = [
        (part, key)
        for part, name in zip(("start", "end", "type", "mention"), chosen)
        for key in keys
        if name and key.lower() == name.lower()
    ]
    found = [(part, key, True) for part, key in named]
    found += [("pair", key, True) for part, key in named if part == "start"]
    plain = {key: re.sub(r"[\W_]", "", key.lower()) for key in keys}
    # `entity` is the mention beside a type, and else the type.
    is_typed = chosen[2] or set(plain.values()) & set(_NAMES["type"].split()[:-1])
    for part, names in _NAMES.items():
        for name in names.split():
            if name != "entity" or (part == "mention") == bool(is_typed):
                is_sure = name in _SURE_MENTIONS if part == "mention" else name != "entity"
                found += [(part, key, is_sure) for key in keys if plain[key] == name]
    return found


def _fits(part: str, value: Any, text: str, is_sure: bool) -> bool:
    if part in ("start", "end", "length"):
        return is_offset(value)
    if part == "pair":
        return _lists_offsets(value) and len(_flat(value)) == 2
    if part == "mention":
        return isinstance(value, str) and (is_sure or value in text)
    if part == "codes":
        return all(type(code) in (str, int, float) for code in _flat([value]))
    if part in ("attributes", "evidence"):
        return isinstance(value, dict)
    return is_sure or not _is_within(value, text)


def _parts_of_list(entity: list[Any], text: str) -> tuple[dict[str, Any], list[str]]:
    """`[0, 2, "DRUG"]`, perhaps with its mention, in any order."""
    items = _flat(entity)
    first = next((index for index, item in enumerate(items) if is_offset(item)), 0)
    offsets, others = items[first : first + 2], items[:first] + items[first + 2 :]
    if len(offsets) < 2 or len(others) > 2 or not any(map(is_offset, offsets)):
        return {}, []
    if len(others) == 2 and _is_within(others[0], text) and isinstance(others[1], str):
        others = others if others[1] in text and not first else others[::-1]
    parts = dict(zip(("start", "end", "type", "mention"), offsets + others))
    return parts, [] if isinstance(parts.get("mention") or "", str) else ["item 4"]


def _causes(value: Any, text: str, options: ReadOptions, is_named: bool) -> Iterator[str]:
    """`is_named` says that a key on the way to `value` speaks of labels."""
    if are_tags(value):  # `["B-cell", "S-100"]` may be key words.
        tags = value.split() if isinstance(value, str) else value
        fits = "O" in tags or len(tags) in (len(text), len(text.split()))
        yield from [_HAS_TAGS] * (fits and max(map(len, tags)) > 1)
    if isinstance(value, str) and is_named and value.startswith(("[(", "[[", "[{")):
        yield _HAS_OFFSETS  # As Python prints a list.
    if not isinstance(value, (dict, list)):
        return
    parts, _ = parts_of(value, text, options)
    children = value.items() if isinstance(value, dict) else [("", item) for item in value]
    if is_offset(parts.get("start")) and is_offset(parts.get("end")):
        is_typed = isinstance(parts.get("type") or parts.get("mention"), str)
        if 0 <= int(parts["start"]) <= int(parts["end"]) <= len(text):
            yield from [_HAS_OFFSETS] if is_typed or is_named else [UNTYPED] * (len(value) > 1)
    elif any(_is_within(child, text) for _, child in children):
        is_typed = isinstance(value, dict) and ("predicate" in value or "type" in parts)
        is_sure = any(key in (*_SURE_MENTIONS, "subject") for key, _ in children)
        yield from [HAS_NO_OFFSETS] * (is_named or (is_typed and is_sure))
    for key, child in children:
        yield from _causes(child, text, options, is_named or is_about_labels(key))


def _flat(items: list[Any]) -> list[Any]:
    return [leaf for item in items for leaf in (item if isinstance(item, list) else [item])]


def _lists_offsets(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_offset, _flat(value)))


def _is_within(value: Any, text: str) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value in text
