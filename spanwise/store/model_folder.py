"""The model folder: everything that tagging needs, listed and checksummed in one manifest."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, TypeVar

from tokenizers import Tokenizer

from spanwise.errors import InputError, tr
from spanwise.files import atomic_path, file_digest, write_json
from spanwise.text.pieces import PieceMap
from spanwise.text.rules import TextRules
from spanwise.text.schemes import SCHEMES, TagStyle
from spanwise.text.terms import Terms
from spanwise.text.units import UNIT_KINDS
from spanwise.text.windows import MIN_SEQ_LENGTH

FORMAT_VERSION = 3
MANIFEST = "spanwise.json"
TOKENIZER = "tokenizer.json"
TERMS = "terms.json"
TEXT_RULES = "text_rules.json"
SAVED_MODEL = "saved_model"
FITTED = "fitted"  # The files of a task that needs no graph.
WEIGHTS = f"{SAVED_MODEL}/variables/variables"  # A TensorFlow checkpoint's prefix.
# The graph's inputs, each int32 [batch, length]. `unit_mask` is 1 at each unit's first piece.
INPUTS = ("input_ids", "input_mask", "unit_mask")
EMISSIONS = "emissions"  # Its first output, float32 [batch, length, labels].

DAMAGE = (AttributeError, LookupError, RecursionError, TypeError, ValueError)  # Of a manifest.
_COPY_AGAIN = tr("Copy the whole model folder again from where it was trained.")
_MOST_MEMBERS = 1000
_MEMBER = re.compile(r"^members/\d+/")
_Parsed = TypeVar("_Parsed")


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
    thin_overlap: bool = False  # Its windows share little text at a clause's end, none at a stop.
    int8_dev_loss: float | None = None  # In points of F1, if its int8 export was scored on dev.
    task: str = "entities"  # Formats 1 and 2 have no other.
    further_arrays: dict[str, int] = field(default_factory=dict)  # Outputs, with their widths.
    state: dict[str, Any] = field(default_factory=dict)  # The task's: the manifest's other keys.

    def shape(self) -> dict[str, Any]:
        """What its weights were made for."""
        names = ("task", "labels", "units", "max_seq_length", "do_lower_case", "backbone", "head")
        return {name: getattr(self, name) for name in names}

    @property
    def arrays(self) -> dict[str, int]:
        return {EMISSIONS: len(self.labels), **self.further_arrays}

    @property
    def members(self) -> list[str]:
        """An ensemble's subfolders, each a whole model folder."""
        return [f"members/{number + 1}" for number in range(self.backbone.get("members", 0))]

    @property
    def has_terms(self) -> bool:
        return bool(self.backbone.get("term_marks"))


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
                tr("no trained model is here (there is no {})", MANIFEST),
                "Give the `model` folder that training wrote in its --output_dir.",
                path,
            )
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version = manifest.pop("format_version")
            if version <= FORMAT_VERSION:
                files = dict(manifest.pop("files"))
                return cls(folder, _parse_info(manifest), _inside_folder(files))
        except DAMAGE as error:
            raise damaged_manifest(folder, error) from None
        raise InputError(
            tr(
                "this model has format version {}, from a newer Spanwise than this one, which "
                "reads up to {}",
                version,
                FORMAT_VERSION,
            ),
            "Upgrade Spanwise.",
            folder / MANIFEST,
        )

    def has(self, name: str) -> bool:
        """Whether a file or subfolder was written, and is still there."""
        return bool(self._listed(name)) and (self.path / name).exists()

    def own_files(self) -> dict[str, str]:
        """The digests of the model itself, which exporting it does not change."""
        own = (f"{SAVED_MODEL}/", f"{FITTED}/", TOKENIZER, TERMS, TEXT_RULES)
        files = self.files.items()
        return {name: digest for name, digest in files if _MEMBER.sub("", name).startswith(own)}

    def members(self) -> list[ModelFolder]:
        manifests = (self.verified(f"{name}/{MANIFEST}") for name in self.info.members)
        return [ModelFolder.open(manifest.parent) for manifest in manifests]

    def copy_files(self, target: Path) -> None:
        """Those that it lists, but for exports that the user has removed."""
        own = self.own_files()
        for name in (name for name in self.files if name in own or (self.path / name).exists()):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.verified(name), target / name)

    def digest(self) -> str:
        own = [self.own_files(), self.info.shape(), self.info.state]
        return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()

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

    def piece_map(self, **changes: Any) -> PieceMap:
        """`changes` are to its text rules."""
        path, terms, rules = self.verified(TOKENIZER), self.terms(), self.text_rules()
        try:
            return PieceMap(Tokenizer.from_file(str(path)), terms, replace(rules, **changes))
        except Exception as error:  # The library raises nothing narrower.
            advice = tr("Upgrade the `tokenizers` package.")
            raise InputError(
                tr("the tokenizer cannot be loaded ({})", error), advice, path
            ) from None

    def text_rules(self) -> TextRules:
        if self.info.members:
            return self.members()[0].text_rules()
        return (
            self._read(TEXT_RULES, TextRules.from_json) if TEXT_RULES in self.files else TextRules()
        )

    def terms(self) -> Terms | None:
        if not self.info.has_terms:
            return None
        return self._read(TERMS, partial(Terms, folding=self.text_rules().folding))

    def _read(self, name: str, parse: Callable[[Any], _Parsed]) -> _Parsed:
        path = self.verified(name)
        try:
            return parse(json.loads(path.read_bytes()))
        except DAMAGE:
            raise InputError("this file of the model is damaged", _COPY_AGAIN, path) from None

    def with_files(self, names: Iterable[str], **facts: Any) -> ModelFolder:
        """Lists newly written files or subfolders in the manifest, and sets `facts` of its info."""
        files = dict(self.files)
        for name in names:
            for stale in self._listed(name):
                del files[stale]
            target = self.path / name
            for file in sorted(target.rglob("*")) if target.is_dir() else [target]:
                if file.is_file():
                    files[file.relative_to(self.path).as_posix()] = file_digest(file)
        # Nothing else changes, so an older model keeps its format.
        manifest = json.loads((self.path / MANIFEST).read_bytes())
        write_json(self.path / MANIFEST, {**manifest, **facts, "files": files})
        return ModelFolder(self.path, replace(self.info, **facts), files)

    def _listed(self, name: str) -> list[str]:
        return [file for file in self.files if file == name or file.startswith(f"{name}/")]


def damaged_manifest(folder: Path, error: Exception) -> InputError:
    cause = tr("the manifest is damaged ({}: {})", type(error).__name__, error)
    return InputError(cause, _COPY_AGAIN, folder / MANIFEST)


def find_model(path: Path) -> Path | None:
    """`path` if it is a model folder, or the model inside it if it is a run folder."""
    return next((each for each in (path, path / "model") if (each / MANIFEST).is_file()), None)


@contextmanager
def replacing_model(path: Path, info: ModelInfo, pieces: PieceMap | None = None) -> Iterator[Path]:
    """Yields a folder for the weights, which then takes the place of the model at `path`."""
    finish_replacement(path)
    with atomic_path(_incoming(path), private=False) as scratch:
        scratch.mkdir()
        if pieces:
            (scratch / TOKENIZER).write_bytes(pieces.tokenizer.to_str().encode())
            write_json(scratch / TEXT_RULES, pieces.rules.to_json())
        if pieces and pieces.terms:
            write_json(scratch / TERMS, pieces.terms.entries)
        yield scratch
        names, values = sorted(os.listdir(scratch)), asdict(info)
        manifest = {"format_version": FORMAT_VERSION, "files": {}, **values.pop("state"), **values}
        write_json(scratch / MANIFEST, manifest)
        ModelFolder(scratch, info, {}).with_files(names)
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
    own = {each.name: values.pop(each.name) for each in fields(ModelInfo) if each.name in values}
    info = ModelInfo(**{**own, "tag_style": TagStyle(**own["tag_style"]), "state": values})
    is_known = info.units in UNIT_KINDS and info.tag_style.scheme in SCHEMES
    if not 0 <= info.backbone.get("members", 0) <= _MOST_MEMBERS:
        raise ValueError("the number of members is not valid")
    if not isinstance(info.int8_dev_loss or 0, (int, float)):
        raise ValueError("int8_dev_loss is not a number")
    if not is_known or not info.max_seq_length >= MIN_SEQ_LENGTH:
        raise ValueError("the units, the tag scheme or the window size are not valid")
    return info


def _inside_folder(files: dict[str, str]) -> dict[str, str]:
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in files):
        raise ValueError("it lists a file outside its folder")
    return files
