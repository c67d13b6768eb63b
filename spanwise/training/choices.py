"""Turns the script's flags into inputs, a backbone and labels. `flags` is its parsed `FLAGS`."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any, Sequence

from spanwise.console import warn
from spanwise.encoders import find_checkpoint
from spanwise.encoders.backbones import Backbone, PretrainedBackbone, RandomBackbone
from spanwise.encoders.word2vec import Word2VecBackbone
from spanwise.errors import InputError
from spanwise.formats import ReadOptions, read_reporting
from spanwise.formats.corpus import Reading
from spanwise.formats.source import Source
from spanwise.formats.terms import TermList
from spanwise.layers.head_config import HeadConfig
from spanwise.store.model_folder import ModelFolder, find_model
from spanwise.store.run_folder import BACKBONE_FLAGS
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet, parse_label_file
from spanwise.training.backbones import EarlierModel
from spanwise.training.data import TrainingData, require_known_types
from spanwise.training.distillation import Teacher

DEFAULT_PIECE_BUDGET = 2048  # BERT-base then fits 8 GB at any length; see docs/results.md.


def piece_budget(flags: Any, model_type: str) -> int:
    """The most pieces in a batch; 0 is no limit."""
    if flags.max_batch_pieces is not None:
        return int(flags.max_batch_pieces)
    # word2vec is small; a TPU cannot accumulate; the reference encoder is there to be as it was.
    is_unlimited = model_type == "word2vec" or flags.use_tpu or flags.reference_encoder
    return 0 if is_unlimited else DEFAULT_PIECE_BUDGET


def read_options(flags: Any, **overrides: Any) -> ReadOptions:
    names = ("encoding", "strict", "repair", "text_column", "id_column", "tag_column")
    given = {name: getattr(flags, name) for name in names}
    given.update(format=flags.data_format, tag_names=tuple(flags.tag_names or ()))
    return ReadOptions(**{**given, **overrides})


def earlier_model(flags: Any) -> EarlierModel | None:
    """The model of an earlier run, if that is what --init_checkpoint names."""
    folder = find_model(Path(flags.init_checkpoint).expanduser()) if flags.init_checkpoint else None
    if folder is None:
        return None
    _require_other_run(flags, folder, "the model that it starts from")
    if flags.bert_config_file or flags.vocab_file:
        advice = "Leave --bert_config_file and --vocab_file out."
        raise InputError("a trained model has its own config and vocabulary", advice, folder)
    return EarlierModel(ModelFolder.open(folder))


def choose_teacher(flags: Any, unlabelled: Sequence[Document]) -> Teacher | None:
    if not flags.teacher:
        return None
    folder = ModelFolder.open(flags.teacher)
    _require_other_run(flags, folder.path, "its teacher")
    return Teacher(folder, unlabelled, flags.teacher_weight)


def _require_other_run(flags: Any, model: Path, role: str) -> None:
    if model.resolve() == (Path(flags.output_dir).expanduser() / "model").resolve():
        advice = "Choose another --output_dir. To resume a run, repeat its own command."
        raise InputError(f"training would write over {role}", advice, model)


def backbone_flags(flags: Any) -> dict[str, Any]:
    """Those that would make the same backbone again, from any working directory."""
    named = {}
    for name in BACKBONE_FLAGS:
        value = getattr(flags, name)
        if isinstance(value, str) and name != "backbone":
            path = Path(value).expanduser()
            is_local = path.exists() or Path(f"{path}.index").exists()  # Or else it is a hub name.
            value = str(path.absolute()) if is_local else value
        if value is not None and value is not False:
            named[name] = value
    if flags.backbone != "word2vec" or flags.init_checkpoint:
        named.pop("unlabelled_file", None)  # Only a teacher read it.
    return named


def choose_backbone(flags: Any, data: TrainingData, unlabelled: Sequence[Document]) -> Backbone:
    if flags.init_checkpoint:
        return PretrainedBackbone(
            find_checkpoint(
                flags.init_checkpoint,
                config_file=flags.bert_config_file,
                vocab_file=flags.vocab_file,
            )
        )
    if flags.backbone == "word2vec":
        return Word2VecBackbone(
            [*data.train, *unlabelled],
            data.units,
            vector_file=Path(flags.word2vec_file).expanduser() if flags.word2vec_file else None,
            size=flags.embedding_size,
            epochs=flags.word2vec_epochs,
            do_lower_case=bool(flags.do_lower_case),
            seed=flags.seed,
            bigrams=flags.bigrams,
            terms=_read_terms(flags),
        )
    if flags.bert_config_file and flags.vocab_file:
        return RandomBackbone(flags.bert_config_file, flags.vocab_file)
    raise InputError(
        "there is no backbone to train",
        "Give --init_checkpoint (such as google-bert/bert-base-chinese), or --backbone=word2vec, "
        "which needs no download.",
    )


def _read_terms(flags: Any) -> TermList | None:
    if not flags.term_file:
        return None
    options = ReadOptions(encoding=flags.encoding, strict=flags.strict)
    terms = TermList(Path(flags.term_file).expanduser(), options)
    for note in terms.notes:
        warn(note)
    return terms


def read_unlabelled(flags: Any, units: str) -> list[Document]:
    if not flags.unlabelled_file:
        return []
    path = Path(flags.unlabelled_file).expanduser()
    # The other reading flags describe the labelled data.
    has_columns = path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl")
    text_column = flags.text_column if has_columns else None
    options = ReadOptions(encoding=flags.encoding, text_column=text_column, units=units)
    return read_reporting(path, options).documents


def choose_head(flags: Any, earlier: EarlierModel | None) -> HeadConfig:
    """A flag that is given wins; then an earlier model's setting; then the flag's default."""
    values = dict(earlier.info.head) if earlier else {}
    for field in fields(HeadConfig):
        flag = flags["head" if field.name == "name" else field.name]
        if flag.present or field.name not in values:
            values[field.name] = flag.value
    return HeadConfig(**values)


def choose_labels(
    flags: Any,
    data: TrainingData,
    earlier: EarlierModel | None,
    teacher: Teacher | None,
    task_labels: Sequence[str],
) -> LabelSet:
    """--label_file's; else an earlier model's or the task's, if they fit; else the data's.

    A student has its teacher's scheme unless a flag names another.
    """
    if flags.label_file:
        path = Path(flags.label_file).expanduser()
        labels = parse_label_file(Source(path, Reading(read_options(flags))).text(), path)
        if flags.tag_scheme not in (None, labels.scheme):
            cause = f"these labels are {labels.scheme}, but --tag_scheme is {flags.tag_scheme}"
            raise InputError(cause, "Leave the flag out.", path)
        require_known_types(data.train, labels, flags.label_file)
        return labels
    scheme = flags.tag_scheme or (teacher.labels.scheme if teacher else None)
    if earlier:
        labels = LabelSet(earlier.info.labels)
        if set(data.types) <= set(labels.types) and scheme in (None, labels.scheme):
            return labels
    labels = LabelSet(task_labels)
    if data.types == labels.types and scheme in (None, labels.scheme):
        return labels
    return LabelSet.for_types(data.types, scheme or "bio", data.style)
