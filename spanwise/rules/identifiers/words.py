"""The word lists and patterns, which are data. A pattern is compiled when it is first used."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

SOURCES = {
    prefix: Path(__file__).with_name(f"{name}.tsv").read_text("utf-8")
    for prefix, name in (("zh ", "chinese"), ("en ", "english"), ("", "patterns"))
}
_REFERENCE = re.compile(r"\{([a-z][a-z ]*)\}")
_FIRST = re.compile(r"(?:\(\?<[=!][^()]*\))*(?:\[(\w+)\]|(\w))(?![?*{])")


@lru_cache(maxsize=None)
def _rows() -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for prefix, source in SOURCES.items():
        for name, row in (line.split("\t") for line in source.splitlines() if "\t" in line):
            is_characters = name.endswith(" characters")
            items = list(row) if is_characters else row.split() if prefix else [row]
            rows.setdefault(prefix + name, []).extend(items)
    kinds = ("sure", "telling", "usual", "doubtful")
    rows["zh surname characters"] = [c for k in kinds for c in rows[f"zh {k} surname characters"]]
    rows["zh never characters"] += rows["zh clinical characters"]
    return rows


@lru_cache(maxsize=None)
def listed(name: str) -> frozenset[str]:
    return frozenset(_rows()[name])


@lru_cache(maxsize=None)
def pattern(template: str) -> re.Pattern[str]:
    """Of a name, or of a pattern, which may have names in braces."""
    return re.compile(_choices(template) if template in _rows() else _expanded(template))


def _expanded(template: str) -> str:
    return _REFERENCE.sub(lambda name: _choices(name[1]), template)


def _choices(name: str) -> str:
    items = _rows()[name]
    if name.endswith(" characters"):
        return f"[{''.join(items)}]"
    if not name.startswith(("zh ", "en ")):
        return f"(?:{_expanded('|'.join(items))})"
    words = sorted(items, key=lambda word: -len(re.sub(r"\[.*?\]", ".", word)))
    # Without a test of the first character, `re` tries every word at every place in a note.
    firsts = [found[1] or found[2] for found in map(_FIRST.match, words) if found]
    test = f"(?=[{''.join(sorted(set(firsts)))}])" if len(firsts) == len(words) else ""
    return f"(?:{test}(?:{'|'.join(words).replace('_', ' ')}))"
