"""Codes as a task: its checks, its files and its scores. `linker.py` has the method."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from spanwise.console import say
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions
from spanwise.formats.lists.code_list import read_code_list
from spanwise.rules.codes.abbreviations import spelt_out
from spanwise.rules.codes.code_list import CodeList
from spanwise.rules.codes.coding import LONGEST_MENTION, Link, annotate, reopen_codes
from spanwise.settings import Settings
from spanwise.tasks.base import FittedTask
from spanwise.tasks.calibrated import Calibrated
from spanwise.tasks.codes.examples import Example, Examples
from spanwise.tasks.codes.linker import Coded, Linker, Weights, examples_of
from spanwise.text.document import Document, Span

_LIST, _EXAMPLES, _WEIGHTS = "codes.json", "examples.json", "weights.safetensors"
# The least scores at which a code is given: alone, and if an example or the list bears it out.
_SURE, _LIKELY = 0.9, 0.5


class Codes(Calibrated, FittedTask):
    """Its labels are the entity types that it codes."""

    name = "codes"
    labels_go = tr('in JSON Lines, give entities "codes": ["I21.9"]; or give PubTator')
    _linker: Linker
    _weights: Weights

    def __init__(
        self, labels: Sequence[str], code_list: CodeList, state: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(labels, state)
        self.works_on, self.code_list = tuple(labels), code_list
        self._known: dict[str, Link] = {}

    @staticmethod
    def answers(document: Document) -> list[Any]:
        return [(s.start, s.end, s.type, sorted(s.codes)) for s in document.entities if s.codes]

    @staticmethod
    def question(document: Document) -> Document:
        def bare(span: Span) -> Span:
            evidence = {key: value for key, value in span.evidence.items() if key != "codes"}
            return replace(span, codes=(), evidence=evidence)

        return document.with_facts(list(map(bare, document.entities)))

    @classmethod
    def for_corpus(cls, train: Corpus, settings: Settings) -> Codes:
        path = settings.data.code_file
        if not path:
            raise InputError("--learn=codes needs a code list", "Name one with --code_file.")
        options = ReadOptions(strict=settings.reading.strict, encoding=settings.reading.encoding)
        listed = CodeList(read_code_list(path, options))
        coded = [(each, span) for each in train.documents for span in each.entities if span.codes]
        missing = [
            (document, span, code)
            for document, span in coded
            for code in _apart(span, listed)
            if code not in listed.sizes
        ]
        for document, span, code in missing[:1]:
            others = len({each[-1] for each in missing}) - 1
            cause = tr(
                "the code {!r} of entity [{}, {}) is not in {}",
                code[:40],
                span.start,
                span.end,
                path,
            )
            raise document.error(
                cause + tr(", nor are {:,} others", others) * bool(others),
                "Correct it, or add it to the list. Codes are compared as text, zeros and all.",
            )
        entities = sum(len(each.entities) for each in train.documents)
        say(
            "The list has {:,} codes and {:,} names. Of "
            "{:,} entities, the {:,} that have codes are learnt from.",
            len(listed.sizes),
            len(listed.names),
            entities,
            len(coded),
        )
        return cls(sorted({span.type for _, span in coded}), listed)

    def identity(self) -> dict[str, Any]:
        return {"code_list_digest": self.code_list.digest()}

    def fit(self, documents: Sequence[Document], seed: int) -> int:
        coded = [list(self._coded(document)) for document in documents]
        counts = Counter(each for known in coded for each in dict.fromkeys(examples_of(known)))
        self._linker = Linker(self.code_list, Examples(counts))
        self._weights = self._linker.fit(coded, seed)
        return sum(map(np.count_nonzero, self._weights.to_arrays().values()))

    def _coded(self, document: Document) -> Iterator[Coded]:
        """An abbreviation is learnt as it is too, for the notes that do not define it."""
        for span, spelt in zip(document.entities, spelt_out(document)):
            if span.codes and len(spelt) <= LONGEST_MENTION:
                codes = tuple(sorted(set(_apart(span, self.code_list))))
                yield from (Coded(spelt, codes), Coded(span.text, codes))

    def save(self, folder: Path) -> None:
        examples = [[*each, count] for each, count in self._linker.examples.documents.items()]
        for name, rows in ((_LIST, self.code_list.entries), (_EXAMPLES, examples)):
            (folder / name).write_bytes(json.dumps(rows, ensure_ascii=False).encode())
        (folder / _WEIGHTS).write_bytes(save(self._weights.to_arrays()))

    @classmethod
    def load(cls, folder: Path, labels: Sequence[str], state: Mapping[str, Any]) -> Codes:
        entries, rows = (json.loads((folder / name).read_bytes()) for name in (_LIST, _EXAMPLES))
        task = cls(labels, CodeList(entries), state)
        examples = {Example(text, tuple(codes)): count for text, codes, count in rows}
        task._linker = Linker(task.code_list, Examples(examples))
        try:
            task._weights = Weights.from_arrays(load((folder / _WEIGHTS).read_bytes()))
        except SafetensorError as error:
            raise ValueError(error) from None
        return task

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return annotate(documents, self.code_list, self.works_on, self._link, lowest, self._known)

    def reopen(self, document: Document) -> Document:
        return reopen_codes(document, self.works_on)

    def _link(self, mentions: Sequence[str]) -> Iterator[Link]:
        calibrated = self._calibration.apply
        for mention, link in zip(mentions, self._linker.link(mentions, self._weights)):
            best, others = ([m._replace(score=calibrated(m.score)) for m in e] for e in link[:2])
            score = best[0].score if best and link.is_sure else 0
            # Dev has only listed codes. The network's own chance allows for a list that lacks one.
            is_sure = score >= _SURE and link.best[0].score >= _SURE
            is_sure = is_sure or (score >= _LIKELY and self._linker.is_borne_out(mention, best))
            yield Link(best, others, is_sure)


def _apart(span: Span, listed: CodeList) -> Iterator[str]:
    """Its codes, with joined ones split. A listed code stays whole, as `A01.0+K77.0*` may be."""
    for joined in span.codes:
        for code in [joined] if joined in listed.sizes else map(str.strip, joined.split("|")):
            yield from [code] if code in listed.sizes else map(str.strip, code.split("+"))
