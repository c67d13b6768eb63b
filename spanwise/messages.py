"""Messages for people: English in the source, and Chinese from the gettext catalogue."""

from __future__ import annotations

import json
import locale
import os
import re
import sys
from functools import lru_cache
from pathlib import Path
from string import Formatter
from typing import Any, Callable, Iterable

LANGUAGES = ("en", "zh")
CATALOGUE = Path(__file__).with_name("locale") / "zh.po"
Control = Callable[[str], str]  # Names a flag as a front end does.

_FLAG = re.compile(r"(?<![\w-])--([a-z_]+)", re.ASCII)
_ENTRY = re.compile(r'^(?:msgctxt "(.*)"\n)?msgid ((?:".*"\n)+)msgstr ((?:".*"\n?)+)', re.MULTILINE)
_FORMATTER = Formatter()


class Message(str):
    """Its English, which is all that logic and files see. It keeps its parts for `worded`."""

    template: str
    fields: dict[str, str]  # Formatted, so they pickle. Each is a Message, or else users' text.

    def format(self, *values: Any, **named: Any) -> Message:
        """Fills a template. What is filled already stays as it is."""
        if self.fields or not (values or named):
            return self
        fields = {
            name: format(
                _FORMATTER.convert_field(_FORMATTER.get_field(name, values, named)[0], how), spec
            )
            for _, name, spec, how in _parsed(self.template)
            if name
        }
        return _message(self.template, fields)

    def join(self, items: Iterable[str]) -> Message:
        parts = [part for item in items for part in (self, item)][1:]
        return _message("{}" * len(parts), {str(at): part for at, part in enumerate(parts)})

    def __add__(self, other: str) -> str:
        return tr("").join((self, other))

    def __radd__(self, other: str) -> str:
        return tr("").join((other, self))

    def __mul__(self, times: Any) -> str:
        return tr("").join([self] * times)

    def __str__(self) -> str:
        return self  # So `str(error)` can still be translated.


def tr(template: object, *values: Any) -> str:
    """Marks a message, and fills it as `str.format` does. With no values, braces are text."""
    text = str(template)
    message = text if isinstance(text, Message) else _message(text, {})
    return message.format(*values) if values else message


def changed(text: str, change: Callable[[str], str]) -> str:
    """After a change that must reach every character, such as escaping or hiding."""
    if not isinstance(text, Message):
        return change(text)
    made = _message(text.template, {k: changed(v, change) for k, v in text.fields.items()})
    english = change(worded(text, "en"))
    return made if made == english else tr("{}", english)


def worded(text: str, language: str | None = None, control: Control | None = None) -> str:
    """Plain text, by default in the locale's language. Any but a Message stays as it is."""
    if not isinstance(text, Message):
        return text
    is_english = (language or locale_language()) == "en"
    template = text.template if is_english else catalogue().get(text.template) or text.template
    if control:
        template = _FLAG.sub(lambda flag: control(flag[1]), template)
    return _filled(template, {k: worded(v, language, control) for k, v in text.fields.items()})


def table_word(word: Any, language: str) -> Any:
    """One of a table's own headers or cells. They are short, so they have their own context."""
    found = language != "en" and catalogue().get(f"table\4{word}")
    return found or worded(word, language)


def locale_language() -> str:
    """By gettext's variables alone, as the locale need not be installed. Windows sets none."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        from ctypes import windll

        name = locale.windows_locale.get(windll.kernel32.GetUserDefaultUILanguage(), "")
    wishes = [] if name in ("C", "POSIX") else os.environ.get("LANGUAGE", "").split(":")
    for wish in (*wishes, name):
        if re.match(r"(zh([_-](CN|SG|Hans.*))?|en.*|C)($|[.@])", wish):
            return "zh" if wish.startswith("zh") else "en"
    return "en"


@lru_cache(maxsize=None)
def catalogue() -> dict[str, str]:
    """Read from its source, so that no compiled copy can go stale."""
    entries = _ENTRY.findall(CATALOGUE.read_text("utf-8"))
    read = ((at, *(json.loads(each.replace('"\n"', "")) for each in pair)) for at, *pair in entries)
    return {f"{at}\4{english}" if at else english: text for at, english, text in read if english}


def _message(template: str, fields: dict[str, str]) -> Message:
    message = Message(_filled(template, fields))
    message.template, message.fields = template, fields
    return message


def _filled(template: str, fields: dict[str, str]) -> str:
    if not fields:
        return template
    return "".join(
        [part for text, name, *_ in _parsed(template) for part in (text, fields.get(name, ""))]
    )


@lru_cache(maxsize=4096)
def _parsed(template: str) -> list[tuple[str, str, Any, Any]]:
    """Each stretch of text, with the field after it: its name or number, format and conversion."""
    numbers = map(str, range(len(template)))
    parts = _FORMATTER.parse(template)
    return [
        (text, next(numbers) if name == "" else name or "", spec, how)
        for text, name, spec, how in parts
    ]
