"""A transformers token classifier, as a model folder. Only its weights and its JSON are read."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np

from spanwise.console import say
from spanwise.encoders import find_checkpoint
from spanwise.encoders.backbones import backbone_only
from spanwise.encoders.classifier import lowers_case, read_classifier
from spanwise.encoders.config import usable_positions
from spanwise.encoders.tokenizer import build_tokenizer
from spanwise.encoders.vocabulary import read_vocabulary
from spanwise.errors import InputError, tr
from spanwise.export import export_unasked
from spanwise.inference.arrays import window_inputs
from spanwise.inference.ensembling import require_replaceable
from spanwise.inference.tensorflow_backend import require_plain_path
from spanwise.settings import HeadConfig, Settings
from spanwise.store.model_folder import (
    EMISSIONS,
    SAVED_MODEL,
    ModelFolder,
    ModelInfo,
    replacing_model,
)
from spanwise.tasks.entities.task import Entities
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.rules import END, TextRules
from spanwise.text.schemes import OUTSIDE, Tag, TagStyle
from spanwise.text.units import HAN_CHARACTER
from spanwise.text.windows import Window
from spanwise.training.serving_graph import ServingGraph

IMPORTED_FROM = "imported_from"  # In a model's `training`.
_NEVER = -100.0  # The score of a label that the classifier lacks.
_WORDS_TRIED, _FEWEST_OUTSIDE, _FEWEST_FOUND = 400, 200, 8


def import_tagger(settings: Settings, model_fn_of: Callable[..., Any]) -> None:
    """`model_fn_of` takes a backbone's config and a task."""
    name, output = settings.encoder.init_checkpoint or "", settings.actions.output_dir.resolve()
    if any(getattr(settings.actions, f"do_{each}") for each in ("train", "eval", "predict")):
        raise InputError("--do_import goes with no other work", "Import first, in its own command.")
    require_plain_path(output)
    require_replaceable(output, lambda info: IMPORTED_FROM in info.training)
    checkpoint = find_checkpoint(name, with_settings=True)
    labels, rows, classifier = read_classifier(checkpoint)
    vocabulary = read_vocabulary(checkpoint.vocab_file)
    if len(vocabulary.pieces) > checkpoint.config["vocab_size"]:
        cause = tr("the vocabulary has more entries than the model's vocab_size")
        raise InputError(cause, "Use the files that came with the weights.", checkpoint.vocab_file)
    stated = lowers_case(checkpoint)
    lower = not vocabulary.is_cased if stated is None else stated
    pieces = PieceMap(build_tokenizer(vocabulary, lower), None, TextRules(END, cuts_tokens=True))
    han = sum(bool(HAN_CHARACTER.search(piece)) for piece in vocabulary.pieces)
    info = ModelInfo(
        labels=labels.names,
        tag_style=TagStyle(),
        units=settings.data.units or ("char" if 3 * han > len(vocabulary.pieces) else "word"),
        max_seq_length=int(
            min(settings.encoder.max_seq_length, usable_positions(checkpoint.config))
        ),
        do_lower_case=lower,
        backbone=checkpoint.config,
        head=asdict(HeadConfig()),
        training={IMPORTED_FROM: Path(name).name if Path(name).expanduser().exists() else name},
    )
    with closing(ServingGraph(model_fn_of(info.backbone, Entities(labels.names)))) as graph:
        graph.load(checkpoint.load(backbone_only(graph.shapes)))
        graph.load(_outputs(classifier, rows))
        if _begins_with_inside(graph, pieces, labels):
            say("It begins entities with I-, so two of a type that touch are read as one.")
            inside = [Tag("I", tag.type) if tag and tag.type else tag for tag in labels.tags]
            rows = [rows[labels.tags.index(tag)] for tag in inside]
            graph.load(_outputs(classifier, rows))
        info = replace(info, parameters=graph.parameter_count, state=_joining(labels, rows))
        with replacing_model(output, info, pieces) as folder:
            graph.save(folder / SAVED_MODEL)
    if settings.actions.do_export is not False:
        export_unasked(ModelFolder.open(output), settings.actions.export_formats, [])
    say(
        "Wrote {}, which finds {}, by {}. It has not been "
        "scored on your notes: label some, and run `spanwise score`.",
        output,
        ", ".join(labels.types),
        info.units,
    )


def _outputs(
    classifier: Sequence[np.ndarray], rows: Sequence[int | None]
) -> list[tuple[str, np.ndarray]]:
    weights, bias = classifier
    lacking, places = np.array([row is None for row in rows]), [row or 0 for row in rows]
    return [
        ("token_label_output_weights", weights[places] * ~lacking[:, None]),
        ("token_label_output_bias", np.where(lacking, _NEVER, bias[places])),
    ]


def _begins_with_inside(graph: ServingGraph, pieces: PieceMap, labels: LabelSet) -> bool:
    """CoNLL 2003's first scheme has B- only between two entities. No config tells, so it is tried.

    Our decoder lets no entity begin with I-, and would lose most of such a model's.
    """
    words = np.linspace(0, pieces.tokenizer.get_vocab_size() - 1, _WORDS_TRIED).astype(int)
    alone = [Window(range(1), range(1), [pieces.cls_id, id, pieces.sep_id], [1]) for id in words]
    best = graph.backend(window_inputs(alone))[EMISSIONS][:, 1].argmax(axis=1)
    roles = Counter((labels.tags[each] or OUTSIDE).role for each in best)
    is_plain = labels.scheme == "bio" and roles["O"] >= _FEWEST_OUTSIDE
    return is_plain and roles["I"] >= _FEWEST_FOUND * (1 + roles["B"])


def _joining(labels: LabelSet, rows: Sequence[int | None]) -> dict[str, Any]:
    """Where B- and I- are one row of the classifier, the decoder must not begin anew inside."""
    shared = {row for row in rows if row is not None and rows.count(row) > 1}
    transitions = [
        [
            _NEVER if row == other and tag and tag.role == "B" and row in shared else 0.0
            for tag, other in zip(labels.tags, rows)
        ]
        for row in rows
    ]
    return {"transitions": transitions} if np.any(transitions) else {}
