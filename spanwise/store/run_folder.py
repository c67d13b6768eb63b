"""`--output_dir`: who may write it, which run it belongs to, and how that run has gone."""

from __future__ import annotations

import json
import os
import tempfile
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from spanwise.errors import InputError, tr
from spanwise.files import remove_partial_writes, sole_writer, write_json
from spanwise.store.model_folder import finish_replacement
from spanwise.store.prediction_folder import GOLD

FORMAT_VERSION = 1
# What a run had, if it is older than the setting.
_UNRECORDED = {"task": "entities", "fold_text": False, "line_breaks": "ignore"}


@dataclass(frozen=True)
class Evaluation:
    """The dev scores after some step."""

    step: int
    epoch: float
    seconds: float  # Spent in training steps so far, over every start of the run.
    loss: float | None  # The training loss since the evaluation before.
    dev_digest: str
    scores: dict[str, Any]


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.manifest = self.path / "run.json"
        self.model = self.path / "model"
        self.checkpoints = self.path / "checkpoints"
        self.events = self.path / "events"
        self.records = self.path / "train.tf_record"
        # Not named `dev`: the folder may be a --data_dir too.
        self.held_out_dev = self.path / "held_out.jsonl"
        self.given_dev = self.path / "scored_on.jsonl"
        self.teacher_scores = self.path / "teacher_scores"
        self.seen_index = self.path / "seen.json"
        self.predictions = self.path / "predict"
        self.dev_predictions = self.path / "eval_predictions"
        self.eval_results = self.path / "eval_results.json"
        self._history = self.path / "history.json"

    def check_resumable(self, settings: Mapping[str, Any], also: Sequence[str] = ()) -> None:
        """Refuses a folder that holds another run, or files that training would overwrite.

        `also` names further ones that this kind of run writes.
        """
        elsewhere = tr("Choose another --output_dir")
        if self.path.exists() and not self.path.is_dir():
            raise InputError("this is a file, not a folder", tr("{}.", elsewhere), self.path)
        if not self.manifest.exists():
            ours = [value for value in vars(self).values() if value != self.path]
            for path in [
                *ours,
                self.eval_results.with_suffix(".txt"),
                *map(self.path.joinpath, also),
            ]:
                if path.exists():
                    advice = tr("{}, or move it away.", elsewhere)
                    raise InputError("training would write over this", advice, path)
            return
        earlier = self.settings()
        current = json.loads(json.dumps(settings))
        changes = [
            _describe_change(name, earlier.get(name), current.get(name))
            for name in {**current, **earlier}
            # A setting that is left out is off.
            if (earlier.get(name) or None) != (current.get(name) or None)
        ]
        if changes and self._has_weights():
            raise InputError(
                tr("this folder holds another run: {}", tr("; ").join(changes)),
                tr("{}, or repeat the earlier settings (see run.json) to resume.", elsewhere),
                self.path,
            )

    def require_apart(self, model: Path, role: str) -> None:
        if model.resolve() == self.model.resolve():
            advice = tr("Choose another --output_dir. To resume a run, repeat its own command.")
            raise InputError(tr("training would write over {}", role), advice, model)

    def dev_file(self, is_held_out: bool) -> Path:
        return self.held_out_dev if is_held_out else self.given_dev

    def stored_dev(self) -> Path | None:
        """The dev set that chose the model. An older run has a given one only after --do_eval."""
        files = (self.given_dev, self.held_out_dev, self.dev_predictions / GOLD)
        return next(filter(Path.is_file, files), None)

    @classmethod
    def around(cls, model: Path) -> RunFolder | None:
        """The run whose model this is; None if it has been moved out."""
        run = cls(model.resolve().parent)
        return run if run.manifest.is_file() and run.model == model.resolve() else None

    def seen(self) -> dict[str, list[str]] | None:
        return self.read_json(self.seen_index) if self.seen_index.is_file() else None

    def settings(self) -> dict[str, Any]:
        return {**_UNRECORDED, **self._read_manifest()["settings"]}

    def resumed_settings(self) -> dict[str, Any]:
        """Empty if training would start anew here."""
        return self.settings() if self.manifest.is_file() and self._has_weights() else {}

    def origin(self) -> dict[str, Any]:
        """`corpus_digest`, of the training set as read, and the `flags` that led to `settings`."""
        return dict(self._read_manifest().get("origin", {}))

    def is_finished(self) -> bool:
        manifest, history = self._read_manifest(), [each for each in self.history() if each.step]
        if manifest.get("finished") or not history:
            return bool(history)
        steps_per_epoch = round(history[-1].step / history[-1].epoch)
        epochs = float(manifest["settings"]["num_train_epochs"])
        return history[-1].step >= round(steps_per_epoch * epochs)

    def mark_finished(self) -> None:
        """The history alone cannot tell a run that stopped early from one that was killed."""
        write_json(self.manifest, {**self._read_manifest(), "finished": True})

    def _read_manifest(self) -> dict[str, Any]:
        manifest = self.read_json(self.manifest)
        if not isinstance(manifest, dict) or not isinstance(manifest.get("settings"), dict):
            advice = tr("Choose another --output_dir.")
            raise InputError("this is not the record of a Spanwise run", advice, self.manifest)
        if manifest.get("format_version") != FORMAT_VERSION:
            raise InputError("a newer Spanwise wrote this run", "Upgrade Spanwise.", self.manifest)
        return manifest

    def claim(self, settings: Mapping[str, Any], origin: Mapping[str, Any]) -> None:
        """Marks the folder as this run's. Call it under `locked`."""
        self.check_resumable(settings)
        if not self._has_weights():
            for stale in filter(Path.exists, (self._history, self.held_out_dev, self.given_dev)):
                stale.unlink()
        manifest = {"format_version": FORMAT_VERSION, "settings": settings, "origin": origin}
        write_json(self.manifest, manifest)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other writers out, and clears up after one that was killed."""
        with sole_writer(self.path):
            for folder in (self.checkpoints, self.model, self.teacher_scores):
                remove_partial_writes(folder)
            finish_replacement(self.model)
            yield

    def history(self) -> list[Evaluation]:
        if not self._history.exists():
            return []
        try:
            return [Evaluation(**entry) for entry in self.read_json(self._history)]
        except TypeError:
            raise self._damaged(self._history) from None

    def write_history(self, history: list[Evaluation]) -> None:
        write_json(self._history, [asdict(entry) for entry in history])

    def read_json(self, path: Path) -> Any:
        try:
            return json.loads(path.read_bytes())
        except ValueError:
            raise self._damaged(path) from None

    def _has_weights(self) -> bool:
        """A run that failed before it saved anything has nothing to lose."""
        saved = ("model", "checkpoints/step-*")
        return any(any(self.path.glob(f"{at}{each}")) for at in ("", "stages/*/") for each in saved)

    @staticmethod
    def _damaged(path: Path) -> InputError:
        advice = tr("Restore it from a copy, or train again in another --output_dir.")
        return InputError("this file of the run is damaged", advice, path)


@contextmanager
def work_folder(kept: Path | None) -> Iterator[Path]:
    """For the runs that a command trains: the user's folder, or else one that is then removed."""
    if kept:
        yield kept
    else:
        with tempfile.TemporaryDirectory(prefix="spanwise-") as scratch:
            yield Path(scratch)


def _describe_change(name: str, earlier: Any, current: Any) -> str:
    if name.endswith("_digest"):
        return tr("its {} differed", name[: -len("_digest")].replace("_", " "))
    if isinstance(earlier, dict) and isinstance(current, dict):
        keys = [key for key in {**current, **earlier} if earlier.get(key) != current.get(key)]
        return tr("; ").join(
            _describe_change(key, earlier.get(key), current.get(key)) for key in keys
        )
    earlier, current = ("off" if value is None else value for value in (earlier, current))
    return (
        tr("its {} differed", name)
        if isinstance(current, list)
        else tr("{} was {}, not {}", name, earlier, current)
    )
