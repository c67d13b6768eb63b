"""JSON with a list of `tokens` and a list of `ner_tags`, as Hugging Face data sets have."""

from __future__ import annotations

from typing import Any

from spanwise.errors import tr
from spanwise.formats.io.corpus import Sentence
from spanwise.formats.json.json_layouts import are_tags
from spanwise.formats.json.json_record import JsonRecord

_TOKEN_KEYS = ("tokens", "words", "chars", "text", "sentence")
_TAG_KEYS = ("ner_tags", "tags", "labels", "label", "ner", "ner_labels")
_GIVE_TAGS = tr('Give "ner_tags", or give "text" and "tokens" as [start, end] offsets.')


def recognises(record: JsonRecord) -> bool:
    tokens, tags = record.get(*_token_keys(record)), record.get(*_tag_keys(record))
    if isinstance(tokens, list):
        return isinstance(tokens[0], str) if tokens else tags is not None
    return are_tags(tags)


def read_record(record: JsonRecord) -> Sentence:
    given, listed = record.take(*_token_keys(record)), record.take(*_tag_keys(record))
    tags = None if listed is None else [_tag(tag, record) for tag in _items(listed, record)]
    tokens = _items(given, record)
    text = given if isinstance(given, str) else None
    if text is not None and tags is not None and len(tokens) != len(tags) == len(text):
        tokens = list(text)
    elif text is None and isinstance(record.get("text"), str):
        text = record.take("text")
    if not all(isinstance(token, str) and token for token in tokens):
        raise record.error("a token is empty or not a string", "Write each token in quotes.")
    if tags is not None and len(tags) != len(tokens):
        raise record.error(
            tr("{} tags for {} tokens", len(tags), len(tokens)), "Give each token one tag."
        )
    if tags is None and record.get("entities", "spans"):
        raise record.error("the entities' offsets could count tokens or characters", _GIVE_TAGS)
    record_id = record.take_id()
    if tags is not None:
        record.mark_labelled()
    meta = record.take_meta(text or " ".join(tokens))
    return Sentence(tokens, tags, record.path, record.line, id=record_id, meta=meta, text=text)


def _token_keys(record: JsonRecord) -> tuple[str, ...]:
    chosen = record.reading.options.text_key
    return (chosen,) if chosen else _TOKEN_KEYS


def _tag_keys(record: JsonRecord) -> tuple[str, ...]:
    chosen = record.reading.options.tag_column
    return (chosen,) if chosen else _TAG_KEYS


def _items(value: Any, record: JsonRecord) -> list[Any]:
    if isinstance(value, str):
        return list(value.split())
    if not isinstance(value, list):
        advice = tr('Write {"tokens": ["mild", "rash"], "ner_tags": ["O", "B-SIGN"]}.')
        raise record.error("the tokens or the tags are not a list", advice)
    return value


def _tag(tag: Any, record: JsonRecord) -> str:
    if isinstance(tag, (dict, list)):
        raise record.error("the entities' offsets could count tokens or characters", _GIVE_TAGS)
    if type(tag) not in (str, int):
        raise record.error("a tag is not a string", "Give each token a tag such as O or B-DRUG.")
    return str(tag).strip()
