"""Gathers the records that must land in the same split."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Iterator, Sequence, Tuple

from spanwise.errors import tr
from spanwise.scoring.passages import squeeze
from spanwise.text.document import Document, PositionId
from spanwise.text.patients import patient_ids, plain_id

Link = Tuple[int, int]  # Two records, by position.

DOCUMENT_KEYS = ("document", "document_id", "doc_id")


class Groups:
    """Disjoint sets of records, which links join."""

    def __init__(self, count: int) -> None:
        self._parent = list(range(count))
        self._size = [1] * count

    def join(self, links: Iterable[Link], largest: float = float("inf")) -> None:
        """Skips each link that would make a group of more than `largest` records."""
        for link in links:
            small, large = sorted(map(self._root, link), key=self._size.__getitem__)
            if small != large and self._size[small] + self._size[large] <= largest:
                self._parent[small] = large
                self._size[large] += self._size[small]

    def members(self) -> list[list[int]]:
        groups = defaultdict(list)
        for record in range(len(self._parent)):
            groups[self._root(record)].append(record)
        return list(groups.values())

    def _root(self, record: int) -> int:
        while self._parent[record] != record:
            record = self._parent[record]
        return record


def link_documents(documents: Sequence[Document]) -> Iterator[Link]:
    """Links the sentences of one source document, where their `meta` names it."""
    for key in DOCUMENT_KEYS:
        values = (document.meta.get(key) for document in documents)
        yield from _link_equal(None if value in (None, "") else str(value) for value in values)


def link_patients(documents: Sequence[Document]) -> list[Link]:
    """Links each patient's records, even where two files name the column differently."""
    ids = [list(patient_ids(document.meta).items()) for document in documents]
    links = list(_link_equal(own[0][1] if own else None for own in ids))
    # A record with only an admission's number joins one that has that and the patient's id.
    holders = {lesser: record for record, own in enumerate(ids) for lesser in own[1:]}
    return links + [
        (holders[own[0]], at) for at, own in enumerate(ids) if own and own[0] in holders
    ]


def link_ids(documents: Sequence[Document]) -> list[Link]:
    """An id that repeats is no note's, but a patient's or an admission's."""
    ids = (None if isinstance(each.id, PositionId) else each.id or None for each in documents)
    return list(_link_equal(ids))


def same_patient(documents: Sequence[Document], others: Sequence[Document]) -> dict[int, int]:
    """For each of `documents` whose patient is among `others`, the first such position there."""
    groups, links = Groups(len(others) + len(documents)), link_patients([*others, *documents])
    groups.join(links)
    found = {
        record - len(others): members[0]
        for members in (groups.members() if links else ())
        for record in members
        if members[0] < len(others) <= record
    }
    return dict(sorted(found.items()))


def link_by_meta(documents: Sequence[Document], key: str) -> Iterator[Link]:
    """Links records with the same `meta` value. `7` and `"7"` are the same patient."""
    values = []
    for document in documents:
        value = document.meta.get(key)
        if value is None or not str(value).strip():
            keys = ", ".join(sorted({str(name) for other in documents for name in other.meta}))
            raise document.error(
                tr("this record has no {!r} in its meta", key),
                tr("Give every record one, or choose among the keys in this corpus: {}.", keys)
                if keys
                else 'No record has a meta. JSON Lines holds one as "meta": {"patient": "17"}.',
            )
        values.append(plain_id(value))
    return _link_equal(values)


def link_duplicates(documents: Sequence[Document], near: bool) -> list[Link]:
    """Longest texts first: if not all can be kept together, stock phrases matter least."""
    texts = [squeeze(document.text) for document in documents]
    links = list(_link_equal(texts))
    if near:
        from spanwise.corpus.similarity import SimilarityIndex  # Only this needs NumPy.

        records = list({text: record for record, text in enumerate(texts)}.values())
        pairs = SimilarityIndex([texts[record] for record in records]).pairs()
        links += [(records[one], records[other]) for one, other in pairs]
    return sorted(links, key=lambda link: -len(texts[link[0]]))


def _link_equal(values: Iterable[object]) -> Iterator[Link]:
    previous: dict[object, int] = {}
    for record, value in enumerate(values):
        if value is not None:
            if value in previous:
                yield previous[value], record
            previous[value] = record
