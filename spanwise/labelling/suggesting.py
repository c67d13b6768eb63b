"""The user's chain in two parts, so that a retrained model can take over the entities."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, Mapping, Sequence

from spanwise.inference.model import Model
from spanwise.inference.tagger import Tagger
from spanwise.labelling.notes import Notes
from spanwise.steps import Step
from spanwise.tasks.entities.finding import EntityTask
from spanwise.text.document import Document, Span
from spanwise.text.facts import candidates
from spanwise.text.units import clear_of

_KEPT_ANSWERS, _MOST_CODES = 1000, 10


class Suggester:
    def __init__(
        self, notes: Notes, steps: Sequence[Step], guess_codes: bool, model: Model | None = None
    ) -> None:
        """`model` is a retrained one."""
        self._notes, self._steps, self._guess_codes, self.model = notes, steps, guess_codes, model
        finders = [step for step in steps if step.types and not step.is_last]
        others = [step for step in steps if step not in finders]
        self._finder = Tagger(finders) if finders else None
        self._judge = Tagger(others, guess_codes=guess_codes) if others else None
        self.digest = self._finder.describe()["chain_digest"] if self._finder else ""
        models = (each for each in (model, *finders) if isinstance(each, Model))
        self.ranker = next((each for each in models if isinstance(each.task, EntityTask)), None)
        listed = (getattr(getattr(step, "task", step), "code_list", None) for step in steps)
        self.code_names: Mapping[str, str] = ChainMap(*(e.preferred for e in listed if e))
        self.found = lru_cache(_KEPT_ANSWERS)(self._found)

    def led_by(self, model: Model) -> Suggester:
        return Suggester(self._notes, self._steps, self._guess_codes, model)

    def _found(self, key: str) -> Document:
        """With no step that finds entities, those that the note came with are the suggestions."""
        note, finder, model = self._notes.given(key), self._finder, self.model
        if not model:
            return finder.apply([note])[0] if finder else note
        # A slow step is asked only for the types that the model has not learnt.
        is_slow = finder and (finder.model or any(step.is_remote for step in finder.steps))
        if finder and not (is_slow and set(finder.types) <= set(model.types)):
            note = finder.apply([note])[0]
        elif finder:
            note = note.with_entities(())
        earlier = {span: span for span in note.entities}  # A pattern's have attributes.
        own = [earlier.get(span, span) for span in Tagger([model]).apply([note])[0].entities]
        others = (span for span in earlier if span.type not in model.types)
        return note.with_entities([*own, *clear_of(own, others)])

    def with_facts(self, document: Document) -> Document:
        return self._judge.apply([document])[0] if self._judge else document

    def facts_of(self, document: Document, span: Span) -> Span:
        """A step of codes passes over an entity that has some, and would show no candidates."""
        others = [each for each in document.entities if each != span]
        judged = self.with_facts(document.with_entities([*others, replace(span, codes=())]))
        found = next((each for each in judged.entities if each == span), span)
        return replace(found, codes=span.codes or found.codes)

    def codes_like(self, query: str, entity_type: str) -> list[Mapping[str, Any]]:
        """Codes that start with `query`, and then those whose names are like it."""
        names, start = self.code_names, query.upper()
        typed = islice((code for code in names if code.upper().startswith(start)), _MOST_CODES)
        span = Span(0, len(query), entity_type)
        evidence = self.facts_of(Document(query), span).evidence
        return [
            *({"code": code, "name": names[code], "score": 1.0} for code in typed),
            *candidates(evidence, "matches"),
            *candidates(evidence, "runners_up"),
        ]
