"""Runs the checks over the splits of a corpus."""

from __future__ import annotations

from typing import Iterable, Mapping, Sequence

from spanwise.audit.entities import check_overlaps
from spanwise.audit.findings import SEVERITIES, Finding
from spanwise.audit.repeats import check_conflicting_sentences, check_leakage
from spanwise.audit.sentences import cut_sentences
from spanwise.audit.types import check_missing_types
from spanwise.text.document import Document


def quick_checks(splits: Mapping[str, Sequence[Document]]) -> list[Finding]:
    """The checks that are cheap enough to run before every training, gravest first."""
    splits = {name: splits[name] for name in sorted(splits, key=lambda name: name != "train")}
    sentences = {name: cut_sentences(documents) for name, documents in splits.items()}
    findings = [*check_leakage(sentences), *check_conflicting_sentences(sentences)]
    findings += check_missing_types(splits)
    for name, documents in splits.items():
        findings += check_overlaps(name, documents)
    return _gravest_first(findings)


def _gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
