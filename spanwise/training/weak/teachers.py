"""Asks each teacher once, and makes one answer of several. True labels outrank them all."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterable, Sequence

from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.files import write_text
from spanwise.formats import ReadOptions
from spanwise.inference.chain import Chain
from spanwise.inference.tagger import Tagger
from spanwise.progress import with_progress
from spanwise.rules.codes.abbreviations import defined_as
from spanwise.tasks.entities.finding import EntityTask
from spanwise.text.document import Document, Span
from spanwise.text.terms import Terms
from spanwise.text.units import Claims, clear_of

_SHORT = re.compile(r"(?=.*[A-Z].*[A-Z]|.{2,3}$)[A-Za-z][A-Za-z0-9-]{1,7}")
_SURE = 0.4  # A model's mention with a lower score is unknown.


class Teacher:
    def __init__(self, name: str, reading: ReadOptions, store: Path) -> None:
        """Its answers are kept in `store`, as offsets."""
        self.name, self._store = name, store
        self._tagger = Tagger.of(Chain.of(name, encoding=reading.encoding, strict=reading.strict))
        self.types, facts = self._tagger.types, self._tagger.describe()
        if not self.types:
            advice = tr(
                "Give --teacher a model of entities, terms:FILE, patterns:FILE or llm:FILE."
            )
            raise InputError(tr("{} finds no entities, so it cannot teach any", name), advice)
        self._kind, self._digest = facts["steps"][0]["kind"], facts["chain_digest"]
        self.is_list = self._kind in ("terms", "patterns")

    @property
    def has_answered(self) -> bool:
        return any(self._store.glob(f"{self._digest[:16]}-*"))

    def answers(self, documents: Sequence[Document]) -> list[Document]:
        file = self._store / f"{self._digest[:16]}-{EntityTask.digest(documents)[:16]}.json"
        with suppress(OSError, ValueError, TypeError):  # It is not there yet, or is damaged.
            return _with_spans(documents, json.loads(file.read_bytes()))
        self._store.mkdir(parents=True, exist_ok=True)
        # A language model keeps each answer as it comes, whatever else is in the text.
        with self._tagger.steps[0].remembering(self._store / "paid.jsonl"):
            tagged = with_progress(self._tagger.stream(documents), "Teaching", len(documents))
            rows = [[(s.start, s.end, s.type, "", s.score) for s in e.entities] for e in tagged]
        write_text(file, json.dumps(rows))
        return _with_spans(documents, rows)

    def mended(self, answers: Sequence[Document]) -> Sequence[Document]:
        """Without the faults that its kind is known for."""
        mend = {"terms": with_abbreviations, "llm": consistent}.get(self._kind)
        mended = mend(answers) if mend else answers
        given, kept = (_mentions(each) for each in (answers, mended))
        line = tr("{} finds {:,} mentions.", self.name, len(given))
        if given != kept:
            line += tr(
                " By the rest of the text, {:,} of them are doubtful, and ", len(given - kept)
            )
            line += tr("{:,} others are added.", len(kept - given))
        say(line)
        return mended


def _mentions(documents: Sequence[Document]) -> set[tuple[int, Span]]:
    return {(at, span) for at, each in enumerate(documents) for span in each.entities}


def _with_spans(documents: Sequence[Document], rows: Any) -> list[Document]:
    return [each.with_entities(Span(*row) for row in own) for each, own in zip(documents, rows)]


def combined(answers: Sequence[Document]) -> Document:
    """Of mentions that overlap: the one that most teachers give, the longest, the first teacher's.

    One teacher's own mentions may nest.
    """
    voters: dict[Span, list[int]] = defaultdict(list)
    for number, document in enumerate(answers):
        for span in (span for span in document.entities if (span.score or 1.0) >= _SURE):
            voters[span].append(number)
    length = len(answers[0].text)
    others, kept = [Claims((), length) for _ in answers], []  # What each teacher has lost.
    for span in sorted(voters, key=lambda s: (-len(voters[s]), s.start - s.end, voters[s])):
        if any(others[number].is_free(span.start, span.end) for number in voters[span]):
            kept.append(Span(span.start, span.end, span.type))
            for number in set(range(len(answers))) - set(voters[span]):
                others[number].cover(span.start, span.end)
    return _keeping(answers[0], kept, (span for each in answers for span in each.entities))


def _keeping(document: Document, kept: Sequence[Span], given: Iterable[Span]) -> Document:
    """What was given and is not kept becomes unknown."""
    doubted = {(span.start, span.end) for span in set(given).difference(kept)}
    unknown = tuple(sorted(doubted.union(document.unknown)))
    return replace(document, entities=tuple(kept), unknown=unknown)


def with_abbreviations(documents: Sequence[Document]) -> list[Document]:
    """What any of the texts defines as short for a mention is a mention in all of them.

    Where the texts define most of a list's abbreviations, the others are likely something else,
    such as a disease's gene, and are taken out. Notes define few, and lose none.
    """
    meanings: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for short, entity_type in defined_as(document).items():
            meanings[short][entity_type] += 1
    types = {short: max(zip(uses.values(), uses))[1] for short, uses in meanings.items()}
    defined = {short: name for short, name in types.items() if name and _SHORT.fullmatch(short)}
    shorts = [s.text for each in documents for s in each.entities if _SHORT.fullmatch(s.text)]
    is_usual = 2 * sum(short in defined for short in shorts) > len(shorts)

    def is_kept(span: Span) -> bool:
        return not (is_usual and _SHORT.fullmatch(span.text)) or span.text in defined

    def mended(document: Document) -> Document:
        kept = list(filter(is_kept, document.entities))
        found = (span for span in _longest(terms, document) if span.text in defined)
        return document.with_entities([*kept, *clear_of(kept, found)])

    terms = Terms(defined.items())
    return list(map(mended, documents))


def consistent(documents: Sequence[Document]) -> list[Document]:
    """Where a teacher takes a string otherwise than it mostly does, that is unknown."""
    return [
        _keeping(own, list({*own.entities} & {*usual.entities}), (*own.entities, *usual.entities))
        for own, usual in zip(documents, outranked(documents, documents, documents))
    ]


def outranked(
    documents: Sequence[Document], true: Sequence[Document], answers: Sequence[Document]
) -> list[Document]:
    """`answers` are the teachers' on the `true` notes. Each string is taken as those notes take it.

    So one that they mostly leave bare is dropped, and one that they mostly label is added.
    """
    terms = Terms((span.text, span.type) for each in true for span in each.entities)
    verdicts: dict[tuple[str, str], int] = defaultdict(int)
    for note, answer in zip(true, answers):
        claims = Claims(note.entities, len(note.text))
        for start, end in note.unknown:  # Such as a sheet's repeats, which are not bare.
            claims.cover(start, end)
        for span in {*answer.entities, *_longest(terms, note)}:
            is_bare = claims.is_free(span.start, span.end)
            verdict = 1 if span in note.entities else -is_bare  # A longer entity says nothing.
            verdicts[span.text, span.type] += verdict
    labelled = set(terms.types)  # They say nothing against a type that they lack.

    def ruled(document: Document) -> Document:
        known = [span for span in _longest(terms, document) if verdicts[span.text, span.type] > 0]
        # A string that they label has their type, and a longer mention holds it.
        places = {(span.start, span.end) for span in known}
        taught = (
            span
            for span in document.entities
            if (span.start, span.end) not in places
            if verdicts[span.text, span.type] >= 0 or span.type not in labelled
        )
        return combined([document.with_entities(known), document.with_entities(taught)])

    return list(map(ruled, documents))


def _longest(terms: Terms, document: Document) -> list[Span]:
    claims = Claims((), len(document.text))
    by_length = sorted(terms.matches(document.text), key=lambda span: span.start - span.end)
    kept = [span for span in by_length if claims.take(span.start, span.end)]
    return list(Document(document.text, tuple(kept)).entities)
