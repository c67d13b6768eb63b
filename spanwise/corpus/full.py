"""Everything that `spanwise check` measures and finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Mapping

from spanwise.corpus.checks import check_labels, training_first
from spanwise.corpus.entities import check_edges
from spanwise.corpus.findings import ERROR, Finding, Place, gravest_first
from spanwise.corpus.labels import labels_in
from spanwise.corpus.mentions import check_bare_mentions, check_mention_labels
from spanwise.corpus.near_repeats import check_near_repeats
from spanwise.corpus.relations import check_relation_ends
from spanwise.corpus.repeats import check_duplicates, check_leakage, check_patients
from spanwise.corpus.sentences import cut_sentences, whole_documents
from spanwise.corpus.sizes import Sizes, measure_sizes
from spanwise.corpus.types import check_rare, is_training
from spanwise.corpus.vocabulary import Coverage, check_coverage, measure_coverage
from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats import Corpus
from spanwise.text.pieces import PieceMap

# The kinds of a reader's diagnostic which show that labels are wrong, not merely oddly saved.
_CONTRADICTIONS = ("illegal_tags", "mention_disagrees", "mention_moved", "text_differs")


@dataclass(frozen=True)
class Audit:
    corpora: dict[str, Corpus]
    sizes: dict[str, Sizes]
    coverage: dict[str, Coverage]  # Empty without a vocabulary.
    findings: list[Finding]

    def to_dict(self, show_text: bool = False) -> dict[str, Any]:
        splits = {}
        for name, corpus in self.corpora.items():
            splits[name] = {
                "path": str(corpus.path),
                "format": corpus.format,
                "scheme": corpus.style.scheme if corpus.style else None,
                "unit_kind": corpus.units,
                **{key: size for key, size in asdict(self.sizes[name]).items() if size is not None},
                **(self.coverage[name].to_dict() if self.coverage else {}),
            }
        findings = [finding.to_dict(show_text) for finding in self.findings]
        return {"splits": splits, "findings": findings}


def audit_corpora(corpora: Mapping[str, Corpus], pieces: PieceMap | None = None) -> Audit:
    """Runs every check on named splits. `pieces` adds the `[UNK]` rate."""
    corpora = training_first(corpora)
    splits = {name: corpus.documents for name, corpus in corpora.items()}
    sentences = {name: cut_sentences(documents) for name, documents in splits.items()}
    documents = {name: whole_documents(cut) for name, cut in sentences.items()}
    findings = [_from_reader(name, each) for name in corpora for each in corpora[name].diagnostics]
    findings += check_patients(splits)
    for noun, texts in (("documents", documents), ("sentences", sentences)):
        findings += check_leakage(texts, noun)
        for name in texts:
            findings += check_duplicates(name, texts[name], noun)
        findings += check_near_repeats(texts, noun)

    kinds = labels_in(splits.values())
    findings += check_labels(splits, sentences, kinds)
    findings += check_relation_ends(splits)
    findings += check_mention_labels(splits)
    sizes = {name: measure_sizes(splits[name], corpora[name].units, kinds) for name in corpora}
    findings += check_bare_mentions({name: splits[name] for name in splits if sizes[name].entities})
    coverage = {}
    for name, corpus in corpora.items():
        findings += check_edges(name, corpus.documents, corpus.units)
        for labels in kinds if is_training(name) or len(corpora) == 1 else ():
            if labels.are_classes:
                findings += check_rare(name, corpus.documents, labels)
        if pieces:
            coverage[name] = measure_coverage(corpus.documents, corpus.units, pieces)
            findings += check_coverage(name, coverage[name])
    return Audit(corpora, sizes, coverage, gravest_first(findings))


def _from_reader(split: str, diagnostic: Diagnostic) -> Finding:
    message, advice = diagnostic.words()
    message += tr(": 1 time") if diagnostic.count == 1 else tr(": {:,} times", diagnostic.count)
    return Finding(
        diagnostic.kind,
        message,
        advice or tr("Nothing needs to be done."),
        places=tuple(Place(*place) for place in diagnostic.places),
        unlisted=diagnostic.unlisted,
        split=split,
        severity=ERROR if diagnostic.kind in _CONTRADICTIONS else diagnostic.level,
    )
