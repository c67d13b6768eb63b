"""Entities as spans that are scored one by one, so that they may nest: `--head=span`."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate
from operator import itemgetter
from typing import Any, Mapping, Sequence, Tuple

import numpy as np

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.scoring.calibration import sigmoid
from spanwise.settings import HeadConfig, Settings
from spanwise.tasks.entities.finding import EntityTask
from spanwise.tasks.entities.labelling import choose_types, require_known_types
from spanwise.tasks.entities.lattices import SpanLattice, over_units
from spanwise.tasks.entities.overlaps import Overlaps
from spanwise.tasks.entities.span_scores import (
    BEGINS,
    ENDS,
    FIRST,
    INSIDE,
    LAST,
    PARTS,
    VECTOR_SIZE,
    SpanScores,
)
from spanwise.tasks.entities.teaching import require_same_types
from spanwise.tasks.entities.unknown import unknown_units
from spanwise.tasks.slots import in_slots, most_at_a_start
from spanwise.tasks.task import Axes, Batch, Lesson, Task, Teaching, Tensor, UnitScores, output_axes
from spanwise.text.document import Document, Span
from spanwise.text.rules import break_units
from spanwise.text.units import to_characters
from spanwise.text.windows import SplitDocument

_LEAST_CHANCE = 0.02  # Of a span that is calibrated, or taught.
_TAUGHT_AT_A_START = 4  # A teacher's likeliest spans that start at one unit.
_Candidate = Tuple[float, int, int, str]  # A span's chance, start, end and type.


class Spans(EntityTask):
    """Its state has the `overlaps` that it allows, and the units in its `longest` entity."""

    nests = True
    _LIKELY = 0.5

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        self.types = tuple(label[2:] for label in labels[::3])
        super().__init__(_labels(self.types), state)
        widths = {PARTS: len(self.labels), FIRST: VECTOR_SIZE, LAST: VECTOR_SIZE}
        self.further_arrays = {name: widths[name] * self.state.get("members", 1) for name in widths}
        self.longest: int = self.state["longest"]
        self._overlaps = Overlaps(self.state["overlaps"])
        if not isinstance(self.longest, int) or self.longest < 1:
            raise ValueError("the longest entity has no length")

    @classmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Spans:
        allowed = Overlaps(
            way for each in others.values() for way in each.state.get("overlaps", ())
        )
        for document in train.documents:
            allowed.learn(document.entities)
        state = {
            "longest": settings.encoder.max_seq_length - 2,
            "overlaps": sorted(allowed.ways),
            "most_at_a_start": most_at_a_start(train),
        }
        return cls(_labels(choose_types(train, settings, others.get("earlier"))), state)

    def flags(self) -> dict[str, Any]:
        return {"head": "span"}

    def may_overlap(self, one: Span, other: Span) -> bool:
        return self._overlaps.allow(one, other)

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        """Each unit's roles; and of each span that starts there, its steps, type and chance."""
        slots = self.state["most_at_a_start"] + taught * _TAUGHT_AT_A_START
        return {"role_targets": (None, len(self.labels)), "span_targets": (None, 3 * slots)}

    def lessons(self, split: SplitDocument) -> list[Lesson]:
        """A unit's label id only says whether it is unknown."""
        require_known_types(split.document, self.types, tr("the labels"))
        spans = list(over_units(split.document, split.units))
        targets = self._roles(spans, len(split.units)), self._starting(spans, len(split.units))
        hidden = unknown_units(split.document, split.units).astype(int).tolist()
        return [
            Lesson(window, hidden[own.start : own.stop], _in_window(own, *targets))
            for window in split.training_windows(spans)
            for own in [window.units]
        ]

    def _roles(self, spans: Sequence[Span], count: int) -> np.ndarray:
        roles = np.zeros((count, len(self.types), 3), np.float32)
        for span in spans:
            own = roles[span.start : span.end, self.types.index(span.type)]
            own[0, BEGINS] = own[:, INSIDE] = own[-1, ENDS] = 1
        return roles.reshape(count, len(self.labels))

    def _starting(self, spans: Sequence[Span], count: int, taught: bool = False) -> np.ndarray:
        """`[units, slots, 3]`. A span with no score is certain."""
        slots = self.target_shapes(taught)["span_targets"][1] // 3
        rows = (
            (
                span.start,
                (span.end - 1 - span.start, self.types.index(span.type), span.score or 1.0),
            )
            for span in sorted(spans, key=lambda span: -(span.score or 1.0))
        )
        return in_slots(rows, (count, slots, 3))

    def keyed_axes(self) -> dict[str, Axes]:
        return {**super().keyed_axes(), **output_axes(PARTS, self.labels)}

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor:
        from spanwise.tasks.entities.span_loss import loss_by_piece

        return loss_by_piece(batch)

    def lattices(self, scored: Sequence[UnitScores]) -> list[SpanLattice]:
        if not scored:
            return []
        scores, calibrated = SpanScores(*(each.arrays for each in scored)), self._calibration.apply
        return [
            SpanLattice(each.document, each.units, spans, scores, offset, self.types, self.longest)
            for each, offset, likely in zip(scored, scores.edges, self._likely(scored, scores))
            for spans in [
                self._overlaps.choose(
                    Span(start, end, kind, "", score)
                    for chance, start, end, kind in likely
                    for score in [calibrated(chance)]
                    if score >= self._min_score
                )
            ]
        ]

    def _likely(self, scored: Sequence[UnitScores], scores: SpanScores) -> list[list[_Candidate]]:
        """Each document's, the likeliest first. All are scored at once, as most are short."""
        edges = scores.edges.tolist()
        breaks = [
            offset + unit
            for each, offset in zip(scored, edges)
            for unit in break_units(each.document.text, each.units)
        ]
        found: list[list[_Candidate]] = [[] for _ in scored]
        for start, end, kind, chance in scores.likely(_LEAST_CHANCE, self.longest, breaks):
            index = bisect_right(edges, start) - 1
            found[index].append(
                (chance, start - edges[index], end - edges[index], self.types[kind])
            )
        return [sorted(each, key=itemgetter(0), reverse=True) for each in found]

    def calibrate_on(
        self, gold: Sequence[Document], predicted: Sequence[Document], drop_doubtful: bool
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        """There is no best path to keep, so doubtful spans are always dropped."""
        return super().calibrate_on(gold, predicted, drop_doubtful=True)

    @classmethod
    def blended(cls, members: Sequence[Task]) -> tuple[Task, str]:
        state = {
            "longest": max(each.state["longest"] for each in members),
            "overlaps": sorted({tuple(way) for each in members for way in each.state["overlaps"]}),
            "most_at_a_start": max(each.state["most_at_a_start"] for each in members),
            "members": len(members),
        }
        return cls(members[0].labels, state), "span"

    def check_teacher(self, teacher: Task) -> None:
        if not isinstance(teacher, Spans):
            cause = tr("this teacher gives tags, and the student is to learn spans")
            raise InputError(cause, "Train both with --head=span, or neither.")
        require_same_types(teacher.types, self.types)

    def taught_by(
        self, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
    ) -> Teaching:
        assert isinstance(teacher, Spans)
        documents, roles, starting = [], [], []
        for index, each in enumerate(scored):
            scores, count = SpanScores(each.arrays), len(each.units)
            share = weight if index < labelled else 1.0
            [rows] = teacher._likely([each], scores)
            likely = [Span(start, end, kind, score=chance) for chance, start, end, kind in rows]
            gold = list(over_units(each.document, each.units))
            chances = {span: share * (span.score or 0.0) for span in likely}
            chances.update({span: chances.get(span, 0.0) + 1 - share for span in gold})
            mixed = [replace(span, score=chance) for span, chance in chances.items() if chance]
            starting.append(self._starting(mixed, count, taught=True))
            taught = sigmoid(scores.roles).reshape(count, len(self.labels))
            roles.append(share * taught + (1 - share) * self._roles(gold, count))
            # The teacher's entities tell where unlabelled text may be cut into windows.
            sure = to_characters((span for span in likely if chances[span] > 0.5), each.units)
            documents.append(
                each.document if index < labelled else each.document.with_entities(sure)
            )
        joined = np.concatenate(roles), np.concatenate(starting)

        def targets(first_unit: int, windows: Sequence[Sequence[int]]) -> list[list[np.ndarray]]:
            bounds = list(accumulate([first_unit, *map(len, windows)]))
            return [_in_window(range(*pair), *joined) for pair in zip(bounds, bounds[1:])]

        return Teaching(documents, targets)


def _labels(types: Sequence[str]) -> list[str]:
    return [f"{role}-{name}" for name in types for role in "BIE"]


def _in_window(units: range, roles: np.ndarray, starting: np.ndarray) -> list[np.ndarray]:
    """A span that runs past the window teaches only its roles."""
    own = starting[units.start : units.stop]
    fits = np.arange(len(units))[:, None] + own[:, :, 0] < len(units)
    return [roles[units.start : units.stop], (own * fits[:, :, None]).reshape(len(units), -1)]
