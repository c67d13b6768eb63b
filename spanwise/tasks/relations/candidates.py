"""Which pairs of entities are weighed: learnt from the types and distances of the training set.

E = a document's entities, P = pairs. An entity is named by its index in the document.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from spanwise.text.document import Document, Relation

# Of each type, on each side of a head. So the pairs grow with the entities, however dense they are.
MOST_TAILS = 12
_REACHES = np.unique(np.round(2 ** np.arange(3, 12.1, 0.25)).astype(int))  # 8 to 4,096 characters.
# Pairs are worth weighing while they are related at this share of the rate among near pairs.
_WORTH = 0.1
_HEADS_AT_ONCE = 1024


class Link(NamedTuple):
    """Two entity types that can be related."""

    head: str
    tail: str
    reach: int  # The most characters between the two.
    types: Sequence[str]  # Of relations.


class Pairs(NamedTuple):
    """Each is `[P]`. A head's pairs are together, and the heads are in order."""

    heads: np.ndarray
    tails: np.ndarray
    links: np.ndarray

    def take(self, which: np.ndarray | slice) -> Pairs:
        return Pairs(*(each[which] for each in self))

    def listed(self) -> Iterator[tuple[int, int, int]]:
        return zip(self.heads.tolist(), self.tails.tolist(), self.links.tolist())

    def head_starts(self) -> np.ndarray:
        """The first row of each head."""
        return np.flatnonzero(np.diff(self.heads, prepend=-1))

    def head_numbers(self) -> np.ndarray:
        """`[P]`: how many other heads come before each pair's."""
        return np.cumsum(np.diff(self.heads, prepend=-1) > 0) - 1


class Places:
    """Where a document's entities are."""

    def __init__(self, document: Document) -> None:
        self.starts = np.array([span.start for span in document.entities], int)
        self.ends = np.array([span.end for span in document.entities], int)
        by_type = defaultdict(list)
        for index, span in enumerate(document.entities):
            by_type[span.type].append(index)
        self.of_type = {name: np.array(indices) for name, indices in by_type.items()}

    def gaps(self, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The characters between entities; negative where they overlap."""
        starts, ends = self.starts, self.ends
        gaps: np.ndarray = np.maximum(starts[ones] - ends[others], starts[others] - ends[ones])
        return gaps

    def _pairs(self, links: Sequence[Link], heads: range) -> Pairs:
        found = [np.zeros((3, 0), int)]
        for number, link in enumerate(links):
            if link.head not in self.of_type or link.tail not in self.of_type:
                continue
            own, others = self.of_type[link.head], self.of_type[link.tail]
            own = own[slice(*np.searchsorted(own, [heads.start, heads.stop]))]
            steps = np.arange(-MOST_TAILS, MOST_TAILS + (link.head == link.tail))
            near = np.searchsorted(others, own)[:, None] + steps
            rows, columns = np.nonzero((near >= 0) & (near < len(others)))
            own, others = own[rows], others[near[rows, columns]]
            kept = (own != others) & (self.gaps(own, others) <= link.reach)
            found.append(np.stack([own, others, np.full_like(own, number)])[:, kept])
        pairs = Pairs(*np.concatenate(found, axis=1))
        return pairs.take(np.lexsort((pairs.tails, pairs.heads)))

    def all_pairs(self, links: Sequence[Link]) -> Iterator[Pairs]:
        """Some heads at a time, so that memory stays level. No part is empty."""
        for first in range(0, len(self.starts), _HEADS_AT_ONCE):
            pairs = self._pairs(links, range(first, first + _HEADS_AT_ONCE))
            if len(pairs.heads):
                yield pairs


def most_pairs_of_a_head(links: Sequence[Link]) -> int:
    return 2 * MOST_TAILS * max(Counter(link.head for link in links).values())


def weighed_relations(document: Document, links: Sequence[Link]) -> set[Relation]:
    """Those of its relations that a model with these links could find."""
    spans, gold = document.entities, set(document.relations)
    heads = {each.head for each in gold}
    is_head = np.array([span in heads for span in spans], bool)
    return {
        relation
        for pairs in Places(document).all_pairs(links)
        for head, tail, link in pairs.take(is_head[pairs.heads]).listed()
        for name in links[link].types
        for relation in [Relation(spans[head], spans[tail], name)]
        if relation in gold
    }


def joined(links: Sequence[Link], earlier: Sequence[Link]) -> list[Link]:
    """What either can relate."""
    both: dict[tuple[str, str], Link] = {}
    for link in (*links, *earlier):
        other = both.get(link[:2], link)
        reach, types = max(link.reach, other.reach), sorted({*link.types, *other.types})
        both[link[:2]] = link._replace(reach=reach, types=types)
    return [both[key] for key in sorted(both)]


def learn_links(documents: Sequence[Document]) -> list[Link]:
    """Each pair of types gets the reach at which its relations most outweigh its unrelated pairs.

    So a stray label, between unlikely types or pages apart, adds no pairs.
    """
    types: dict[tuple[str, str], set[str]] = defaultdict(set)
    gaps: dict[tuple[str, str], list[int]] = defaultdict(list)
    for document in documents:
        for each in document.relations:
            head, tail = each.head, each.tail
            types[head.type, tail.type].add(each.type)
            gaps[head.type, tail.type].append(max(head.start - tail.end, tail.start - head.end))
    widest = [Link(*key, int(_REACHES[-1]), sorted(types[key])) for key in sorted(types)]
    gold, weighed = np.zeros((2, len(widest), len(_REACHES) + 1))
    for number, link in enumerate(widest):
        np.add.at(gold[number], np.searchsorted(_REACHES, gaps[link.head, link.tail]), 1)
    for document in documents:
        places = Places(document)
        for heads, tails, numbers in places.all_pairs(widest):
            cells = numbers * gold.shape[1] + np.searchsorted(_REACHES, places.gaps(heads, tails))
            weighed += np.bincount(cells, minlength=gold.size).reshape(gold.shape)
    gold, weighed = (each[:, :-1].cumsum(axis=1) for each in (gold, weighed))  # [links, reaches]
    median = np.searchsorted(gold.sum(axis=0), gold[:, -1].sum() / 2)
    near_rate = gold[:, median].sum() / max(weighed[:, median].sum(), 1)
    gains = gold - _WORTH * near_rate * weighed
    # The last of equals: where no training text has a farther pair, none speaks against one.
    best = len(_REACHES) - 1 - gains[:, ::-1].argmax(axis=1)
    return [
        link._replace(reach=int(_REACHES[reach]))
        for link, reach, gain in zip(widest, best, gains.max(axis=1))
        if gain > 0
    ]
