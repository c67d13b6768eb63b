"""What every task must say, and what one that needs no graph must say besides."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Iterable, Mapping, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.scoring import Scores, SeenIndex, score_documents
from spanwise.settings import Settings
from spanwise.text.document import Document


class BaseTask(ABC):
    """What is asked, and how the answers are scored. A model folder keeps `labels` and `state`."""

    name: ClassVar[str]
    labels_go: ClassVar[str] = tr(
        "beside token_data.txt, put label_data.txt"
    )  # Advice, if none are.
    nests: ClassVar[bool] = False  # Whether the entities that it finds may overlap.
    # Whether an entity with no answer is an example too, as one in no relation is.
    learns_from_bare_entities: ClassVar[bool] = False
    types: tuple[str, ...] = ()  # The entity types that it finds; none if it only adds facts.
    works_on: tuple[str, ...] = ()  # The only types that it adds facts to; none if it takes any.
    learnt_on: tuple[str, ...] = ()  # If it takes any type, those that it has seen.

    def __init__(self, labels: Sequence[str], state: Mapping[str, Any] | None = None) -> None:
        self.labels = list(labels)
        self.state = dict(state or {})

    @staticmethod
    @abstractmethod
    def answers(document: Document) -> Sequence[Any]:
        """What a document holds for this task to learn, as JSON."""

    @staticmethod
    @abstractmethod
    def question(document: Document) -> Document:
        """The document without those answers."""

    def reopen(self, document: Document) -> Document:
        """As a step's."""
        return document

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        return {}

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

    @classmethod
    def digest(cls, documents: Iterable[Document]) -> str:
        """Depends on the content alone: not on the file's name, time, format or encoding."""
        digest = hashlib.sha256()
        for document in documents:
            content = [document.text, cls.answers(document), document.tokens]
            if cls.learns_from_bare_entities:
                content.append([(span.start, span.end, span.type) for span in document.entities])
            content += [document.unknown] if document.unknown else []
            digest.update(json.dumps(content).encode())
        return digest.hexdigest()

    @classmethod
    def require_answers(cls, corpus: Corpus) -> None:
        if not any(map(cls.answers, corpus.documents)):
            raise InputError(
                tr("there are no labelled {} here", tr(cls.name)),
                tr("Training and evaluation need labels: {}.", cls.labels_go),
                corpus.path,
            )


class FittedTask(BaseTask):
    """A task that learns in one call, with no backbone, graph or epochs, and tags by itself."""

    @classmethod
    @abstractmethod
    def for_corpus(cls, train: Corpus, settings: Settings) -> FittedTask:
        """Reads and checks all that `fit` will need."""

    def identity(self) -> dict[str, Any]:
        """What decides its weights, besides the documents and the seed."""
        return {}

    @abstractmethod
    def fit(self, documents: Sequence[Document], seed: int) -> int:
        """Learns, and returns how many parameters it has."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes files, which hold no code, into a new subfolder of the model."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, labels: Sequence[str], state: Mapping[str, Any]) -> FittedTask:
        """From what `save` wrote, whose checksums have been verified."""

    @abstractmethod
    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        """As a step's."""
