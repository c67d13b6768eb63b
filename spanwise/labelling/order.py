"""Which note comes next. A pool of them is ranked in the background, and nothing waits for that."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, Container, Iterable, Iterator, Mapping, Sequence

from spanwise.console import warn
from spanwise.inference.model import Model
from spanwise.labelling.label_file import LabelFile
from spanwise.labelling.notes import Notes, key_of
from spanwise.labelling.suggesting import Suggester
from spanwise.steps import chunks
from spanwise.tasks.entities.review.selection import without_repeats
from spanwise.text.document import Document
from spanwise.text.labelling import CHECKED, NEW, OPEN, SKIPPED
from spanwise.training.folds import judged_by

FEWEST_DEV = 3  # Until there are so many, every fourth note is one.
_POOL, _SMALL_POOL = 200_000, 30_000  # Characters: to rank, and to take as they come.
_TAKEN, _FEWEST_LEFT = 50, 10  # Notes of a ranked pool.
_READY = 2  # Notes that are tagged ahead.
_SECOND_LOOKS, _LEAST_DOUBT = 5, 1.0  # For each model; and as log-odds.


class Order:
    def __init__(self, notes: Notes, file: LabelFile, suggester: Suggester, share: float) -> None:
        self._notes, self._file, self._share = notes, file, share
        self._pools = {
            is_dev: [key for key in notes.keys if (key in notes.dev) == is_dev]
            for is_dev in (False, True)
        }
        self._queues: dict[bool, Sequence[str]] = {False: (), True: ()}
        self._reason, self._has_more = "random", True
        self._repeats: set[str] = set()
        # By a note's key and revision, so that a change to the note ends them.
        self.doubts: Mapping[tuple[str, int], list[dict[str, Any]]] = {}
        self._ranking, self._tagging = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.follow(suggester)

    @property
    def is_ranking(self) -> bool:
        return not self._work.done()

    def follow(self, suggester: Suggester, is_new: bool = True) -> None:
        self._suggester = suggester
        self._work = self._ranking.submit(self._rank, suggester, is_new)
        self._work.add_done_callback(_tell_failure)

    def doubted(self) -> list[str]:
        return [key for key, seen in self.doubts if self._file.entries[key].revision == seen]

    def next(self, left_out: Container[str]) -> tuple[str | None, str | None]:
        """Its key, and why it comes now."""
        coming = (pair for pair in self._coming() if pair[0] not in left_out)
        key, reason = next(coming, (None, None))
        waiting = {is_dev: list(self._waiting(queue)) for is_dev, queue in self._queues.items()}
        is_short = self._has_more and len(waiting[False]) < _FEWEST_LEFT
        if not self.is_ranking and (is_short or (self._queues[True] and not waiting[True])):
            self.follow(self._suggester, False)
        for later in islice((each for each in waiting[False] if each != key), _READY):
            self._tagging.submit(self._tag, later)
        return key, reason

    def _tag(self, key: str) -> None:
        with suppress(Exception):  # It fails again when the note comes, and is told then.
            self._suggester.found(key)

    def _coming(self) -> Iterator[tuple[str, str]]:
        entries = self._file.entries
        yield from ((key, "open") for key in reversed(list(entries)) if entries[key].status == OPEN)
        yield from ((key, "doubted") for key in self.doubted())
        done = [entry.is_dev for entry in entries.values() if entry.status == CHECKED]
        count = len(done) + 1
        is_due = sum(done) + 1 <= max(self._share * count, min(count / 4, FEWEST_DEV))
        for is_dev in (is_due, not is_due):
            for keys, reason in ((self._queues, self._reason), (self._pools, "random")):
                yield from (
                    (key, "dev" if is_dev else reason) for key in self._waiting(keys[is_dev])
                )
        yield from ((key, "skipped") for key, entry in entries.items() if entry.status == SKIPPED)

    def _waiting(self, keys: Iterable[str]) -> Iterator[str]:
        entries = self._file.entries
        unseen = (key for key in keys if key not in entries or entries[key].status == NEW)
        return (key for key in unseen if key not in self._repeats)

    def _rank(self, suggester: Suggester, is_new: bool) -> None:
        ranker, entries = suggester.ranker, self._file.entries.values()
        known = [each.document.text for each in entries if each.status in (OPEN, CHECKED)]
        dev = self._drawn(True, known, _SMALL_POOL)
        self._queues[True] = list(map(key_of, dev))
        pool = self._drawn(
            False, [*known, *(e.text for e in dev)], _POOL if ranker else _SMALL_POOL
        )
        keys, reason = list(map(key_of, pool)), "random"
        self._queues[False] = self._queues[False] or keys
        if ranker and pool:
            at = self._pools[False].index(keys[-1]) + 1  # The next pool has other notes.
            self._pools[False] = self._pools[False][at:] + self._pools[False][:at]
            judged = judged_by(ranker, (each.with_entities(()) for each in pool))
            keys = list(map(key_of, ranker.task.most_instructive(judged, ())[:_TAKEN]))
            reason = "instructive"
        self._queues[False], self._reason = keys, reason
        self._has_more = any(key not in keys for key in self._waiting(self._pools[False]))
        if is_new and suggester.model:  # The chain's own model would only doubt each correction.
            self._find_doubts(suggester.model)

    def _drawn(self, is_dev: bool, known: Sequence[str], characters: int) -> list[Document]:
        """The first waiting notes that repeat neither each other nor the `known` texts."""
        kept: list[Document] = []
        for chunk in chunks(map(self._notes.given, self._waiting(self._pools[is_dev])), characters):
            texts = [*known, *(each.text for each in kept)]
            new = set(without_repeats([each.text for each in chunk], texts))
            self._repeats.update(key_of(each) for at, each in enumerate(chunk) if at not in new)
            kept += [each for at, each in enumerate(chunk) if at in new]
            if 2 * sum(len(each.text) for each in kept) >= characters:
                break
        return kept

    def _find_doubts(self, model: Model) -> None:
        """Not in dev, whose labels must owe nothing to a model."""
        entries = [each for each in self._file.entries.values() if each.status == CHECKED]
        latest = (
            replace(each.document, meta={"revision": each.revision})
            for each in reversed(entries)
            if not (each.is_dev or each.looked_again)
        )
        judged = judged_by(model, chain.from_iterable(islice(chunks(latest, _POOL), 1)))
        self.doubts = {
            (key_of(each), each.meta["revision"]): strong
            for each in model.task.most_doubtful(judged, False)[:_SECOND_LOOKS]
            for strong in [
                [f for f in each.meta["review"]["findings"] if f["doubt"] >= _LEAST_DOUBT]
            ]
            if strong
        }


def _tell_failure(work: Future[None]) -> None:
    """Without its message, which may quote a note."""
    if work.exception():
        cause = type(work.exception()).__name__
        warn("ranking failed ({}), so the notes come in random order.", cause)
