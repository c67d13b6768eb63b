"""CLUENER: `label` maps each type to mentions, and each mention to spans with inclusive ends."""

from __future__ import annotations

from spanwise.errors import tr
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import Document


def recognises(record: JsonRecord) -> bool:
    return isinstance(record.get("label"), dict) and record.get("entities") is None


def read_record(record: JsonRecord) -> Document:
    text, types = record.take_text(), record.take("label")
    if types is not None:
        record.mark_labelled()
    claims = []
    for entity_type, mentions in record.as_object(types or {}, '"label"').items():
        for mention, spans in record.as_object(mentions, tr("the type {!r}", entity_type)).items():
            for span in record.as_list(spans, entity_type):
                if not isinstance(span, list) or len(span) != 2:
                    advice = tr("Give each mention a list of spans, such as [[0, 2]].")
                    raise record.error("a span is not a pair of offsets", advice)
                claims.append(record.claim(span[0], span[1], entity_type, mention, inclusive=True))
    return record.document(text, claims, inclusive=True)
