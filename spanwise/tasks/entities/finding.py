"""What models of entities share, whether they give tags or spans."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import asdict, replace
from typing import Any, Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from spanwise.errors import tr
from spanwise.scoring.agreement import is_by_teacher
from spanwise.scoring.calibration import fit_calibration, task_outcomes
from spanwise.settings import Settings
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.calibrated import Calibrated
from spanwise.tasks.entities.lattices import Lattice
from spanwise.tasks.task import Arrays, Judged, Task, UnitScores
from spanwise.text.document import Document
from spanwise.text.units import clear_of

_LOWEST_IF_TAUGHT = 0.2  # A score to keep, with no true labels to choose one by.


class EntityTask(Calibrated, Task):
    name = "entities"
    reviews = True
    _LIKELY = 0.0  # The least score of the entities by which the F1 is first estimated.

    @staticmethod
    def answers(document: Document) -> list[tuple[int, int, str]]:
        return [(span.start, span.end, span.type) for span in document.entities]

    @staticmethod
    def question(document: Document) -> Document:
        return replace(document, entities=(), unknown=())

    @abstractmethod
    def lattices(self, scored: Sequence[UnitScores]) -> Sequence[Lattice]: ...

    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        return [
            document.with_entities([*document.entities, *clear_of(document.entities, found)])
            for lattice in self.lattices(scored)
            for document, found in [(lattice.document, lattice.found(lowest))]
        ]

    def _thresholded(self) -> Sequence[str]:
        return self.types

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        return self.calibrate_on(gold, predicted, settings.training.drop_doubtful)

    def calibrate_on(
        self, gold: Sequence[Document], predicted: Sequence[Document], drop_doubtful: bool
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        # A teacher's labels would call each entity that it lacks a mistake.
        is_taught = is_by_teacher(gold)
        outcomes = task_outcomes(self.name, gold, predicted)
        calibration = fit_calibration(() if is_taught else outcomes)
        if not drop_doubtful:
            return {"calibration": asdict(calibration)}, predicted

        def kept(lowest: float) -> list[Document]:
            return [
                each.with_entities(
                    span for span in each.entities if calibration.apply(span.score or 0.0) >= lowest
                )
                for each in predicted
            ]

        # An entity raises the expected F1 only if its chance of being right is over F1 / 2.
        half = self.score(gold, kept(self._LIKELY)).f1 / 2
        lowest = _LOWEST_IF_TAUGHT if is_taught else round(half, 4)
        return {"calibration": asdict(calibration), "min_score": lowest}, kept(lowest)

    def traits(self) -> dict[str, str]:
        return {
            "gives": "spans" if self.nests else "tags",
            tr("has the types"): ", ".join(self.types),
        }

    def blend(self, members: Sequence[Task]) -> Callable[[Sequence[Arrays]], Arrays]:
        """The mean of their log-probabilities."""
        columns = list(map(self._columns_in, members))

        def blended(arrays: Sequence[Arrays]) -> Arrays:
            emissions = [each[EMISSIONS][:, own] for each, own in zip(arrays, columns)]
            further = {n: np.hstack([each[n] for each in arrays]) for n in self.further_arrays}
            return {EMISSIONS: np.mean(emissions, axis=0), **further}

        return blended

    def _columns_in(self, member: Task) -> list[int]:
        """For each of its labels, the member's that means the same."""
        return list(range(len(self.labels)))

    def calibrate_blend(
        self, members: Sequence[Task], gold: Sequence[Document], predicted: Sequence[Document]
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        lowest = [each.state.get("min_score", 0.0) for each in members]
        if not gold:
            return {"min_score": round(sum(lowest) / len(lowest), 4)}, predicted
        return self.calibrate_on(gold, predicted, drop_doubtful=any(lowest))

    def most_doubtful(self, judged: Iterable[Judged], propose: bool) -> list[Document]:
        from spanwise.tasks.entities.review.ranking import rank_labelled

        return rank_labelled(lattices_of(judged), propose)

    def most_instructive(self, judged: Iterable[Judged], labelled: Sequence[str]) -> list[Document]:
        from spanwise.tasks.entities.review.ranking import rank_unlabelled

        return rank_unlabelled(lattices_of(judged), labelled)


def lattices_of(judged: Iterable[Judged]) -> Iterator[Lattice]:
    for task, scored in judged:
        assert isinstance(task, EntityTask)
        yield from task.lattices(scored)
