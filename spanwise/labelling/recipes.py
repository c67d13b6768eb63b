"""The flags that train on the labels: for the quick model, and for the final one."""

from __future__ import annotations

import math
import os
import shlex
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

from spanwise.formats import write_corpus
from spanwise.inference.chain import Chain
from spanwise.inference.tagger import Tagger
from spanwise.labelling.label_file import LabelFile
from spanwise.labelling.notes import Notes, key_of
from spanwise.scoring.agreement import by_teacher
from spanwise.steps import Step, chunks
from spanwise.text.document import Document
from spanwise.text.labelling import CHECKED
from spanwise.text.units import size_of
from spanwise.training.process import as_flags, run_recipe

_SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "train.sh"  # A wheel has none.
_LISTS = ("terms", "patterns")  # The steps that can teach at no cost.
_QUICK_TEXT, _FULL_TEXT = 80_000, 1_000_000  # Unlabelled characters.
_FEWEST_TAUGHT, _MOST_TRIED = 5, 200  # Unlabelled notes in which the lists find something.
_UNITS, _FEWEST_EPOCHS, _MOST_EPOCHS = 600_000, 3, 20  # The first is what a model reads in all.


class Recipes:
    def __init__(self, notes: Notes, file: LabelFile, chain: Chain, steps: Sequence[Step]) -> None:
        self._notes, self._file, self._encoding = notes, file, chain.encoding
        named = (str(name).partition(":") for name in chain.steps)
        self._teachers = [f"{kind}:{_absolute(rest)}" for kind, _, rest in named if kind in _LISTS]
        lists = [step for step in steps if step.describe()["kind"] in _LISTS]
        self._is_listed = lru_cache(None)(
            lambda key: bool(lists and Tagger(lists).apply([notes.given(key)])[0].entities)
        )
        # NOTES itself has the dev patients, and may need flags that training cannot give it.
        self._text = file.folder / "unlabelled.jsonl"
        self._in_text = list(map(key_of, self._write_text(self._text, _FULL_TEXT)))

    def auto_command(self) -> str:
        """Training takes the notes that were set aside as its dev set, and passes over drafts."""
        path = self._file.path.absolute()
        run = path.with_name(f"{path.stem}-model-{len(self._file.checked(False))}")
        flags = {"train_file": path, "output_dir": run, **self._further(self._text, self._in_text)}
        installed = ["run-sequence-labeling", "--flagfile=auto", "--do_train"]
        program = [str(_SCRIPT), "auto"] if _SCRIPT.exists() else installed
        return " ".join(map(shlex.quote, [*program, *as_flags(flags)]))

    def train_quickly(self, train: Sequence[Document], run: Path) -> None:
        path, size = run.with_name("quick.jsonl"), sum(size_of(each.text) for each in train)
        text = self._write_text(path, _QUICK_TEXT)
        further = self._further(path, list(map(key_of, text)))
        if further.get("teacher"):  # The checked notes are repeated, to weigh as much as the text.
            taught = sum(size_of(each.text) for each in text)
            size = taught + max(size, taught)
        flags = {
            **{"backbone": "word2vec", "bigrams": True, "head": "span", "dropout": 0.3},
            **{"head_learning_rate": 1e-2, "train_batch_size": 8, "export_formats": "onnx"},
            "num_train_epochs": max(min(math.ceil(_UNITS / size), _MOST_EPOCHS), _FEWEST_EPOCHS),
            **{"output_dir": run, **further},
        }
        # With such a dev set the last epoch is kept, so the true one owes nothing to a choice.
        sets = {"train": train, "dev": [by_teacher(max(train, key=lambda e: len(e.entities)))]}
        with run.with_name("training.log").open("wb") as log:
            run_recipe([*as_flags(flags), "--do_train"], sets, log)

    def _write_text(self, path: Path, characters: int) -> list[Document]:
        notes = self._notes
        keys = self._unchecked(key for key in notes.keys if key not in notes.dev)
        text = next(chunks(map(notes.bare, keys), characters), [])
        write_corpus(text, path, "jsonl")
        return text

    def _unchecked(self, keys: Iterable[str]) -> Iterator[str]:
        entries = self._file.entries
        return (key for key in keys if key not in entries or entries[key].status != CHECKED)

    def _further(self, text: Path, keys: Sequence[str]) -> dict[str, Any]:
        listed = filter(self._is_listed, islice(self._unchecked(keys), _MOST_TRIED))
        teaches = len(list(islice(listed, _FEWEST_TAUGHT))) == _FEWEST_TAUGHT
        taught = {"teacher": self._teachers, "encoding": self._encoding} if teaches else {}
        return {"unlabelled_file": text, **taught} if keys else {}


def _absolute(path: str) -> str:
    """A command may be pasted in any folder."""
    return os.path.join(os.getcwd(), os.path.expanduser(path))
