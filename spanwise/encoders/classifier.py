"""What a transformers token classifier has besides its encoder: labels, and a row for each."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from spanwise.encoders.checkpoint import TOKENIZER_SETTINGS, Checkpoint
from spanwise.encoders.reading import read_json_object
from spanwise.errors import InputError, tr
from spanwise.text.labels import LabelSet
from spanwise.text.schemes import OUTSIDE, Tag, TagStyle, infer_spelling

# What older recipes give to a word's further pieces, and to padding.
_NO_TAGS = re.compile(r"X|PAD|\[\w+\]|</?\w+>")
_NAME_THEM = tr('Name each in its "id2label", as O, B-TYPE and I-TYPE.')


def read_classifier(checkpoint: Checkpoint) -> tuple[LabelSet, list[int | None], list[np.ndarray]]:
    """Our labels, each one's row (None if it never gives that label), and the weights and bias."""
    path = checkpoint.config_file
    names = _label_names(path)
    style = infer_spelling(names)
    rows: dict[Tag, int] = {}
    for row, name in enumerate(names):
        tag = OUTSIDE if name in ("0", "Other") else style.parse(name)
        if not tag and _NO_TAGS.fullmatch(name):
            continue
        # A bare type marks every word of an entity alike.
        if rows.setdefault(tag or Tag("I", name), row) != row:
            raise InputError(tr("the label {!r} is listed twice", name), _NAME_THEM, path)
    if OUTSIDE not in rows or len(rows) < 2:
        raise InputError("its labels are not those of entities, with an O", _NAME_THEM, path)
    labels = LabelSet(map(TagStyle("bioes").spell, rows))
    for name in labels.types:
        if labels.scheme == "bio" and Tag("I", name) in rows:
            rows.setdefault(Tag("B", name), rows[Tag("I", name)])
    places = [rows.get(tag) if tag else None for tag in labels.tags]
    return labels, places, checkpoint.classifier(len(names))


def _label_names(path: Path) -> list[str]:
    config = read_json_object(path)
    classes, named = str(config.get("architectures") or ""), config.get("id2label")
    if classes and "ForTokenClassification" not in classes:
        raise InputError(
            tr("this is not a token classifier, but {}", classes.strip("[]")),
            "Give a model that was fine-tuned to find entities, or train this one with "
            "--init_checkpoint.",
            path,
        )
    ids = [str(number) for number in range(len(named))] if isinstance(named, dict) else []
    names = [str(named.get(each, "")) for each in ids] if isinstance(named, dict) else []
    if not names or any(re.fullmatch(r"(LABEL_\d+)?", name) for name in names):
        raise InputError("the model does not say what its labels mean", _NAME_THEM, path)
    return names


def lowers_case(checkpoint: Checkpoint) -> bool | None:
    """As its tokenizer was set when it was fine-tuned, even against its vocabulary."""
    path = checkpoint.config_file.with_name(TOKENIZER_SETTINGS)
    stated = read_json_object(path).get("do_lower_case") if path.is_file() else None
    return stated if isinstance(stated, bool) else None
