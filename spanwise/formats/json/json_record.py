"""One JSON object of a corpus, with checked access to the fields that formats share."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Any, Mapping, Sequence, cast

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import cell_text, require_whole_id
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.json_values import unquoted
from spanwise.formats.io.offsets import Claim, Link, resolve
from spanwise.formats.json.json_layouts import HAS_NO_OFFSETS, UNTYPED, is_offset, unread_labels
from spanwise.text.document import ID_IS_POSITION, Document, Offsets, stated_id

TEXT_KEYS = ("text", "sentence", "content", "context", "data")

_NUMBER = re.compile(r"\s*-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?\s*")
_NAME_THE_FIELD = tr(
    "Give each record one list of entities with a start, an end and a type, and name it with "
    "--entities_column, or name a list of tags with --tag_column."
)
_PLACE = tr("To find mentions by their text, pass --place_mentions.")
_LABELS_UNREAD = Diagnostic(
    "labels_unread", "the field {key!r} looks like labels, and was kept as meta", _NAME_THE_FIELD
)


@lru_cache(maxsize=1024)  # Every format asks every record for its keys, and most records are alike.
def _first_key(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    for name in names:
        alike = [key for key in keys if key.lower() == name.lower()]
        if alike:
            return name if name in alike else alike[0]
    return None


def _filled(fields: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(key for key, value in fields.items() if value is not None)


def first_value(fields: Mapping[str, Any], *names: str) -> Any:
    key = _first_key(_filled(fields), names)
    return None if key is None else fields[key]


class JsonRecord:
    """Remembers which fields a format takes, so that the others can become `meta`."""

    def __init__(self, fields: Mapping[str, Any], path: str, line: int, reading: Reading) -> None:
        self.fields = fields
        self.path = path
        self.line = line
        self.reading = reading
        self._keys = _filled(fields)
        self._taken: set[str] = set()
        self._is_labelled = False

    def error(self, cause: str, advice: str) -> InputError:
        return InputError(cause, advice, self.path, self.line)

    def report(self, diagnostic: Diagnostic) -> None:
        self.reading.log.add(diagnostic, self.path, self.line)

    def key(self, *names: str) -> str | None:
        """The key of the first of `names` that has a value, in any letter case."""
        return _first_key(self._keys, names)

    def get(self, *names: str) -> Any:
        key = _first_key(self._keys, names)
        return None if key is None else self.fields[key]

    def with_fields(self, fields: Mapping[str, Any]) -> JsonRecord:
        return JsonRecord(fields, self.path, self.line, self.reading)

    def has_list(self, name: str) -> bool:
        return isinstance(self.get(name), list)

    def lists_objects_with(self, name: str, key: str) -> bool:
        """Whether the field `name` is a list whose first item is an object with `key`."""
        items = self.get(name)
        first = items[0] if isinstance(items, list) and items else None
        return isinstance(first, dict) and first_value(first, key) is not None

    def take(self, *names: str) -> Any:
        key = self.key(*names)
        self._taken.update(name for name in names if self.fields.get(name) is None)
        if key is None:
            return None
        self._taken.add(key)
        return self.fields[key]

    def take_list(self, *names: str) -> list[Any]:
        return self.as_list(self.take(*names), self.key(*names) or names[0])

    def take_entities(self, *names: str) -> list[Any]:
        """A list of entities. Even an empty one shows that the record is labelled."""
        if self.get(*names) is not None:
            self.mark_labelled()
        return self.as_list(unquoted(self.take(*names)), self.key(*names) or names[0])

    def mark_labelled(self) -> None:
        self._is_labelled = self.reading.labelled = True

    def take_text(self, *names: str) -> str:
        chosen = self.reading.options.text_key
        keys = (chosen,) if chosen else names or TEXT_KEYS
        text = self.take(*keys)
        if not isinstance(text, str):
            advice = tr("Give each record its text, or name the text's key with --text_column.")
            raise self.error(tr('the record has no string under "{}"', keys[0]), advice)
        return text

    def take_id(self) -> str:
        chosen = self.reading.options.id_column
        value = self.take(chosen or "id")
        if (value is None and chosen) or isinstance(value, (dict, list)):
            cause = tr('the record has no string or number under "{}"', chosen or "id")
            raise self.error(cause, "Give each record an id.")
        if isinstance(value, float):  # pandas writes 7 as 7.0 in a column with gaps.
            value = cell_text(value)
            require_whole_id(value, chosen or "id", self.path, self.line)
        is_position = self.take(ID_IS_POSITION) if ID_IS_POSITION in self.fields else None
        return "" if value is None else stated_id(str(value), is_position)

    def take_meta(self, text: str) -> dict[str, Any]:
        """The record's `meta`, and every field that nothing has taken."""
        meta = self.take("meta") if isinstance(self.get("meta"), (dict, type(None))) else None
        rest = {key: value for key, value in self.fields.items() if key not in self._taken}
        options = self.reading.options
        for key, cause in unread_labels(rest, text, options).items() if rest else ():
            # Only where labels count could the record be taken for one with no entities.
            if (
                self._is_labelled
                or options.keep_blank
                or options.format == "jsonl"
                or cause == UNTYPED
            ):
                self.report(_LABELS_UNREAD.about(key=key[:40]))
            else:
                advice = tr("{} If it has no labels, pass --from=jsonl.", _NAME_THE_FIELD)
                advice += (" " + _PLACE) * (cause == HAS_NO_OFFSETS and not options.place_mentions)
                raise self.error(tr("the field {!r} {}", key[:40], cause), advice)
        return {**rest, **(meta or {})}

    def as_list(self, value: Any, name: str) -> list[Any]:
        if value is not None and not isinstance(value, list):
            raise self.error(tr('"{}" is not a list', name), "Write it in square brackets.")
        return value or []

    def as_object(self, value: Any, name: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.error(
                tr("{} is not an object", name), "Write it in braces, with named fields."
            )
        return value

    def as_offset(self, value: Any) -> int:
        if not is_offset(value):
            advice = tr(
                "Give a start and an end, or name them with --start_column and --end_column."
            )
            raise self.error("an offset is missing or not a whole number", advice)
        return int(value)

    def as_score(self, value: Any) -> float | None:
        if isinstance(value, str) and _NUMBER.fullmatch(value):  # As an offset may be.
            value = float(value)
        if value is not None and (type(value) not in (int, float) or abs(value) == math.inf):
            raise self.error("a score is not a number", "Correct it, or remove it.")
        return cast("float | None", value)

    def claim(
        self,
        start: Any,
        end: Any,
        entity_type: Any,
        mention: Any = None,
        score: Any = None,
        *,
        inclusive: bool = False,
        is_loose: bool = False,
        **facts: Any,
    ) -> Claim:
        """One that `is_loose` needs no offsets."""
        mention = mention if isinstance(mention, str) and mention else None
        fragments: tuple[Offsets, ...] = ()
        if self.reading.options.place_mentions and not (is_offset(start) and is_offset(end)):
            is_loose, mention = True, mention or ""
        if not is_loose:
            if mention and start is None and end is None:
                raise self.error("an entity has no offsets", _PLACE)
            fragments = ((self.as_offset(start), self.as_offset(end) + inclusive),)
        if type(entity_type) is int:
            cause = tr("an entity's type is the number {}", entity_type)
            raise self.error(cause, "Export the types by name.")
        if not isinstance(entity_type, str) or not entity_type.strip():
            raise self.error("an entity has no type", "Give it one, or name it with --type_column.")
        return Claim(
            fragments, entity_type.strip(), mention, self.line, self.as_score(score), facts
        )

    def document(
        self,
        text: str,
        claims: Sequence[Claim],
        tokens: tuple[Offsets, ...] | None = None,
        *,
        links: Sequence[Link] = (),
        inclusive: bool = False,
        from_browser: bool = False,
    ) -> Document:
        entities, relations, unplaced = resolve(
            text,
            claims,
            self.reading,
            self.path,
            links,
            inclusive=inclusive,
            from_browser=from_browser,
        )
        record_id, meta = self.take_id(), {**self.take_meta(text), **unplaced}
        return Document(text, entities, record_id, tokens, meta, self.path, self.line, relations)
