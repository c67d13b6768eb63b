"""Keeps what the input says, and what its files are called, out of errors and diagnostics.

A reader's message may quote a header, a sheet or a file, and any of them may be a patient's name.
No rule finds every name, so a word is shown only if Spanwise or the user wrote it.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic, Place, listening, report
from spanwise.errors import InputError, from_os_error, tr
from spanwise.formats.io.folders import list_files
from spanwise.formats.io.tables import TEXT_NAMES
from spanwise.messages import changed
from spanwise.outputs import STANDARD
from spanwise.text.dates import date_keys
from spanwise.text.patients import patient_keys

_WORD = re.compile(r"\d+(?:[-./: ]\d+)+|\w+")
_COUNT = re.compile(r"[0-9]{1,4}")
# A file of many notes is seldom named after a patient.
_PLAIN_NAME = re.compile(r"[a-z]+[0-9]?\.(csv|tsv|jsonl?|xlsx|parquet)(\.gz)?")
_HIDDEN = "…"
_HOW_TO_SEE = tr("Names from the input are hidden, and --show_names shows them.")


@contextmanager
def discreet(paths: Sequence[Path], typed: Iterable[object]) -> Iterator[None]:
    """Diagnostics of the block are reported at its end. `typed` is what the user's flags say."""
    allowed = set(_WORD.findall(" ".join(map(str, typed))))
    said: list[Diagnostic] = []
    numbers: dict[Path, dict[str, int]] = {}

    def word(found: re.Match[str]) -> str:
        text = found[0]
        is_plain = _COUNT.fullmatch(text) or patient_keys([text]) or date_keys([text])
        return text if is_plain or text in allowed or text in _own_words() else _HIDDEN

    def hidden(text: str) -> str:
        return changed(text, lambda part: _WORD.sub(word, part))

    def file(path: str | None) -> str | None:
        for number, given in enumerate(paths, 1):
            name = tr("input {}", number) if len(paths) > 1 else "input"
            if path is None or given == STANDARD:
                continue
            if given in Path(path).parents:
                if given not in numbers:
                    numbers[given] = {str(each): at for at, each in enumerate(list_files(given), 1)}
                return tr("{}, file {}", name, numbers[given].get(path, _HIDDEN))
            if given == Path(path):
                return given.name if _PLAIN_NAME.fullmatch(given.name) else name
        return path and "input"

    try:
        with listening(said.append):
            yield
    except (InputError, OSError) as caught:
        error = from_os_error(caught) if isinstance(caught, OSError) else caught
        if not isinstance(error, InputError):
            raise error from None
        cause, advice = (tr("{}", hidden(each)) for each in (error.cause, error.advice))
        place = file(error.path)
        if _HIDDEN in cause + advice or ", file" in (place or ""):
            advice = advice + " " * bool(advice) + _HOW_TO_SEE
        raise InputError(cause, advice, place, error.line) from None
    finally:
        for each in said:
            arguments = tuple(
                (name, hidden(value) if isinstance(value, str) else value)
                for name, value in each.arguments
            )
            places = tuple(Place(file(path), line) for path, line in each.places)
            shown = replace(each, arguments=arguments, places=places)
            advice = shown.words()[1] + " " * bool(each.advice) + _HOW_TO_SEE
            report(shown if arguments == each.arguments else replace(shown, advice=advice))


@lru_cache(maxsize=None)
def _own_words() -> frozenset[str]:
    """The English of the readers' source and the system's errors, and the headings of notes."""
    package = Path(__file__).parents[1]
    folders = ("formats", "jobs", "replacing", "text", "inference", "rules/llm")
    files = [file for folder in folders for file in (package / folder).rglob("*.py")]
    texts = [file.read_text("utf-8") for file in (*files, Path(json.decoder.__file__))]
    words = set(re.findall(r"\w+", " ".join([*texts, *map(os.strerror, range(40))]), re.ASCII))
    headings = _WORD.findall((package / "text/structure/headings.tsv").read_text("utf-8"))
    # Encodings and schemes are in capitals, and a library's sentence may be lowered.
    others = (word.lower() if word.isalpha() else word.upper() for word in words)
    return frozenset([*words, *others, *headings, *TEXT_NAMES])
