"""`llm:FILE`: asks about each window of each note, side by side, and places what comes back."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections import Counter, deque
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterator, Mapping, Sequence

from spanwise.diagnostics import Diagnostic, DiagnosticLog, Place, report
from spanwise.errors import InputError, RunError, tr
from spanwise.formats import ReadOptions, read_corpus
from spanwise.rules.llm.asking import Asker, NoAnswerError
from spanwise.rules.llm.connection import Server
from spanwise.rules.llm.prompts import Prompts, tokens_in, windows
from spanwise.rules.llm.settings import examples_of, read_settings
from spanwise.steps import Step
from spanwise.text.document import Document, Span
from spanwise.text.placing import Mention, place
from spanwise.text.structure import structure_of
from spanwise.text.units import clear_of

# Of the context, the prompt has a half, a window a sixth, and an example's text a sixteenth.
_PROMPT, _WINDOW, _EXAMPLE = 2, 6, 16
_SPENT = Diagnostic(
    "llm_spent",
    "{requests:,} requests to the language model took {prompt:,} prompt tokens and {reply:,} reply "
    "tokens, with {retries:,} retries and {unplaced:,} unplaced mentions",
    informative=True,
)
_UNPLACED = Diagnostic(
    "llm_unplaced",
    "a mention from the language model is not in its note, and was left out",
    "",
    True,
)
_UNKNOWN_TYPE = Diagnostic(
    "llm_type", "a mention from the language model has an unknown type, and was left out", "", True
)


class LanguageModelStep(Step):
    is_remote = True

    def __init__(self, path: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        file, self._line_breaks = Path(path).expanduser(), line_breaks
        self._settings = settings = read_settings(file, options)
        self._server = Server(settings, str(file))
        self.types = tuple(sorted(settings.types))
        examples = [e for each in examples_of(file, settings) for e in self._read(each, options)]
        self._prompts = Prompts(settings.types, examples, settings.context // _EXAMPLE)
        needed = 3 * tokens_in(self._prompts.task)  # What the window leaves of the prompt's half.
        if needed > settings.context:
            advice = tr(
                'Shorten them, or give the server and "context" {:,} tokens or more.', needed
            )
            raise InputError("the types' descriptions leave no room for a note", advice, file)
        decisive = [settings.model, self._prompts.task, self._prompts.examples, settings.request]
        self._digest = _digest(decisive)
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: each
            for name, each in vars(self).items()
            if name not in ("_lock", "_slots", "_file")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock, self._slots = threading.Lock(), threading.Semaphore(self._settings.parallel)
        self._refused: set[str] = set()
        self._spent: Counter[str] = Counter()
        self._log = DiagnosticLog()
        self._kept: dict[str, list[Any]] = {}
        self._file: IO[bytes] | None = None

    def describe(self) -> dict[str, Any]:
        digest = _digest([self._digest, self._settings.context, self._line_breaks])
        return {"kind": "llm", "model": self._settings.model, "digest": digest}

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        tokens = self._settings.context // _WINDOW
        parts = [list(windows(structure_of(each, self._line_breaks), tokens)) for each in documents]
        asked: dict[str, Document] = {}
        for document, places in zip(documents, parts):
            for start, end in places:
                asked.setdefault(document.text[start:end], document)
        answers, tagged = self._answers(asked), []
        for document, places in zip(documents, parts):
            spans = (
                Span(start + first, start + last, name)
                for start, end in places
                for first, last, name in answers[document.text[start:end]]
            )
            found = clear_of(document.entities, spans)
            tagged.append(document.with_entities([*document.entities, *found]))
        return tagged

    def account(self) -> list[Diagnostic]:
        with self._lock:
            spent, log, self._spent, self._log = self._spent, self._log, Counter(), DiagnosticLog()
        names = ("requests", "prompt", "reply", "retries", "unplaced")
        return [*log.gathered(), _SPENT.about(**{name: spent[name] for name in names})]

    @contextmanager
    def remembering(self, path: Path) -> Iterator[None]:
        """The file has each window's digest and offsets, and no text."""
        with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "a+b", 0) as file:
            file.seek(0)
            for line in file.read().splitlines():
                with suppress(ValueError, TypeError):  # A kill may have torn one.
                    self._kept.update(json.loads(line))
            self._file = file
            try:
                yield
            finally:
                self._kept, self._file = {}, None
                if not file.tell():
                    path.unlink()

    def _read(self, path: Path, options: ReadOptions) -> list[Document]:
        corpus = read_corpus(path, ReadOptions(encoding=options.encoding, place_mentions=True))
        report(*(each for each in corpus.diagnostics if not each.informative))
        if not any(span.type in self.types for each in corpus.documents for span in each.entities):
            cause = tr("the examples have no entity of the types {}", ", ".join(self.types))
            raise InputError(cause, "Label some, with the types spelt the same.", path)
        return corpus.documents

    def _answers(self, asked: Mapping[str, Document]) -> dict[str, list[Any]]:
        """After a failure, the requests under way still end, so that their answers are kept."""
        waiting, stop = deque(asked.items()), threading.Event()
        answers: dict[str, list[Any]] = {}
        failures: list[Exception] = []

        def work() -> None:
            with suppress(IndexError):  # Nothing is waiting.
                while not stop.is_set():
                    text, document = waiting.popleft()
                    try:
                        answers[text] = self._answer(text, document, stop)
                    except Exception as error:
                        failures.append(error)
                        stop.set()

        # A pool's threads would hold up Ctrl-C until their requests had ended.
        count = min(self._settings.parallel, len(asked))
        threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            stop.set()
        if failures:
            raise failures[0]
        return answers

    def _answer(self, text: str, document: Document, stop: threading.Event) -> list[Any]:
        """The start, end and type of each entity in a window."""
        key = _digest([self._digest, text])
        if key in self._kept:
            return self._kept[key]
        asker = Asker(self._settings, self._server, self._prompts, self._refused, stop)
        try:
            with self._slots:
                mentions = asker.mentions(text, self._settings.context // _PROMPT)
        except NoAnswerError as error:
            where = str(Place(document.path, document.line)) or tr("record {}", document.id)
            raise RunError(
                "{}: the language model at {} gave no answer for this note: "
                "{}. With --resume, a job keeps the answers that it has.",
                where,
                self._server.name,
                error,
            ) from None
        finally:
            with self._lock:
                self._spent.update(asker.spent)
        answer = self._placed(text, mentions, document)
        with self._lock:
            if self._file:
                self._file.write(b"\n" + json.dumps({key: answer}).encode())
        return answer

    def _placed(self, text: str, given: Sequence[Mention], document: Document) -> list[Any]:
        names = {**{name.casefold(): name for name in self.types}, **{n: n for n in self.types}}
        typed = (
            (each.text, names.get(each.type) or names.get(each.type.casefold())) for each in given
        )
        mentions = [Mention(string, name) for string, name in typed if name]
        placings = place(text, mentions)
        unplaced = sum(each.place is None for each in placings)
        with self._lock:
            self._spent["unplaced"] += unplaced
            for fault in [_UNPLACED] * unplaced + [_UNKNOWN_TYPE] * (len(given) - len(mentions)):
                self._log.add(fault, document.path, document.line)
        pairs = zip(mentions, placings)
        return sorted({(*at, m.type) for m, p in pairs for at in (p.place, *p.further) if at})


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
