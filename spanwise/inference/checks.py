"""Whether each step of a chain has entities to work on, and text that it can read."""

from __future__ import annotations

from typing import Collection, Iterable, Iterator, NamedTuple, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.steps import Step, chunks
from spanwise.text.document import Document
from spanwise.text.scripts import is_foreign

_MOST_LISTED = 8

_TOO_LATE = Diagnostic(
    "step_order",
    "{step} adds nothing to the entities that a later step finds",
    "Put it after {later}.",
)
_NO_ENTITIES = Diagnostic(
    "step_idle",
    "{step} works on entities, and there are none in the first {records:,} records",
    "Put before it a step that finds them, or give it tagged records.",
)
_OTHER_TYPES = Diagnostic(
    "step_types",
    "{step} works on {types}, but there are only {given} in the first {records:,} records",
    "Types must be spelt the same.",
)
_NEW_TYPES = Diagnostic(
    "step_new_types",
    "{step} learnt on {types}, but there are only {given} in the first {records:,} records",
    "It judges those too: check how well.",
)
_FOREIGN = Diagnostic(
    "unreadable_text",
    "{step} reads {scripts} text, and a note is mostly in another script, so its result is unsound",
    "Tag such notes with a model that learnt their language.",
)


class Needs(NamedTuple):
    """What a step needs of the records. It is plain data, so that Spark can carry it."""

    step: str
    works_on: Sequence[str] | None  # None unless only the input can give it entities.
    learnt_on: Sequence[str]
    scripts: Sequence[str]
    unmet: Sequence[str]  # The types that only later steps find.


def check_order(steps: Sequence[Step], names: Sequence[str]) -> list[Needs]:
    """Refuses a chain that cannot work. Returns what only the records can settle."""
    needs = []
    for at, (step, name) in enumerate(zip(steps, names)):
        found = {kind for earlier in steps[:at] for kind in earlier.types}
        too_late = [
            names[later]
            for later in range(at + 1, len(steps))
            if _serves(steps[later].types, step.works_on) and name not in names[later:]
        ]
        is_served = step.types or _serves(found, step.works_on)
        if not is_served and steps[0].types:  # So the input's entities are replaced.
            cause = tr(
                "{} works on {}, but the steps before it find only {}",
                name,
                _listed(step.works_on),
                _listed(found),
            )
            other = tr("Put before it a step that finds those types, spelt the same.")
            raise InputError(cause, tr("Put it after {}.", too_late[-1]) if too_late else other)
        if too_late and not step.types:
            report(_TOO_LATE.about(step=name, later=too_late[-1]))
        unmet = sorted({kind for later in steps[at + 1 :] for kind in later.types} - found)
        works_on = None if is_served else step.works_on
        needs.append(Needs(name, works_on, step.learnt_on, step.scripts, unmet))
    return needs


def watched(
    tagged: Iterable[list[Document]], needs: Sequence[Needs], is_first: bool = True
) -> Iterator[list[Document]]:
    """Passes on a job's tagged chunks, and reports what they show, wherever they were tagged.

    Entities are judged by the first chunk, so that a long job says so at once.
    """
    log, done = DiagnosticLog(), 0
    readers = [each for each in needs if each.scripts]
    for chunk in tagged:
        if is_first and not done:
            report(*(doubt for each in needs for doubt in _entity_doubts(each, chunk)))
        for reader in readers:
            foreign = _FOREIGN.about(step=reader.step, scripts=_listed(reader.scripts))
            for number, document in enumerate(chunk, done):
                if is_foreign(document.text, reader.scripts):
                    log.add(foreign, document.path or tr("input {}", number), document.line)
        done += len(chunk)
        yield chunk
    report(*log.gathered())


def watched_documents(documents: Iterable[Document], needs: Sequence[Needs]) -> Iterator[Document]:
    return (document for chunk in watched(chunks(documents), needs) for document in chunk)


def _entity_doubts(needs: Needs, documents: Sequence[Document]) -> Iterator[Diagnostic]:
    given = {span.type for document in documents for span in document.entities}
    given.difference_update(needs.unmet)
    step, records = needs.step, len(documents)
    if not given and needs.works_on is not None:
        yield _NO_ENTITIES.about(step=step, records=records)
    for doubt, types in ((_NEW_TYPES, needs.learnt_on), (_OTHER_TYPES, needs.works_on)):
        if given and types and not _serves(given, types):
            yield doubt.about(
                step=step, types=_listed(types), given=_listed(given), records=records
            )


def _serves(types: Collection[str], works_on: Sequence[str]) -> bool:
    return any(name in works_on for name in types) if works_on else bool(types)


def _listed(types: Collection[str]) -> str:
    more = tr(" and {} more", len(types) - _MOST_LISTED) if len(types) > _MOST_LISTED else ""
    return ", ".join(sorted(types)[:_MOST_LISTED]) + more
