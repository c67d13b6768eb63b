"""What outlives a restart besides the labels: the types' order, the curve and the model's name."""

from __future__ import annotations

import json
import threading
from contextlib import suppress
from typing import Any

from spanwise.files import write_json
from spanwise.labelling.label_file import LabelFile


class Project:
    def __init__(self, file: LabelFile) -> None:
        self._path, self._lock = file.folder / "project.json", threading.Lock()
        unlearnt: dict[str, Any] = {"curve": [], "model": "", "chain": ""}
        self._facts = {"types": [], "relation_types": [], **unlearnt}
        with suppress(OSError, ValueError):  # It is not there yet. No label depends on it.
            self._facts.update(json.loads(self._path.read_bytes()))
        if not file.entries:  # The user has removed the file, to start again.
            self.update(**unlearnt)

    def __getitem__(self, name: str) -> Any:
        return self._facts[name]

    def update(self, **facts: Any) -> None:
        with self._lock:
            changed = {**self._facts, **facts}
            if changed != self._facts:
                write_json(self._path, changed)
                self._facts = changed

    def add(self, **names: list[str]) -> None:
        self.update(**{k: list(dict.fromkeys([*self[k], *new])) for k, new in names.items()})
