"""The train, dev and test sets that the script's flags name, read through the task's processor."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from processors.examples import corpus_of
from processors.processor import DataProcessor, MissingSplit
from spanwise.errors import InputError
from spanwise.formats import Corpus, read_corpus
from spanwise.training.choices import read_options


class Splits:
    def __init__(self, flags: Any, tasks: Mapping[str, type[DataProcessor]]) -> None:
        if flags.task_name.lower() not in tasks:
            raise InputError(
                f"there is no task {flags.task_name!r}",
                f"Leave --task_name out, or choose from {', '.join(tasks)}.",
            )
        self._flags = flags
        self._task = tasks[flags.task_name.lower()]
        self._dev: Corpus | None = None

    def labels(self) -> list[str]:
        return self._processor().get_labels()

    def read(self, split: str, **options: Any) -> Corpus:
        processor, file = self._processor(**options), getattr(self._flags, f"{split}_file")
        if not file and not self._flags.data_dir:
            raise MissingSplit(split, None)
        path = Path(file or self._flags.data_dir).expanduser()
        if file:
            return corpus_of(processor.get_examples(path, split), path)
        return corpus_of(getattr(processor, f"get_{split}_examples")(str(path)), path)

    def dev(self, units: str, held_out: Path | None = None) -> Corpus | None:
        """The dev set that the flags name, read once; or else the one that training held out."""
        try:
            self._dev = self._dev or self.read("dev", units=units)
        except MissingSplit:
            return read_corpus(held_out) if held_out and held_out.exists() else None
        return self._dev

    def _processor(self, **options: Any) -> DataProcessor:
        processor = self._task()
        processor.options = read_options(self._flags, **options)
        return processor
