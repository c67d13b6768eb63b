"""Reads a server's reply. Nothing in it is ever more than a string to look for in the note."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from spanwise.text.placing import Mention

_THOUGHT_END = re.compile(r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final", re.IGNORECASE)
_THOUGHT = re.compile(r"<think(?:ing)?>|\[THINK\]", re.IGNORECASE)
_NAMED_LIST = re.compile(r'"entities"\s*:\s*(?=\[)', re.IGNORECASE)
_BARE_LIST = re.compile(r"(?=\[\s*\{)|^(?:```\w*\s*)?(?=\[\s*\]\s*(?:```)?$)")
_MOST_LISTS = 20
_BROKEN = (AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Reply(NamedTuple):
    mentions: list[Mention] | None  # None if it has no whole list.
    is_cut: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0


def read_reply(body: bytes) -> Reply:
    mentions, is_cut, counts = None, False, [0, 0]
    with suppress(*_BROKEN):
        whole = json.loads(body.decode("utf-8", "replace"))
        usage = [(whole.get("usage") or {}).get(f"{of}_tokens") for of in ("prompt", "completion")]
        counts = [each if type(each) is int and 0 < each < 10**9 else 0 for each in usage]
        choice = whole["choices"][0]
        is_cut = choice.get("finish_reason") == "length"
        if not is_cut and choice.get("finish_reason") not in ("content_filter", "abort", "error"):
            mentions = _mentions(choice["message"]["content"])
    return Reply(mentions, is_cut, *counts)


def _mentions(content: Any) -> list[Mention] | None:
    """Those of the last list that has any. Thinking, fences and prose are passed over."""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    answer = _THOUGHT.split(_THOUGHT_END.split(content)[-1])[0].strip()
    opening = _NAMED_LIST if _NAMED_LIST.search(answer) else _BARE_LIST
    lists = [_list_at(answer, at.end()) for at in islice(opening.finditer(answer), _MOST_LISTS)]
    # An empty list beside a broken one does not show that there is nothing to find.
    return next(filter(None, reversed(lists)), [] if lists and None not in lists else None)


def _list_at(answer: str, start: int) -> list[Mention] | None:
    try:
        items = json.JSONDecoder(strict=False).raw_decode(answer, start)[0]
    except _BROKEN:
        return None
    mentions = [
        Mention(_field(item, "text", "entity", "mention", "name"), _field(item, "type", "label"))
        for item in items
    ]
    is_read = any(each.text not in ("", "...") and each.type for each in mentions)
    return mentions if is_read or not items else None


def _field(item: Any, *names: str) -> str:
    values = map(item.get, names) if isinstance(item, dict) else ()
    return next((value.strip() for value in values if isinstance(value, str)), "")
