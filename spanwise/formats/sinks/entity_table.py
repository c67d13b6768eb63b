"""A CSV file with a row for each entity, safe to open in a spreadsheet. It is never read."""

from __future__ import annotations

from itertools import islice
from typing import Any, Callable, Iterable, Sequence

from spanwise.diagnostics import Place
from spanwise.errors import tr
from spanwise.formats.io.json_values import plain_value
from spanwise.formats.io.output import Writing, numbered_relations
from spanwise.formats.io.spreadsheets import csv_rows
from spanwise.formats.sinks import HOLDS_ONLY
from spanwise.text.document import Document, Span
from spanwise.text.facts import cue_of, name_of_code
from spanwise.text.nesting import overlaps
from spanwise.text.verdicts import DECIDED

_COLUMNS = ("id", "start", "end", "type", "text", "score")
_MENTIONS_ONLY = HOLDS_ONLY.about(format="csv", kept=tr("entities, and not the text around them"))


def entity_rows(documents: Iterable[Document]) -> tuple[list[str], list[list[Any]]]:
    """The header, and a row of raw values for each entity, with None where it has no value."""
    documents = list(documents)
    placed = [(document, span) for document in documents for span in document.entities]
    names = list({name: None for _, span in placed for name in span.attributes})
    keys = list({key: None for document in documents for key in document.meta})
    optional: dict[str, list[Any]] = {
        "cues": [list_cues(span) for _, span in placed],
        "overlaps": [each for document in documents for each in _list_overlaps(document.entities)],
        "codes": [list(span.codes) for _, span in placed],
        "code_names": [_list_code_names(span) for _, span in placed],
        "relations": [each for document in documents for each in _list_relations(document)],
    }
    used = {name: values for name, values in optional.items() if any(values)}
    others = [*used, *(f"meta.{key}" for key in keys)]
    taken = {*_COLUMNS, *optional, *others}
    attributes = [f"attributes.{name}" if name in taken else name for name in names]
    rows = [
        [
            *(document.id, span.start, span.end, span.type, span.text, span.score),
            *map(span.attributes.get, names),
            *(values[number] for values in used.values()),
            *map(document.meta.get, keys),
        ]
        for number, (document, span) in enumerate(placed)
    ]
    return [*_COLUMNS, *attributes, *others], rows


def list_cues(span: Span, word: Callable[[str], str] = str) -> str | None:
    """Such as `status: 否认; subject: 母亲`."""
    cues = ((name, cue_of(span.evidence, name)) for name in span.attributes)
    return "; ".join(f"{word(name)}: {cue}" for name, cue in cues if cue) or None


def write(documents: Iterable[Document], writing: Writing) -> None:
    documents = list(documents)  # The header names every attribute, and every key of `meta`.
    header, rows = entity_rows(documents)
    for column in [header.index(name) for name in ("codes", "code_names") if name in header]:
        for row in rows:
            row[column] = "|".join(row[column])
    remaining = iter(rows)
    with csv_rows(writing) as write_row:
        write_row(header, Place(None))
        for document in documents:
            writing.log.add(_MENTIONS_ONLY, document.path, document.line)
            writing.leave_out(document, "comments")
            if not all(map(_has_only_cues, document.entities)):
                writing.leave_out(document, "evidence")
            if not document.entities:
                writing.lose("empty", "a record with no entities", "left out", document)
            for row in islice(remaining, len(document.entities)):
                write_row(map(plain_value, row), Place(document.path, document.line))


def _has_only_cues(span: Span) -> bool:
    names = span.evidence.keys() - {DECIDED}
    return all(name in span.attributes and cue_of(span.evidence, name) for name in names)


def _list_code_names(span: Span) -> list[str]:
    names = [name_of_code(span.evidence, code) for code in span.codes]
    return names if any(names) else []


def _list_relations(document: Document) -> list[str | None]:
    """For each entity, such as `Amount_Drug from 30mg 11-15 (0.97)`."""
    found: list[list[str]] = [[] for _ in document.entities]
    for head, tail, relation in numbered_relations(document):
        score = "" if relation.score is None else f" ({relation.score})"
        for each, way, other in ((head, "to", relation.tail), (tail, "from", relation.head)):
            found[each].append(
                f"{relation.type} {way} {other.text} {other.start}-{other.end}{score}"
            )
    return ["; ".join(each) or None for each in found]


def _list_overlaps(spans: Sequence[Span]) -> list[str | None]:
    """For each entity, such as `inside SIGN 0-4; crosses BODY 1-6`."""
    found: list[list[str]] = [[] for _ in spans]
    for pair in overlaps([(span.start, span.end) for span in spans]):
        first, later = (spans[each] for each in pair)
        verbs = ("crosses", "crosses") if first.end < later.end else ("contains", "inside")
        if (first.start, first.end) == (later.start, later.end):
            verbs = ("same as", "same as")
        for each, verb, other in zip(pair, verbs, (later, first)):
            found[each].append(f"{verb} {other.type} {other.start}-{other.end}")
    return ["; ".join(each) or None for each in found]
