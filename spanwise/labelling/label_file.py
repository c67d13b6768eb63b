"""The output file. It is whole at every moment, and a change is on the disk when `put` returns."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager
from pathlib import Path
from typing import Iterable, Iterator, Mapping

from spanwise.errors import InputError, tr
from spanwise.files import atomic_path, hidden_beside, lock
from spanwise.formats.io.json_values import to_json
from spanwise.labelling.labels import Entry
from spanwise.labelling.notes import key_of
from spanwise.labelling.refused import Refused
from spanwise.outputs import Output
from spanwise.text.document import Document
from spanwise.text.labelling import CHECKED


class LabelFile:
    """One thread at a time may `put`. Any may read `entries`, which is replaced and not changed."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder, self._place = path, folder, path.resolve()
        self.entries: Mapping[str, Entry] = {}  # The latest last.
        self._lines: dict[str, bytes] = {}
        self._stamp = self._present_stamp()
        if self._stamp:
            self.entries = self._read()

    def checked(self, is_dev: bool) -> list[Document]:
        entries = self.entries.values()
        return [e.document for e in entries if e.status == CHECKED and e.is_dev == is_dev]

    def put(self, changed: Mapping[str, Entry]) -> None:
        is_touched = self._present_stamp() not in (self._stamp, None)
        if is_touched and self._place.read_bytes() != b"".join(self._lines.values()):
            message = tr("another program has changed {}. Start the command again.", str(self.path))
            raise Refused("file_changed", message)
        entries, lines = dict(self.entries), dict(self._lines)
        for key, entry in changed.items():
            entries.pop(key, None)
            lines.pop(key, None)
            entries[key], lines[key] = entry, f"{to_json(entry.to_record())}\n".encode()
        with writing():
            with atomic_path(self._place) as scratch:
                scratch.write_bytes(b"".join(lines.values()))
            self.entries, self._lines, self._stamp = entries, lines, self._present_stamp()
            if os.name == "posix":  # Or a power cut could undo the renaming.
                with _opened(self._place.parent, os.O_RDONLY) as folder:
                    os.fsync(folder)

    def _present_stamp(self) -> tuple[int, int] | None:
        facts = self._place.stat() if self._place.exists() else None
        return facts and (facts.st_size, facts.st_mtime_ns)

    def _read(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for number, line in enumerate(self._place.read_bytes().splitlines(), 1):
            try:
                text = line.decode("utf-8-sig").strip()
                if not text:
                    continue
                entry = Entry.from_record(json.loads(text))
                key = key_of(entry.document)
            except (ValueError, LookupError, TypeError, AttributeError):
                cause = tr("`spanwise label` did not write this line, so the file is left alone")
                advice = tr(
                    "Name another --output. To correct this file's labels, give it as NOTES."
                )
                advice = tr("Mend the line, or remove it.") if entries else advice
                raise InputError(cause, advice, self.path, number) from None
            if key in entries:
                cause = tr("an earlier line has the same note")
                raise InputError(cause, "Remove one of the two.", self.path, number)
            entries[key], self._lines[key] = entry, f"{text}\n".encode()
        return entries


@contextmanager
def held(path: Path, inputs: Iterable[Path]) -> Iterator[LabelFile]:
    """Keeps other processes away from the file, and from its hidden folder of models."""
    if path.suffix.lower() != ".jsonl" or Output(path, inputs, overwrite=True).is_stream:
        raise InputError("the labels need a JSON Lines file", "End its name in .jsonl.", path)
    folder = hidden_beside(path.resolve(), ".labelling")
    if not folder.exists():
        LabelFile(path, folder)  # Someone else's file is refused before anything is put beside it.
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with _opened(folder / "lock", os.O_RDWR | os.O_CREAT) as descriptor:
        lock(descriptor, path, "--output")
        yield LabelFile(path, folder)


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        raise Refused("not_saved", tr("this was not saved: {}", cause), cause=cause) from None


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
