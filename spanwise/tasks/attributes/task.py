"""An entity's values, from the mean of its units' emissions and from hints.

The hints are its type and what the status rules say of it. Each has a learnt score for each value.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Mapping, Sequence

import numpy as np

from spanwise.errors import tr
from spanwise.formats import Corpus, ReadOptions
from spanwise.rules.status.step import StatusStep
from spanwise.scoring import Scores, SeenIndex
from spanwise.settings import HeadConfig, Settings
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.attributes.choices import Choice, joined, learnable
from spanwise.tasks.calibrated import Calibrated
from spanwise.tasks.slots import in_slots, most_at_a_start
from spanwise.tasks.task import Axes, Batch, Lesson, Task, Tensor, UnitScores
from spanwise.text.document import Document, Span
from spanwise.text.facts import VALUES
from spanwise.text.units import unit_ranges
from spanwise.text.verdicts import Facts, decide, reopen
from spanwise.text.windows import SplitDocument

if TYPE_CHECKING:
    from spanwise.layers.heads import Layers

_HINTS = "attributes/hints"
_DOUBT = 5  # Entities of the usual mix that are added to those of each hint.


class Attributes(Calibrated, Task):
    """Its state has the `choices`, and the `hints` for its `verdicts` and `entity_types`."""

    name = "attributes"
    labels_go = tr('give entities `"attributes": {"status": "negated"}` in JSON Lines, or use brat')
    learns_from_bare_entities = True  # Of a flag that is not set, or a blank that is a value.
    kept_variables = {"hints": _HINTS}

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        state = state or {}
        self._choices = [Choice(**each) for each in state["choices"]]
        super().__init__(
            [f"{each.name}={value or ''}" for each in self._choices for value in each.values], state
        )
        self.learnt_on = tuple(state["entity_types"])
        self._sizes = [len(each.values) for each in self._choices]
        # Row 0 stands for a type or a verdict that training did not know, and stays at zero.
        names = [
            *(("rule", v) for v in state["verdicts"]),
            *(("type", t) for t in state["entity_types"]),
        ]
        self._rows = {name: row for row, name in enumerate(names, 1)}
        self._shape = (len(names) + 1, len(self.labels))
        self._hints = np.reshape(state.get("hints") or np.zeros(self._shape), self._shape)
        self._rules = StatusStep("", ReadOptions())

    @staticmethod
    def answers(document: Document) -> list[Any]:
        return [
            (span.start, span.end, span.type, sorted(span.attributes.items()))
            for span in document.entities
            if span.attributes
        ]

    @staticmethod
    def question(document: Document) -> Document:
        return _with_only(document, ())

    @classmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Attributes:
        earlier, types = (
            others.get("earlier"),
            {span.type for each in train.documents for span in each.entities},
        )
        choices = learnable(train)
        if isinstance(earlier, cls):
            choices = joined(choices, types, earlier._choices, set(earlier.learnt_on))
            types.update(earlier.learnt_on)
        state = {
            "choices": [each._asdict() for each in choices],
            "verdicts": [value for values in VALUES.values() for value in values],
            "entity_types": sorted(types),
            "most_at_a_start": most_at_a_start(train),
            "adds_context": settings.encoder.backbone == "word2vec",
        }
        return cls((), {**state, "hints": cls((), state)._counted_hints(train).tolist()})

    def _counted_hints(self, train: Corpus) -> np.ndarray:
        """How much likelier each hint makes each value. So training starts as good as the rules."""
        counts, starts = np.zeros(self._shape), np.cumsum([0, *self._sizes[:-1]])
        for document in train.documents:
            for entity, rows in zip(document.entities, self._hint_rows(document)):
                answers = (
                    (start, each.answer(entity)) for start, each in zip(starts, self._choices)
                )
                columns = [start + answer for start, answer in answers if answer is not None]
                counts[np.ix_(rows, columns)] += 1
        parts = []
        for own in np.split(counts, starts[1:], axis=1):
            usual = (own.sum(axis=0) + 1) / (own.sum() + own.shape[1])
            given = (own + _DOUBT * usual) / (own.sum(axis=1, keepdims=True) + _DOUBT)
            parts.append(np.log(given / usual))
        return np.hstack(parts)

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        columns = 2 + len(VALUES) + len(self._choices)
        return {"attribute_targets": (None, self.state["most_at_a_start"] * columns)}

    def lessons(self, split: SplitDocument) -> list[Lesson]:
        """A window with no labelled entity teaches nothing, and is not run."""
        document, slots = split.document, self.state["most_at_a_start"]
        ranges, rows = unit_ranges(document.entities, split.units), []
        for entity, own, hints in zip(document.entities, ranges, self._hint_rows(document)):
            answers = [choice.answer(entity) for choice in self._choices]
            numbers = [0 if each is None else each + 1 for each in answers]
            if own and any(numbers):
                rows.append((own.start, [len(own), *hints, *numbers]))
        columns = self.target_shapes(False)["attribute_targets"][1] // slots
        starting, lessons = in_slots(rows, (len(split.units), slots, columns)), []
        for window in split.training_windows([Span(r.start, r.stop, "") for r in ranges if r]):
            count, targets = len(window.units), starting[window.units.start : window.units.stop]
            if targets.any():
                targets[:, :, 0] = np.minimum(targets[:, :, 0], np.arange(count, 0, -1)[:, None])
                lessons.append(Lesson(window, [0] * count, [targets.reshape(count, -1)]))
        return lessons

    def _hint_rows(self, document: Document) -> list[list[int]]:
        [judged] = self._rules.apply([self.question(document)], {})
        return [
            [self._rows.get(("type", span.type), 0)]
            + [self._rows.get(("rule", span.attributes[name]), 0) for name in VALUES]
            for span in judged.entities
        ]

    def keyed_axes(self) -> dict[str, Axes]:
        return {**super().keyed_axes(), _HINTS: ([None, *self._rows], self.labels)}

    def layers(self, head: HeadConfig) -> Layers | None:
        from spanwise.layers.heads import HEADS

        # A word2vec vector knows nothing of the words before it.
        return HEADS[head.name].layers or (
            HEADS["span"].layers if self.state["adds_context"] else None
        )

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor:
        from spanwise.tasks.attributes.loss import loss_by_piece, variable

        hints = variable(_HINTS, self._hints)
        return loss_by_piece(batch, hints, self._sizes, self.state["most_at_a_start"])

    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        return [
            self._annotated(each) if each.document.entities else each.document for each in scored
        ]

    def _annotated(self, scored: UnitScores) -> Document:
        document, entities = scored.document, []
        by_choice = self.probabilities(scored)
        for index, entity in enumerate(document.entities):
            facts, evidence = {}, {}
            for choice, chances in zip(self._choices, by_choice):
                best = int(chances[index].argmax())
                value = choice.values[best]
                if value is None or entity.type in choice.without:
                    continue
                facts[choice.name] = value
                evidence[choice.name] = {
                    "score": self._calibration.apply(float(chances[index, best]))
                }
            entities.append(decide(entity, self.name, facts, evidence))
        return document.with_facts(entities)

    def reopen(self, document: Document) -> Document:
        return reopen(document, self.name, _scored, names=[each.name for each in self._choices])

    def probabilities(self, scored: UnitScores) -> list[np.ndarray]:
        """For each attribute, `[entities, values]`."""
        logits = self._hints[np.array(self._hint_rows(scored.document))].sum(axis=1)
        for row, own in zip(logits, unit_ranges(scored.document.entities, scored.units)):
            if own:
                row += scored.arrays[EMISSIONS][own.start : own.stop].mean(axis=0)
        parts = np.split(logits, np.cumsum(self._sizes)[:-1], axis=1)
        return [np.exp(each - np.logaddexp.reduce(each, axis=1, keepdims=True)) for each in parts]

    def score(
        self, gold: Sequence[Document], predicted: Sequence[Document], seen: SeenIndex | None = None
    ) -> Scores:
        names = [choice.name for choice in self._choices]
        return super().score([_with_only(each, names) for each in gold], predicted, seen)

    def _thresholded(self) -> Sequence[str]:
        return ()


def _scored(span: Span) -> Facts:
    """What a model of the last release decided: it left a score as the evidence."""
    evidence = {name: each for name, each in span.evidence.items() if isinstance(each, dict)}
    return {k: value for k, value in span.attributes.items() if "score" in evidence.get(k, ())}


def _with_only(document: Document, names: Sequence[str]) -> Document:
    """Without the other attributes, and their evidence."""

    def kept(span: Span) -> Span:
        others = span.attributes.keys() - set(names)
        attributes, evidence = (
            {name: value for name, value in facts.items() if name not in others}
            for facts in (span.attributes, span.evidence)
        )
        return replace(span, attributes=attributes, evidence=evidence) if others else span

    return document.with_facts(list(map(kept, document.entities)))
