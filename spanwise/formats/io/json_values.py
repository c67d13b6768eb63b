"""Reads the values of a JSON or JSON Lines file with their lines, and writes them."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from datetime import date, time
from typing import Any, Iterator, Mapping

from spanwise.errors import InputError, tr
from spanwise.formats.io import limits
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.source import BOM, LINE_END, Source

_SPACE = re.compile(r"\s*")
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


class _RepeatedKeyError(Exception):
    """Python would keep the last value, and drop the other in silence."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[key] != value for key, value in pairs):
        raise _RepeatedKeyError
    return fields


# pandas writes NaN for a missing value. `strict=False` lets a string hold a raw tab.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)


def read_values(source: Source, reading: Reading) -> Iterator[tuple[int, Any]]:
    """Each line's value, each item of an array, or each object of an indented file."""
    first, second = [*[line for line in source.head() if line.strip()][:2], "", ""][:2]
    opens_more = first.rstrip().endswith(("{", "[", ",")) and not second.startswith("{")
    if first.lstrip().startswith("[") or opens_more:
        yield from _values_of_text(source.text(), source)
        return
    for number, line in source.lines(are_records=True):
        if line.strip():
            line = line.lstrip(BOM).strip()  # Files that were joined keep their marks.
            with reading.record():
                value, end = _decode(line, 0, source, number)
                if line[end:].strip() not in ("", ","):
                    raise _broken(tr("more follows the record"), source, number)
                yield number, value


def unquoted(value: Any) -> Any:
    """The list or object in a string of JSON, as tables hold them. Any other value is unchanged."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError, _RepeatedKeyError):
            found = _DECODER.decode(value)
            return value if _is_too_deep(found) else found
    return value


def to_json(value: Any) -> str:
    """JSON on one line, whatever a reader takes for a line end, that UTF-8 can hold."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        text = json.dumps(plain_value(value), ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def plain_value(value: Any) -> Any:
    """`value` in JSON's own types. What pandas takes for missing is None, and a date is ISO."""
    if isinstance(value, Mapping):
        return {plain_value(key): plain_value(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)) or getattr(value, "ndim", 0) > 0:
        return [plain_value(item) for item in value]
    # Of NaN, NaT and pandas.NA, the last cannot even be asked whether it equals itself.
    if type(value).__name__ == "NAType" or value != value or value is None:
        return None
    if hasattr(value, "dtype"):  # As an item, a NumPy time may be a count of nanoseconds.
        return str(value) if value.dtype.kind in "mM" else plain_value(value.item())
    if isinstance(value, (str, int, float)):
        return None if value in (math.inf, -math.inf) else value
    return value.isoformat() if isinstance(value, (date, time)) else str(value)


def _values_of_text(text: str, source: Source) -> Iterator[tuple[int, Any]]:
    position = counted = 0
    line, in_array, needs_comma = 1, False, False
    while True:
        position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
        line += len(LINE_END.findall(text, counted, position))
        counted, mark = position, text[position : position + 1]
        if not mark:
            if in_array:
                raise _broken(tr("the array is not closed"), source, line)
            return
        if mark == ("]" if in_array else "["):
            position, in_array, needs_comma = position + 1, not in_array, False
        elif needs_comma and mark == ",":
            position, needs_comma = position + 1, False
        elif needs_comma:
            raise _broken(tr("a comma is missing"), source, line)
        else:
            value, position = _decode(text, position, source, line)
            needs_comma = in_array
            yield line, value


def _decode(text: str, start: int, source: Source, line: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line += len(LINE_END.findall(text, start, error.pos))
        raise _broken(tr("{}: column {}", error.msg.lower(), error.colno), source, line) from None
    except _RepeatedKeyError:
        raise source.error("an object has one key twice", "Merge the two values.", line) from None
    except ValueError:
        raise _broken(tr("a number is too long"), source, line) from None
    except RecursionError:
        raise _too_deep(source, line) from None
    brackets = text.count("[", start, end) + text.count("{", start, end)
    if brackets > limits.MAX_JSON_DEPTH and isinstance(value, (dict, list)) and _is_too_deep(value):
        raise _too_deep(source, line)
    return value, end


def _is_too_deep(container: Any) -> bool:
    level, depth = [container], 0
    while level and depth < limits.MAX_JSON_DEPTH:
        level, depth = [child for parent in level for child in _containers_in(parent)], depth + 1
    return bool(level)


def _containers_in(value: Any) -> list[Any]:
    children = value.values() if isinstance(value, dict) else value
    return [child for child in children if isinstance(child, (dict, list))]


def _broken(cause: str, source: Source, line: int) -> InputError:
    advice = tr("Write a whole JSON object on each line, or one array of objects.")
    return source.error(tr("broken JSON ({})", cause), advice, line)


def _too_deep(source: Source, line: int) -> InputError:
    cause = tr("the JSON is nested deeper than the limit of {} levels", limits.MAX_JSON_DEPTH)
    return source.error(cause, "Flatten the record.", line)
