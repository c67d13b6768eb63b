"""How far annotators agree, pair by pair, and each point on which they do not."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import chain, combinations
from typing import Any, Iterator, Mapping, Sequence

from spanwise.corpus.findings import Place
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.formats.io.corpus import ANNOTATOR
from spanwise.scoring import Counts
from spanwise.scoring.attributes import ANY_VALUE
from spanwise.scoring.facts import (
    Fact,
    Sides,
    has_answers,
    on_shared_entities,
    paired_facts,
)
from spanwise.scoring.matching import CORRECT, match_facts
from spanwise.scoring.notes import notes_of, pair_notes
from spanwise.scoring.respacing import respace
from spanwise.scoring.views import count_rows
from spanwise.scoring.words import WORDS
from spanwise.text.document import Document

_ONE_SIDED = {"missed": "only_first", "spurious": "only_second"}


def by_annotator(export: Corpus) -> dict[str, list[Document]]:
    """Someone's second annotation of a record counts as another annotator's."""
    work: dict[str, list[Document]] = defaultdict(list)
    times: Counter[tuple[str, str, str]] = Counter()
    for document in export.documents:
        if ANNOTATOR in document.meta:
            name = str(document.meta[ANNOTATOR])
            times[name, document.id, document.text] += 1
            time = times[name, document.id, document.text]
            work[name if time == 1 else f"{name} ({time})"].append(document)
    if len(work) < 2:
        raise InputError(
            "this does not hold the work of two annotators",
            "Name a corpus for each, or a Label Studio export, or a doccano export's folder.",
            export.path,
        )
    return dict(sorted(work.items()))


def measure_agreement(work: Mapping[str, Sequence[Document]], show_text: bool) -> dict[str, Any]:
    """The content of `spanwise agree --json`."""
    pairs, disagreements = [], []
    pooled: dict[str, list[Sides]] = defaultdict(list)
    for names in combinations(work, 2):
        first, second = _shared_records(*(work[name] for name in names))
        if not first:
            continue
        facts = dict(_facts(first, second))
        for task, sides in facts.items():
            pooled[task] += sides
        pairs.append({"annotators": list(names), "records": len(first), **_agreement(facts)})
        for index, document in enumerate(first):
            found = _disagreements(document, {t: s[index] for t, s in facts.items()}, show_text)
            disagreements += [{"annotators": list(names), **each} for each in found]
    if not pairs:
        advice = tr("Give annotators some of the same records, and leave their text unchanged.")
        raise InputError("no two annotators labelled the same text of the same patient", advice)
    return {
        "annotators": {name: len(documents) for name, documents in work.items()},
        **_agreement(pooled),
        "pairs": pairs,
        "disagreements": disagreements,
    }


def _shared_records(
    first: Sequence[Document], second: Sequence[Document]
) -> tuple[list[Document], list[Document]]:
    """Paired by text, as each tool numbers records in its own way, but never across patients."""
    pairs = pair_notes(*notes_of(first, second), "origin", "patient").items()
    return [first[i] for i, _ in pairs], [respace(second[j], first[i]) for i, j in pairs]


def _facts(
    first: Sequence[Document], second: Sequence[Document]
) -> Iterator[tuple[str, list[Sides]]]:
    """For each task that either has, each record's facts. The records are spaced alike.

    What entities carry is compared where both have the entity, so no difference counts twice.
    """
    for task in WORDS:
        if task == "entities":
            yield task, paired_facts(task, first, second, peers=True)
        elif has_answers(task, [*first, *second]):
            facts = paired_facts(task, first, second, peers=True)
            yield task, on_shared_entities(facts, first, second)


def _agreement(facts: Mapping[str, Sequence[Sides]]) -> dict[str, Any]:
    """Entities' figures, and those of each other task under its name."""

    def figures(counts: Counts) -> dict[str, float]:
        return {
            "f1": counts.f1,
            "first": counts.gold,
            "second": counts.found,
            "both": counts.correct,
        }

    tasks = {
        task: {**figures(rows.micro), "per_type": {k: figures(row) for k, row in rows.items()}}
        for task, rows in zip(facts, map(count_rows, facts.values()))
    }
    return {**tasks.pop("entities"), **tasks}


def _disagreements(
    document: Document, facts: Mapping[str, Sides], show_text: bool
) -> Iterator[dict[str, Any]]:
    found = [
        (list(filter(None, (first, second))), task, kind, first, second)
        for task, sides in facts.items()
        for kind, first, second in match_facts(task, sides)
        if kind != CORRECT
    ]
    for present, task, kind, first, second in sorted(found, key=lambda each: each[:2]):
        spans = list(chain(*(fact.spans for fact in present)))
        place = Place.of(document, min(spans).start, max(span.end for span in spans))
        yield {
            **place.to_dict(),
            "task": task,
            "kind": _ONE_SIDED.get(kind, kind),
            "first": first and _described(task, first, show_text),
            "second": second and _described(task, second, show_text),
        }


def _described(task: str, fact: Fact, show_text: bool) -> dict[str, Any]:
    keys = ("start", "end", "type", "text") if show_text else ("start", "end", "type")
    ends = [{key: getattr(span, key) for key in keys} for span in fact.spans]
    if task == "relations":
        return {"type": fact.type, "head": ends[0], "tail": ends[1]}
    if task == "attributes":
        name, value = fact.answer
        is_shown = show_text or fact.type != f"{name}={ANY_VALUE}"
        return {**ends[0], "attributes": {name: value if is_shown else ANY_VALUE}}
    return {**ends[0], "codes": list(fact.answer)} if task == "codes" else ends[0]
