"""Text in, entities out. Evaluation, the commands and the server all tag through this class."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Iterable, Iterator, Mapping, NamedTuple, Sequence, Union

import numpy as np

from spanwise.errors import InputError
from spanwise.inference.backends import Backend, load_backend
from spanwise.inference.emissions import document_emissions
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.tasks.entities.decoder import Decoder
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.units import join_tokens, to_characters
from spanwise.text.windows import SplitDocument

Input = Union[str, Sequence[str], Document]  # Raw text, a list of tokens, or a document.

# How much of a stream is held, and sorted by length, at a time.
_CHUNK_CHARACTERS = 50_000
_CHUNK_DOCUMENTS = 2_000


class Lattice(NamedTuple):
    """All that a model makes of a document."""

    document: Document
    units: list[Offsets]
    emissions: np.ndarray  # [units, labels]
    spans: list[Span]  # The best path's, over unit indices, with calibrated scores.
    decoder: Decoder

    def tagged(self, thresholds: Mapping[str, float] | None = None) -> Document:
        lowest = thresholds or {}
        kept = [span for span in self.spans if (span.score or 0.0) >= lowest.get(span.type, 0.0)]
        return self.document.with_entities(to_characters(kept, self.units))


class Tagger:
    """A loaded model. Make one with `Tagger.load`; it may be called from many threads at once."""

    def __init__(
        self,
        info: ModelInfo,
        piece_map: PieceMap,
        backend: Backend,
        backend_name: str = "tensorflow",
        batch_size: int = 32,
    ) -> None:
        if batch_size < 1:
            raise InputError(f"the batch size is {batch_size}", "It must be at least 1.")
        self._info = info
        self._piece_map = piece_map
        self._backend = backend
        self._backend_name = backend_name
        self._batch_size = batch_size
        self._decoder = info.decoder()
        self._types = tuple(LabelSet(info.labels).types)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], backend: str | None = None, *, batch_size: int = 32
    ) -> Tagger:
        """Loads a model folder, or the model of a run folder.

        Args:
            backend: `onnx`, `onnx_int8` or `tensorflow`; by default the first that is there.
            batch_size: the most windows that are run at once.

        Raises:
            InputError: the folder is missing, damaged, or from a newer Spanwise.
        """
        folder = ModelFolder.open(path)
        name, run = load_backend(folder, backend)
        return cls(folder.info, folder.piece_map(), run, name, batch_size)

    @property
    def backend(self) -> str:
        return self._backend_name

    @property
    def types(self) -> tuple[str, ...]:
        """The entity types that the model can find."""
        return self._types

    def tag(
        self,
        texts: Iterable[Input],
        *,
        min_score: float = 0.0,
        min_precision: float | None = None,
    ) -> list[Document]:
        """A document for each input, in order, with offsets into the text as given.

        Args:
            texts: each is a string of any length, a list of tokens, or a `Document`.
            min_score: leave out entities whose score is lower. A model that was trained with
                `--drop_doubtful` has a lowest score of its own, and the higher of the two counts.
            min_precision: leave out entities below the score at which the dev set had this
                precision.
        """
        return list(self.stream(texts, min_score=min_score, min_precision=min_precision))

    def stream(
        self,
        texts: Iterable[Input],
        *,
        min_score: float = 0.0,
        min_precision: float | None = None,
    ) -> Iterator[Document]:
        """Like `tag`, but reads and yields lazily, in bounded memory."""
        if isinstance(texts, (str, bytes, Document)):
            raise InputError("expected a list of texts, not a single one", "Write tag([text]).")
        thresholds = self.thresholds(min_score=min_score, min_precision=min_precision)
        documents = (self._as_document(item, index) for index, item in enumerate(texts))
        return (lattice.tagged(thresholds) for lattice in self._lattices(documents))

    def thresholds(
        self, *, min_score: float = 0.0, min_precision: float | None = None
    ) -> dict[str, float]:
        """The lowest score kept for each type: infinite if dev never reached `min_precision`."""
        for name, value in (("min_score", min_score), ("min_precision", min_precision)):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{name} is {value}", "Give a number from 0 to 1.")
        calibration, lowest = self._info.calibration, max(min_score, self._info.min_score)
        return {
            name: max(lowest, calibration.threshold(name, min_precision) if min_precision else 0)
            for name in self._types
        }

    def _as_document(self, item: Input, index: int) -> Document:
        if isinstance(item, Document):
            return item
        if isinstance(item, str):
            return Document(item, id=str(index))
        is_list = isinstance(item, (list, tuple, np.ndarray))
        if not is_list or not all(isinstance(token, str) and token for token in item):
            raise InputError(
                f"input {index} is neither a string nor a list of tokens",
                "Give a string, a list of non-empty strings, or a Document.",
            )
        text, tokens = join_tokens(item, self._info.units)
        return Document(text, id=str(index), tokens=tokens)

    def _emissions(
        self, documents: Sequence[Document]
    ) -> tuple[list[SplitDocument], list[np.ndarray]]:
        info = self._info
        splits = [
            SplitDocument(document, self._piece_map, info.units, info.max_seq_length)
            for document in documents
        ]
        return splits, document_emissions(splits, self._backend, len(info.labels), self._batch_size)

    def _lattices(self, documents: Iterable[Document]) -> Iterator[Lattice]:
        for chunk in chunks(documents, _CHUNK_CHARACTERS):
            splits, emissions = self._emissions(chunk)
            for split, scores, spans in zip(splits, emissions, self._decoder.decode(emissions)):
                calibrate = self._info.calibration.apply
                spans = [replace(span, score=calibrate(span.score or 0.0)) for span in spans]
                yield Lattice(split.document, split.units, scores, spans, self._decoder)


def chunks(documents: Iterable[Document], enough_characters: int) -> Iterator[list[Document]]:
    chunk: list[Document] = []
    characters = 0
    for document in documents:
        chunk.append(document)
        characters += len(document.text)
        if characters >= enough_characters or len(chunk) >= _CHUNK_DOCUMENTS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
