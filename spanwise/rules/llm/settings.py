"""The FILE of `llm:FILE`: the server, the model, and what it is to find."""

from __future__ import annotations

import re
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, Mapping
from urllib.parse import urlsplit

from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import Reading, ReadOptions
from spanwise.formats.io.json_values import read_values
from spanwise.formats.io.source import Source
from spanwise.formats.reading import require_source

_EXAMPLE = tr(
    'Write {"url": "http://127.0.0.1:11434/v1", "model": "NAME", '
    '"types": {"DISEASE": "what counts as one"}}.'
)
_RANGES = {
    "context": (512, 10**7),
    "parallel": (1, 256),
    "attempts": (1, 100),
    "timeout": (0.01, 86400),
}


@dataclass(frozen=True)
class Settings:
    url: str
    model: str
    types: Mapping[str, str]
    examples: str = ""  # From the folder of the file.
    key_variable: str = ""
    allow_host: str = ""
    context: int = 4096  # In tokens. It is Ollama's default.
    parallel: int = 4
    attempts: int = 6
    timeout: float = 180
    request: Mapping[str, Any] = field(default_factory=dict)


def read_settings(path: Path, options: ReadOptions) -> Settings:
    """No error quotes a value, which may be a key in the wrong place."""
    require_source(path)
    reading = Reading(options)
    values = [value for _, value in read_values(Source(path, reading), reading)]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InputError("the file is not one JSON object", _EXAMPLE, path)
    given = {name: value for name, value in values[0].items() if value is not None}
    known = {each.name: each for each in fields(Settings)}
    for name in sorted(given.keys() - known.keys()):
        advice = tr(
            "Use {}. A key belongs in the variable that key_variable names.", ", ".join(known)
        )
        raise InputError(tr("there is no setting {!r}", name[:20]), advice, path)
    for name, each in known.items():
        if each.default is each.default_factory is MISSING and not given.get(name):
            raise InputError(tr('"{}" is missing, and has no default', name), _EXAMPLE, path)
    if isinstance(given["types"], list) and all(isinstance(each, str) for each in given["types"]):
        given["types"] = dict.fromkeys(given["types"], "")
    for name, value in given.items():
        fault = _fault(name, value)
        if fault:
            raise InputError(tr('"{}" must be {}', name, fault), "Correct it.", path)
    return Settings(**given)


def examples_of(path: Path, settings: Settings) -> list[Path]:
    return [path.parent / Path(settings.examples).expanduser()] if settings.examples else []


def _fault(name: str, value: Any) -> str:
    """What the value must be, unless it is."""
    if name in _RANGES:
        (least, most), kinds = _RANGES[name], (int, float) if name == "timeout" else (int,)
        is_right = type(value) in kinds and least <= value <= most
        wanted = tr(
            "a number from {} to {:,}" if float in kinds else "a whole number from {} to {:,}",
            least,
            most,
        )
    elif name == "types":
        is_right = isinstance(value, dict) and all(
            kind.strip() and isinstance(meaning, str) for kind, meaning in value.items()
        )
        wanted = tr("an object that gives each type its description")
    elif name == "request":
        is_right = isinstance(value, dict) and not value.keys() & {"model", "messages", "stream"}
        wanted = tr("an object of the request's fields, other than model, messages and stream")
    elif not isinstance(value, str):
        is_right, wanted = False, tr("a string")
    elif name == "url":
        is_right = _is_address(value)
        wanted = tr("an http or https address with no password, such as http://127.0.0.1:8000/v1")
    else:
        is_right = name != "key_variable" or bool(re.fullmatch(r"[A-Z_][A-Z0-9_]*", value))
        wanted = tr("the name of an environment variable, in capitals")
    return "" if is_right else wanted


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_plain = re.fullmatch(r"[!-~]+", url) and "@" not in parts.netloc and parts.port != 0
        return bool(is_plain and parts.scheme in ("http", "https") and parts.hostname)
    except ValueError:
        return False
