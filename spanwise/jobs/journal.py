"""A tagging job's records so far, from which its output is written once all are there.

Without --resume the file has no name, so no kill can leave patients' text behind.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Iterable, Iterator, Mapping

from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.files import file_digest, hidden_beside, lock
from spanwise.formats.io.folders import list_files
from spanwise.formats.io.json_values import to_json
from spanwise.outputs import Output
from spanwise.text.document import Document

_OPENING = b'{"spanwise_journal": 1, '
_LEFT = Diagnostic(
    "journal_left", "this holds a stopped job's records", "Go on with --resume, or delete it."
)
_RESUMED = Diagnostic("resumed", "Resuming after {records:,} records", informative=True)
_KEPT = Diagnostic(
    "journal_kept", "{records:,} records are kept in {journal}", "--resume goes on there.", True
)


class Journal:
    """A line that says which job it is, and then a JSON record a line."""

    def __init__(self, file: IO[bytes], path: Path, job: Mapping[str, Any]) -> None:
        self._file, self.count = file, 0
        header = _OPENING + json.dumps(job, default=str).encode()[1:] + b"\n"
        first = file.readline()
        if not first.startswith(_OPENING[: len(first)]):
            raise InputError("this is not a journal of Spanwise's", "Move it away.", path)
        if first.endswith(b"\n") and first != header:
            raise _changed(first, header, path)
        self._start = end = len(header)
        with suppress(ValueError):  # A kill or a power cut may have torn the last records.
            for line in iter(file.readline, b""):
                json.loads(line[:-1])
                self.count, end = self.count + 1, end + len(line)
        file.seek(0)
        file.write(header)
        file.truncate(end)
        file.seek(end)

    def add(self, documents: Iterable[Document], with_places: bool) -> None:
        """A writer other than JSON Lines names the input's file and line in its warnings."""
        for document in documents:
            place = {"place": [document.path, document.line]} if with_places else {}
            self._file.write(f"{to_json({**document.to_record(), **place})}\n".encode())
            self.count += 1
        self._file.flush()

    def documents(self) -> Iterator[Document]:
        self._file.seek(self._start)
        for record in map(json.loads, self._file):
            yield Document.from_record(record, *record["place"])

    def copy_to(self, output: Output) -> None:
        self._file.seek(self._start)
        with output.staging() as scratch, scratch.open("wb") as stream:
            shutil.copyfileobj(self._file, stream)


@contextmanager
def open_journal(output: Path, job: Mapping[str, Any], resume: bool) -> Iterator[Journal]:
    """With `resume`, the journal lies beside `output` until the block succeeds."""
    place = output.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    path = hidden_beside(place, ".journal")
    if not resume:
        if path.exists():
            report(_LEFT.at(path))
        with tempfile.TemporaryFile(dir=place.parent) as file:
            yield Journal(file, path, job)
        return
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        lock(file.fileno(), output, "--output")
        journal = Journal(file, path, job)
        if journal.count:
            report(_RESUMED.about(records=journal.count))
        try:
            yield journal
        except BaseException:
            if journal.count:
                report(_KEPT.about(records=journal.count, journal=str(path)))
            else:
                path.unlink()
            raise
    path.unlink()


def digest_inputs(paths: Iterable[Path]) -> str:
    """A file's folder is not read, but brat's and the paired format's partner files are."""
    digest = hashlib.sha256()
    for path in paths:
        for file in list_files(path) if path.is_dir() else _with_partners(path):
            name = os.path.relpath(file, path.parent)
            digest.update(json.dumps([name, file_digest(file)]).encode())
    return digest.hexdigest()


def _with_partners(path: Path) -> list[Path]:
    partners = (path.with_suffix(".txt"), path.with_name("token_data.txt"))
    is_labels = path.suffix.lower() == ".ann" or path.name == "label_data.txt"
    return [path, *(each for each in partners if is_labels and each.is_file())]


def _changed(earlier: bytes, current: bytes, path: Path) -> InputError:
    ours = json.loads(current)
    with suppress(ValueError):
        ours = {key: value for key, value in ours.items() if json.loads(earlier).get(key) != value}
    cause = tr("the {} changed since this job was stopped", tr(" and the ").join(map(tr, ours)))
    return InputError(cause, "Undo that, or delete this file to start again.", path)
