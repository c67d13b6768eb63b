"""JSON with a list of entities under any key, which `--entities_column` may name."""

from __future__ import annotations

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.json_values import unquoted
from spanwise.formats.json.json_entities import ENTITY_KEYS, read_document
from spanwise.formats.json.json_layouts import is_about_labels, is_entity, parts_of
from spanwise.formats.json.json_record import TEXT_KEYS, JsonRecord
from spanwise.text.document import Document, Span

_FOUND = Diagnostic(
    "entities_key",
    '"{key}" was read as the entities',
    "If their offsets count characters and leave out the end, pass --entities_column={key}.",
)


def recognises(record: JsonRecord) -> bool:
    return record.get(*ENTITY_KEYS) is None and len(_entity_keys(record)) == 1


def read_record(record: JsonRecord) -> Document:
    chosen = record.reading.options.entities_column
    keys = [chosen] if chosen else _entity_keys(record)[:1]
    if chosen and chosen.lower() not in map(str.lower, record.fields):
        advice = tr("Give --entities_column a key of every record. One with no entities has [].")
        raise record.error(tr('the record has no "{}"', chosen), advice)
    text, entities = record.take_text(), record.take_entities(*keys or ENTITY_KEYS)
    document = read_document(record, text, entities)
    if entities and keys and not chosen:
        options = record.reading.options
        is_checked = all("mention" in parts_of(entity, text, options)[0] for entity in entities)
        found = _FOUND.about(key=keys[0])
        if not is_checked and any(_cuts_a_word(span, text) for span in document.entities):
            cause = tr('the offsets in "{}" cut words, and may count them', keys[0])
            raise record.error(cause, found.words()[1])
        record.report(found)
    return document


def _entity_keys(record: JsonRecord) -> list[str]:
    """The keys of lists of entities, or else of an empty list whose name says that it is one."""
    options = record.reading.options
    text = record.get(*filter(None, [options.text_key]), *TEXT_KEYS)
    text = text if isinstance(text, str) else ""
    values = {key: unquoted(value) for key, value in record.fields.items()}
    lists = {key: value for key, value in values.items() if isinstance(value, list)}
    keys = [key for key, items in lists.items() if items and is_entity(items[0], text, options)]
    named = [key for key in lists if is_about_labels(key)]
    return keys or ([] if any(map(lists.get, named)) else named[:1])


def _cuts_a_word(span: Span, text: str) -> bool:
    pairs = (text[max(edge - 1, 0) : edge + 1] for edge in (span.start, span.end))
    return any(len(pair) == 2 and pair.isascii() and pair.isalpha() for pair in pairs)
