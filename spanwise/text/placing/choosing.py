"""Chooses among the occurrences of each mention."""

from __future__ import annotations

from bisect import bisect_left
from typing import Callable, Iterable, Mapping, NamedTuple, Sequence

from spanwise.text.document import Offsets
from spanwise.text.placing.occurrences import Occurrences, find_occurrences, is_abbreviation


class Mention(NamedTuple):
    text: str
    type: str
    near: int | None = None  # Where it was said to start, which may be wrong.


class Placing(NamedTuple):
    place: Offsets | None  # The occurrence that the mention likeliest means, if there is any.
    further: Sequence[Offsets] = ()  # Those that no mention has, and that likely mean the same.
    is_reworded: bool = False


def place(text: str, mentions: Sequence[Mention], taken: Iterable[Offsets] = ()) -> list[Placing]:
    """A placing for each mention. `taken` are the places of the text's other entities."""
    return choose(text, mentions, find_occurrences(text, (each.text for each in mentions)), taken)


def choose(
    text: str,
    mentions: Sequence[Mention],
    found: Mapping[str, Occurrences],
    taken: Iterable[Offsets] = (),
    merit: Callable[[Mention, Offsets], float] | None = None,
) -> list[Placing]:
    """Each takes the occurrence with most `merit`, or the nearest, or the next in their order."""
    used = set(taken)
    free, inner = _parted(found, len(text), used)
    chosen: list[Offsets | None] = []
    latest: dict[str, Offsets] = {}  # For a mention that is named more often than it occurs.
    cursor = 0
    for mention in mentions:
        # Only a mention that has nowhere else to go lies inside a longer one.
        left = free[mention.text] or inner[mention.text]
        if left:
            near = cursor if mention.near is None else mention.near
            index = bisect_left(left, (near, 0)) % len(left)
            if merit:
                index = max(range(len(left)), key=lambda each: merit(mention, left[each]))
            elif mention.near is not None:
                index = min(index - 1, index, key=lambda each: abs(left[each][0] - near))
            latest[mention.text] = left.pop(index)
            used.add(latest[mention.text])
            cursor = latest[mention.text][0]
        chosen.append(latest.get(mention.text))
    starts, placings = {start for start, _ in used}, []
    for (string, _, _), at in zip(mentions, chosen):
        further = free.pop(string, [])
        if len(string) == 1:  # Elsewhere, it is as likely a part of another word.
            further = []
        elif is_abbreviation(string):  # It still means the disease in `DM gene`.
            further += [
                (a, b) for a, b in inner.pop(string, ()) if a in starts and text[b : b + 1] == " "
            ]
        further = [each for each in further if each not in used]
        used.update(further)
        placings.append(Placing(at, further, found[string].is_reworded))
    return placings


def _parted(
    found: Mapping[str, Occurrences], length: int, taken: Iterable[Offsets]
) -> tuple[dict[str, list[Offsets]], dict[str, list[Offsets]]]:
    """For each string, the occurrences that overlap no longer one, and those that do."""
    covered = bytearray(length)
    for start, end in taken:
        covered[start:end] = b"\1" * (end - start)
    free = set()
    distinct = {at for each in found.values() for at in each.places}
    for start, end in sorted(distinct, key=lambda at: (at[0] - at[1], at)):
        if covered.find(1, start, end) < 0:
            covered[start:end] = b"\1" * (end - start)
            free.add((start, end))
    return (
        {string: [at for at in each.places if at in free] for string, each in found.items()},
        {string: [at for at in each.places if at not in free] for string, each in found.items()},
    )
