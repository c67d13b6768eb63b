"""Reads a data folder into examples, and names the labels."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from pathlib import Path

from processors.examples import InputExample, corpus_of
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, find_split, read_reporting
from spanwise.text.labels import MARKERS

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


class MissingSplit(InputError):
    """Raised by a processor whose data folder has no such set. Training can do without `dev`."""

    def __init__(self, split: str, data_dir: str | os.PathLike[str] | None) -> None:
        super().__init__(
            tr("there is no {} set", split),
            tr(
                "Give --{}_file, or a --data_dir that holds {}/token_data.txt or a file "
                "such as {}.tsv.",
                split,
                split,
                split,
            ),
            data_dir,
        )


class DataProcessor(ABC):
    """What a task provides. List a subclass in the script's `PROCESSORS` to train with it."""

    options = ReadOptions()  # The script sets this from its flags.

    @abstractmethod
    def get_train_examples(self, data_dir: str) -> list[InputExample]: ...

    @abstractmethod
    def get_dev_examples(self, data_dir: str) -> list[InputExample]: ...

    @abstractmethod
    def get_test_examples(self, data_dir: str) -> list[InputExample]: ...

    @abstractmethod
    def get_labels(self) -> list[str]:
        """The labels in id order. A corpus with other types gets labels of its own instead."""

    def get_examples(
        self, data_dir: str | os.PathLike[str], set_type: str | None = None
    ) -> list[InputExample]:
        """The examples of one split's folder or file. Their ids count from `<set_type>-0`."""
        corpus = read_reporting(Path(data_dir), self.options)
        return [
            InputExample.from_document(f"{set_type or Path(data_dir).stem}-{index}", each, corpus)
            for index, each in enumerate(corpus.documents)
        ]

    def get_corpus(self, split: str, data_dir: Path | None, file: Path | None) -> Corpus:
        """What the script trains on, scores or tags: `file`, or else that split of `data_dir`."""
        if file:
            return corpus_of(self.get_examples(file, split), file)
        examples = getattr(self, f"get_{split}_examples")(str(data_dir))
        return corpus_of(examples, Path(data_dir or ""))


class Sequence_Labeling_Processor(DataProcessor):
    """Reads `token_data.txt` / `label_data.txt`, or a corpus in any other known format."""

    def get_train_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(_find(data_dir, "train"), "train")

    def get_dev_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(_find(data_dir, "dev"), "dev")

    def get_test_examples(self, data_dir: str | os.PathLike[str]) -> list[InputExample]:
        return self.get_examples(_find(data_dir, "test"), "test")

    def get_labels(self) -> list[str]:
        return list(CLINICAL_LABELS)

    def get_corpus(self, split: str, data_dir: Path | None, file: Path | None) -> Corpus:
        """The files' own documents. A subclass may change the examples, so it goes by those."""
        if type(self) is not Sequence_Labeling_Processor:
            return super().get_corpus(split, data_dir, file)
        return read_reporting(file or _find(data_dir or "", split), self.options)


def _find(data_dir: str | os.PathLike[str], split: str) -> Path:
    path = find_split(Path(data_dir), split)
    if path is None:
        raise MissingSplit(split, data_dir)
    return path
