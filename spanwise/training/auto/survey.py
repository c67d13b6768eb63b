"""What the rules may know: the data's measures and the machine's, and never a corpus's name."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from spanwise.cpu import core_count
from spanwise.devices import has_gpu, has_quick_bfloat16
from spanwise.errors import tr
from spanwise.formats import Corpus
from spanwise.scoring.agreement import is_by_teacher
from spanwise.scoring.matching import count_unreachable
from spanwise.settings import Settings
from spanwise.text.document import Document
from spanwise.text.units import UNSPACED, size_of

_WINDOW = 110  # Units, on average, where a long text is cut at the ends of sentences.
_WORDS = re.compile(f"([{UNSPACED}])|([A-Za-z]+)|([^\\W\\d_])")
_KANA = re.compile("[\u3040-\u30ff]")
_BESIDE_THE_DATA = {"unlabelled_file": "unlabell?ed", "term_file": "terms"}


@dataclass(frozen=True)
class Survey:
    language: str  # Chinese, English or another language.
    size: int  # Units in the distinct training records.
    windows: int
    types: int
    nested: int  # Entities that overlap others.
    longest: int  # Units in an entity, but for the longest hundredth.
    unlabelled: int  # Units.
    cores: int
    gpu: bool
    bfloat16: bool
    is_taught: bool = False  # Steps gave the labels.

    @classmethod
    def of(cls, train: Corpus, unlabelled: Sequence[Document]) -> Survey:
        distinct = list({each.text: each for each in train.documents}.values())
        sizes = [size_of(each.text) for each in distinct]
        spans = [span for each in distinct for span in each.entities]
        lengths = sorted(size_of(span.text) for span in spans) or [0]
        return cls(
            _language("".join(each.text[:2000] for each in distinct[:: 1 + len(distinct) // 500])),
            max(sum(sizes), 1),
            max(sum(math.ceil(size / _WINDOW) for size in sizes), 1),
            len({span.type for span in spans}),
            sum(count_unreachable(each.entities) for each in distinct),
            lengths[len(lengths) * 99 // 100],
            sum(size_of(each.text) for each in unlabelled),
            core_count(),
            has_gpu(),
            has_quick_bfloat16(),
            is_by_teacher(train.documents),
        )

    def __str__(self) -> str:
        machine = tr(
            "{} core(s){}{}",
            self.cores,
            tr(" with bfloat16") * self.bfloat16,
            tr(" and a GPU") * self.gpu,
        )
        return tr(
            "The data is in {}. It has about {:,} labelled units and "
            "{:,} others, {} types, and {:,} nested entities. "
            "The machine has {}.",
            self.language,
            self.size,
            self.unlabelled,
            self.types,
            self.nested,
            machine,
        )


def found_beside(settings: Settings) -> dict[str, Path]:
    """For each flag that is not given, the data folder's `unlabelled.*` or `terms.*`."""
    folder = settings.data.data_dir
    files = sorted(folder.iterdir()) if folder and folder.is_dir() else []
    return {
        flag: file
        for flag, stem in _BESIDE_THE_DATA.items()
        for file in files
        if flag not in settings.given and re.fullmatch(stem, file.name.lower().split(".")[0])
    }


def _language(text: str) -> str:
    found = _WORDS.findall(text)
    unspaced, english, other = (sum(len(each[at]) for each in found) for at in range(3))
    if unspaced > (english + other) / 4:  # A word has about so many letters.
        return tr("Chinese") if len(_KANA.findall(text)) < unspaced / 10 else tr("another language")
    return tr("English") if other < english / 100 else tr("another language")
