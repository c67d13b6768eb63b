"""What a task with a graph must say. The loop, the store and the export know no more of it.

B = batch, L = pieces in a row, K = labels.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import (
    TYPE_CHECKING,
    Any,
    Callable,
    ClassVar,
    Iterable,
    Mapping,
    NamedTuple,
    Optional,
    Sequence,
)

import numpy as np

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.settings import HeadConfig, Settings
from spanwise.tasks.base import BaseTask
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.windows import SplitDocument, Window

if TYPE_CHECKING:
    from spanwise.layers.heads import Layers
    from spanwise.layers.packing import UnitLayout

Tensor = Any  # TensorFlow's, which only `layers` and `loss` may import.
Arrays = Mapping[str, np.ndarray]

# What each place along an axis of a variable stands for; None if no label decides that.
Axes = Sequence[Optional[Sequence[Any]]]


def output_axes(name: str, keys: Sequence[Any]) -> dict[str, Axes]:
    return {f"{name}_output_weights": (keys, None), f"{name}_output_bias": (keys,)}


class Lesson(NamedTuple):
    """A window of a training document, and what the model should say of it."""

    window: Window
    label_ids: Sequence[int]  # For each unit.
    targets: Sequence[np.ndarray] = ()  # As in `Task.target_shapes`.


class Batch(NamedTuple):
    """Lessons in the graph, with what the model makes of them."""

    arrays: Mapping[str, Tensor]  # `emissions` [B, L, K], and the task's further arrays.
    label_ids: Tensor  # [B, L]
    targets: Sequence[Tensor]  # Each [B, rows, columns].
    units: UnitLayout


class UnitScores(NamedTuple):
    """All that a model, on any back end, makes of a document."""

    document: Document
    units: list[Offsets]
    arrays: Arrays  # `emissions` [units, K], and the task's further arrays.


class Judged(NamedTuple):
    """Some documents as one model scored them. Each fold of a review has a model of its own."""

    task: Task
    scored: Sequence[UnitScores]


class Teaching(NamedTuple):
    """A student's text, and its targets: from a count of earlier units, and windows' label ids."""

    documents: Sequence[Document]
    targets: Callable[[int, Sequence[Sequence[int]]], Sequence[Sequence[np.ndarray]]] | None = None


class Task(BaseTask):
    """A model folder keeps `labels` and the JSON `state`, and the task is made again of them."""

    # Small variables that `annotate` needs, each under the key of `state` that gets its values.
    kept_variables: ClassVar[Mapping[str, str]] = {}
    fits_transformers: ClassVar[bool] = False  # Whether its labels are a token classifier's tags.
    reviews: ClassVar[bool] = False  # Whether it has `most_doubtful` and `most_instructive`.
    further_arrays: Mapping[str, int] = {}  # Dense outputs besides `emissions`, with their widths.

    @classmethod
    def with_head(cls, name: str) -> type[Task]:
        """The class that does this task under that `--head`."""
        return cls

    # From documents to targets.

    @classmethod
    @abstractmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Task:
        """Chooses labels. `listed` are the processor's. `others` may hold `earlier`, `teacher`."""

    def flags(self) -> dict[str, Any]:
        """The script's flags that give another model labels of the same kind."""
        return {}

    @abstractmethod
    def lessons(self, split: SplitDocument) -> list[Lesson]: ...

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        """The most rows, and the columns, of each float target. None is a row for each unit."""
        return {}

    def label_keys(self) -> Sequence[Any]:
        """What each label means, to match it with an earlier model's."""
        return self.labels

    def keyed_axes(self) -> dict[str, Axes]:
        """The variables whose shape the labels decide, to match an earlier model's with."""
        return output_axes("token_label", self.label_keys())

    # The head and the loss.

    def layers(self, head: HeadConfig) -> Layers | None:
        """What stands between the backbone and the dense outputs."""
        from spanwise.layers.heads import HEADS

        return HEADS[head.name].layers

    def loss(self, batch: Batch, head: HeadConfig) -> Tensor | None:
        """Each piece's, `[B, L]`, of which only units' count. None is the recipe's softmax loss."""
        return None

    # From arrays to annotations, in NumPy.

    @abstractmethod
    def annotate(self, scored: Sequence[UnitScores], lowest: Mapping[str, float]) -> list[Document]:
        """Keeps what each document has, and adds to it. `lowest` is from `thresholds`."""

    def may_overlap(self, one: Span, other: Span) -> bool:
        """Whether it could find both of two entities that overlap."""
        return False

    # Learning from a teacher, if the task can.

    def check_teacher(self, teacher: Task) -> None:
        raise InputError(
            tr("a model of {} cannot be taught", tr(self.name)), "Leave --teacher out."
        )

    def taught_by(
        self, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
    ) -> Teaching:
        """The first `labelled` have labels, and there the teacher has the share `weight`."""
        raise NotImplementedError

    # Several models as one, if the task can.

    def traits(self) -> dict[str, str]:
        """What an ensemble's members must share, by verbs such as "gives". Empty if it has none."""
        return {}

    @classmethod
    def blended(cls, members: Sequence[Task]) -> tuple[Task, str]:
        """Their ensemble's task, not yet calibrated, and the name of its head."""
        raise NotImplementedError

    def blend(self, members: Sequence[Task]) -> Callable[[Sequence[Arrays]], Arrays]:
        """Turns the members' arrays for a document into its own."""
        raise NotImplementedError

    def calibrate_blend(
        self, members: Sequence[Task], gold: Sequence[Document], predicted: Sequence[Document]
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        """As `calibrate`. There may be no gold."""
        return {}, predicted

    # Reviewing labels, if the task can.

    def most_doubtful(self, judged: Iterable[Judged], propose: bool) -> list[Document]:
        """The labelled records that a model doubts, best first, with its own labels if asked."""
        raise NotImplementedError

    def most_instructive(self, judged: Iterable[Judged], labelled: Sequence[str]) -> list[Document]:
        """The records most worth labelling, besides those texts, with the model's labels."""
        raise NotImplementedError
