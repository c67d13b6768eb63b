"""A teacher's probabilities, as a student's targets: expected counts of tags and of their pairs."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from spanwise.errors import InputError, tr
from spanwise.tasks.entities.decoder import Decoder, ExpectedCounts
from spanwise.tasks.entities.transitions import legal_emissions
from spanwise.tasks.task import Task, Teaching, UnitScores
from spanwise.text.labels import LabelSet
from spanwise.text.units import to_characters

_RULED_OUT = -1e4


def require_same_types(teacher: Sequence[str], student: Sequence[str]) -> None:
    if student != teacher:
        raise InputError(
            tr(
                "this teacher has other labels: its types are {}, and the student's {}",
                ", ".join(teacher),
                ", ".join(student),
            ),
            "Train the teacher on the student's corpus, or give both one --label_file.",
        )


def require_same_labels(teacher: LabelSet, student: LabelSet) -> None:
    require_same_types(teacher.types, student.types)
    if student.scheme != teacher.scheme:
        raise InputError(
            tr(
                "this teacher has other labels: they are {}, and the student's {}",
                teacher.scheme,
                student.scheme,
            ),
            "Leave --tag_scheme and --label_file out, and the student takes the teacher's.",
        )


def teach(
    labels: LabelSet, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
) -> Teaching:
    columns = list(map(teacher.label_keys().index, labels.keys()))  # Into the student's order.
    transitions = teacher.state.get("transitions")
    decoder = Decoder(labels, transitions and np.array(transitions)[np.ix_(columns, columns)])
    outside = columns[labels.outside_id]
    emissions = [legal_emissions(each, outside)[:, columns] for each in scored]
    # The teacher's entities tell where unlabelled text may be cut into windows.
    best = decoder.decode(emissions[labelled:], with_scores=False)
    documents = [each.document for each in scored[:labelled]] + [
        each.document.with_entities(to_characters(spans, each.units))
        for each, spans in zip(scored[labelled:], best)
    ]
    labelled_units, joined = sum(map(len, emissions[:labelled])), np.concatenate(emissions)

    def targets(first_unit: int, windows: Sequence[Sequence[int]]) -> list[ExpectedCounts]:
        bounds = first_unit + np.cumsum([0, *map(len, windows)])
        parts = [joined[start:stop] for start, stop in zip(bounds, bounds[1:])]
        mixed = []
        for start, ids, part, taught in zip(bounds, windows, parts, decoder.expected_counts(parts)):
            share = weight if start < labelled_units else 1.0
            tags, pairs = taught.tags * share, taught.pairs * share
            if labels.padding_id in ids:  # The teacher fills in what is unknown.
                given = np.array(ids)[:, None]
                agrees = (given == np.arange(len(labels))) | (given == labels.padding_id)
                (filled,) = decoder.expected_counts([np.where(agrees, part, _RULED_OUT)])
                tags, pairs = tags + filled.tags * (1 - share), pairs + filled.pairs * (1 - share)
            else:
                tags[np.arange(len(ids)), ids] += 1 - share
                np.add.at(pairs, ([labels.start_id, *ids], [*ids, labels.stop_id]), 1 - share)
            mixed.append(ExpectedCounts(tags, pairs))
        return mixed

    return Teaching(documents, targets)
