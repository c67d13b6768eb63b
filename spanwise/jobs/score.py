"""Scoring: reads both sides, pairs their records, counts, and says what looks like a mistake."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Sequence, Union

from spanwise.corpus.loading import find_splits, read_labelled, require_labels
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, read_conlleval
from spanwise.jobs.result import Result, result_of
from spanwise.scoring import Scores, score_documents
from spanwise.scoring.attributes import attribute_names
from spanwise.scoring.cover import score_cover
from spanwise.scoring.pairing import Pairing, pair_documents
from spanwise.scoring.predictions import read_predictions
from spanwise.scoring.respacing import respace
from spanwise.text.dates import DATE
from spanwise.text.document import Document
from spanwise.text.units import infer_units
from spanwise.text.verdicts import DECIDED

Side = Union[Path, Sequence[Document]]

_ALIKE = tr("Check that both sides spell them alike.")
_KEPT = tr("A step keeps those that its input has, so check that the gold's were removed first.")
_NO_GOLD = Diagnostic("score_no_gold", "The gold has no entities, so every score is 0")
_NONE_FOUND = Diagnostic("score_none_found", "No entity was predicted, so every score is 0")
_DATES_LEFT_OUT = Diagnostic(
    "score_dates_left_out",
    "The gold has no DATE entities, so the predicted ones are left out",
    "To count them as wrong, add --keep_dates.",
    informative=True,
)
_TYPES = Diagnostic(
    "score_types",
    "Some types are only in the gold ({gold!r}) and some only predicted ({predicted!r})",
    _ALIKE,
)
_BOUNDARIES = Diagnostic(
    "score_boundaries",
    "Nearly every match has a wrong boundary",
    "Check for offsets that are off by one.",
)
_NAMES = Diagnostic(
    "score_attribute_names",
    "No attribute is scored: the gold has {gold!r}, and the predictions have {predicted!r}",
    _ALIKE,
)
_VALUES = Diagnostic(
    "score_attribute_values",
    "No gold value of {name!r}, such as {value!r}, is ever predicted",
    _ALIKE,
)
_RELATIONS = Diagnostic(
    "score_relations",
    "No predicted relation is right",
    "Check that both sides spell the types alike, and agree on which end is the head.",
)
_CODES = Diagnostic(
    "score_codes", "No predicted code is right", "Check that both sides use the same code list."
)
_SAME_ATTRIBUTES = Diagnostic(
    "score_same_attributes", "Every attribute agrees with the gold", _KEPT
)
_SAME_LINKS = Diagnostic("score_same_links", "All the {facts} agree with the gold", _KEPT)


@dataclass(frozen=True)
class ScoreJob:
    """Its fields are the arguments of `spanwise score`."""

    gold: Side
    predicted: Side | None = None  # With None, `gold` is conlleval's input, which has both.
    train: Side | None = None
    predicted_from: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    keep_dates: bool = False

    def run(self) -> Result[Scores]:
        return result_of(self._run)

    def _run(self) -> Scores:
        pairing, train = pair_documents(*self._sides()), self.train
        if isinstance(train, Path):
            train = read_labelled(find_splits(train).get("train", train), self.options).documents
        predicted = pairing.predicted if self.keep_dates else _without_dates(pairing)
        scores = score_documents(pairing.gold, predicted, train)
        if scores.identifiers and predicted is not pairing.predicted:  # Dates alter a note too.
            spaced = list(map(respace, pairing.predicted, pairing.gold))
            scores = replace(scores, identifiers=score_cover(pairing.gold, spaced))
        report(*_entity_doubts(scores), *_attribute_doubts(scores, pairing))
        report(*_link_doubts(scores, pairing))
        return scores

    def _sides(self) -> tuple[Sequence[Document], Sequence[Document]]:
        options = self.options
        if self.predicted is None:
            if not isinstance(self.gold, Path):
                raise InputError("there are no predictions", "Give them after the gold.")
            gold, predicted = read_conlleval(self.gold, options)
            report(*gold.diagnostics)
        else:
            gold = self._gold()
            if not isinstance(self.predicted, Path):
                return gold.documents, self.predicted
            own = ReadOptions(self.predicted_from, strict=options.strict, repair=options.repair)
            own = replace(own, place_mentions=options.place_mentions)
            predicted = read_predictions(self.predicted, gold, own if own.format else options)
        require_labels(predicted)
        report(*(each for each in predicted.diagnostics if each not in gold.diagnostics))
        return gold.documents, predicted.documents

    def _gold(self) -> Corpus:
        if isinstance(self.gold, Path):
            return read_labelled(self.gold, replace(self.options, keep_blank=True))
        # Its units matter only for reading a file of predictions.
        units = infer_units(self.gold if isinstance(self.predicted, Path) else [])
        return Corpus(list(self.gold), Path("the gold"), "jsonl", True, None, units, [])


def _without_dates(pairing: Pairing) -> Sequence[Document]:
    """The predictions, with no DATE entity unless the gold has that type."""
    in_gold, is_predicted = (
        any(span.type == DATE for each in side for span in each.entities)
        for side in (pairing.gold, pairing.predicted)
    )
    if in_gold or not is_predicted:
        return pairing.predicted
    report(_DATES_LEFT_OUT)
    return [d.with_entities(s for s in d.entities if s.type != DATE) for d in pairing.predicted]


def _entity_doubts(scores: Scores) -> Iterator[Diagnostic]:
    """The usual causes of a score near zero that are not the model's fault."""
    micro, types = scores.micro, scores.per_type
    if not (micro.gold and micro.found):
        yield _NONE_FOUND if micro.gold else _NO_GOLD
        return
    only_gold = [name for name, counts in types.items() if not counts.found]
    only_found = [name for name, counts in types.items() if not counts.gold]
    if only_gold and only_found:
        yield _TYPES.about(gold=only_gold[0], predicted=only_found[0])
    if scores.errors["boundary"] > max(10 * micro.correct, micro.gold / 2, 4):
        yield _BOUNDARIES


def _attribute_doubts(scores: Scores, pairing: Pairing) -> Iterator[Diagnostic]:
    if not scores.attributes:
        wanted = attribute_names(pairing.gold)
        found = wanted and attribute_names(pairing.predicted)
        if found:
            yield _NAMES.about(gold=min(wanted), predicted=min(found))
    every = [row for each in scores.attributes.values() for row in each.end_to_end.values()]
    if every and all(row.f1 == 1 for row in every) and not _has_evidence(pairing):
        yield _SAME_ATTRIBUTES
    for name, attribute in scores.attributes.items():
        rows = attribute.matched
        only_gold = [value for value, counts in rows.items() if counts.gold and not counts.found]
        if only_gold and not any(counts.gold and counts.found for counts in rows.values()):
            yield _VALUES.about(name=name, value=only_gold[0])


def _link_doubts(scores: Scores, pairing: Pairing) -> Iterator[Diagnostic]:
    """Of relations and codes."""
    for views, none_right, is_predicted in (
        (scores.relations, _RELATIONS, _has_scored_relations),
        (scores.codes, _CODES, _has_evidence),
    ):
        if views and not views.matched.micro.correct:
            yield none_right
        if views and views.end_to_end.f1 == 1 and not is_predicted(pairing):
            yield _SAME_LINKS.about(facts=tr(views.task))


def _has_evidence(pairing: Pairing) -> bool:
    spans = (span for each in pairing.predicted for span in each.entities)
    return any(span.evidence.keys() - {DECIDED} for span in spans)


def _has_scored_relations(pairing: Pairing) -> bool:
    return any(link.score for each in pairing.predicted for link in each.relations)
