"""The sets of codes that a mention may have, and measures of each."""

from __future__ import annotations

import math
from itertools import combinations
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from spanwise.tasks.codes.candidates import PREFIXES

_SINGLES, _PAIRED, _FROM_EXAMPLES = 5, 4, 2
_LEAST_CHANCE = 1e-4
_UNLIKELY = -2.0  # The logit of several codes, or of none, before any is learnt.


class Ranked(NamedTuple):
    """A code, as the ranking for a mention or for a part of it has it."""

    chance: float
    row: int  # Of its likest name.
    likeness: float
    words: frozenset[str]  # Of that name.


Ranking = Mapping[str, Ranked]  # The likeliest first.


def choices_of(
    rankings: Sequence[Ranking], words: Mapping[str, float], used: Mapping[tuple[str, ...], float]
) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """Sorted sets of codes, and their measures. The last is empty, for `none of these`.

    Args:
        rankings: of the whole mention, and then of its parts.
        words: the mention's, with their weights.
        used: sets that examples have, with the likeness of those to the mention.
    """
    whole, *parts = rankings
    tops = list(dict.fromkeys(next(iter(part)) for part in parts))
    known = [each for each in used if all(any(c in r for r in rankings) for c in each)]
    proposed = [
        *([code] for code in [*list(whole)[:_SINGLES], *tops]),
        *combinations(dict.fromkeys([*list(whole)[:_PAIRED], *tops[:_PAIRED]]), 2),
        *sorted(known, key=lambda each: -used[each])[:_FROM_EXAMPLES],
        *(tops, *combinations(tops, max(len(tops) - 1, 0))),
    ]
    sets = list(dict.fromkeys(tuple(sorted(each)) for each in proposed if each))
    shared = [len(parts) > 0, math.log1p(len(parts)), max(e.likeness for e in whole.values())]
    rows = np.array([[*_measures(each, rankings, words), used.get(each, 0)] for each in sets])
    rows = np.vstack([rows, [_UNLIKELY, *rows.mean(0)[1:]]])
    is_none = np.arange(len(rows)) == len(sets)
    return [*sets, ()], np.column_stack([rows, is_none, np.tile(shared, (len(rows), 1))])


def best_ranked(code: str, rankings: Sequence[Ranking]) -> Ranked:
    return max((each[code] for each in rankings if code in each), key=lambda each: each.chance)


def _measures(
    codes: Sequence[str], rankings: Sequence[Ranking], words: Mapping[str, float]
) -> list[float]:
    def chances(ranking: Ranking) -> list[float]:
        return [ranking[code].chance if code in ranking else 0.0 for code in codes]

    whole, *parts = map(chances, rankings)
    best = [best_ranked(code, rankings) for code in codes]
    accounted = list(map(sum, parts or [whole]))
    total = sum(words.values()) or 1.0
    # For each code, the words of the mention that its name alone has.
    only = [
        each.words.difference(*(other.words for other in best if other is not each))
        for each in best
    ]
    covered = frozenset().union(*(each.words for each in best))
    shares = [
        sum(weight for word, weight in words.items() if word in each) / total
        for each in (covered, *only)
    ]
    is_single, weakest = len(codes) == 1, min(each.chance for each in best)
    certainties = (max(whole), min(whole), sum(whole), weakest, min(accounted), max(accounted))
    return [
        math.log(whole[0] + _LEAST_CHANCE)
        if is_single
        else _UNLIKELY + math.log(weakest + _LEAST_CHANCE),
        *(is_single, len(codes) > 2, len(codes) == len(parts), len(codes) < len(parts)),
        *certainties,
        *(math.log(each + _LEAST_CHANCE) for each in certainties),
        *(sum(accounted) / len(accounted), min(each.likeness for each in best)),
        *(shares[0], 0.0 if is_single else min(shares[1:])),
        *(len({code[:length] for code in codes}) < len(codes) for length in PREFIXES),
    ]
