"""How two labellings of the same records differ, when neither is the gold."""

from __future__ import annotations

from typing import Iterator, Sequence

from spanwise.scoring.facts import Sides, has_answers, on_shared_entities, paired_facts
from spanwise.scoring.words import WORDS
from spanwise.text.document import Document


def facts_of_peers(
    first: Sequence[Document], second: Sequence[Document]
) -> Iterator[tuple[str, list[Sides]]]:
    """For each task that either has, each record's facts. The records are spaced alike.

    What entities carry is compared where both have the entity, so no difference counts twice.
    """
    for task in WORDS:
        if task == "entities":
            yield task, paired_facts(task, first, second)
        elif has_answers(task, [*first, *second]):
            facts = paired_facts(task, first, second, peers=True)
            yield task, on_shared_entities(facts, first, second)
