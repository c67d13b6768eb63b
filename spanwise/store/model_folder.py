"""The model folder: everything that tagging needs, listed and checksummed in one manifest."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Iterable, Iterator

import numpy as np
from tokenizers import Tokenizer

from spanwise.errors import InputError
from spanwise.files import atomic_path, file_digest, write_json
from spanwise.scoring.calibration import Calibration
from spanwise.tasks.entities.decoder import Decoder
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.schemes import SCHEMES, TagStyle
from spanwise.text.terms import Terms
from spanwise.text.units import UNIT_KINDS
from spanwise.text.windows import MIN_SEQ_LENGTH

FORMAT_VERSION = 2
MANIFEST = "spanwise.json"
TOKENIZER = "tokenizer.json"
TERMS = "terms.json"
SAVED_MODEL = "saved_model"
WEIGHTS = f"{SAVED_MODEL}/variables/variables"  # A TensorFlow checkpoint's prefix.

_COPY_AGAIN = "Copy the whole model folder again from where it was trained."


@dataclass(frozen=True)
class ModelInfo:
    """What the manifest says of a model."""

    labels: list[str]
    tag_style: TagStyle  # How the training corpus spelled its tags.
    units: str
    max_seq_length: int
    do_lower_case: bool
    backbone: dict[str, Any]  # A `BertConfig`'s fields.
    head: dict[str, Any]  # A `HeadConfig`'s fields.
    parameters: int = 0
    step: int = 0
    training: dict[str, Any] = field(default_factory=dict)
    dev_scores: dict[str, Any] = field(default_factory=dict)
    transitions: list[list[float]] | None = None  # A CRF's, [from, to].
    calibration: Calibration = field(default_factory=Calibration)
    min_score: float = 0.0  # Entities with a lower one are left out.

    @property
    def has_terms(self) -> bool:
        return bool(self.backbone.get("term_marks"))

    def decoder(self) -> Decoder:
        transitions = None if self.transitions is None else np.array(self.transitions)
        return Decoder(LabelSet(self.labels), transitions)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    info: ModelInfo
    files: dict[str, str]  # The SHA-256 of each file that Spanwise wrote, by relative path.

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> ModelFolder:
        """Reads the manifest of a model folder, or of the model in a run folder."""
        folder = find_model(Path(path).expanduser())
        if folder is None:
            raise InputError(
                f"no trained model is here (there is no {MANIFEST})",
                "Give the `model` folder that training wrote in its --output_dir.",
                path,
            )
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version = manifest.pop("format_version")
            if version <= FORMAT_VERSION:
                files = dict(manifest.pop("files"))
                return cls(folder, _parse_info(manifest), _inside_folder(files))
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            cause = f"the manifest is damaged ({type(error).__name__}: {error})"
            raise InputError(cause, _COPY_AGAIN, folder / MANIFEST) from None
        raise InputError(
            f"this model has format version {version}, from a newer Spanwise than this one, which "
            f"reads up to {FORMAT_VERSION}",
            "Upgrade Spanwise.",
            folder / MANIFEST,
        )

    def has(self, name: str) -> bool:
        """Whether a file or subfolder was written, and is still there."""
        return bool(self._listed(name)) and (self.path / name).exists()

    def verified(self, name: str) -> Path:
        """The path of a file or subfolder, once its content is known to be as it was written."""
        for file in self._listed(name) or [name]:
            if file not in self.files or not (self.path / file).is_file():
                raise InputError("this file of the model is missing", _COPY_AGAIN, self.path / file)
            if file_digest(self.path / file) != self.files[file]:
                raise InputError(
                    "this file of the model is damaged: its checksum is not the manifest's",
                    _COPY_AGAIN,
                    self.path / file,
                )
        return self.path / name

    def piece_map(self) -> PieceMap:
        path, terms = self.verified(TOKENIZER), self.terms()
        try:
            return PieceMap(Tokenizer.from_file(str(path)), terms)
        except Exception as error:  # The library raises nothing narrower.
            advice = "Upgrade the `tokenizers` package."
            raise InputError(f"the tokenizer cannot be loaded ({error})", advice, path) from None

    def terms(self) -> Terms | None:
        if not self.info.has_terms:
            return None
        path = self.verified(TERMS)
        try:
            return Terms(json.loads(path.read_bytes()))
        except (AttributeError, RecursionError, TypeError, ValueError):
            raise InputError("the term list is damaged", _COPY_AGAIN, path) from None

    def with_files(self, names: Iterable[str]) -> ModelFolder:
        """Lists newly written files or subfolders in the manifest."""
        files = dict(self.files)
        for name in names:
            for stale in self._listed(name):
                del files[stale]
            target = self.path / name
            for file in sorted(target.rglob("*")) if target.is_dir() else [target]:
                if file.is_file():
                    files[file.relative_to(self.path).as_posix()] = file_digest(file)
        manifest = {"format_version": FORMAT_VERSION, "files": files, **asdict(self.info)}
        if not (self.info.has_terms or self.info.min_score):
            # Version 2 added these two. Without them, an older Spanwise can serve the model too.
            manifest["format_version"] = 1
            del manifest["min_score"]
        write_json(self.path / MANIFEST, manifest)
        return replace(self, files=files)

    def _listed(self, name: str) -> list[str]:
        return [file for file in self.files if file == name or file.startswith(f"{name}/")]


def find_model(path: Path) -> Path | None:
    """`path` if it is a model folder, or the model inside it if it is a run folder."""
    return next((each for each in (path, path / "model") if (each / MANIFEST).is_file()), None)


@contextmanager
def replacing_model(path: Path, info: ModelInfo) -> Iterator[Path]:
    """Yields an empty folder to fill, which then takes the place of the model at `path`."""
    finish_replacement(path)
    with atomic_path(_incoming(path)) as scratch:
        scratch.mkdir()
        yield scratch
        ModelFolder(scratch, info, {}).with_files(sorted(os.listdir(scratch)))
    finish_replacement(path)


def finish_replacement(path: Path) -> None:
    """Swaps in a whole new model, if one waits. Safe to kill at any point, and to call again."""
    incoming, outgoing = _incoming(path), path.with_name(f".{path.name}.outgoing")
    if incoming.exists():
        if path.exists():
            path.rename(outgoing)
        incoming.rename(path)
    if not outgoing.exists():
        return
    # Whatever the user put in the old folder moves to the new one.
    if (outgoing / MANIFEST).is_file():
        for name in ModelFolder.open(outgoing).files:
            if (outgoing / name).is_file():
                (outgoing / name).unlink()
        (outgoing / MANIFEST).unlink()
    for file in sorted(outgoing.rglob("*")):
        if file.is_symlink() or not file.is_dir():
            target = path / file.relative_to(outgoing)
            while target.exists():
                target = target.with_name(f"{target.name}.kept")
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)
    shutil.rmtree(outgoing)


def _incoming(path: Path) -> Path:
    return path.with_name(f".{path.name}.incoming")


def _parse_info(values: dict[str, Any]) -> ModelInfo:
    values["tag_style"] = TagStyle(**values["tag_style"])
    values["calibration"] = Calibration(**values["calibration"])
    info = ModelInfo(**values)
    count = len(LabelSet(info.labels))
    if count != len(info.labels) or info.tag_style.scheme not in SCHEMES:
        raise ValueError("the labels are incomplete")
    if info.transitions is not None and np.shape(info.transitions) != (count, count):
        raise ValueError("the transitions do not fit the labels")
    if info.units not in UNIT_KINDS or not info.max_seq_length >= MIN_SEQ_LENGTH:
        raise ValueError("the units or the window size are not valid")
    if not 0 <= info.min_score <= 1:
        raise ValueError("the lowest score is not from 0 to 1")
    info.calibration.apply(0.5)
    return info


def _inside_folder(files: dict[str, str]) -> dict[str, str]:
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in files):
        raise ValueError("it lists a file outside its folder")
    return files
