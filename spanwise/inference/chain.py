"""Whether each step of a chain will have entities to work on."""

from __future__ import annotations

from typing import Collection, Sequence

from spanwise.console import warn
from spanwise.errors import InputError
from spanwise.steps import Step
from spanwise.text.document import Document

_MOST_LISTED = 8


class ChainCheck:
    """Judges what it can when it is made, and the rest by the first documents."""

    def __init__(self, steps: Sequence[Step], names: Sequence[str]) -> None:
        self._names = names
        self._on_input: dict[int, tuple[str, ...]] = {}  # Only the input can serve these steps.
        self._learnt_on = {at: step.learnt_on for at, step in enumerate(steps) if step.learnt_on}
        for at, step in enumerate(steps):
            if step.types:
                continue
            found = {name for earlier in steps[:at] for name in earlier.types}
            too_late = [
                names[later]
                for later in range(at + 1, len(steps))
                if _serves(steps[later].types, step.works_on) and names[at] not in names[later:]
            ]
            if not _serves(found, step.works_on):
                if steps[0].types:  # So the input's entities are replaced.
                    cause = (
                        f"{names[at]} works on {_listed(step.works_on)}, but the steps before it "
                        f"find only {_listed(found)}"
                    )
                    other = "Put before it a step that finds those types, spelt the same."
                    raise InputError(cause, f"Put it after {too_late[-1]}." if too_late else other)
                self._on_input[at] = step.works_on
            if too_late:
                warn(
                    f"{names[at]} adds nothing to the entities that a later step finds. "
                    f"Put it after {too_late[-1]}."
                )

    def see(self, at: int, documents: Sequence[Document]) -> None:
        """`documents` are about to go through step `at`."""
        # Each is taken in one operation, as threads share this.
        works_on, learnt_on = self._on_input.pop(at, None), self._learnt_on.pop(at, ())
        if works_on is None and not learnt_on:
            return
        given = {span.type for document in documents for span in document.entities}
        first = f"the first {len(documents):,} records" if documents[1:] else "the first record"
        if given and not _serves(given, learnt_on):
            warn(
                f"{self._names[at]} learnt on {_listed(learnt_on)}, but there are only "
                f"{_listed(given)} in {first}. It judges those too: check how well."
            )
        if works_on is None:
            return
        if not given:
            warn(
                f"{self._names[at]} works on entities, and there are none in {first}. "
                "Put before it a step that finds them, or give it tagged records."
            )
        elif not _serves(given, works_on):
            warn(
                f"{self._names[at]} works on {_listed(works_on)}, but there are only "
                f"{_listed(given)} in {first}. Types must be spelt the same."
            )


def _serves(types: Collection[str], works_on: Sequence[str]) -> bool:
    return any(name in works_on for name in types) if works_on else bool(types)


def _listed(types: Collection[str]) -> str:
    more = f" and {len(types) - _MOST_LISTED} more" if len(types) > _MOST_LISTED else ""
    return ", ".join(sorted(types)[:_MOST_LISTED]) + more
