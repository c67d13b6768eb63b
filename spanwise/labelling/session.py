"""All that the labelling page can ask for. Any thread may call, and the answers are plain data."""

from __future__ import annotations

import hashlib
import os
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, Mapping, Sequence

from spanwise.collector import no_collections
from spanwise.corpus.loading import read_set
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.inference.chain import Chain
from spanwise.inference.tagger import Tagger
from spanwise.labelling.label_file import LabelFile, held, writing
from spanwise.labelling.labels import Entry, Labels
from spanwise.labelling.notes import Notes
from spanwise.labelling.order import Order
from spanwise.labelling.project import Project
from spanwise.labelling.recipes import Recipes
from spanwise.labelling.refused import Refused
from spanwise.labelling.retraining import Retraining
from spanwise.labelling.same_mention import Correction
from spanwise.labelling.suggesting import Suggester
from spanwise.text.document import Document
from spanwise.text.facts import VALUES
from spanwise.text.labelling import CHECKED, NEW, OPEN, SKIPPED
from spanwise.text.units import clear_of

Answer = Dict[str, Any]

_MOST_MATCHES, _CONTEXT, _SNIPPET = 100, 30, 60
_STRANGERS = Diagnostic(
    "labels_of_other_notes",
    "{count:,} of the notes in this file are not in NOTES, or have another text there",
    "They stay in the file, with their labels.",
)
_GIVEN = Diagnostic(
    "labels_as_suggestions",
    "the notes have labels already, which are shown as suggestions until they are accepted",
    informative=True,
)
_REPLACED = Diagnostic(
    "labels_replaced",
    "the notes have labels already, but the steps' entities are suggested in their place",
    "To correct those labels, name no step that finds entities.",
)


@contextmanager
def labelling(
    path: Path, chain: Chain, output: Path, options: ReadOptions, dev_share: float
) -> Iterator[Session]:
    shared = {name: vars(options)[name] for name in ("encoding", "strict", "date_order")}
    chain = replace(chain, **shared)
    with held(output, [path, *chain.files()]) as file:
        tagger = Tagger.of(chain) if chain.steps else None
        options = tagger.reading(options) if tagger else replace(options, keep_blank=True)
        with no_collections():
            given: Iterable[Document] = read_set(path, options).documents
            given = list(tagger.prepare(given, options.date_order) if tagger else given)
            notes = Notes(given, file.entries, dev_share)
        if not notes.keys:
            raise InputError("every note is blank", "Check that this is the right input.", path)
        if notes.strangers and len(notes.strangers) == len(file.entries):
            cause = tr("this file holds the labels of other notes, so it is left alone")
            raise InputError(cause, "Name another --output, or give the same NOTES.", output)
        if notes.strangers:
            report(_STRANGERS.about(count=len(notes.strangers)).at(output))
        steps = tagger.steps if tagger else ()
        suggester = Suggester(notes, steps, chain.guess_codes)
        labelled = [each for each in given if each.entities]
        if labelled:
            report(_REPLACED if suggester.digest else _GIVEN)
        session = Session(notes, file, suggester, Recipes(notes, file, chain, steps), dev_share)
        session.add_types(tagger.types if tagger else ())
        saved = (each.document for each in file.entries.values())
        session.learn_names([*(() if suggester.digest else labelled), *saved])
        yield session


class Session:
    def __init__(
        self, notes: Notes, file: LabelFile, suggester: Suggester, recipes: Recipes, share: float
    ) -> None:
        self._notes, self._file, self._recipes, self._project = notes, file, recipes, Project(file)
        self._retraining = Retraining(file, self._project, suggester, recipes, len(notes.dev))
        self._order = Order(notes, file, self._suggester, share)
        self._lock = threading.Lock()  # Around each change, from its check to its write.
        self._values = {name: dict.fromkeys(values) for name, values in VALUES.items()}

    @property
    def _suggester(self) -> Suggester:
        return self._retraining.suggester

    def state(self) -> Answer:
        needs = self._retraining.needs()
        return {
            "project": hashlib.sha256(os.fsencode(self._file.path.resolve())).hexdigest()[:16],
            "counts": self._counts(),
            **{name: self._project[name] for name in ("types", "relation_types", "curve")},
            "attributes": {name: list(values) for name, values in self._values.items()},
            "has_codes": bool(self._suggester.code_names),
            "model": self._project["model"] if self._suggester.model else None,
            "training": {**self._retraining.state(), "needs": needs},
            "is_ranking": self._order.is_ranking,
            "command": None if any(needs.values()) else self._recipes.auto_command(),
        }

    def add_types(self, types: Iterable[str], relation_types: Iterable[str] = ()) -> None:
        with writing():
            self._project.add(types=list(types), relation_types=list(relation_types))

    def learn_names(self, documents: Sequence[Document]) -> None:
        spans = [span for each in documents for span in each.entities]
        for name, value in {pair for span in spans for pair in span.attributes.items()}:
            if name in self._values:
                self._values[name] = {**self._values[name], value: None}
        links = (link.type for each in documents for link in each.relations)
        self.add_types((span.type for span in spans), links)

    def retrain(self) -> Answer:
        with self._lock:
            self._retraining.start(self._order.follow)
        return self.state()

    def next(self, exclude: Sequence[str] = ()) -> Answer:
        key, reason = self._order.next(set(exclude))
        return {"note": self.note(key)["note"] if key else None, "reason": reason}

    def note(self, key: str) -> Answer:
        entry = self._entry(key)
        labels = self._with_suggestions(key, entry) if entry.status == NEW else entry.labels
        facts = {"key": key, "id": labels.document.id, "text": labels.document.text}
        progress = {"revision": entry.revision, "status": entry.status, "is_dev": entry.is_dev}
        doubts = self._order.doubts.get((key, entry.revision), [])
        return {"note": {**facts, **progress, **labels.to_view(), "doubts": doubts}}

    def notes(self, offset: int = 0, limit: int = 50) -> Answer:
        saved = [pair for pair in self._file.entries.items() if pair[1].status != NEW][::-1]
        rows = [
            {
                **{"key": key, "id": each.document.id, "status": each.status},
                **{"is_dev": each.is_dev, "entities": len(each.document.entities)},
                "snippet": each.document.text[:_SNIPPET],
            }
            for key, each in saved[offset:][:limit]
        ]
        return {"total": len(saved), "notes": rows}

    def save(self, key: str, revision: int, status: str, **view: Any) -> Answer:
        labels = self._labels(key, **view).settled(status == CHECKED)
        with self._lock:
            entry = self._entry(key)
            if revision == entry.revision:
                looked = entry.looked_again or (key, revision) in self._order.doubts
                self.learn_names([labels.document])
                entry = Entry(labels, status, revision + 1, looked_again=looked)
                self._file.put({key: entry})
        # A page that never got its answer sends the same again.
        if (entry.status, entry.labels.to_view()) != (status, labels.to_view()):
            raise Refused("conflict", tr("this note was changed elsewhere"), **self.note(key))
        return {"revision": entry.revision, "counts": self._counts()}

    def facts(self, key: str, entities: list[Answer], index: int) -> Answer:
        alone = self._labels(key, entities[index:][:1])
        if not alone.document.entities:
            raise Refused("bad_request", tr("there is no such entity"))
        if key not in self._notes.dev:
            whole = self._labels(key, entities).document
            span = self._suggester.facts_of(whole, alone.document.entities[0])
            alone = replace(alone, document=whole.with_entities([span]))
        return {"entity": alone.to_view()["entities"][0]}

    def codes(self, query: str, type: str) -> Answer:
        return {"candidates": self._suggester.codes_like(query, type)}

    def same(self, key: str, correction: Correction) -> Answer:
        """Nothing passes to dev, or from it."""
        notes, entries = self._notes, self._file.entries
        checked = (each for each, entry in entries.items() if entry.status == CHECKED)
        keys = dict.fromkeys([*checked, *notes.keys])
        places = [
            (other, start)
            for other in (() if key in notes.dev else keys)
            if other != key and other not in notes.dev
            for start in correction.places(notes.given(other).text)
            if other not in entries or _differ(entries[other], correction, start)
        ]
        matches = [self._match(*place, correction) for place in islice(places, _MOST_MATCHES)]
        return {"total": len(places), "matches": matches}

    def apply(self, correction: Correction, matches: Sequence[Mapping[str, Any]]) -> Answer:
        places = defaultdict(list)
        for each in matches:
            key, text = each["key"], self._notes.given(each["key"]).text
            if key in self._notes.dev or each["start"] not in correction.places(text):
                raise Refused("bad_request", tr("the correction does not apply to this place"))
            places[key, each["revision"]].append(each["start"])
        with self._lock:
            changed, conflicts, count = {}, [], 0
            for (key, revision), starts in places.items():
                entry = self._entry(key)
                if entry.revision != revision:
                    conflicts.append(key)
                    continue
                for start in starts:
                    entry = correction.applied(entry, start)
                changed[key], count = replace(entry, revision=revision + 1), count + len(starts)
            self.learn_names([each.document for each in changed.values()])
            self._file.put(changed)
        return {"applied": count, "conflicts": conflicts, "counts": self._counts()}

    def _entry(self, key: str) -> Entry:
        return self._file.entries.get(key) or Entry(Labels(self._notes.bare(key)))

    def _labels(self, key: str, entities: list[Answer], relations: Sequence[Answer] = ()) -> Labels:
        note = self._notes.bare(key)
        try:
            return Labels.from_view(note, {"entities": entities, "relations": relations})
        except InputError as error:
            raise Refused("bad_request", error.cause) from None
        except IndexError:
            raise Refused("bad_request", tr("there is no such entity")) from None

    def _with_suggestions(self, key: str, entry: Entry) -> Labels:
        if entry.is_dev:
            return entry.labels
        own, found = entry.document.entities, self._suggester.found(key)
        found = found.with_entities([*own, *clear_of(own, found.entities)])
        judged = self._suggester.with_facts(found)
        kept = (s for s in judged.entities if s in own or (s.start, s.end) not in entry.rejected)
        return Labels.offered(judged.with_entities(kept), own)

    def _match(self, key: str, start: int, correction: Correction) -> Answer:
        entry, end = self._entry(key), start + len(correction.mention)
        note = entry.document
        current = Labels(
            note.with_entities(correction.replaced(entry, start)), entry.labels.suggested
        )
        return {
            **{"key": key, "revision": entry.revision, "id": note.id, "status": entry.status},
            **{"start": start, "end": end, "current": current.to_view()["entities"]},
            "left": note.text[max(start - _CONTEXT, 0) : start],
            "right": note.text[end : end + _CONTEXT],
        }

    def _counts(self) -> Answer:
        entries = self._file.entries.values()
        statuses = Counter(each.status for each in entries)
        return {
            "notes": len(self._notes.keys),
            **{name: statuses[name] for name in (CHECKED, OPEN, SKIPPED)},
            "checked_dev": sum(each.status == CHECKED and each.is_dev for each in entries),
            "doubted": len(self._order.doubted()),
        }


def _differ(entry: Entry, correction: Correction, start: int) -> bool:
    applied = correction.applied(entry, start)
    return (applied.labels.to_view(), applied.rejected) != (entry.labels.to_view(), entry.rejected)
