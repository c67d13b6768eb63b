"""Entities as a tag for each unit, under a softmax or a CRF."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

import numpy as np

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.settings import HeadConfig, Settings
from spanwise.tasks.entities import teaching
from spanwise.tasks.entities.decoder import Decoder
from spanwise.tasks.entities.finding import EntityTask
from spanwise.tasks.entities.labelling import choose_labels, require_known_types
from spanwise.tasks.entities.lattices import TagLattice
from spanwise.tasks.entities.spans import Spans
from spanwise.tasks.entities.transitions import TRANSITIONS, legal_emissions
from spanwise.tasks.entities.unknown import unknown_units
from spanwise.tasks.task import Axes, Batch, Lesson, Task, Teaching, Tensor, UnitScores
from spanwise.text.labels import LabelSet
from spanwise.text.schemes import Tag, TagStyle
from spanwise.text.units import align_entities
from spanwise.text.windows import SplitDocument

_IN_BIO = {"S": "B", "E": "I"}


class Entities(EntityTask):
    """Its state has a CRF's `transitions`."""

    fits_transformers = True
    kept_variables = {"transitions": TRANSITIONS}

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        self.label_set = LabelSet(labels)
        super().__init__(self.label_set.names, state)
        self.types = tuple(self.label_set.types)
        self.decoder = Decoder(self.label_set, self.state.get("transitions"))

    @classmethod
    def with_head(cls, name: str) -> type[Task]:
        return Spans if name == "span" else cls

    @classmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Entities:
        known = {role: each.label_set for role, each in others.items() if isinstance(each, cls)}
        return cls(choose_labels(train, settings, LabelSet(listed), **known).names)

    def flags(self) -> dict[str, Any]:
        return {"tag_scheme": self.label_set.scheme}

    def lessons(self, split: SplitDocument) -> list[Lesson]:
        labels = self.label_set
        require_known_types(split.document, self.types, tr("the labels"))
        spans = align_entities(split.document.entities, split.units).spans
        label_ids = labels.encode(spans, len(split.units))
        is_unknown, lessons = unknown_units(split.document, split.units), []
        for window in split.training_windows(spans):
            # Encoded anew, so that an entity longer than a window leaves a legal sequence in each.
            inside = labels.decode(label_ids[window.units.start : window.units.stop])
            own = labels.encode(inside, len(window.units))
            hidden = is_unknown[window.units.start : window.units.stop]
            lessons.append(Lesson(window, np.where(hidden, labels.padding_id, own).tolist()))
        return lessons

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        count = len(self.labels)
        return {"tag_targets": (None, count), "pair_targets": (count, count)} if taught else {}

    def label_keys(self) -> Sequence[Any]:
        return self.label_set.keys()

    def keyed_axes(self) -> dict[str, Axes]:
        return {**super().keyed_axes(), TRANSITIONS: (self.label_keys(), self.label_keys())}

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor | None:
        from spanwise.layers.heads import HEADS
        from spanwise.tasks.entities.crf import loss_by_piece

        return loss_by_piece(batch, self.label_set) if HEADS[head.name].crf else None

    def lattices(self, scored: Sequence[UnitScores]) -> list[TagLattice]:
        emissions = [legal_emissions(each, self.label_set.outside_id) for each in scored]
        best = self.decoder.decode(emissions, calibrate=self._calibration.apply)
        return [
            TagLattice(each.document, each.units, spans, scores, self.decoder)
            for each, scores, spans in zip(scored, emissions, best)
        ]

    @classmethod
    def blended(cls, members: Sequence[Task]) -> tuple[Task, str]:
        sets = [LabelSet(each.labels) for each in members]
        scheme = max(each.scheme for each in sets)  # BIOES can say all that BIO can.
        task = cls(LabelSet.for_types(sets[0].types, scheme, TagStyle()).names)
        transitions = np.zeros((len(task.labels),) * 2)
        for member in (each for each in members if each.state.get("transitions")):
            columns = task._columns_in(member)
            transitions += np.array(member.state["transitions"])[np.ix_(columns, columns)]
        return cls(task.labels, {"transitions": (transitions / len(members)).tolist()}), "crf"

    def _columns_in(self, member: Task) -> list[int]:
        own = member.label_keys()
        return [
            own.index(
                key if key in own or isinstance(key, str) else Tag(_IN_BIO[key.role], key.type)
            )
            for key in self.label_keys()
        ]

    def check_teacher(self, teacher: Task) -> None:
        if not isinstance(teacher, Entities):
            cause = tr("this teacher gives spans, and the student is to learn tags")
            raise InputError(cause, "Train both with --head=span, or neither.")
        teaching.require_same_labels(teacher.label_set, self.label_set)

    def taught_by(
        self, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
    ) -> Teaching:
        return teaching.teach(self.label_set, teacher, scored, labelled, weight)
