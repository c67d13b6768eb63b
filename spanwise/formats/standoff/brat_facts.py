"""The lines of a brat file that are about its entities, such as attributes and relations."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import tr
from spanwise.formats.io.offsets import Claim, Link, lost, positions
from spanwise.formats.io.output import COMMENT, Writing, numbered_relations
from spanwise.text.document import Document

FACT = re.compile(r"(?:[AEMNRaemnr]\d\S*|\*)\s|#")

_NO_DATABASE = "code:"  # brat needs DATABASE:ID, and a code may be only the id.
_NEEDS_NO_PREFIX = re.compile(rf"(?!{_NO_DATABASE})[^:]+:.+")
_MISSHAPEN = lost(
    "lost_annotations", "an attribute, code or relation that is not in brat's form was not kept"
)
_SECOND_VALUE = lost("second_value", "a second value of an entity's attribute was not kept")
_UNPLACED = {
    "#": lost("stray_comment", "a comment that is not on an entity was not kept"),
    "A": lost("stray_attribute", "an attribute of a relation or a missing entity was not kept"),
    "N": lost("stray_code", "a code of a missing entity was not kept"),
}
_EVENT = lost(
    "lost_events",
    "an event was not kept whole: its trigger got its attributes, and a relation to each argument",
)


def read_facts(
    lines: Sequence[tuple[int, str]],
    ids: Sequence[str],
    claims: list[Claim],
    log: DiagnosticLog,
    path: str,
) -> list[Link]:
    """Gives `claims` their attributes and codes, and returns the relations."""
    numbers = positions(ids)
    rows = [(number, line[0].upper(), line.split()) for number, line in lines]
    for _, kind, words in rows:  # Any line may name an event that comes later.
        if kind == "E" and len(words) > 1:
            numbers[words[0]] = numbers.get(_target(words[1]))
    links: list[Link] = []
    facts: dict[int, dict[str, Any]] = {}
    for number, kind, (_, *words) in rows:
        loss = None
        if kind == "#":
            loss = _add_fact(kind, words, numbers, facts) if len(words) > 2 else _UNPLACED[kind]
        elif kind == "E":
            loss = _EVENT
            for argument in words[1:]:
                ends = numbers.get(_target(words[0])), numbers.get(_target(argument))
                links.append(Link(*ends, argument.partition(":")[0], number))
        elif len(words) < (2 if kind in "AM" else 3) or (kind == "R" and len(words) > 3):
            loss = _MISSHAPEN
        elif kind in "R*":
            is_reversed = words[1].lower().startswith("arg2:")
            members = [numbers.get(_target(word)) for word in words[1:]][
                :: -1 if is_reversed else 1
            ]
            links += [Link(*pair, words[0], number) for pair in zip(members, members[1:])]
        else:
            loss = _add_fact("N" if kind == "N" else "A", words, numbers, facts)
        if loss:
            log.add(loss, path, number)
    for index, found in facts.items():
        claims[index] = replace(claims[index], facts=found)
    return links


def fact_lines(document: Document, ids: Mapping[int, str], writing: Writing) -> Iterator[str]:
    """`ids` has the id of each entity that was written, by its position."""

    def word(text: str, what: str = tr("an attribute")) -> str:
        return writing.one_word(text, what, document)

    spans = [(name, document.entities[index]) for index, name in ids.items()]
    attributes = [(name, *item) for name, span in spans for item in span.attributes.items()]
    for number, (name, key, value) in enumerate(attributes, 1):
        yield f"A{number}\t{word(key)} {name}{'' if value == 'true' else ' ' + word(value)}\n"
    codes = [
        (name, word(code, tr("a code")), span.text) for name, span in spans for code in span.codes
    ]
    for number, (name, code, mention) in enumerate(codes, 1):
        prefix = "" if _NEEDS_NO_PREFIX.match(code) else _NO_DATABASE
        yield f"N{number}\tReference {name} {prefix}{code}\t{' '.join(mention.split())}\n"
    for number, (name, span) in enumerate(
        [each for each in spans if COMMENT in each[1].evidence], 1
    ):
        yield f"#{number}\tAnnotatorNotes {name}\t{' '.join(str(span.evidence[COMMENT]).split())}\n"
    for number, (head, tail, relation) in enumerate(numbered_relations(document), 1):
        if head in ids and tail in ids:
            kind = writing.type_without_spaces(relation.type, document)
            yield f"R{number}\t{kind} Arg1:{ids[head]} Arg2:{ids[tail]}\n"
        else:
            writing.lose("relations", "relations of blank entities", "left out", document)


def _add_fact(
    kind: str,
    words: Sequence[str],
    numbers: Mapping[str, int | None],
    facts: dict[int, dict[str, Any]],
) -> Diagnostic | None:
    """Returns the warning, if the fact is lost."""
    index = numbers.get(_target(words[1]))
    if index is None:
        return _UNPLACED[kind]
    found = facts.setdefault(index, {})
    if kind == "N":  # What follows the code is its name in the database.
        code = re.sub(f"^(?:Referent:|{_NO_DATABASE})", "", words[2])
        found["codes"] = (*found.get("codes", ()), code)
        return None
    value = " ".join(words[2:]) or "true"
    if kind == "#":
        found["evidence"] = {COMMENT: " ".join([*found.get("evidence", {}).values(), value])}
        return None
    is_kept = found.setdefault("attributes", {}).setdefault(words[0], value) == value
    return None if is_kept else _SECOND_VALUE


def _target(word: str) -> str:
    """The id in `T1` or `Arg1:T1`."""
    return word.rpartition(":")[2]
