"""Labels that a teacher gave, and no person. A score on them is agreement, and says so."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Mapping, Sequence

from spanwise.errors import tr
from spanwise.text.document import Document

AGREEMENT = "agreement_with_teacher"  # In a score's JSON, where it is true.
NOT_ACCURACY = tr(
    "These scores are agreement with the teacher, and not accuracy: a student that mends its "
    "teacher's mistakes agrees less. For a true score, correct the model's labels on 30 other "
    "notes and run `spanwise score` (see docs/no-labels.md#get-a-true-score)."
)
_KEY, _VALUE = "labelled_by", "teacher"  # In a record's `meta`.


def by_teacher(document: Document) -> Document:
    return replace(document, meta={**document.meta, _KEY: _VALUE})


def is_by_teacher(gold: Sequence[Document]) -> bool:
    return any(each.meta.get(_KEY) == _VALUE for each in gold)


def f1_name(summary: Mapping[str, Any]) -> str:
    return tr("agreement with the teacher") if summary.get(AGREEMENT) else "F1"
