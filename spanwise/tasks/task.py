"""What a task must say. The loop, the store and the export know no more of any task than this.

B = batch, L = pieces in a row, K = labels.
"""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Callable, ClassVar, Iterable, Mapping, NamedTuple, Sequence

import numpy as np

from spanwise.errors import InputError
from spanwise.formats import Corpus
from spanwise.scoring import Scores, SeenIndex, score_documents
from spanwise.settings import HeadConfig, Settings
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.windows import SplitDocument, Window

if TYPE_CHECKING:
    from spanwise.layers.heads import Layers
    from spanwise.layers.packing import UnitLayout

Tensor = Any  # TensorFlow's, which only `layers` and `loss` may import.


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
    arrays: Mapping[str, np.ndarray]  # `emissions` [units, K], and the task's further arrays.


class Teaching(NamedTuple):
    """A student's text, and its targets: from a count of earlier units, and windows' label ids."""

    documents: Sequence[Document]
    targets: Callable[[int, Sequence[Sequence[int]]], Sequence[Sequence[np.ndarray]]] | None = None


class Task(ABC):
    """A model folder keeps `labels` and the JSON `state`, and the task is made again of them."""

    name: ClassVar[str]
    # Small variables that `annotate` needs, each under the key of `state` that gets its values.
    kept_variables: ClassVar[Mapping[str, str]] = {}
    fits_transformers: ClassVar[bool] = False  # Whether its labels are a token classifier's tags.
    labels_go: ClassVar[str] = "beside token_data.txt, put label_data.txt"  # Advice, if none are.
    nests: ClassVar[bool] = False  # Whether the entities that it finds may overlap.
    further_arrays: Mapping[str, int] = {}  # Dense outputs besides `emissions`, with their widths.
    types: tuple[str, ...] = ()  # The entity types that it finds; none if it only adds facts.
    works_on: tuple[str, ...] = ()  # The only types that it adds facts to; none if it takes any.
    learnt_on: tuple[str, ...] = ()  # If it takes any type, those that it has seen.

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        self.labels = list(labels)
        self.state = dict(state or {})

    @classmethod
    def with_head(cls, name: str) -> type[Task]:
        """The class that does this task under that `--head`."""
        return cls

    # From documents to targets.

    @staticmethod
    @abstractmethod
    def answers(document: Document) -> Sequence[Any]:
        """What a document holds for this task to learn, as JSON."""

    @staticmethod
    @abstractmethod
    def question(document: Document) -> Document:
        """The document without those answers."""

    @classmethod
    @abstractmethod
    def for_corpus(
        cls, train: Corpus, settings: Settings, listed: Sequence[str], others: Mapping[str, Task]
    ) -> Task:
        """Chooses labels. `listed` are the processor's. `others` may hold `earlier`, `teacher`."""

    @abstractmethod
    def lessons(self, split: SplitDocument) -> list[Lesson]: ...

    def target_shapes(self, taught: bool) -> dict[str, tuple[int | None, int]]:
        """The most rows, and the columns, of each float target. None is a row for each unit."""
        return {}

    def label_keys(self) -> Sequence[Any]:
        """What each label means, to match it with an earlier model's."""
        return self.labels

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

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        return {}

    def may_overlap(self, one: Span, other: Span) -> bool:
        """Whether it could find both of two entities that overlap."""
        return False

    # Scores.

    def score(
        self, gold: Sequence[Document], predicted: Sequence[Document], seen: SeenIndex | None = None
    ) -> Scores:
        """Its F1 chooses the best model."""
        return score_documents(gold, predicted, seen)

    def calibrate(
        self, gold: Sequence[Document], predicted: Sequence[Document], settings: Settings
    ) -> tuple[dict[str, Any], Sequence[Document]]:
        """What dev adds to `state`, and the predictions that a model with it would keep."""
        return {}, predicted

    # Learning from a teacher, if the task can.

    def check_teacher(self, teacher: Task) -> None:
        raise InputError(f"a model of {self.name} cannot be taught", "Leave --teacher out.")

    def taught_by(
        self, teacher: Task, scored: Sequence[UnitScores], labelled: int, weight: float
    ) -> Teaching:
        """The first `labelled` have labels, and there the teacher has the share `weight`."""
        raise NotImplementedError

    @classmethod
    def digest(cls, documents: Iterable[Document]) -> str:
        """Depends on the content alone: not on the file's name, time, format or encoding."""
        digest = hashlib.sha256()
        for document in documents:
            digest.update(
                json.dumps([document.text, cls.answers(document), document.tokens]).encode()
            )
        return digest.hexdigest()

    @classmethod
    def require_answers(cls, corpus: Corpus) -> None:
        if not any(map(cls.answers, corpus.documents)):
            raise InputError(
                f"there are no labelled {cls.name} here",
                f"Training and evaluation need labels: {cls.labels_go}.",
                corpus.path,
            )
