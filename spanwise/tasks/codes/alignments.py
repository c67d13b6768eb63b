"""What each word counts for: which may be missing, and which stands for which in a name.

The weights of words, and of pairs of words, share one hashed table. K = codes, W = words.
"""

from __future__ import annotations

import zlib
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from spanwise.tasks.codes.candidates import Candidates, mark_words
from spanwise.tasks.codes.network import error_of

TABLE_SIZE = 2**21

_EPOCHS, _RATE, _PAIR_SCALE = 3, 0.1, 0.3
_BASE_IN_TRAINING = 0.5  # With less help from the network, the words learn more.
_LEAST_ERROR, _LEAST_GRADIENT = 0.02, 0.003  # Smaller ones would only fill the table with noise.


class Shortlist(NamedTuple):
    """A text's best candidates by the network, with their words."""

    rows: np.ndarray  # [K] Of the list.
    likeness: np.ndarray  # [K]
    base: np.ndarray  # [K] The network's logits.
    hashes: np.ndarray  # [W] The text's own words come first.
    own: int
    in_name: np.ndarray  # [K, W]
    in_example: np.ndarray  # [K, W]

    @classmethod
    def of(cls, candidates: Candidates, logits: np.ndarray, length: int) -> Shortlist:
        best = np.argsort(-logits, kind="stable")[:length]
        words, marks = mark_words(
            candidates.words,
            [candidates.names[at] + candidates.groups[at] for at in best],
            [candidates.examples[at] for at in best],
        )
        hashes = np.array([zlib.crc32(word.encode()) for word in words], np.int64)
        rows, likeness = candidates.rows[best], candidates.likeness[best]
        return cls(rows, likeness, logits[best], hashes, len(candidates.words), *marks)

    def logits(self, table: np.ndarray) -> np.ndarray:
        logits: np.ndarray = self.base + _sum(list(self.blocks()), table)
        return logits

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each is `left [K, A]`, `right [K, B]` and `[A, B]` places of weights for their pairs."""
        own, others = self.hashes[: self.own], self.hashes[self.own :]
        name, example = self.in_name.astype(np.float32), self.in_example.astype(np.float32)
        always = np.ones((len(name), 1), np.float32)
        alone = (3 * own, 5 * others, 7 * own, 11 * others)
        yield always, np.hstack([name, example]), np.concatenate(alone)[None] % TABLE_SIZE
        pairs = own[:, None] * 1_000_003 + self.hashes
        yield _PAIR_SCALE * always.repeat(self.own, 1), name, pairs % TABLE_SIZE
        for salt, marks in (
            (31, name),
            (131, example),
        ):  # What only one side has, with the other's.
            lacking = _PAIR_SCALE * (1 - marks[:, : self.own])
            yield lacking, marks[:, self.own :], pairs[:, self.own :] * salt % TABLE_SIZE


def fit_table(
    shortlists: Sequence[Shortlist], right: Sequence[np.ndarray], seed: int
) -> np.ndarray:
    """AdaGrad on the cross-entropy. Each of `right` marks the right candidates, if any."""
    table, squares = np.zeros(TABLE_SIZE, np.float32), np.ones(TABLE_SIZE, np.float32)
    random = np.random.RandomState(seed)
    useful = [at for at, marks in enumerate(right) if marks.any()]
    for _ in range(_EPOCHS):
        for at in random.permutation(useful):
            blocks = list(shortlists[at].blocks())
            logits = _BASE_IN_TRAINING * shortlists[at].base + _sum(blocks, table)
            errors = error_of(logits, right[at])
            for left, marks, places in blocks if np.abs(errors).max() > _LEAST_ERROR else ():
                gradient = (left.T * errors) @ marks
                counts = np.abs(gradient) > _LEAST_GRADIENT
                places, gradient = places[counts], gradient[counts]
                squares[places] += gradient**2
                table[places] -= _RATE * gradient / np.sqrt(squares[places])
    return table.astype(np.float16)


def _sum(blocks: Sequence[Sequence[np.ndarray]], table: np.ndarray) -> np.ndarray:
    sums = [(left @ table[places] * right).sum(1) for left, right, places in blocks]
    return np.asarray(sum(sums))
