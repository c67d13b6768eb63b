"""All that a run is made of, chosen and checked before any time is spent on it."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Sequence

from spanwise.compat import IS_TF1
from spanwise.console import warn
from spanwise.devices import require_xla
from spanwise.diagnostics import report
from spanwise.encoders import find_checkpoint
from spanwise.encoders.backbones import Backbone, PretrainedBackbone, RandomBackbone, digest_files
from spanwise.encoders.config import usable_positions
from spanwise.encoders.families import FAMILIES
from spanwise.encoders.vocabulary import read_vocabulary
from spanwise.encoders.word2vec import Word2VecBackbone
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, read_reporting
from spanwise.formats.lists.terms import TermList
from spanwise.layers.heads import HEADS
from spanwise.scoring import SeenIndex, seen_index
from spanwise.settings import BY_OUTCOME, BY_VALUE, HeadConfig, Settings, flag_of
from spanwise.store.model_folder import ModelInfo
from spanwise.tasks import graph_task
from spanwise.tasks.task import Task
from spanwise.text.document import Document
from spanwise.text.rules import TextRules
from spanwise.text.schemes import TagStyle
from spanwise.text.sheets import layout_of
from spanwise.text.terms import Terms
from spanwise.training.batching import BatchPlan, WindowSizes
from spanwise.training.data import TrainingData, prepare_data
from spanwise.training.earlier import HAS_PARENT, EarlierModel
from spanwise.training.memory import piece_budget
from spanwise.training.teacher import Teacher
from spanwise.training.text_rules import choose_rules


@dataclass(frozen=True)
class Job:
    settings: Settings
    data: TrainingData
    task: Task
    backbone: Backbone
    rules: TextRules
    teacher: Teacher | None
    info: ModelInfo  # Of the model to be.

    @property
    def parent(self) -> EarlierModel | None:
        earlier = self.backbone
        return earlier if isinstance(earlier, EarlierModel) and earlier.is_parent else None

    def seen(self) -> SeenIndex:
        """What training shows the model, and showed the one that it continues."""
        own = seen_index(self.data.train.documents)
        earlier = self.backbone.seen if isinstance(self.backbone, EarlierModel) else {}
        if earlier is None:
            warn("the earlier model is not in its run folder, so what it saw counts as unseen.")
        return {key: sorted({*own[key], *(earlier or {}).get(key, ())}) for key in own}

    def identity(self) -> dict[str, Any]:
        """What must be the same for the run to resume."""
        info, terms = self.info, self.backbone.terms
        return {
            **info.shape(),
            **info.training,
            "line_breaks": self.rules.line_breaks,
            "training_data_digest": self.task.digest(self.data.train.documents),
            "initial_weights_digest": self.backbone.digest(),
            "vocabulary_digest": digest_files([self.backbone.vocab_file]),
            **({"term_list_digest": terms.digest()} if terms else {}),
            **({HAS_PARENT: True} if self.parent else {}),
            **(self.teacher.identity() if self.teacher else {}),
        }

    def origin(self) -> dict[str, Any]:
        """What `spanwise compare` and `review` need to know, but a resumed run may change."""
        flags, start = self.settings.deciding(BY_OUTCOME), self.settings.encoder.init_checkpoint
        path = Path(start or "").expanduser()
        if start and (path.exists() or os.path.exists(f"{path}.index")):  # Or it is a hub name.
            flags["init_checkpoint"] = path
        if flags["teacher"]:
            flags["teacher"] = Path(*flags["teacher"]).expanduser()
        flags = {
            name: str(value.absolute()) if isinstance(value, Path) else value
            for name, value in flags.items()
            if value is not None and (value is not False or name == "do_lower_case")
        }
        return {"corpus_digest": self.task.digest(self.data.as_read), "flags": flags}

    def plan(self, sizes: WindowSizes, replicas: int = 1) -> BatchPlan:
        training, longest = self.settings.training, int(sizes.pieces.max())
        budget = piece_budget(self.settings, self.info.backbone, longest, replicas)
        return BatchPlan(
            sizes,
            training.train_batch_size,
            training.num_train_epochs,
            training.seed,
            training.gradient_accumulation_steps,
            max_pieces=budget,
            replicas=replicas,
        )


def prepare_job(
    settings: Settings,
    train: Corpus,
    dev: Corpus | None,
    listed_labels: Sequence[str],
    earlier: EarlierModel | None,
) -> Job:
    encoder, head = settings.encoder, _choose_head(settings, earlier)
    kind = graph_task(settings.data.learn).with_head(head.name)
    seen = earlier.seen if earlier and earlier.is_parent else None
    data = prepare_data(kind, train, dev, settings, seen)
    unlabelled = read_unlabelled(settings, train.units)
    rules = choose_rules(settings, data.train, earlier)
    teacher = Teacher(settings, unlabelled, rules) if settings.training.teacher else None
    others = {
        role: each.task for role, each in (("earlier", earlier), ("teacher", teacher)) if each
    }
    task = kind.for_corpus(data.train, settings, listed_labels, others)
    if teacher:
        teacher.check(task, data)
    backbone = (
        earlier.for_task(task) if earlier else _choose_backbone(settings, data, unlabelled, rules)
    )
    vocabulary = read_vocabulary(backbone.vocab_file)
    _check_model(settings, backbone.config, head, len(vocabulary.pieces))
    casings = (encoder.do_lower_case, backbone.do_lower_case, not vocabulary.is_cased)
    layers = encoder.num_layers or backbone.config["num_hidden_layers"]
    info = ModelInfo(
        labels=task.labels,
        tag_style=train.style or TagStyle(),
        units=train.units,
        max_seq_length=encoder.max_seq_length,
        thin_overlap=bool(task.types),  # An entity needs its sentence, but a status its heading.
        do_lower_case=next(each for each in casings if each is not None),
        backbone={**backbone.config, "num_hidden_layers": layers},
        head=asdict(head),
        training=settings.deciding(BY_VALUE),
        task=task.name,
        further_arrays=dict(task.further_arrays),
        state={**task.state, **layout_of(train.documents)},
    )
    return Job(settings, data, task, backbone, rules, teacher, info)


def read_unlabelled(settings: Settings, units: str | None) -> list[Document]:
    path, labelled = settings.encoder.unlabelled_file, settings.reading
    if not path:
        return []
    # The other reading flags describe the labelled data.
    suffixes = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")
    has_columns = any(suffix.lower() in suffixes for suffix in path.suffixes)
    text_column = labelled.text_column if has_columns else None
    options = ReadOptions(
        encoding=labelled.encoding, text_column=text_column, units=units, wanted="text"
    )
    return read_reporting(path, options).documents


def _choose_backbone(
    settings: Settings, data: TrainingData, unlabelled: Sequence[Document], rules: TextRules
) -> Backbone:
    encoder = settings.encoder
    config, vocabulary = encoder.bert_config_file, encoder.vocab_file
    if encoder.init_checkpoint:
        return PretrainedBackbone(
            find_checkpoint(
                encoder.init_checkpoint,
                config_file=str(config or ""),
                vocab_file=str(vocabulary or ""),
            )
        )
    if encoder.backbone == "word2vec":
        terms = None
        if encoder.term_file:
            options = ReadOptions(
                encoding=settings.reading.encoding, strict=settings.reading.strict
            )
            listed = TermList(encoder.term_file, options)
            report(*listed.diagnostics)
            terms = Terms(listed.entries, rules.folding)
        return Word2VecBackbone(
            [*data.train.documents, *unlabelled],
            data.train.units,
            rules,
            vector_file=encoder.word2vec_file,
            size=encoder.embedding_size,
            epochs=encoder.word2vec_epochs,
            do_lower_case=bool(encoder.do_lower_case),
            seed=settings.training.seed,
            bigrams=encoder.bigrams,
            terms=terms,
        )
    if config and vocabulary:
        return RandomBackbone(config, vocabulary)
    raise InputError(
        "there is no backbone to train",
        "Give --init_checkpoint (such as google-bert/bert-base-chinese), or --backbone=word2vec, "
        "which needs no download.",
    )


def _choose_head(settings: Settings, earlier: EarlierModel | None) -> HeadConfig:
    """A flag that is given wins; then an earlier model's setting; then the flag's default."""
    kept = earlier.info.head if earlier else {}
    unnamed = [each.name for each in fields(HeadConfig) if flag_of(each) not in settings.given]
    return replace(settings.head, **{name: kept[name] for name in unnamed if name in kept})


def _check_model(
    settings: Settings, config: dict[str, Any], head: HeadConfig, vocab_size: int
) -> None:
    """The checks that set one number against another."""
    encoder, devices, kind = settings.encoder, settings.devices, config["model_type"]
    if encoder.backbone not in (None, kind):
        source = encoder.init_checkpoint or encoder.bert_config_file
        advice = tr("Leave --backbone out, or name another checkpoint.")
        raise InputError(
            tr("--backbone is {}, but {} is {}", encoder.backbone, source, kind), advice
        )
    replace(settings, encoder=replace(encoder, backbone=kind)).check_needs()
    if encoder.reference_encoder and not IS_TF1:
        raise InputError("--reference_encoder needs TensorFlow 1.15", "Set SPANWISE_ENV=tf1.")
    if devices.use_xla:
        require_xla()
    if devices.use_tpu and not HEADS[head.name].runs_on_tpu:
        usable = ", ".join(name for name, each in HEADS.items() if each.runs_on_tpu)
        raise InputError(
            tr("the {} head has no TPU kernel", head.name), tr("With --use_tpu, use {}.", usable)
        )
    if 0 < (devices.max_batch_pieces or 0) < encoder.max_seq_length:
        cause = tr("--max_batch_pieces is {}, less than one window", devices.max_batch_pieces)
        raise InputError(cause, "Raise it to --max_seq_length or more, or lower that.")
    if vocab_size > config["vocab_size"]:
        raise InputError(
            tr(
                "the vocabulary has {} entries, but the model's vocab_size is {}",
                vocab_size,
                config["vocab_size"],
            ),
            "Use the --vocab_file that came with the checkpoint.",
            encoder.vocab_file,
        )
    if (encoder.num_layers or 0) > config["num_hidden_layers"]:
        cause = tr(
            "--num_layers is {}, but the backbone has {}",
            encoder.num_layers,
            config["num_hidden_layers"],
        )
        raise InputError(cause, "Lower it or leave it out.")
    layers = encoder.num_layers or config["num_hidden_layers"]
    if (encoder.freeze_layers or 0) > layers:
        cause = tr("--freeze_layers is {}, but the encoder has {}", encoder.freeze_layers, layers)
        raise InputError(cause, "Lower it or leave it out.")
    if encoder.freeze_layers and FAMILIES[kind].shares_layers:
        cause = tr("this backbone's layers share their weights, so some cannot be frozen alone")
        raise InputError(cause, "Give --freeze_layers=0.")
    if encoder.num_layers and config.get("num_hidden_groups", 1) > 1:
        raise InputError("--num_layers would regroup this ALBERT's layers", "Leave it out.")
    if encoder.max_seq_length > usable_positions(config):
        raise InputError(
            tr(
                "--max_seq_length is {}, but the backbone has only {} positions",
                encoder.max_seq_length,
                usable_positions(config),
            ),
            "Lower it. Longer texts are cut into windows, and lose nothing.",
        )
