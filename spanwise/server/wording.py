"""Words a message for whoever sent the request: by a program's fields, or a page's controls."""

from __future__ import annotations

import re
from contextvars import ContextVar
from typing import Mapping

from spanwise.console import printable
from spanwise.messages import LANGUAGES, changed, tr, worded

request_headers: ContextVar[Mapping[str, str]] = ContextVar("request_headers")

_FIELDS = {
    **{name: name for name in ("min_score", "min_precision", "by", "types", "min_count")},
    **{name: name for name in ("values", "date", "date_order", "study", "draft_study")},
    **{"map": "mapping", "section": "sections"},
}
# Marks around a control's label, and around a flag. Printable text has neither.
_LABEL, _FLAG = "\0", "\1"
_SETTING = re.compile(rf"{_FLAG}(\w+){_FLAG}(=\w+)?", re.ASCII)
_STEP = re.compile(rf"{_FLAG}then{_FLAG} (rules:[a-z]+)")
_SENTENCE = re.compile(r"(.+?)(\. |\.$|。 ?|$)")
_OR = re.compile("(, or |, and |; |，或|；)")


def for_caller(message: str) -> str:
    """Any other flag than a field's is one of `spanwise serve`, or of a command that it names."""
    is_chinese = request_headers.get({}).get("accept-language", "").lower().startswith("zh")
    language = "zh" if is_chinese else "en"
    return worded(message, language, lambda f: f"`{_FIELDS[f]}`" if f in _FIELDS else f"--{f}")


def for_page(message: object) -> dict[str, dict[str, list[str]]]:
    """In each language, texts and between them the keys of the labels of the page's controls."""
    header = request_headers.get({}).get("spanwise-controls")
    if header is None:
        return {}
    labels = dict(re.findall(r'"([\w=]+)":"(\w+)"', header))
    plain = changed(tr(message), lambda text: printable(text, "\u00a0\u3000"))
    return {"words": {each: _on_page(plain, each, labels).split(_LABEL) for each in LANGUAGES}}


def _on_page(message: str, language: str, labels: Mapping[str, str]) -> str:
    """Without the advice that the page's user cannot follow. The cause stays whole."""

    def labelled(found: re.Match[str]) -> str:
        flag, value = found[1], found[2] or ""
        if value and any(key.startswith(f"{flag}=") for key in labels):  # It is a menu.
            flag, value = flag + value, ""
        return f"{_LABEL}{labels[flag]}{_LABEL}{value}" if flag in labels else found[0]

    text = _SETTING.sub(labelled, worded(message, language, lambda flag: f"{_FLAG}{flag}{_FLAG}"))
    (cause, end), *advice = _SENTENCE.findall(text) or [("", "")]
    kept = [cause.replace(_FLAG, "`"), end]
    for sentence, end in advice:
        parts = ["", *_OR.split(sentence)]
        ways = [(mark, way) for mark, way in zip(parts[::2], parts[1::2]) if _FLAG not in way]
        usable = "".join(map("".join, ways))[len(ways[0][0]) :] if ways else ""
        kept += [usable[0].upper() if ways[0][0] else usable[0], usable[1:], end] if usable else []
    steps = (tr("Whoever runs the server can add {}.", step) for step in _STEP.findall(text))
    space = " " if language == "en" else ""
    return space.join(["".join(kept).rstrip(), *(worded(each, language) for each in steps)])
