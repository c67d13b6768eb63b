"""A trained model as a step: something that scores units, and a task that reads the scores."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence

from spanwise.errors import InputError
from spanwise.inference.arrays import Backend, document_arrays
from spanwise.inference.backends import load_backend
from spanwise.steps import Step, chunks
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.tasks import task_of
from spanwise.tasks.task import Task, UnitScores
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.text.windows import SplitDocument


class Model(Step):
    def __init__(
        self,
        info: ModelInfo,
        task: Task,
        piece_map: PieceMap,
        run: Backend,
        batch_size: int = 32,
        backend: str = "tensorflow",
    ) -> None:
        if batch_size < 1:
            raise InputError(f"the batch size is {batch_size}", "It must be at least 1.")
        self.info, self.task, self.types, self.backend = info, task, task.types, backend
        self._piece_map, self._run, self._batch_size = piece_map, run, batch_size
        self._origin: tuple[Any, ...] = ()

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], backend: str | None = None, batch_size: int = 32
    ) -> Model:
        folder = ModelFolder.open(path)
        task = task_of(folder)
        backend, run = load_backend(folder, backend)
        model = cls(folder.info, task, folder.piece_map(), run, batch_size, backend)
        model._origin = (folder.path.resolve(), backend, batch_size, *folder.own_files().values())
        return model

    def score_units(self, documents: Iterable[Document]) -> Iterator[list[UnitScores]]:
        """Lazily, a chunk of documents at a time."""
        info = self.info
        for chunk in chunks(documents):
            splits = [
                SplitDocument(document, self._piece_map, info.units, info.max_seq_length)
                for document in chunk
            ]
            arrays = document_arrays(splits, self._run, info.arrays, self._batch_size)
            yield [UnitScores(each.document, each.units, own) for each, own in zip(splits, arrays)]

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        annotate = self.task.annotate
        return [each for chunk in self.score_units(documents) for each in annotate(chunk, lowest)]

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        return self.task.thresholds(min_score, min_precision)

    def describe(self) -> dict[str, Any]:
        info = self.info
        return {
            "kind": "model",
            "task": info.task,
            "units": info.units,
            "backend": self.backend,
            "backbone": info.backbone.get("model_type"),
            "layers": info.backbone.get("num_hidden_layers"),
            "head": info.head.get("name"),
            "parameters": info.parameters,
            "max_seq_length": info.max_seq_length,
            "dev_scores": info.dev_scores,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be copied, so the other process loads the same folder."""
        return _unpickled, self._origin


def _unpickled(*origin: Any) -> Model:
    return _load_once(os.getpid(), *origin)


@lru_cache(maxsize=4)
def _load_once(process: int, path: Path, backend: str, batch_size: int, *digests: str) -> Model:
    """A pool pickles with every job. A forked process cannot use its parent's sessions."""
    if tuple(ModelFolder.open(path).own_files().values()) != digests:
        cause = "this model has changed since it was loaded and pickled"
        raise InputError(cause, "Load it again.", path)
    return Model.load(path, backend, batch_size)
