"""Reads a data folder into examples, and names the labels."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Iterator, Sequence

from processors.examples import InputExample
from spanwise.console import say
from spanwise.errors import InputError
from spanwise.formats import Corpus, ReadOptions, find_split, read_corpus
from spanwise.text.document import Document
from spanwise.text.labels import MARKERS, LabelSet
from spanwise.text.schemes import TagStyle

CLINICAL_LABELS = (
    "TREATMENT-I",
    "TREATMENT-B",
    "BODY-B",
    "BODY-I",
    "SIGNS-I",
    "SIGNS-B",
    "CHECK-B",
    "CHECK-I",
    "DISEASE-I",
    "DISEASE-B",
    "O",
    *MARKERS,
)


class DataProcessor(ABC):
    """What a task provides."""

    @abstractmethod
    def get_train_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]: ...

    @abstractmethod
    def get_dev_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]: ...

    @abstractmethod
    def get_test_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]: ...

    @abstractmethod
    def get_labels(self) -> list[str]: ...


class Sequence_Labeling_Processor(DataProcessor):
    """Reads `token_data.txt` / `label_data.txt`, or a corpus in any other known format."""

    def __init__(self, options: ReadOptions | None = None) -> None:
        self._options = options or ReadOptions()

    def get_examples(
        self, data_dir: str | os.PathLike[str], set_type: str | None = None
    ) -> list[InputExample]:
        """The examples of one split's folder or file. Their ids count from `<set_type>-0`."""
        corpus = self.read(data_dir)
        name = set_type or Path(data_dir).stem
        style = (corpus.style or TagStyle()) if corpus.labelled else None
        return list(self.create_examples(corpus.documents, name, corpus.units, style))

    def get_train_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(self.locate(data_dir, "train"), "train")

    def get_dev_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(self.locate(data_dir, "dev"), "dev")

    def get_test_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(self.locate(data_dir, "test"), "test")

    def get_labels(
        self,
        types: Sequence[str] | None = None,
        scheme: str = "bio",
        style: TagStyle | None = None,
    ) -> list[str]:
        """The 14 clinical labels in id order or, for a corpus with other types, that corpus's."""
        clinical = LabelSet(CLINICAL_LABELS)
        if types is None or (sorted(types) == clinical.types and scheme == clinical.scheme):
            return list(CLINICAL_LABELS)
        return LabelSet.for_types(types, scheme, style or TagStyle()).names

    def read(self, path: str | os.PathLike[str]) -> Corpus:
        """Reads a corpus, and reports every guess and repair that it took."""
        corpus = read_corpus(Path(path), self._options)
        for note in corpus.notes:
            say(f"{note.level}: {note}")
        return corpus

    @staticmethod
    def create_examples(
        documents: Sequence[Document], set_type: str, unit_kind: str, style: TagStyle | None
    ) -> Iterator[InputExample]:
        for index, document in enumerate(documents):
            yield InputExample.from_document(f"{set_type}-{index}", document, unit_kind, style)

    @staticmethod
    def locate(data_dir: str | os.PathLike[str], split: str) -> Path:
        """The folder or file of a split."""
        path = find_split(Path(data_dir), split)
        if path is None:
            raise InputError(
                f"there is no {split} set here",
                f"Add {split}/token_data.txt and {split}/label_data.txt, or give --{split}_file.",
                data_dir,
            )
        return path
