"""What occurs more than once: in a split, across splits, or with other labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import combinations
from typing import Iterator, Mapping, Sequence

from spanwise.corpus.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.corpus.grouping import same_patient
from spanwise.corpus.sentences import Sentence
from spanwise.errors import tr
from spanwise.text.document import Document, Span

_NAMED_ENTITIES = 3


def kind_for(noun: str, kind: str) -> str:
    """Repeats are looked for among `sentences`, and again among whole `documents`."""
    return kind if noun == "sentences" else f"document_{kind}"


def check_duplicates(
    split: str, sentences: Sequence[Sentence], noun: str = "sentences"
) -> Iterator[Finding]:
    first: dict[str, Sentence] = {}
    places = [
        sentence.place(other=first[sentence.key])
        for sentence in sentences
        if first.setdefault(sentence.key, sentence) is not sentence
    ]
    yield from finding_if_any(
        kind_for(noun, "duplicate"),
        NOTE,
        split,
        places,
        tr("{} that repeat an earlier one", tr(noun)),
        "Each copy counts in training and in scores. Remove those that are accidents.",
        len(sentences),
    )


def check_leakage(
    splits: Mapping[str, Sequence[Sentence]], noun: str = "sentences"
) -> Iterator[Finding]:
    """Compares each split with each one before it."""
    earlier: dict[str, dict[str, Sentence]] = {}
    for split, sentences in splits.items():
        for source, first in earlier.items():
            yield from finding_if_any(
                kind_for(noun, "leakage"),
                WARNING,
                split,
                (s.place(other=first[s.key]) for s in sentences if s.key in first),
                tr("{} that are also in {}", tr(noun), source),
                "They flatter the score: report F1 on unseen sentences too. `spanwise split` "
                "keeps repeated records in one set.",
                len(sentences),
            )
        earlier[split] = {sentence.key: sentence for sentence in reversed(sentences)}


def check_patients(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    """Compares each split with each one before it."""
    for source, split in combinations(splits, 2):
        earlier, own = splits[source], splits[split]
        twins = same_patient(own, earlier)
        yield from finding_if_any(
            "patient_leakage",
            WARNING,
            split,
            (Place.whole(own[index], earlier[twin]) for index, twin in twins.items()),
            tr("records of a patient who is also in {}", source),
            "They flatter the score. `spanwise split` keeps each patient in one set.",
            len(own),
        )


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
        labellings = [frozenset(sentence.labels()) for _, sentence in group]
        usual, votes = Counter(labellings).most_common(1)[0]
        _, model = group[labellings.index(usual)]
        for (split, sentence), labels in zip(group, labellings):
            if labels != usual:
                ours, theirs = _differences(sentence, usual), _differences(model, labels)
                detail = tr(
                    "{}, where {:,} of {:,} have {}", ours.detail, votes, len(group), theirs.detail
                )
                places[split].append(ours._replace(detail=detail, other=theirs))
    for split, cases in places.items():
        yield from finding_if_any(
            "conflicting_sentence",
            WARNING,
            split,
            cases,
            "sentences labelled differently from another copy",
            "No model can get both right. Give every copy the same labels.",
        )


def _differences(sentence: Sentence, other_labels: frozenset[Span]) -> Place:
    """The sentence, with the entities that another copy lacks in its detail and its text."""
    own = [span for label, span in sentence.labels().items() if label not in other_labels]
    named = [f"{span.type} [{span.start}, {span.end})" for span in own[:_NAMED_ENTITIES]]
    more = tr(" and {} more", len(own) - len(named)) if len(own) > len(named) else ""
    place = sentence.place(" + ".join(named) + more if own else tr("no entity"))
    quoted = "".join(f" <{span.type}: {span.text}>" for span in own[:_NAMED_ENTITIES])
    return place._replace(text=place.text + quoted)
