"""Mentions that are labelled in conflicting ways in different sentences."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import chain
from typing import Callable, Iterable, Iterator, Mapping, Sequence

from spanwise.corpus.entities import place_of
from spanwise.corpus.findings import NOTE, WARNING, Finding, Place, finding_if_any
from spanwise.errors import tr
from spanwise.scoring.passages import squeeze
from spanwise.text.document import Document, Span

# A bare occurrence is suspect when the same text is labelled at least this many times as often.
_LABELLED_PER_BARE = 9
_PREFIX = 2  # Mentions are looked up by this many characters; a shorter one proves nothing.
_LONGEST_MENTION = 40
_STRETCH = re.compile(rb"\0+")
_INSIDE_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u052f]{2}")  # Latin, Greek and Cyrillic.


def check_mention_labels(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    """Reports each entity whose type or codes are not the commonest for its text, in any split."""
    advice = tr("Context may justify some. The likeliest slips come first: correct those.")
    kinds: dict[tuple[str, str], Callable[[Span], str]] = {
        ("conflicting_mention", tr("another type")): lambda span: span.type,
        ("conflicting_codes", tr("other codes")): lambda span: "+".join(sorted({*span.codes})),
    }
    for (kind, other), label_of in kinds.items():
        for split, places in _unusual(splits, label_of):
            subject = tr("entities whose text usually has {}", other)
            yield from finding_if_any(kind, WARNING, split, places, subject, advice)


def _unusual(
    splits: Mapping[str, Sequence[Document]], label_of: Callable[[Span], str]
) -> Iterator[tuple[str, list[Place]]]:
    def labelled(documents: Iterable[Document]) -> Iterator[tuple[Document, Span, str, str]]:
        for document in documents:
            for span, label in zip(document.entities, map(label_of, document.entities)):
                if label:
                    yield document, span, squeeze(span.text), label

    votes: dict[str, Counter[str]] = defaultdict(Counter)
    first = {}
    for document, span, mention, label in labelled(chain(*splits.values())):
        votes[mention][label] += 1
        if (mention, label) not in first:
            first[mention, label] = document, span
    usual = {text: labels.most_common(1)[0] for text, labels in votes.items() if len(labels) > 1}
    for split, documents in splits.items() if usual else ():
        cases = []
        for document, span, mention, label in labelled(documents):
            usual_label, count = usual.get(mention, (label, 0))
            if usual_label != label:
                own = votes[mention][label]
                detail = tr("{:,} as {}, {:,} as {}", own, label, count, usual_label)
                other = place_of(*first[mention, usual_label])
                cases.append((own / count, Place.of(document, span.start, span.end, detail, other)))
        yield split, _likeliest_first(cases)


def check_bare_mentions(splits: Mapping[str, Sequence[Document]]) -> Iterator[Finding]:
    """Reports text that is nearly always an entity, where no entity touches it."""
    labelled = Counter(
        span.text
        for documents in splits.values()
        for document in documents
        for span in document.entities
    )
    terms = {
        text
        for text, count in labelled.items()
        if count >= _LABELLED_PER_BARE and _PREFIX <= len(text) <= _LONGEST_MENTION
    }
    lengths: dict[str, list[int]] = defaultdict(list)
    for prefix, length in sorted({(term[:_PREFIX], len(term)) for term in terms}, reverse=True):
        lengths[prefix].append(length)
    found = {
        split: [
            (document, start, term)
            for document in documents
            for start, term in _find_bare(document, terms, lengths)
        ]
        for split, documents in splits.items()
    }
    bare = Counter(term for occurrences in found.values() for _, _, term in occurrences)
    for split, occurrences in found.items():
        cases = []
        for document, start, term in occurrences:
            if labelled[term] >= _LABELLED_PER_BARE * bare[term]:
                detail = tr("{:,} unlabelled, {:,} labelled", bare[term], labelled[term])
                place = Place.of(document, start, start + len(term), detail)
                cases.append((bare[term] / labelled[term], place))
        yield from finding_if_any(
            "unlabelled_mention",
            NOTE,
            split,
            _likeliest_first(cases),
            "unlabelled text that is nearly always an entity elsewhere",
            "The likeliest omissions come first: label those.",
        )


def _find_bare(
    document: Document, terms: set[str], lengths: Mapping[str, list[int]]
) -> Iterator[tuple[int, str]]:
    """The start and text of each of `terms` that stands as whole words outside every entity."""
    text = document.text
    covered, reached = bytearray(len(text)), 0
    for span in document.entities:
        start, reached = max(span.start, reached), max(span.end, reached)
        covered[start:reached] = b"\1" * (reached - start)
    for stretch in _STRETCH.finditer(covered):
        free, stop = stretch.span()
        for start in [at for at in range(free, stop) if text[at : at + _PREFIX] in lengths]:
            if start < free or not _is_edge(document, start):
                continue
            for length in lengths[text[start : start + _PREFIX]]:
                end = start + length
                if end <= stop and text[start:end] in terms and _is_edge(document, end):
                    yield start, text[start:end]
                    free = end
                    break


def _is_edge(document: Document, offset: int) -> bool:
    """Whether an entity could start or end at `offset` without cutting a word or a token."""
    if document.tokens:
        following = bisect_left(document.tokens, (offset, 0))
        if following and document.tokens[following - 1][1] > offset:
            return False
    return not offset or not _INSIDE_WORD.match(document.text, offset - 1)


def _likeliest_first(cases: list[tuple[float, Place]]) -> list[Place]:
    return [place for _, place in sorted(cases, key=lambda case: case[0])]
