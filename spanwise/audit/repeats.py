"""Sentences that occur more than once: in a split, across splits, or with other labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Iterator, Mapping, Sequence

from spanwise.audit.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.audit.sentences import Sentence


def check_duplicates(split: str, sentences: Sequence[Sentence]) -> Iterator[Finding]:
    first: dict[str, Sentence] = {}
    places = [
        sentence.place(other=first[sentence.key])
        for sentence in sentences
        if first.setdefault(sentence.key, sentence) is not sentence
    ]
    yield from finding_if_any(
        "duplicate",
        NOTE,
        split,
        places,
        "sentences that repeat an earlier one",
        "Each copy counts in training and in scores. Remove those that are accidents.",
        len(sentences),
    )


def check_leakage(splits: Mapping[str, Sequence[Sentence]]) -> Iterator[Finding]:
    """Compares each split with each one before it."""
    earlier: dict[str, dict[str, Sentence]] = {}
    for split, sentences in splits.items():
        for source, first in earlier.items():
            yield from finding_if_any(
                "leakage",
                WARNING,
                split,
                (s.place(other=first[s.key]) for s in sentences if s.key in first),
                f"sentences that are also in {source}",
                "They flatter the score. Report F1 on unseen sentences too, or make new sets "
                "with `spanwise split`.",
                len(sentences),
            )
        earlier[split] = {sentence.key: sentence for sentence in reversed(sentences)}


def check_conflicting_sentences(splits: Mapping[str, Sequence[Sentence]]) -> Iterator[Finding]:
    """Reports each copy whose labels are not those that most copies, in any split, have."""
    copies: dict[str, list[tuple[str, Sentence]]] = defaultdict(list)
    for split, sentences in splits.items():
        for sentence in sentences:
            copies[sentence.key].append((split, sentence))
    places: dict[str, list[Place]] = {split: [] for split in splits}
    for group in copies.values():
        if len(group) == 1:
            continue
        labellings = [sentence.labels() for _, sentence in group]
        usual, votes = Counter(labellings).most_common(1)[0]
        _, model = group[labellings.index(usual)]
        for (split, sentence), labels in zip(group, labellings):
            if labels != usual:
                types = ", ".join(sorted({span.type for span in labels ^ usual}))
                detail = f"differs in {types} from {votes:,} of {len(group):,} copies"
                places[split].append(sentence.place(detail, model))
    for split, cases in places.items():
        yield from finding_if_any(
            "conflicting_sentence",
            WARNING,
            split,
            cases,
            "sentences labelled differently from another copy",
            "No model can get both right. Give every copy the same labels.",
        )
