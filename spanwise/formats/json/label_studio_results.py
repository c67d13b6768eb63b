"""The results of one Label Studio annotation: regions, what is said of them, and relations."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.offsets import Claim, Link, lost
from spanwise.formats.io.output import ACCEPTED, COMMENT
from spanwise.formats.json.json_entities import spelt, unknown_field
from spanwise.formats.json.json_record import JsonRecord
from spanwise.text.document import Document

CODES = "codes"  # The control that holds an entity's codes.
ATTRIBUTE = "attribute:"  # Before the name of an attribute that another control has.

Result = Mapping[str, Any]

_ANSWERS = ("choices", "taxonomy", "number", "rating", "datetime")
_VALUE_KEYS = {"start", "end", "text", "labels", "score", *_ANSWERS}
_RESULT_KEYS = {"id", "from_name", "to_name", "type", "value", "score"}
_RESULT_KEYS |= {"origin", "readonly", "hidden", "source", "meta"}
_UNLABELLED = lost("lost_regions", "a region with no label was not kept")
_OTHER = lost("lost_results", "a result that is no entity, attribute or relation was not kept")
_LEAF = Diagnostic("taxonomy", "the last name of a taxonomy's path was read as the type", "", True)
_UNTYPED = Diagnostic(
    "relation_type", "a relation with no label was given the type RELATED", "", True
)


def is_region(value: Any) -> bool:
    """Whether `value` is what a control says of a part of the text."""
    if not isinstance(value, dict):
        return False
    is_answer = isinstance(value.get("text"), list) or any(key in value for key in _ANSWERS)
    return any(key.endswith("labels") for key in value) or (is_answer and "start" in value)


def read_results(
    results: Sequence[Result], text: str, record: JsonRecord, is_prediction: bool = False
) -> Document:
    regions: dict[tuple[str, str], list[Result]] = {}
    relations, meta = [], {}
    for result in results:
        value, name = result.get("value"), spelt(result.get("from_name"))
        if result.get("type") == "relation":
            relations.append(result)
        elif not isinstance(value, dict):
            record.report(_OTHER)
        elif is_region(value) or "start" in value:
            # The results of one region share its id. Scripts give one id to many, or none.
            place = spelt([value.get("start"), value.get("end")])
            regions.setdefault((spelt(result.get("id")), place), []).append(result)
        elif _answers(value) and name not in meta and name not in record.fields:
            meta[name] = "|".join(_answers(value))  # It is said of the whole text.
        else:
            record.report(_OTHER)
    claims: list[Claim] = []
    numbers: dict[str, int | None] = {}
    for (region_id, _), region in regions.items():
        found = list(_claims(region, text, record, is_prediction))
        numbers[region_id] = len(claims) if found and region_id not in numbers else None
        claims += found
    links = [link for relation in relations for link in _links(relation, numbers, record)]
    document = record.document(text, claims, links=links, from_browser=True)
    return replace(document, meta={**meta, **document.meta}) if meta else document


def _claims(
    region: Sequence[Result], text: str, record: JsonRecord, is_prediction: bool
) -> Iterator[Claim]:
    # A taxonomy gives the types, unless it only says more of a labelled region.
    kind = "labels" if any(result["value"].get("labels") for result in region) else "taxonomy"
    facts: dict[str, Any] = {}
    for result in region:
        value, name = result["value"], spelt(result.get("from_name"))
        if any(key.endswith("labels") and key != "labels" for key in value):
            advice = tr("Label plain text, with the tags <Text> and <Labels>.")
            raise record.error("the regions are in HTML, paragraphs or other media", advice)
        for fields, known in ((result, _RESULT_KEYS), (value, _VALUE_KEYS)):
            for key in fields:
                if key not in known and fields[key] not in (None, "", [], {}):
                    record.report(unknown_field(tr("a region"), key))
        answers = [] if kind == "taxonomy" and kind in value else _answers(value)
        if answers and name == CODES:
            facts["codes"] = (*facts.get("codes", ()), *answers)
        elif answers:
            name = name[len(ATTRIBUTE) :] if name.startswith(ATTRIBUTE) else name
            facts.setdefault("attributes", {})[name] = "|".join(answers)
        remarks = result.get("meta")
        if isinstance(remarks, dict) and remarks.get("text"):
            facts["evidence"] = {COMMENT: " ".join(map(spelt, _listed(remarks["text"])))}
        if remarks and not (isinstance(remarks, dict) and remarks.keys() <= {"text", "lead_time"}):
            record.report(unknown_field(tr("a region"), "meta"))
    labelled = [result for result in region if result["value"].get(kind)]
    if not labelled:
        record.report(_UNLABELLED)
    for result in labelled:
        value = result["value"]
        mention, score = value.get("text"), value.get("score", result.get("score"))
        if isinstance(mention, str) and "\\n" in mention and mention not in text:
            mention = mention.replace("\\n", "\n")  # As the editor writes a line break.
        # A person who accepts a prediction leaves its scores in the annotation.
        if score is not None and not is_prediction:
            facts["evidence"] = {**facts.get("evidence", {}), ACCEPTED: True}
        for path in map(_listed, _listed(value[kind])):
            if len(path) > 1:
                record.report(_LEAF)
            label = path[-1] if path else None
            yield record.claim(value.get("start"), value.get("end"), label, mention, score, **facts)


def _answers(value: Result) -> list[str]:
    """What was chosen or typed. A region's own text is a string, and what was typed is a list."""
    keys = [*_ANSWERS, *["text"] * isinstance(value.get("text"), list)]
    items = [item for key in keys if value.get(key) is not None for item in _listed(value[key])]
    return ["/".join(map(spelt, _listed(item))) for item in items]


def _links(
    relation: Result, numbers: Mapping[str, int | None], record: JsonRecord
) -> Iterator[Link]:
    first, second = (numbers.get(spelt(relation.get(end, ""))) for end in ("from_id", "to_id"))
    direction, score = relation.get("direction"), record.as_score(relation.get("score"))
    # The editor draws the arrow of `left` at `from_id`, and those of `bi` at both ends.
    ends = [(first, second)] * (direction != "left")
    ends += [(second, first)] * (direction in ("left", "bi"))
    if not relation.get("labels"):
        record.report(_UNTYPED)
    for label in _listed(relation.get("labels") or "RELATED"):
        for head, tail in ends:
            yield Link(head, tail, spelt(label), record.line, score)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
