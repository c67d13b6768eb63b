"""Atomic writes: a reader sees the old file or the new one, never a part."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator

from spanwise.errors import InputError

PARTIAL_SUFFIX = ".spanwise-partial"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path beside `path`, which takes its place if the block succeeds.

    The block may make a file there, or a folder if `path` does not exist yet.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        if path.is_file():
            scratch.touch(0o600)  # Until it takes the mode of the file that it replaces.
        yield scratch
        _flush_to_disk(scratch)
        if path.is_file():
            shutil.copymode(path, scratch)
        os.replace(scratch, path)
    finally:
        _remove(scratch)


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
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock(descriptor, folder, "--output_dir")
        remove_partial_writes(folder)
        yield
    finally:
        os.close(descriptor)


def lock(descriptor: int, path: Path, flag: str) -> None:
    """Holds until the descriptor is closed, or the process ends."""
    try:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        advice = f"Wait for it to end, or choose another {flag}."
        raise InputError("another process is writing to this", advice, path) from None
    except (ImportError, OSError):
        pass  # Windows, and some network file systems, cannot lock.


def remove_partial_writes(folder: Path, name: str | None = None) -> None:
    """Clears what a killed process left. The caller must be the only writer of those files."""
    pattern = f"{glob.escape(name[:40])}.{'?' * 8}" if name else "*"
    for scratch in folder.glob(f".{pattern}{PARTIAL_SUFFIX}"):
        _remove(scratch)


def _flush_to_disk(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
