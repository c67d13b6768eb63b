"""How entities lie in and across one another. Each is named by its position in a list."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence, Tuple

_Offsets = Tuple[int, int]
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Bracket(NamedTuple):
    at: int
    entity: int
    opens: bool
    number: str  # On both brackets of an entity that crosses another, which order cannot pair.


def overlaps(offsets: Sequence[_Offsets]) -> Iterator[tuple[int, int]]:
    """Each pair that shares a character: first the one that starts earlier, or is longer."""
    reaching: list[int] = []
    for later in _outer_first(offsets):
        reaching = [each for each in reaching if offsets[each][1] > offsets[later][0]]
        yield from ((each, later) for each in reaching)
        reaching.append(later)


def brackets(offsets: Sequence[_Offsets]) -> list[Bracket]:
    """Every start and end from left to right, with an inner entity's inside its outer one's."""
    crossing: set[int] = set()
    for first, later in overlaps(offsets):
        if offsets[first][1] < offsets[later][1]:
            crossing.update((first, later))
    order = _outer_first(offsets)
    numbered = enumerate((each for each in order if each in crossing), 1)
    numbers = {each: str(number).translate(_RAISED) for number, each in numbered}
    ends = [Bracket(offsets[each][1], each, False, numbers.get(each, "")) for each in order[::-1]]
    starts = [Bracket(offsets[each][0], each, True, numbers.get(each, "")) for each in order]
    return sorted(ends + starts, key=lambda bracket: bracket.at)


def _outer_first(offsets: Sequence[_Offsets]) -> list[int]:
    return sorted(range(len(offsets)), key=lambda each: (offsets[each][0], -offsets[each][1]))
