"""Sentences and documents that nearly repeat another, in their split or an earlier one."""

from __future__ import annotations

from typing import Iterator, Mapping, Sequence

from spanwise.corpus.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.corpus.repeats import kind_for
from spanwise.corpus.sentences import Sentence
from spanwise.corpus.similarity import SimilarityIndex
from spanwise.errors import tr


def check_near_repeats(splits: Mapping[str, Sequence[Sentence]], noun: str) -> Iterator[Finding]:
    """Leaves out exact repeats, which have findings of their own."""
    numbers: dict[str, int] = {}
    first: dict[str, dict[int, Sentence]] = {}  # In each split, the first copy of each text.
    for split, sentences in splits.items():
        first[split] = {}
        for sentence in sentences:
            first[split].setdefault(numbers.setdefault(sentence.key, len(numbers)), sentence)
    index = SimilarityIndex(list(numbers))

    def place(sentence: Sentence, other: Sentence) -> Place:
        similarity = index.similarity(numbers[sentence.key], numbers[other.key])
        return sentence.place(tr("{:.0%} alike", similarity), other)

    for position, (split, sentences) in enumerate(splits.items()):
        ours = first[split]
        similar = index.find(list(ours))
        yield from finding_if_any(
            kind_for(noun, "near_duplicate"),
            NOTE,
            split,
            (place(ours[one], ours[other]) for one, other in similar.items()),
            tr("{} that nearly repeat an earlier one", tr(noun)),
            "Templates and copied notes add little. Keep them in one set, with "
            "`spanwise split --duplicates near`.",
            len(sentences),
        )
        for source in list(splits)[:position]:
            theirs = first[source]
            new = [number for number in ours if number not in theirs]
            similar = index.find(new, list(theirs)) if theirs else {}
            yield from finding_if_any(
                kind_for(noun, "near_leakage"),
                WARNING,
                split,
                (
                    place(sentence, theirs[similar[numbers[sentence.key]]])
                    for sentence in sentences
                    if numbers[sentence.key] in similar
                ),
                tr("{} that nearly repeat one in {}", tr(noun), source),
                "They flatter the score, even on unseen sentences. Split by patient or source, "
                "or with `spanwise split --duplicates near`.",
                len(sentences),
            )
