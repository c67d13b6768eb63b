"""Places the mentions that a file gives with no offsets or wrong ones, and says how that went."""

from __future__ import annotations

from typing import Any, Iterable

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import tr
from spanwise.text.placing import Mention, Placing

UNPLACED = "unplaced"  # The key in `meta`.

_PLACED = Diagnostic("mention_placed", "a mention was placed by its text", informative=True)
_REWORDED = Diagnostic(
    "mention_reworded",
    "a mention is not in its text, and was placed on nearly the same words",
    "Check the entity's text.",
)
_UNPLACED = Diagnostic(
    "mention_unplaced",
    "a mention could not be placed in its text, and is no entity",
    tr("Its record lists it in meta.{}. Write it as the text does.", UNPLACED),
)


def account_for(
    outcomes: Iterable[tuple[Mention, Placing, int | None]], log: DiagnosticLog, path: str
) -> dict[str, Any]:
    """Counts each at its line. Returns what `meta` gains, as no log may quote a note."""
    unplaced = []
    for mention, placing, line in outcomes:
        if placing.place:
            log.add(_REWORDED if placing.is_reworded else _PLACED, path, line)
        else:
            log.add(_UNPLACED, path, line)
            unplaced.append({"text": mention.text, "type": mention.type})
    return {UNPLACED: unplaced} if unplaced else {}
