"""Starts a run from an earlier run's model."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

import numpy as np

from spanwise.console import say, warn
from spanwise.encoders.backbones import (
    BACKBONE_SCOPES,
    Backbone,
    Shapes,
    backbone_only,
    digest_files,
)
from spanwise.errors import InputError, tr
from spanwise.inference.tensorflow_backend import open_weights
from spanwise.settings import Settings
from spanwise.store.model_folder import (
    SAVED_MODEL,
    TOKENIZER,
    WEIGHTS,
    ModelFolder,
    ModelInfo,
    find_model,
)
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import task_of
from spanwise.tasks.task import Axes, Task
from spanwise.training.process import as_flags

HAS_PARENT = "has_parent"  # In a run's identity.
_OUTPUT = "_output_"  # In the names of the dense outputs' variables.


class EarlierModel(Backbone):
    """Gives its backbone, its head where the shapes agree, and the rows of the labels it shares."""

    def __init__(self, folder: ModelFolder, is_parent: bool = True) -> None:
        """A parent also gives its settings, and a score to beat."""
        if folder.info.members:
            advice = tr("Continue each member, or let it teach a model with --teacher.")
            raise InputError("an ensemble cannot be trained further", advice, folder.path)
        self.folder, self.is_parent = folder, is_parent
        run = RunFolder.around(folder.path)
        self.seen = run.seen() if run else None
        self.info = folder.info
        self.task = self._new_task = task_of(folder)
        self.config = dict(folder.info.backbone)
        self.vocab_file = folder.verified(TOKENIZER)
        self.do_lower_case = folder.info.do_lower_case
        self.terms, self.rules = folder.terms(), folder.text_rules()
        folder.verified(SAVED_MODEL)
        self._reader = open_weights(folder)
        stored = self._reader.get_variable_to_shape_map()
        self._shapes = {name: tuple(shape) for name, shape in stored.items()}

    @classmethod
    def named_by(cls, settings: Settings) -> EarlierModel | None:
        """None unless a trained model is what --init_checkpoint names."""
        encoder = settings.encoder
        path = encoder.init_checkpoint and find_model(Path(encoder.init_checkpoint).expanduser())
        if not path:
            return None
        run = RunFolder(settings.actions.output_dir)
        run.require_apart(path, tr("the model that it starts from"))
        if encoder.bert_config_file or encoder.vocab_file:
            advice = tr("Leave --bert_config_file and --vocab_file out.")
            raise InputError("a trained model has its own config and vocabulary", advice, path)
        recorded = run.resumed_settings()  # A run that began without a parent goes on so.
        return cls(ModelFolder.open(path), not recorded or HAS_PARENT in recorded)

    def continued(self, settings: Settings) -> Settings:
        info = self.info
        if not self.is_parent:
            return settings
        own = {**info.training, "learn": info.task, "max_seq_length": info.max_seq_length}
        own["backbone"] = info.backbone["model_type"]
        if not (settings.data.label_file or settings.training.teacher):
            own.update(self.task.flags())
        if "head" in settings.given and settings.head.name != info.head["name"]:
            warn(
                "--head={} replaces the earlier model's {}.", settings.head.name, info.head["name"]
            )
        taken = settings.inheriting(own)
        if taken:
            say("From the model that it continues, this run takes {}.", " ".join(as_flags(taken)))
        unused = settings.for_new_vectors() if info.backbone["model_type"] == "word2vec" else []
        if unused:
            flags = ", ".join(f"--{name}" for name in unused)
            say("The model keeps its own vectors and term list, so this has no effect: {}.", flags)
        return settings.with_flags({**taken, **dict.fromkeys(unused)})

    def can_stand_in_for(self, info: ModelInfo, task: Task) -> bool:
        """Whether it is the model to be in all but its weights."""
        own, other = (
            (each.task, each.units, each.backbone["num_hidden_layers"], each.head["name"])
            for each in (self.info, info)
        )
        known, wanted = (set(each.types or each.labels) for each in (self.task, task))
        return own == other and wanted <= known

    def for_task(self, task: Task) -> EarlierModel:
        self._new_task = task
        return self

    def digest(self) -> str:
        return digest_files(sorted(self.folder.path.glob(f"{WEIGHTS}.*")))

    def check(self, shapes: Shapes) -> None:
        wanted = backbone_only(shapes)
        missing = [name for name, shape in wanted.items() if self._shapes.get(name) != shape]
        if missing:
            raise InputError(
                tr(
                    "this model lacks {} tensors of the backbone, such as {}",
                    len(missing),
                    missing[0],
                ),
                "Start from it with the backbone that it was trained with.",
                self.folder.path,
            )

    def weights(self, shapes: Shapes) -> Iterator[tuple[str, np.ndarray]]:
        earlier_axes, axes = self.task.keyed_axes(), self._new_task.keyed_axes()
        has_same_features, fresh = self._has_same_features(shapes), []
        for name, shape in shapes.items():
            value = None
            if name not in axes and self._shapes.get(name) == shape:
                value = self._read(name)
            elif name in axes and name in earlier_axes and name in self._shapes:
                value = _rearranged(self._read(name), earlier_axes[name], axes[name], shape)
            if value is None or (_OUTPUT in name and not has_same_features):
                fresh.append(name)
            else:
                yield name, value
        keys = self._new_task.label_keys()
        shared = sum(key in self.task.label_keys() for key in keys)
        say("Starting from {}, which has {} of the {} labels.", self.folder.path, shared, len(keys))
        if fresh:
            say("Its head differs, so these start anew: {}.", ", ".join(fresh))

    def _has_same_features(self, shapes: Shapes) -> bool:
        """Whether the layers between the backbone and the output layers are the same."""
        others = (*BACKBONE_SCOPES, *self.task.kept_variables.values())
        others += tuple(self._new_task.kept_variables.values())
        stored, wanted = (
            {n: shape for n, shape in each.items() if not (n.startswith(others) or _OUTPUT in n)}
            for each in (self._shapes, shapes)
        )
        return stored == wanted

    def _read(self, name: str) -> np.ndarray:
        return np.asarray(self._reader.get_tensor(name))


def _rearranged(
    values: np.ndarray, earlier: Axes, wanted: Axes, shape: tuple[int, ...]
) -> np.ndarray | None:
    """Each shared key's values in its new place, and zeros for a new key. None if they differ."""
    for axis, (before, keys) in enumerate(zip(earlier, wanted)):
        if before is not None and keys is not None:
            places = [before.index(key) if key in before else -1 for key in keys]
            values = np.insert(values, len(before), 0, axis).take(places, axis)
    return values if values.shape == shape else None
