"""A trained model as a step. Most are something that scores units, and a task that reads those."""

from __future__ import annotations

import os
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence

from spanwise.errors import InputError, tr
from spanwise.inference.arrays import Backend, document_arrays
from spanwise.inference.backends import load_backend
from spanwise.inference.cascade import LEAST_DOUBT, doubts
from spanwise.inference.parts import find_in_parts
from spanwise.steps import CHUNK_CHARACTERS, Step, chunks
from spanwise.store.model_folder import DAMAGE, FITTED, ModelFolder, ModelInfo, damaged_manifest
from spanwise.tasks import find_task, task_of
from spanwise.tasks.base import BaseTask, FittedTask
from spanwise.tasks.task import Task, UnitScores
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.text.scripts import scripts_read
from spanwise.text.windows import SplitDocument

_MOST_SCORES = 1_200_000  # Held at once. Decoding takes about 60 bytes for each.
_FURTHER_VALUES_TO_A_SCORE = 8  # They are only held, and copied once.
_SAMPLED_PIECES = 1_000


class TrainedStep(Step):
    """What a model has, with a graph or without."""

    def __init__(self, info: ModelInfo, task: BaseTask, backend: str) -> None:
        self.info, self.task, self.backend = info, task, backend
        self.types, self.works_on, self.learnt_on = task.types, task.works_on, task.learnt_on
        self._digest = ""
        self._origin: tuple[Any, ...] = ()

    def _note_origin(self, folder: ModelFolder, batch_size: int, rules: Mapping[str, Any]) -> None:
        self._digest = folder.digest()
        self._origin = (folder.path.resolve(), self.backend, batch_size, tuple(rules.items()))

    def reopen(self, document: Document) -> Document:
        return self.task.reopen(document)

    def thresholds(self, min_score: float, min_precision: float | None) -> dict[str, float]:
        return self.task.thresholds(min_score, min_precision)

    def describe(self) -> dict[str, Any]:
        info = self.info
        return {
            "kind": "model",
            "task": info.task,
            "digest": self._digest,
            "units": info.units,
            "backend": self.backend,
            "backbone": info.backbone.get("model_type"),
            "layers": info.backbone.get("num_hidden_layers"),
            "head": info.head.get("name"),
            "parameters": info.parameters,
            "dev_scores": info.dev_scores,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be copied, so the other process loads the same folder."""
        return _unpickled, (self._digest, *self._origin)


class FittedModel(TrainedStep):
    task: FittedTask

    def __init__(self, info: ModelInfo, task: FittedTask) -> None:
        super().__init__(info, task, "numpy")

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return self.task.apply(documents, lowest)


class Model(TrainedStep):
    task: Task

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
            raise InputError(tr("the batch size is {}", batch_size), "It must be at least 1.")
        super().__init__(info, task, backend)
        self._piece_map, self._run, self._batch_size = piece_map, run, batch_size
        size = piece_map.tokenizer.get_vocab_size()
        sample = map(piece_map.tokenizer.id_to_token, range(0, size, 1 + size // _SAMPLED_PIECES))
        self.scripts = scripts_read(filter(None, sample), info.units)
        scores = len(info.labels) + sum(info.further_arrays.values()) // _FURTHER_VALUES_TO_A_SCORE
        self._characters = min(_MOST_SCORES // scores, CHUNK_CHARACTERS)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        backend: str | None = None,
        batch_size: int = 32,
        **rules: Any,
    ) -> Model:
        """`rules` override the folder's `TextRules`."""
        folder = ModelFolder.open(path)
        task = task_of(folder)
        if folder.info.members:
            model: Model = Ensemble(folder.info, task, folder.members(), backend, batch_size, rules)
        else:
            backend, run = load_backend(folder, backend)
            model = cls(folder.info, task, folder.piece_map(**rules), run, batch_size, backend)
        model._note_origin(folder, batch_size, rules)
        return model

    def score_units(self, documents: Iterable[Document]) -> Iterator[list[UnitScores]]:
        """Lazily, a chunk of documents at a time."""
        for chunk in chunks(documents, self._characters):
            yield self._scored(list(map(self._split, chunk)))

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        def find(part: SplitDocument) -> Document:
            return self.task.annotate(self._scored([part]), lowest)[0]

        def is_long(document: Document) -> bool:
            return bool(self.types) and len(document.text) > self._characters

        scored = self.score_units(filterfalse(is_long, documents))
        short = (each for chunk in scored for each in self.task.annotate(chunk, lowest))
        return [
            find_in_parts(each, self._characters, self._split, find, self.task.may_overlap)
            if is_long(each)
            else next(short)
            for each in documents
        ]

    def _split(self, document: Document) -> SplitDocument:
        info = self.info
        return SplitDocument(
            document, self._piece_map, info.units, info.max_seq_length, info.thin_overlap
        )

    def _splits_of(self, others: Sequence[SplitDocument]) -> list[SplitDocument]:
        return [self._split(each.document) for each in others]

    def _scored(self, splits: Sequence[SplitDocument]) -> list[UnitScores]:
        arrays = document_arrays(splits, self._run, self.info.arrays, self._batch_size)
        return [UnitScores(each.document, each.units, own) for each, own in zip(splits, arrays)]

    def describe(self) -> dict[str, Any]:
        line_breaks, window = self._piece_map.rules.line_breaks, self.info.max_seq_length
        return {**super().describe(), "line_breaks": line_breaks, "max_seq_length": window}


class Ensemble(Model):
    """The members cut a text into the same units, and each into its own pieces and windows."""

    def __init__(
        self,
        info: ModelInfo,
        task: Task,
        folders: Sequence[ModelFolder],
        backend: str | None,
        batch_size: int,
        rules: Mapping[str, Any],
    ) -> None:
        rules = {**folders[0].text_rules().for_units(), **rules}
        self.members = [Model.load(each.path, backend, batch_size, **rules) for each in folders]
        first, backends = self.members[0], {each.backend for each in self.members}
        super().__init__(
            info, task, first._piece_map, first._run, batch_size, "+".join(sorted(backends))
        )
        self._asked_backend = backend
        self._blend = task.blend([each.task for each in self.members])
        self._first_alone = task.blend([first.task] * len(folders))
        self.least_doubt = float(task.state.get(LEAST_DOUBT, 0))

    def _note_origin(self, folder: ModelFolder, batch_size: int, rules: Mapping[str, Any]) -> None:
        super()._note_origin(folder, batch_size, rules)
        self._origin = (self._origin[0], self._asked_backend, *self._origin[2:])

    def _scored(self, splits: Sequence[SplitDocument]) -> list[UnitScores]:
        first, *others = self.members
        scored = first._scored(splits)
        if not self.least_doubt:
            return self._together(
                scored, [each._scored(each._splits_of(splits)) for each in others]
            )
        later = others[0]._splits_of(splits)
        for split, weighed in zip(later, doubts(first.task, scored, later)):
            split.read_only([window for doubt, window in weighed if doubt >= self.least_doubt])
        doubted = [at for at, split in enumerate(later) if split.prediction_windows]
        second = others[0]._scored([later[at] for at in doubted])
        result = [each._replace(arrays=self._first_alone([each.arrays] * 2)) for each in scored]
        for at, both in zip(doubted, self._together([scored[at] for at in doubted], [second])):
            for window in later[at].prediction_windows:
                rows = slice(window.kept.start, window.kept.stop)
                for name, values in result[at].arrays.items():
                    values[rows] = both.arrays[name][rows]
        return result

    def _together(
        self, first: Sequence[UnitScores], later: Sequence[Sequence[UnitScores]]
    ) -> list[UnitScores]:
        return [
            scored[0]._replace(arrays=self._blend([each.arrays for each in scored]))
            for scored in zip(first, *later)
        ]

    def window_doubts(self, documents: Iterable[Document]) -> Iterator[tuple[float, int]]:
        """The first member's doubt of each of the second's windows, and that window's pieces."""
        first, second = self.members
        for scored in first.score_units(documents):
            splits = [second._split(each.document) for each in scored]
            for weighed in doubts(first.task, scored, splits):
                yield from ((doubt, len(window.input_ids)) for doubt, window in weighed)


def load_model(
    path: str | os.PathLike[str], backend: str | None = None, batch_size: int = 32, **rules: Any
) -> TrainedStep:
    """A model of any task. One with no graph has no use for the other arguments."""
    folder = ModelFolder.open(path)
    info, kind = folder.info, find_task(str(folder.info.task))
    if not issubclass(kind, FittedTask):
        return Model.load(path, backend, batch_size, **rules)
    files = folder.verified(FITTED)
    try:
        model = FittedModel(info, kind.load(files, info.labels, info.state))
    except (*DAMAGE, OSError) as error:
        raise damaged_manifest(folder.path, error) from None
    model._note_origin(folder, batch_size, rules)
    return model


def _unpickled(*origin: Any) -> TrainedStep:
    return _load_once(os.getpid(), *origin)


@lru_cache(maxsize=4)
def _load_once(
    process: int, digest: str, path: Path, backend: str, batch: int, rules: Any
) -> TrainedStep:
    """A pool pickles with every job. A forked process cannot use its parent's sessions."""
    if ModelFolder.open(path).digest() != digest:
        cause = tr("this model has changed since it was loaded and pickled")
        raise InputError(cause, "Load it again.", path)
    return load_model(path, backend, batch, **dict(rules))
