"""Several models' scores as one model's: the mean of their log-probabilities."""

from __future__ import annotations

from typing import Mapping, Sequence

import numpy as np

from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.entities.finding import EntityTask
from spanwise.tasks.entities.spans import Spans
from spanwise.tasks.entities.task import Entities
from spanwise.tasks.task import Task
from spanwise.text.labels import LabelSet
from spanwise.text.schemes import Tag, TagStyle

_IN_BIO = {"S": "B", "E": "I"}


def blended_task(members: Sequence[Task]) -> EntityTask:
    """Not yet calibrated. The members all give tags or all give spans, of the same types."""
    if isinstance(members[0], Spans):
        state = {
            "longest": max(each.state["longest"] for each in members),
            "overlaps": sorted({tuple(way) for each in members for way in each.state["overlaps"]}),
            "most_at_a_start": max(each.state["most_at_a_start"] for each in members),
            "members": len(members),
        }
        return Spans(members[0].labels, state)
    sets = [LabelSet(each.labels) for each in members]
    scheme = max(each.scheme for each in sets)  # BIOES can say all that BIO can.
    labels = LabelSet.for_types(sets[0].types, scheme, TagStyle())
    transitions = np.zeros((len(labels), len(labels)))
    for member, own in zip(members, sets):
        if member.state.get("transitions"):
            columns = _columns(labels, own)
            transitions += np.array(member.state["transitions"])[np.ix_(columns, columns)]
    return Entities(labels.names, {"transitions": (transitions / len(members)).tolist()})


class Blend:
    """Turns the members' arrays for a document into those of their `blended_task`."""

    def __init__(self, task: Task, members: Sequence[Task]) -> None:
        self._further = list(task.further_arrays)
        self._columns = [
            _columns(task.label_set, LabelSet(each.labels))
            if isinstance(task, Entities)
            else list(range(len(task.labels)))
            for each in members
        ]

    def __call__(self, arrays: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
        emissions = [each[EMISSIONS][:, own] for each, own in zip(arrays, self._columns)]
        further = {name: np.hstack([each[name] for each in arrays]) for name in self._further}
        return {EMISSIONS: np.mean(emissions, axis=0), **further}


def _columns(labels: LabelSet, member: LabelSet) -> list[int]:
    """For each of `labels`, the member's that means the same."""
    own = member.keys()
    return [
        own.index(key if key in own or isinstance(key, str) else Tag(_IN_BIO[key.role], key.type))
        for key in labels.keys()  # noqa: SIM118
    ]
