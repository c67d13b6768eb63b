"""Text in, facts out. Evaluation, the commands and the server all tag through this class."""

from __future__ import annotations

import hashlib
import json
import math
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence, Union

import numpy as np

from spanwise import __version__
from spanwise.collector import few_full_collections, no_collections
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.files import hidden_beside
from spanwise.formats import ReadOptions
from spanwise.inference.backends import runs_on_gpu
from spanwise.inference.chain import Chain, StepName
from spanwise.inference.checks import check_order, watched
from spanwise.inference.identifying import apply_joining, renamed
from spanwise.inference.model import TrainedStep
from spanwise.keywords import each_in_keywords, in_keywords
from spanwise.steps import Step, chunks
from spanwise.text.document import Document, PositionId
from spanwise.text.structure import shared_structures
from spanwise.text.units import infer_units_of_tokens, join_tokens

# Raw text, a list of tokens, a document, or a table's missing cell.
Input = Union[str, Sequence[str], Document, float, None]

_UNREACHED = Diagnostic(
    "precision_unreached",
    "no score gave a precision of {precision} on the dev set for {types}, so all of those are "
    "left out",
    "Lower --min_precision.",
)


class Tagger:
    """A chain of steps. Make one with `Tagger.load`. Threads may share it, and it pickles."""

    def __init__(
        self, steps: Sequence[Step], names: Sequence[StepName] = (), guess_codes: bool = False
    ) -> None:
        """Messages call the steps by their `names`, or else by their numbers."""
        self.steps = tuple(sorted(steps, key=lambda step: step.is_last))
        self.keeps_entities = steps[0].is_last or not steps[0].types  # Those of the input.
        self._guess_codes = guess_codes
        called = list(map(str, names)) or [tr("step {}", at + 1) for at in range(len(steps))]
        free = [name for name, step in zip(called, steps) if not step.is_last]
        self.needs = check_order(self.steps[: len(free)], free)
        self.model = next((step for step in steps if isinstance(step, TrainedStep)), None)
        self._joins = any(step.joins_identifiers for step in steps)
        self._is_new = True

    @classmethod
    def of(cls, chain: Chain) -> Tagger:
        return cls(chain.load_steps(), chain.steps, chain.guess_codes)

    @classmethod
    def load(
        cls,
        path: StepName,
        backend: str | None = None,
        *,
        batch_size: int = 32,
        then: Iterable[StepName] = (),
        line_breaks: str | None = None,
        guess_codes: bool = False,
        encoding: str | None = None,
        strict: bool = False,
        date_order: str | None = None,
    ) -> Tagger:
        """Loads a step: a model folder, its run folder, or one that needs no training.

        Those are `terms:FILE`, `patterns:FILE`, `llm:FILE`, `codes:FILE`,
        `rules:status[:FILE]`, `rules:values`, `rules:dates[:KEY]` and `rules:identifiers`.

        Args:
            backend: `onnx`, `onnx_int8` or `tensorflow`; by default int8 if it was as good on dev.
                `onnx_cuda` runs the `onnx` export on a GPU.
            batch_size: the most windows that are run at once.
            then: further steps. Each keeps what those before it found, and adds to it.
            line_breaks: `end` or `ignore`: whether one ends an entity. By default each model does
                as it learnt to, and term lists and the rules judge each one.
            guess_codes: give every mention its best code, however doubtful.
            encoding, strict: how the steps' lists are read.
            date_order: `dmy`, `mdy` or `ymd`: how 03/04/2019 is read.

        Raises:
            InputError: a step is missing, damaged, or from a newer Spanwise, or works on none of
                the entity types that the steps before it find.
        """
        chain = Chain.of(
            path,
            then,
            backend=backend,
            batch_size=batch_size,
            line_breaks=line_breaks,
            guess_codes=guess_codes,
            encoding=encoding,
            strict=strict,
            date_order=date_order,
        )
        with in_keywords():
            return cls.of(chain)

    @property
    def backend(self) -> str | None:
        """The first model's; None if no step is a model."""
        return self.model.backend if self.model else None

    @property
    def device(self) -> str:
        """`GPU` if any step runs on one, or else `CPU`."""
        backends = (getattr(step, "backend", "") for step in self.steps)
        return "GPU" if any(map(runs_on_gpu, backends)) else "CPU"

    @property
    def types(self) -> tuple[str, ...]:
        """The entity types that the steps can find."""
        types = {name for step in self.steps for name in step.types}
        return tuple(sorted(renamed(types) if self._joins else types))

    def describe(self) -> dict[str, Any]:
        """What `GET /model` tells: the first model's facts, and under `steps` each step's."""
        steps = [{**step.describe(), "types": list(step.types)} for step in self.steps]
        decisive = [__version__, steps, [step.works_on for step in self.steps], self._guess_codes]
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
        first = self.model.describe() if self.model else {}
        own = {"types": list(self.types), "device": self.device, "chain_digest": digest}
        return {**first, **own, "steps": steps}

    def tag(
        self,
        texts: Iterable[Input],
        *,
        min_score: float = 0.0,
        min_precision: float | None = None,
    ) -> list[Document]:
        """A document for each input, in order, with offsets into the text as given.

        Args:
            texts: each is a string of any length, a list of tokens, or a `Document`. A missing
                value, such as None or NaN, gives an empty document.
            min_score: leave out entities whose score is lower. A model that was trained with
                `--drop_doubtful` has a lowest score of its own, and the higher of the two counts.
            min_precision: leave out entities below the score at which the dev set had this
                precision.
        """
        with few_full_collections():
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
        if hasattr(texts, "columns"):
            raise InputError("expected texts, not a table", 'Give one column: tag(frame["note"]).')
        header = str(getattr(texts, "name", None) or "")  # A frame's column has one.
        documents = (self._as_document(item, index, header) for index, item in enumerate(texts))
        self._thresholds(min_score, min_precision)  # A wrong one is refused at once.
        notes = chunks(self.prepare(documents))
        tagged = (self.apply(chunk, min_score, min_precision) for chunk in notes)
        # A program may call this for each note, and is told about the chain itself only once.
        is_first, self._is_new = self._is_new, False
        told = each_in_keywords(self.watch(tagged, min_score, min_precision, is_first))
        return (document for chunk in told for document in chunk)

    def prepare(self, notes: Iterable[Document], order: str | None = None) -> Iterable[Document]:
        """What a job does to each whole input before `apply`. `order` is that of its dates."""
        for step in self.steps:
            notes = step.prepare(notes, order)
        return notes

    def apply(
        self, chunk: Sequence[Document], min_score: float = 0.0, min_precision: float | None = None
    ) -> list[Document]:
        """The work alone, for a job that spreads it over processes or threads, and `watch`es."""
        documents = list(chunk)
        if not self.keeps_entities:
            documents = [each.with_entities(()) if each.entities else each for each in documents]
        else:
            for step in self.steps:
                documents = list(map(step.reopen, documents))
        with shared_structures(), no_collections():
            for step, lowest in zip(self.steps, self._thresholds(min_score, min_precision)):
                apply = partial(apply_joining, step) if self._joins else step.apply
                documents = apply(documents, lowest)
        if self._guess_codes:  # Last of all, so that a later step that is sure comes first.
            from spanwise.rules.codes.coding import with_guesses

            documents = list(map(with_guesses, documents))
        return documents

    def watch(
        self,
        tagged: Iterable[list[Document]],
        min_score: float = 0.0,
        min_precision: float | None = None,
        is_first: bool = True,
    ) -> Iterator[list[Document]]:
        """Passes on a job's tagged chunks, and reports what is doubtful about them."""
        if is_first:
            report(*self.doubts(min_score, min_precision))
        try:
            yield from watched(tagged, self.needs, is_first)
        finally:
            report(*(each for step in self.steps for each in step.account()))

    @contextmanager
    def remembering(self, output: Path) -> Iterator[None]:
        """Until the block succeeds, answers that were paid for are kept beside `output`."""
        remote = [(at, step) for at, step in enumerate(self.steps, 1) if step.is_remote]
        paths = [hidden_beside(output, f".answers-{at}") for at, _ in remote]
        with ExitStack() as stack:
            for path, (_, step) in zip(paths, remote):
                stack.enter_context(step.remembering(path))
            yield
        for path in filter(Path.exists, paths):
            path.unlink()

    def doubts(self, min_score: float, min_precision: float | None) -> list[Diagnostic]:
        """Those that are known before any note is read."""
        thresholds = self.thresholds(min_score=min_score, min_precision=min_precision)
        types = ", ".join(sorted(name for name, score in thresholds.items() if math.isinf(score)))
        return [_UNREACHED.about(precision=min_precision or 0, types=types)] if types else []

    def reading(self, options: ReadOptions) -> ReadOptions:
        """How to read notes for this chain. Every record counts, even a blank one."""
        return replace(
            options, keep_blank=True, units=self.model.info.units if self.model else None
        )

    def thresholds(
        self, *, min_score: float = 0.0, min_precision: float | None = None
    ) -> dict[str, float]:
        """The lowest score kept for each type: infinite if dev never reached `min_precision`."""
        by_step = reversed(self._thresholds(min_score, min_precision))  # So that the first wins.
        return {name: score for lowest in by_step for name, score in lowest.items()}

    def _thresholds(self, min_score: float, min_precision: float | None) -> list[dict[str, float]]:
        for name, value in (("min_score", min_score), ("min_precision", min_precision)):
            if value is not None and not 0 <= value <= 1:
                raise InputError(tr("{} is {}", name, value), "Give a number from 0 to 1.")
        return [step.thresholds(min_score, min_precision) for step in self.steps]

    def _as_document(self, item: Any, index: int, header: str) -> Document:
        if isinstance(item, Document):
            return item
        if isinstance(item, str) or _is_missing(item):
            return Document(
                item if isinstance(item, str) else "", id=PositionId(index), header=header
            )
        is_list = isinstance(item, (list, tuple, np.ndarray))
        if not is_list or not all(isinstance(token, str) and token for token in item):
            raise InputError(
                tr("input {} is neither a string nor a list of tokens", index),
                "Give a string, a list of non-empty strings, or a Document.",
            )
        units = self.model.info.units if self.model else infer_units_of_tokens(item)
        text, tokens = join_tokens(item, units)
        return Document(text, id=PositionId(index), tokens=tokens)


def _is_missing(item: object) -> bool:
    pandas = sys.modules.get("pandas")  # Its own missing values exist only once it is imported.
    if pandas:
        return pandas.isna(item) is True
    return item is None or (isinstance(item, float) and item != item)
