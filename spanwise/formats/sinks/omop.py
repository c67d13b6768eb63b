"""The NOTE_NLP table of OMOP's Common Data Model 5.4, as CSV for a database. It is never read."""

from __future__ import annotations

import csv
import datetime
import re
from collections import defaultdict
from types import SimpleNamespace
from typing import Any, Iterable, Iterator, Sequence

from spanwise import __version__
from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.cells import cell_text, plain_name
from spanwise.formats.io.output import Writing
from spanwise.formats.io.spreadsheets import would_run
from spanwise.formats.sinks import HOLDS_ONLY
from spanwise.text.dates import DATE
from spanwise.text.document import Document, PositionId, Span

COLUMNS = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
    *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date"),
    *("nlp_datetime", "term_exists", "term_temporal", "term_modifiers"),
)
_LONGEST_TEXT, _LONGEST_MODIFIERS, _LARGEST_INTEGER = 250, 2000, 2**31 - 1
_CONTEXT = 40  # On each side of a mention.
_INTEGER = re.compile(r"\d{1,18}")  # It fits a bigint.
_CONCEPT = re.compile(r"OMOP:([0-9]{1,10})", re.IGNORECASE)
_TEMPORAL = {"current": "present", "past": "past"}
# Before version 18, psql's \copy takes a line of only \. for the file's end, even within quotes.
_BEFORE_END_MARK = re.compile(r"\n(?=\\\.\r?\n)")
_GIVE_AN_ID = tr(
    "Put the NOTE table's id in a column or meta key note_id, or name it with --id_column."
)

_ENTITIES_ONLY = HOLDS_ONLY.about(
    format="omop", kept=tr("entities, and no notes, meta or evidence")
)
_REPEATED = Diagnostic(
    "omop_repeated",
    "records share a note_id, and each one's offsets count from its own start",
    "Give each note as one record, with its own id.",
)
_LARGE = Diagnostic(
    "omop_large", "a note_id is past OMOP's 32-bit integer", "Make that column a bigint."
)
_NO_STATUS = Diagnostic(
    "omop_status",
    "term_exists is empty for an entity whose status is not affirmed, negated or uncertain",
    "Tag with --then rules:status.",
    informative=True,
)
_FORMULA = Diagnostic(
    "omop_formula",
    "a mention starts as a formula does, and is written exactly",
    "Load this file into a database. For a spreadsheet, write --to csv.",
    informative=True,
)


def note_id(document: Document) -> int:
    """A number made up here would join the row to another patient's note."""
    named = [value for key, value in document.meta.items() if plain_name(str(key)) == "noteid"]
    if not named and (isinstance(document.id, PositionId) or not document.id):
        raise document.error(
            "the record has no id but its position, which as OMOP's note_id would join its "
            "findings to another patient's note",
            tr("{} If the ids from 0 are that table's own, pass --id_column=id.", _GIVE_AN_ID),
        )
    given = cell_text(named[0] if named else document.id).strip()
    if not _INTEGER.fullmatch(given):
        raise document.error(
            tr(
                "OMOP's note_id is a whole number, and this record's {}id is not",
                "note_" * bool(named),
            ),
            _GIVE_AN_ID,
        )
    return int(given)


def write(documents: Iterable[Document], writing: Writing) -> None:
    made = {"nlp_system": f"Spanwise {__version__}", "nlp_date": datetime.date.today().isoformat()}
    seen: set[int] = set()
    count = 0
    with writing.open() as write_text:
        table = csv.DictWriter(SimpleNamespace(write=write_text), COLUMNS)
        table.writeheader()
        for document in documents:
            number = note_id(document)
            for diagnostic, applies in (
                (_ENTITIES_ONLY, True),
                (_REPEATED, number in seen),
                (_LARGE, number > _LARGEST_INTEGER),
            ):
                if applies:
                    writing.log.add(diagnostic, document.path, document.line)
            seen.add(number)
            writing.leave_out(document, "comments")
            for row in _rows(document, writing):
                count += 1
                table.writerow({"note_nlp_id": count, "note_id": number, **made, **row})


def _rows(document: Document, writing: Writing) -> Iterator[dict[str, Any]]:
    """One for each entity but a date, or for each of its OMOP concepts."""
    links = defaultdict(list)
    for each in document.relations:
        links[id(each.head)].append(f"{each.type}@{each.tail.start}-{each.tail.end}")
    for span in document.entities:
        if span.type == DATE:
            continue
        facts = {name.casefold(): str(each).casefold() for name, each in span.attributes.items()}
        exists = _exists(facts)
        if not exists:
            writing.log.add(_NO_STATUS, document.path, document.line)
        if would_run(span.text):
            writing.log.add(_FORMULA, document.path, document.line)
        if len(span.text) > _LONGEST_TEXT:
            writing.lose(
                "mention", tr("a mention of over {} characters", _LONGEST_TEXT), "cut", document
            )
        modifiers = _modifiers(span, links[id(span)])
        kept = _fitting(modifiers)
        if len(kept) < len(modifiers):
            what = tr("over {:,} characters of modifiers", _LONGEST_MODIFIERS)
            writing.lose("modifiers", what, "some are left out", document)
        texts = {
            "snippet": _snippet(document.text, span),
            "lexical_variant": span.text[:_LONGEST_TEXT],
            "term_modifiers": ";".join(kept),
        }
        if any("\0" in text for text in texts.values()):  # No database's text can.
            writing.lose("nul", "a NUL character", "written as U+FFFD", document)
            texts = {name: text.replace("\0", "\ufffd") for name, text in texts.items()}
        if any(map(_BEFORE_END_MARK.search, texts.values())):
            writing.lose("spacing", "a line break before \\.", "written as a space", document)
            texts = {name: _BEFORE_END_MARK.sub(" ", text) for name, text in texts.items()}
        concepts = [found[1] for found in map(_CONCEPT.fullmatch, span.codes) if found]
        for concept in concepts or [""]:
            yield {
                **texts,
                "offset": span.start,
                "note_nlp_concept_id": concept,
                "term_exists": exists,
                "term_temporal": _TEMPORAL.get(facts.get("time", "")),
            }


def _exists(facts: dict[str, str]) -> str:
    """Whether the patient has or had it. With no status, nobody has looked for a denial."""
    if facts.get("subject", "patient") != "patient" or facts.get("time") == "hypothetical":
        return "N"
    return {"affirmed": "Y", "negated": "N", "uncertain": "N"}.get(facts.get("status", ""), "")


def _modifiers(span: Span, links: Sequence[str]) -> list[str]:
    pairs = [
        ("type", span.type),
        *sorted(span.attributes.items(), key=lambda pair: pair[0] != "date"),  # So it always fits.
        *(("code", code) for code in span.codes),
        *([] if span.score is None else [("score", span.score)]),
        *(("relation", link) for link in links),
    ]
    return ["=".join(re.sub(r"[\\;=]", r"\\\g<0>", str(part)) for part in pair) for pair in pairs]


def _fitting(modifiers: Sequence[str]) -> list[str]:
    """Each is kept whole or not at all: half of a value would be another value."""
    kept, room = [], _LONGEST_MODIFIERS + 1
    for each in modifiers:
        if len(each) < room:
            kept.append(each)
            room -= len(each) + 1
    return kept


def _snippet(text: str, span: Span) -> str:
    side = max(0, min(_CONTEXT, (_LONGEST_TEXT - len(span.text)) // 2))
    start = max(span.start - side, 0)
    while start < span.start and would_run(text[start : span.start + 1]):
        start += 1
    return text[start : span.end + side][:_LONGEST_TEXT]
