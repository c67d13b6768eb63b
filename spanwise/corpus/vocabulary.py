"""How much of a corpus a model's vocabulary cannot spell."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator, Sequence

from tokenizers import Tokenizer

from spanwise.corpus.findings import NOTE, WARNING, Finding, Place
from spanwise.encoders.families import VOCAB_FILES
from spanwise.encoders.reading import read_json_object
from spanwise.encoders.tokenizer import build_tokenizer
from spanwise.encoders.vocabulary import read_vocabulary
from spanwise.errors import InputError, tr
from spanwise.text.document import Document
from spanwise.text.pieces import PieceMap
from spanwise.text.units import find_units

_FILES_IN_A_FOLDER = (*VOCAB_FILES, "model/tokenizer.json")
_ADVICE = tr("Give a vocab.txt, spiece.model or tokenizer.json, or a model folder that holds one.")
_HARMFUL_RATE = 0.02
_LISTED_UNITS = 100


def load_piece_map(path: Path) -> PieceMap:
    """Spells text as training would with this vocabulary, or as a trained model does."""
    if path.is_dir():
        found = [path / name for name in _FILES_IN_A_FOLDER if (path / name).is_file()]
        if not found:
            raise InputError("there is no vocabulary in this folder", _ADVICE, path)
        path = found[0]
    vocabulary = read_vocabulary(path)
    saved = read_json_object(path) if path.suffix == ".json" else {}
    # Only our own files add no tokens. Their casing was decided; that of others is often wrong.
    if saved.get("added_tokens") != []:
        return PieceMap(build_tokenizer(vocabulary, lower=not vocabulary.is_cased))
    try:
        tokenizer = Tokenizer.from_str(json.dumps({**saved, "padding": None, "truncation": None}))
    except Exception as error:  # The library raises nothing more specific.
        raise InputError(
            tr("this tokenizer cannot be loaded ({})", error), _ADVICE, path
        ) from error
    return PieceMap(tokenizer)


@dataclass
class Coverage:
    """A unit is unknown if any of its pieces is `[UNK]`."""

    units: int = 0
    pieces: int = 0
    entities: int = 0
    unknown_entities: int = 0  # Those with an unknown unit.
    unknown: Counter[str] = field(default_factory=Counter)
    first: dict[str, Place] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return sum(self.unknown.values()) / max(self.units, 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "unk_rate": self.rate,
            "unknown_units": sum(self.unknown.values()),
            "entities_with_unknown_units": self.unknown_entities,
            "pieces": self.pieces,
        }


def measure_coverage(documents: Sequence[Document], unit_kind: str, pieces: PieceMap) -> Coverage:
    coverage = Coverage()
    for document in documents:
        units = find_units(document, unit_kind)
        spelt = pieces.split(document.text, units, unit_kind)
        unknown = [unit for unit, ids in zip(units, spelt) if pieces.unk_id in ids]
        coverage.units += len(units)
        coverage.pieces += sum(map(len, spelt))
        for start, end in unknown:
            text = document.text[start:end]
            coverage.unknown[text] += 1
            if text not in coverage.first:
                coverage.first[text] = Place.of(document, start, end)
        starts, ends = [start for start, _ in unknown], [end for _, end in unknown]
        coverage.entities += len(document.entities)
        coverage.unknown_entities += sum(
            bisect_right(ends, span.start) < bisect_left(starts, span.end)
            for span in document.entities
        )
    return coverage


def check_coverage(split: str, coverage: Coverage) -> Iterator[Finding]:
    """Its places are the first of each unknown unit, commonest first."""
    count = sum(coverage.unknown.values())
    if not count:
        return
    is_harmful = coverage.rate >= _HARMFUL_RATE
    places = tuple(
        coverage.first[text]._replace(detail=tr("occurrences: {:,}", times))
        for text, times in coverage.unknown.most_common(_LISTED_UNITS)
    )
    yield Finding(
        "unknown_unit",
        tr(
            "units that the vocabulary spells with [UNK]: {:,} of {:,}, "
            "{:.2%}, touching {:,} of the entities",
            count,
            coverage.units,
            coverage.rate,
            coverage.unknown_entities,
        ),
        tr("They keep their tags, but look alike to the model. ")
        + (
            tr("See them with --show_text: the encoding may be wrong, or the backbone a poor fit.")
            if is_harmful
            else tr("So few rarely matter, unless they are in entities.")
        ),
        places=places,
        unlisted=count - len(places),
        split=split,
        severity=WARNING if is_harmful else NOTE,
    )
