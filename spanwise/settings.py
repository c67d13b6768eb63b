"""A run's settings. The script's flags give each its default and its help, under the same name.

All else that is true of a setting is marked on its field here, and listed nowhere else.
"""

from __future__ import annotations

import math
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping, NamedTuple

from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.formats.flags import options_of
from spanwise.text.windows import MIN_SEQ_LENGTH

# How a setting decides the weights. Folds repeat both kinds.
BY_VALUE = "value"  # A run resumes only with the same value.
BY_OUTCOME = "outcome"  # It compares what the setting leads to: a file may move, but not change.


class _Rule(NamedTuple):
    holds: Callable[[Any], Any]
    words: str


def _at_least(lowest: int) -> _Rule:
    return _Rule(lambda value: lowest <= value < math.inf, tr("a number, at least {}", lowest))


# What a value must be.
_COUNT, _SIZE = _at_least(0), _at_least(1)
_POSITIVE = _Rule(lambda value: 0 < value < math.inf, tr("above 0"))
_SHARE = _Rule(lambda value: 0 <= value <= 1, tr("from 0 to 1"))
_RATE = _Rule(lambda value: 0 <= value < 1, tr("at least 0 and below 1"))
_SEED = _Rule(lambda value: 0 <= value < 2**31, tr("from 0 to 2147483647"))

# What the other settings must be, for one to be switched on.
_AUTO = _Rule(lambda run: run.actions.auto, tr("is for auto"))
_CODES = _Rule(lambda run: run.data.learn == "codes", tr("is for --learn=codes"))
_ENTITIES = _Rule(lambda run: run.data.learn == "entities", tr("is for --learn=entities"))
_NEW_WORD2VEC = _Rule(
    lambda run: run.encoder.backbone == "word2vec" and not run.encoder.init_checkpoint,
    tr("is for --backbone=word2vec with no --init_checkpoint"),
)
_READER = _Rule(
    lambda run: _NEW_WORD2VEC.holds(run) or run.training.is_taught,
    tr("{}, or for a --teacher", _NEW_WORD2VEC.words),
)
_TRANSFORMER = _Rule(
    lambda run: run.encoder.backbone != "word2vec", tr("is for BERT and its kin, not word2vec")
)
_BERT = _Rule(lambda run: run.encoder.backbone in (None, "bert"), tr("is for BERT alone"))
_OWN_ENCODER = _Rule(
    lambda run: not run.encoder.reference_encoder, tr("does not go with --reference_encoder")
)
_ONE_HALF = _Rule(lambda run: not run.devices.mixed_precision, tr("contradicts --mixed_precision"))
_TEACHER = _Rule(lambda run: run.training.teacher, tr("is for a --teacher"))
_NO_TEACHER = _Rule(lambda run: not run.training.teacher, tr("and --teacher both give a teacher"))
_TPU = _Rule(lambda run: run.devices.use_tpu, tr("contradicts --use_tpu=false"))
_NO_TPU = _Rule(lambda run: not run.devices.use_tpu, tr("does not go with --use_tpu"))
_NO_TPU_NAME = _Rule(lambda run: not run.devices.tpu_name, tr("and --tpu_name both name a TPU"))


def _setting(
    weights: str | None = None,
    valid: _Rule | None = None,
    *needs: _Rule,
    off: Any = 0,
    default: Any = MISSING,
    flag: str | None = None,
    inherited: bool = False,  # Unless it is given, a run takes it from the model that it continues.
) -> Any:
    marks = {"weights": weights, "valid": valid, "needs": needs, "off": off, "flag": flag}
    return field(default=default, metadata={**marks, "inherited": inherited})


@dataclass(frozen=True)
class Actions:
    output_dir: Path = _setting()
    do_train: bool = _setting()
    do_eval: bool = _setting()
    do_predict: bool = _setting()
    do_export: bool | None = _setting()  # None: after training, and it may fail.
    do_import: bool = _setting()
    export_formats: tuple[str, ...] | None = _setting()
    eval_batch_size: int = _setting(None, _SIZE)
    predict_batch_size: int = _setting(None, _SIZE)
    auto: bool = _setting()
    time_budget: float = _setting(None, _POSITIVE, _AUTO, off=60)
    auto_shares: tuple[str, ...] | None = _setting(None, None, _AUTO)


@dataclass(frozen=True)
class DataSettings:
    learn: str = _setting(BY_OUTCOME, inherited=True)
    task_name: str = _setting()
    data_dir: Path | None = _setting()
    train_file: Path | None = _setting()
    dev_file: Path | None = _setting()
    test_file: Path | None = _setting()
    label_file: Path | None = _setting(BY_OUTCOME)
    code_file: Path | None = _setting(BY_OUTCOME, None, _CODES)
    tag_scheme: str | None = _setting(BY_OUTCOME, inherited=True)
    units: str | None = _setting(BY_OUTCOME)
    fold_text: bool = _setting(BY_VALUE)
    line_breaks: str | None = _setting(BY_OUTCOME)
    log_text: bool = _setting()


@dataclass(frozen=True)
class EncoderSettings:
    init_checkpoint: str | None = _setting(BY_OUTCOME)
    backbone: str | None = _setting(BY_OUTCOME, inherited=True)
    bert_config_file: Path | None = _setting(BY_OUTCOME, None, _TRANSFORMER)
    vocab_file: Path | None = _setting(BY_OUTCOME, None, _TRANSFORMER)
    do_lower_case: bool | None = _setting(BY_OUTCOME)
    max_seq_length: int = _setting(BY_OUTCOME, _at_least(MIN_SEQ_LENGTH), inherited=True)
    num_layers: int | None = _setting(BY_OUTCOME, _SIZE, _TRANSFORMER)
    freeze_backbone: bool = _setting(BY_VALUE)
    freeze_layers: int | None = _setting(BY_VALUE, _COUNT, _TRANSFORMER)
    reference_encoder: bool = _setting(BY_VALUE, None, _BERT)
    word2vec_file: Path | None = _setting(BY_OUTCOME, None, _NEW_WORD2VEC)
    unlabelled_file: Path | None = _setting(BY_OUTCOME, None, _READER)
    embedding_size: int | None = _setting(BY_OUTCOME, _SIZE, _NEW_WORD2VEC)
    word2vec_epochs: int = _setting(BY_OUTCOME, _SIZE)
    bigrams: bool = _setting(BY_OUTCOME, None, _NEW_WORD2VEC)
    term_file: Path | None = _setting(BY_OUTCOME, None, _NEW_WORD2VEC)


@dataclass(frozen=True)
class HeadConfig:
    """A model folder keeps these, so they have defaults of their own, which the flags take."""

    name: str = _setting(BY_OUTCOME, default="softmax", flag="head")
    dropout: float = _setting(BY_OUTCOME, _RATE, default=0.1)  # Before and after its layers.
    lstm_units: int = _setting(BY_OUTCOME, _SIZE, default=100)  # In each direction.
    attention_size: int = _setting(BY_OUTCOME, _SIZE, default=100)
    idcnn_filters: int = _setting(BY_OUTCOME, _SIZE, default=128)
    idcnn_blocks: int = _setting(BY_OUTCOME, _SIZE, default=4)


@dataclass(frozen=True)
class TrainingSettings:
    num_train_epochs: float = _setting(BY_VALUE, _POSITIVE, inherited=True)
    train_batch_size: int = _setting(BY_VALUE, _SIZE, inherited=True)
    gradient_accumulation_steps: int = _setting(BY_VALUE, _SIZE, _NO_TPU, off=1, inherited=True)
    merge_repeats: bool = _setting(BY_VALUE)
    swap_mentions: int = _setting(BY_VALUE, _COUNT, _ENTITIES)
    learning_rate: float = _setting(BY_VALUE, _COUNT, inherited=True)
    head_learning_rate: float = _setting(BY_VALUE, _COUNT, inherited=True)
    warmup_proportion: float = _setting(BY_VALUE, _SHARE, inherited=True)
    weight_decay: float = _setting(BY_VALUE, _COUNT, inherited=True)
    adam_bias_correction: bool = _setting(BY_VALUE, inherited=True)
    seed: int = _setting(BY_VALUE, _SEED)
    # It only says when to stop, so a run may go on with more of it.
    early_stopping_patience: int = _setting(BY_OUTCOME, _COUNT)
    max_minutes: float = _setting(None, _COUNT)
    save_checkpoints_steps: int = _setting(None, _COUNT)
    keep_checkpoint_max: int = _setting(None, _COUNT)
    drop_doubtful: bool = _setting(BY_VALUE, inherited=True)
    teacher: tuple[str, ...] | None = _setting(BY_OUTCOME)  # Steps, or one model to distil.
    teacher_rounds: int = _setting(None, _SIZE, _TEACHER, off=1)
    teacher_checkpoint: str | None = _setting(None, None, _NO_TEACHER, _NO_TPU)
    teacher_weight: float = _setting(BY_OUTCOME, _SHARE)

    @property
    def is_taught(self) -> bool:
        return bool(self.teacher or self.teacher_checkpoint)


@dataclass(frozen=True)
class DeviceSettings:
    max_batch_pieces: int | None = _setting(None, _COUNT, _NO_TPU)
    recompute: bool = _setting(None, None, _TRANSFORMER, _OWN_ENCODER)
    mixed_precision: bool = _setting(BY_VALUE, None, _TRANSFORMER, _OWN_ENCODER, _NO_TPU)
    bfloat16: bool = _setting(BY_VALUE, None, _TRANSFORMER, _OWN_ENCODER, _NO_TPU, _ONE_HALF)
    use_xla: bool = _setting(None, None, _NO_TPU)
    num_devices: int = _setting(None, _SIZE, _NO_TPU, off=1)
    use_tpu: bool = _setting(BY_VALUE)
    tpu_name: str | None = _setting(None, None, _TPU)
    tpu_zone: str | None = _setting(None, None, _TPU)
    gcp_project: str | None = _setting(None, None, _TPU)
    master: str | None = _setting(None, None, _TPU, _NO_TPU_NAME)
    num_tpu_cores: int = _setting(None, _SIZE)
    iterations_per_loop: int = _setting(None, _SIZE)

    @property
    def has_tpu(self) -> bool:
        return bool(self.tpu_name or self.master)


_GROUPS = (Actions, DataSettings, EncoderSettings, HeadConfig, TrainingSettings, DeviceSettings)


@dataclass(frozen=True)
class Settings:
    actions: Actions
    data: DataSettings
    encoder: EncoderSettings
    head: HeadConfig
    training: TrainingSettings
    devices: DeviceSettings
    reading: ReadOptions
    given: frozenset[str]  # The flags that the user named. Others may yield to an earlier model.

    @classmethod
    def from_values(cls, values: Mapping[str, Any], given: Iterable[str] = ()) -> Settings:
        """From each flag's value. Refuses one that is out of range, or at odds with another."""
        groups: list[Any] = [
            group(**{each.name: _checked(each, values[flag_of(each)]) for each in fields(group)})
            for group in _GROUPS
        ]
        reading = options_of(values, units=values["units"])
        settings = cls(*groups, reading, frozenset(given))  # type: ignore[call-arg]
        switches = [each.name for each in fields(Actions) if each.name.startswith("do_")]
        if not any(values[name] for name in switches):
            choices = ", ".join(f"--{name}" for name in switches)
            raise InputError(
                "there is nothing to do", tr("Give one or more of {}, or see --help.", choices)
            )
        if not values["output_dir"]:
            raise InputError("--output_dir is missing", "Name the folder of the run.")
        # A checkpoint may be a trained model, which settles some of them.
        if settings.actions.do_train and not (settings.encoder.init_checkpoint or values["auto"]):
            settings.check_needs()
        return settings

    def inheriting(self, earlier: Mapping[str, Any]) -> dict[str, Any]:
        """Those of an earlier model's flags that would take the place of a default."""
        return {
            flag_of(each): earlier[flag_of(each)]
            for each, value in self._values()
            if each.metadata["inherited"] and flag_of(each) in earlier.keys() - self.given
            if earlier[flag_of(each)] != value
        }

    def for_new_vectors(self) -> list[str]:
        """The flags that are on, and serve only to make word2vec's vectors."""
        rules = {_NEW_WORD2VEC} if self.training.is_taught else {_NEW_WORD2VEC, _READER}
        return [
            flag_of(each)
            for each, value in self._values()
            if value and rules.intersection(each.metadata["needs"])
        ]

    def with_flags(self, values: Mapping[str, Any]) -> Settings:
        changed: dict[str, Any] = {
            name: replace(
                group, **{each.name: _checked(each, values[flag_of(each)]) for each in own}
            )
            for name, group in vars(self).items()
            if isinstance(group, _GROUPS)
            for own in [[each for each in fields(group) if flag_of(each) in values]]
        }
        return replace(self, **changed)

    def check_needs(self) -> None:
        for each, value in self._values():
            for need in each.metadata["needs"] if value and value != each.metadata["off"] else ():
                if not need.holds(self):
                    raise InputError(
                        tr("--{} {}", flag_of(each), need.words), "Leave one of the two out."
                    )

    def deciding(self, how: str) -> dict[str, Any]:
        """The value of each flag that decides the weights `BY_VALUE`, or `BY_OUTCOME`."""
        marked = (pair for pair in self._values() if pair[0].metadata["weights"] == how)
        return {flag_of(each): value for each, value in marked}

    def _values(self) -> Iterator[tuple[Field[Any], Any]]:
        for group in vars(self).values():
            if isinstance(group, _GROUPS):
                yield from ((each, getattr(group, each.name)) for each in fields(group))


def deciding_flags() -> list[str]:
    return [
        flag_of(each) for group in _GROUPS for each in fields(group) if each.metadata["weights"]
    ]


def only_for(kind: str) -> set[str]:
    """The flags that serve only `transformers`, or only `word2vec`."""
    rules = {_NEW_WORD2VEC, _READER} if kind == "word2vec" else {_TRANSFORMER, _BERT}
    every = [each for group in _GROUPS for each in fields(group)]
    names = {flag_of(each) for each in every if rules.intersection(each.metadata["needs"])}
    return names if kind == "word2vec" else {*names, "init_checkpoint", "learning_rate"}


def flag_of(setting: Field[Any]) -> str:
    return str(setting.metadata["flag"] or setting.name)


def _checked(setting: Field[Any], value: Any) -> Any:
    valid = setting.metadata["valid"]
    if valid and value is not None and not valid.holds(value):
        raise InputError(
            tr("--{} is {}", flag_of(setting), value), tr("It must be {}.", valid.words)
        )
    if setting.name == "teacher":
        return tuple(filter(None, value or ())) or None
    if not str(setting.type).startswith("Path"):
        return _frozen(value)
    if "://" in str(value):
        raise InputError(
            tr("--{} is a URL", setting.name), "Give a local path, or mount the bucket."
        )
    return Path(value).expanduser() if value else None  # No shell expands the ~ in --flag=~/x.


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
