"""Atomic writes: a reader sees the old file or the new one, never a part."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from spanwise.errors import InputError, tr

PARTIAL_SUFFIX = ".spanwise-partial"
_MOST_NAME_BYTES = 120  # Leaves room for a suffix, even on an encrypted file system.


def hidden_beside(path: Path, suffix: str) -> Path:
    """The place of a file that belongs to `path`. A reader of the folder passes over it."""
    name, raw = path.name, os.fsencode(path.name)
    if len(raw) > _MOST_NAME_BYTES:
        name = f"{name[:25]}.{zlib.crc32(raw):08x}"
    return path.parent / f".{name}{suffix}"


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """A private folder beside `path`, for one writer at a time. It is gone after the block.

    Its name follows from `path`, so the next writer finds and removes what a killed one left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = hidden_beside(path, PARTIAL_SUFFIX)
    if folder.exists():
        with _locked(folder, path, "--output"):
            shutil.rmtree(folder)
    folder.mkdir(0o700)
    with _locked(folder, path, "--output"):
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


@contextmanager
def atomic_path(path: Path, private: bool = True) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` if the block succeeds.

    The block may make a file there, or a folder if `path` does not exist yet. It is its owner's
    alone, unless it is not `private`: a model, for one, is often served by another user.
    """
    with scratch_folder(path) as folder:
        scratch = folder / path.name
        yield scratch
        if not private:
            _share(scratch, folder / f"{PARTIAL_SUFFIX}.mode")
        put_in_place(scratch, path, private)


def put_in_place(scratch: Path, path: Path, private: bool = True) -> None:
    """A file that is replaced keeps its mode, which its owner may have chosen."""
    for file in _files_of(scratch):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
    if path.is_file():
        shutil.copymode(path, scratch)
    elif private:
        scratch.chmod(0o700 if scratch.is_dir() else 0o600)
    os.replace(scratch, path)


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8, with line ends exactly as given."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode("utf-8"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for block in iter(lambda: stream.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def read_ledger(path: Path) -> list[str]:
    """The digests by which a writer knows its own files; none if it has kept no list."""
    return path.read_text(errors="replace").split() if path.is_file() else []


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keeps other writers out of a folder, and clears up after one that was killed."""
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder, folder, "--output_dir"):
        remove_partial_writes(folder)
        yield


def lock(descriptor: int, path: Path, flag: str) -> None:
    """Holds until the descriptor is closed, or the process ends."""
    try:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        advice = tr("Wait for it to end, or choose another {}.", tr(flag))
        raise InputError("another process is writing to this", advice, path) from None
    except (ImportError, OSError):
        pass  # Windows, and some network file systems, cannot lock.


def remove_partial_writes(folder: Path) -> None:
    """Clears what a killed process left. The caller must be the folder's only writer."""
    for scratch in folder.glob(f".*{PARTIAL_SUFFIX}"):
        if scratch.is_dir():
            shutil.rmtree(scratch)
        else:
            scratch.unlink()


@contextmanager
def _locked(folder: Path, path: Path, flag: str) -> Iterator[None]:
    if os.name == "nt":  # It cannot open a folder.
        yield
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock(descriptor, path, flag)
        yield
    finally:
        os.close(descriptor)


def _share(path: Path, probe: Path) -> None:
    """Gives each file the mode of a new one. Asking for the umask would change it meanwhile."""
    probe.touch()
    for file in _files_of(path):
        shutil.copymode(probe, file)


def _files_of(path: Path) -> Iterator[Path]:
    return filter(Path.is_file, path.rglob("*") if path.is_dir() else [path])
