"""The train, dev and test sets that the settings name, read through their processor."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, Sequence

from processors.processor import DataProcessor, MissingSplit
from spanwise.corpus.loading import with_patient_ids
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, read_corpus
from spanwise.settings import Settings
from spanwise.text.document import Document
from spanwise.text.units import infer_units


class Splits:
    def __init__(
        self,
        settings: Settings,
        processors: Mapping[str, type[DataProcessor]],
        given: Mapping[str, Sequence[Document]] | None = None,
    ) -> None:
        """A split that is `given` is not read."""
        name = settings.data.task_name
        if name.lower() not in processors:
            advice = tr("Leave --task_name out, or choose from {}.", ", ".join(processors))
            raise InputError(tr("there is no task {!r}", name), advice)
        self.processor = processors[name.lower()]()
        self._settings, self._given = settings, given or {}
        self._dev: Corpus | None = None

    def read(self, split: str, units: str | None, **options: Any) -> Corpus:
        if split in self._given:
            documents, name = list(self._given[split]), Path(f"<{split}>")
            labelled = any(document.entities for document in documents)
            return Corpus(
                documents, name, "jsonl", labelled, None, units or infer_units(documents), []
            )
        data = self._settings.data
        file = getattr(data, f"{split}_file")
        if not file and not data.data_dir:
            raise MissingSplit(split, None)
        self.processor.options = replace(self._settings.reading, units=units, **options)
        corpus = self.processor.get_corpus(split, data.data_dir, file)
        return corpus if split == "test" else with_patient_ids(corpus, self.processor.options)

    def if_any(self, split: str) -> Corpus | None:
        try:
            return self.read(split, self._settings.data.units)
        except MissingSplit:
            return None

    def dev(self, units: str, held_out: Path | None = None) -> Corpus | None:
        """The dev set that the settings name, read once; or else the one that training held out."""
        try:
            self._dev = self._dev or self.read("dev", units)
        except MissingSplit:
            return read_corpus(held_out) if held_out and held_out.exists() else None
        return self._dev
