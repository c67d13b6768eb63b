"""Checkpoints for resuming. Each is a folder that appears whole or not at all."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from spanwise.compat import tf
from spanwise.console import warn
from spanwise.files import atomic_path, write_json

_FOLDER = re.compile(r"step-(\d+)")
_PREFIX = "model.ckpt"
_TALLY = "tally.json"


@dataclass
class Tally:
    """What the loop counts outside the graph."""

    step: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0  # Over the units since the last evaluation.
    units: int = 0
    evaluation_due: bool = False


class Checkpoints:
    def __init__(self, folder: Path, keep: int) -> None:
        """Keeps the newest `keep` checkpoints, or all if it is 0."""
        self.folder = folder
        self._keep = keep

    def prefix(self, step: int) -> str:
        return str(self.folder / f"step-{step}" / _PREFIX)

    def save(self, saver: tf.train.Saver, session: tf.Session, tally: Tally) -> None:
        with atomic_path(self.folder / f"step-{tally.step}") as scratch:
            scratch.mkdir()
            saver.save(session, str(scratch / _PREFIX), write_meta_graph=False, write_state=False)
            write_json(scratch / _TALLY, asdict(tally))
        self._point_at(tally.step)
        for step in self._steps()[: -self._keep]:
            self._remove(step)

    def resume(self) -> Tally:
        """Points Estimator at the newest sound checkpoint, and returns its tally."""
        for step in reversed(self._steps()):
            try:
                tally = Tally(**json.loads((self.folder / f"step-{step}" / _TALLY).read_bytes()))
                reader = tf.train.load_checkpoint(self.prefix(step))
                for name in reader.get_variable_to_shape_map():
                    reader.get_tensor(name)  # Verifies its checksum.
            except (IndexError, OSError, RuntimeError, TypeError, ValueError, tf.errors.OpError):
                warn("the checkpoint of step {} is damaged; going back to the state before.", step)
                self._remove(step)
                continue
            self._point_at(step)
            return tally
        if (self.folder / "checkpoint").exists():
            (self.folder / "checkpoint").unlink()
        return Tally()

    def _steps(self) -> list[int]:
        matches = (_FOLDER.fullmatch(path.name) for path in self.folder.glob("step-*"))
        return sorted(int(match.group(1)) for match in matches if match)

    def _point_at(self, step: int) -> None:
        # A relative path, so that the run folder can be moved.
        with atomic_path(self.folder / "checkpoint") as scratch:
            scratch.write_text(f'model_checkpoint_path: "step-{step}/{_PREFIX}"\n')

    def _remove(self, step: int) -> None:
        folder = self.folder / f"step-{step}"
        for file in [*folder.glob(_TALLY), *folder.glob(f"{_PREFIX}.*")]:
            file.unlink()
        if not any(folder.iterdir()):
            folder.rmdir()
