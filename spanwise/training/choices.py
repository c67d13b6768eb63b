"""Turns the script's flags into inputs, a backbone and labels. `flags` is its parsed `FLAGS`."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any, Callable

from spanwise.errors import InputError
from spanwise.formats import Corpus, ReadOptions, find_split
from spanwise.formats.corpus import Reading
from spanwise.formats.source import Source
from spanwise.inference.model_folder import ModelFolder, find_model
from spanwise.layers.head_config import HeadConfig
from spanwise.pretrained import find_checkpoint
from spanwise.text.labels import LabelSet, parse_label_file
from spanwise.training.backbones import Backbone, EarlierModel, PretrainedBackbone, RandomBackbone
from spanwise.training.data import TrainingData, require_known_types
from spanwise.training.word2vec import Word2VecBackbone


def read_options(flags: Any, **overrides: Any) -> ReadOptions:
    names = ("encoding", "strict", "repair", "text_column", "id_column", "tag_column")
    given = {name: getattr(flags, name) for name in names}
    given.update(format=flags.data_format, tag_names=tuple(flags.tag_names or ()))
    return ReadOptions(**{**given, **overrides})


def split_path(flags: Any, split: str) -> Path | None:
    """Where the train, dev or test set is, if anywhere."""
    given = getattr(flags, f"{split}_file")
    if given:
        return Path(given).expanduser()
    return find_split(Path(flags.data_dir).expanduser(), split) if flags.data_dir else None


def required_split_path(flags: Any, split: str) -> Path:
    path = split_path(flags, split)
    if path is None:
        raise missing_split(flags, split)
    return path


def missing_split(flags: Any, split: str) -> InputError:
    return InputError(
        f"there is no {split} set",
        f"Give --{split}_file, or a --data_dir that holds {split}/token_data.txt or a file such "
        f"as {split}.tsv.",
        flags.data_dir,
    )


def earlier_model(flags: Any) -> EarlierModel | None:
    """The model of an earlier run, if that is what --init_checkpoint names."""
    folder = find_model(Path(flags.init_checkpoint).expanduser()) if flags.init_checkpoint else None
    if folder is None:
        return None
    if folder.resolve() == (Path(flags.output_dir).expanduser() / "model").resolve():
        advice = "Choose another --output_dir. To resume a run, repeat its own command."
        raise InputError("training would write over the model that it starts from", advice, folder)
    if flags.bert_config_file or flags.vocab_file:
        advice = "Leave --bert_config_file and --vocab_file out."
        raise InputError("a trained model has its own config and vocabulary", advice, folder)
    return EarlierModel(ModelFolder.open(folder))


def choose_backbone(flags: Any, data: TrainingData, read: Callable[[Path], Corpus]) -> Backbone:
    if flags.init_checkpoint:
        return PretrainedBackbone(
            find_checkpoint(
                flags.init_checkpoint,
                config_file=flags.bert_config_file,
                vocab_file=flags.vocab_file,
            )
        )
    if flags.backbone == "word2vec":
        extra = read(Path(flags.unlabelled_file).expanduser()) if flags.unlabelled_file else None
        return Word2VecBackbone(
            [*data.train, *(extra.documents if extra else ())],
            data.units,
            vector_file=Path(flags.word2vec_file).expanduser() if flags.word2vec_file else None,
            size=flags.embedding_size,
            epochs=flags.word2vec_epochs,
            do_lower_case=bool(flags.do_lower_case),
            seed=flags.seed,
        )
    if flags.bert_config_file and flags.vocab_file:
        return RandomBackbone(flags.bert_config_file, flags.vocab_file)
    raise InputError(
        "there is no backbone to train",
        "Give --init_checkpoint (such as google-bert/bert-base-chinese), or --backbone=word2vec, "
        "which needs no download.",
    )


def choose_head(flags: Any, earlier: EarlierModel | None) -> HeadConfig:
    """A flag that is given wins; then an earlier model's setting; then the flag's default."""
    values = dict(earlier.info.head) if earlier else {}
    for field in fields(HeadConfig):
        flag = flags["head" if field.name == "name" else field.name]
        if flag.present or field.name not in values:
            values[field.name] = flag.value
    return HeadConfig(**values)


def listed_labels(flags: Any, data: TrainingData, earlier: EarlierModel | None) -> LabelSet | None:
    """The labels of --label_file, or an earlier model's if they cover the data's types."""
    if flags.label_file:
        path = Path(flags.label_file).expanduser()
        labels = parse_label_file(Source(path, Reading(read_options(flags))).text(), path)
        if flags.tag_scheme not in (None, labels.scheme):
            cause = f"these labels are {labels.scheme}, but --tag_scheme is {flags.tag_scheme}"
            raise InputError(cause, "Leave the flag out.", path)
        require_known_types(data.train, labels, flags.label_file)
        return labels
    if earlier:
        labels = LabelSet(earlier.info.labels)
        if set(data.types) <= set(labels.types) and flags.tag_scheme in (None, labels.scheme):
            return labels
    return None
