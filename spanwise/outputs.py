"""The file or folder that a user names for a result, and what may be replaced there.

Only what Spanwise wrote, and nobody has edited, is replaced unasked. A hidden file beside the
result says what that is, by its checksums, and what made it.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

from spanwise import __version__
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.files import file_digest, hidden_beside, put_in_place, scratch_folder, write_json

STANDARD = Path("-")
# A shell may have pointed these at a file, which is then not ours to replace.
STANDARD_OUTPUT = (Path("/dev/stdout"), Path("/dev/fd/1"), Path("/proc/self/fd/1"))

_OR_OVERWRITE = tr("Name another destination, or replace it with --overwrite.")
_UNRECORDED = Diagnostic(
    "provenance", "what made this result could not be noted beside it: {cause}", "It is whole."
)


class Output:
    """Make it before the work, so that a wrong place is refused at once."""

    def __init__(
        self,
        path: Path,
        inputs: Iterable[Path] = (),
        overwrite: bool = False,
        is_folder: bool = False,
        is_recorded: bool = True,
    ) -> None:
        """`inputs` are the files and folders that the job reads. Nothing lets it replace those."""
        self.path, self.is_folder, self._is_recorded = path, is_folder, is_recorded
        self.facts: Mapping[str, Any] = {}  # What made it.
        self._place, self._overwrite = path.resolve(), overwrite
        if path.is_file() if is_folder else path.is_dir():
            found, needed = map(tr, ("file", "folder") if is_folder else ("folder", "file"))
            raise InputError(
                tr("this is a {}", found), tr("Name a {} as the destination.", needed), path
            )
        if self.is_stream:
            return
        mark = path.exists() and not overwrite and _mark(path)
        for source in filter(Path.exists, inputs):
            if self._would_harm(source):
                cause = tr("the result would overwrite the input, or be mixed with it")
                raise InputError(cause, "Name another destination.", path)
            if mark and mark in _recorded(source).get("notes", ()):
                cause = tr("the result would overwrite the notes that the input was made from")
                raise InputError(cause, _OR_OVERWRITE, path)
        places = [self._place] if is_folder else []
        folder = next(filter(Path.exists, [*places, *self._place.parents]))
        if not os.access(folder, os.W_OK):
            raise InputError("you may not write in this folder", "Name another one.", folder)
        if not is_folder and path.is_file() and path.stat().st_size:
            self._require_replaceable({self._place.name: self._place}, _recorded(self._place))

    @property
    def is_stream(self) -> bool:
        """A device or a pipe, which is written to and never replaced."""
        return self.path in STANDARD_OUTPUT or (self.path.exists() and is_pipe(self.path))

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yields the file or folder to write. No file takes its place until the block succeeds."""
        if self.is_stream:
            yield self.path
            return
        if self.is_folder:
            self._place.parent.mkdir(parents=True, exist_ok=True)
            self._place.mkdir(0o700, exist_ok=True)
        with scratch_folder(self._place / "files" if self.is_folder else self._place) as scratch:
            yield scratch if self.is_folder else scratch / self._place.name
            self._move_from(scratch)

    def _would_harm(self, source: Path) -> bool:
        source = source.resolve()
        # The formats that are folders have files with these suffixes.
        is_beside = self._place == source.parent and source.suffix.lower() in (".txt", ".ann")
        is_same = self._place.exists() and source.samefile(self._place)
        return is_beside or is_same or source in self._place.parents

    def _move_from(self, scratch: Path) -> None:
        folder = self._place if self.is_folder else self._place.parent
        if not self._is_recorded:
            for file in list(scratch.iterdir()):
                put_in_place(file, folder / file.name)
            return
        new = {file.name: file_digest(file) for file in scratch.iterdir()}
        old = {name: folder / name for name in new if (folder / name).exists()}
        earlier = _recorded(self._place)
        # An empty file holds nobody's work, but an emptied one among labels does.
        if self.is_folder or any(path.stat().st_size for path in old.values()):
            self._require_replaceable(old, earlier)
        digests = {**earlier.get("files", {}), **new}
        with suppress(OSError):  # So that a kill from here on leaves no file looking foreign.
            self._record(digests, replaced=self._digests(earlier))
        for name in new:
            put_in_place(scratch / name, folder / name)
        try:
            self._record(digests)
        except OSError as error:  # A folder's parent may be read-only.
            report(_UNRECORDED.about(cause=str(error.strerror)).at(self.path))

    def _record(self, digests: Mapping[str, str], **more: Any) -> None:
        own = {"sha256": None, "files": digests}
        checksums = own if self.is_folder else {"sha256": digests[self._place.name]}
        facts = {"spanwise": __version__, **checksums, **self.facts, **more}
        write_json(_provenance(self._place), facts)

    def _digests(self, recorded: Mapping[str, Any]) -> dict[str, str]:
        return recorded.get("files") or {self._place.name: recorded.get("sha256", "")}

    def _is_ours(self, file: Path, recorded: Mapping[str, Any]) -> bool:
        known = (self._digests(recorded), recorded.get("replaced", {}))
        return file.is_file() and file_digest(file) in [each.get(file.name) for each in known]

    def _require_replaceable(self, files: Mapping[str, Path], recorded: Mapping[str, Any]) -> None:
        for name, file in sorted(files.items()):
            if file.is_dir() or not (self._overwrite or self._is_ours(file, recorded)):
                raise InputError(
                    "the result would overwrite this file, which was edited or is not Spanwise's",
                    _OR_OVERWRITE,
                    self.path / name if self.is_folder else self.path,
                )


def remove_if_ours(path: Path) -> bool:
    """Removes an earlier result that no longer holds. Returns whether nothing is left there."""
    # Taking their scratch folders clears what a kill left in them.
    with suppress(InputError), scratch_folder(path.resolve()), scratch_folder(_provenance(path)):
        if path.is_file() and path.stat().st_size:
            Output(path)  # Refuses any other.
            _provenance(path).unlink()
            path.unlink()
    return not path.exists()


def is_pipe(path: Path) -> bool:
    return path == STANDARD or not (path.is_file() or path.is_dir())


def made_from(notes: Iterable[Path]) -> dict[str, list[str]]:
    """The fact that protects notes which Spanwise wrote, and so would otherwise replace unasked."""
    marks: set[str] = set()
    for path in notes:
        recorded = _recorded(path)
        if recorded:
            marks.update([_mark(path), *recorded.get("notes", ())])
    return {"notes": sorted(marks)} if marks else {}


def _mark(path: Path) -> str:
    """Stands for a path, which may name a patient."""
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _provenance(path: Path) -> Path:
    return hidden_beside(path.resolve(), ".provenance.json")


def _recorded(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_provenance(path).read_bytes()))
    return {}
