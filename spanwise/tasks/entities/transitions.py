"""Which label may follow which, for the CRF's loss and the decoder; and where none but `O` may."""

from __future__ import annotations

import numpy as np

from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.task import UnitScores
from spanwise.text.labels import LabelSet
from spanwise.text.rules import break_units
from spanwise.text.schemes import OUTSIDE, Tag

TRANSITIONS = "crf/transitions"  # The variable in which a CRF learns a score for each.
_RULED_OUT = -1e4


def legal_transitions(labels: LabelSet) -> np.ndarray:
    """Booleans `[from, to]`. The start marker's row and the stop marker's column are the ends."""
    sources, targets = list(labels.tags), list(labels.tags)
    sources[labels.start_id] = targets[labels.stop_id] = OUTSIDE
    return np.array(
        [[_may_follow(source, target, labels.scheme) for target in targets] for source in sources]
    )


def legal_emissions(scored: UnitScores, outside: int) -> np.ndarray:
    """A line break that is a unit is in no entity. `outside` is the label id of `O`."""
    emissions, breaks = scored.arrays[EMISSIONS], break_units(scored.document.text, scored.units)
    if breaks:
        emissions = emissions.copy()
        emissions[breaks] = _RULED_OUT
        emissions[breaks, outside] = 0
    return emissions


def _may_follow(source: Tag | None, target: Tag | None, scheme: str) -> bool:
    if source is None or target is None:
        return False
    is_open = source.role in "BI"
    if target.role in "IE":
        return is_open and source.type == target.type
    return scheme == "bio" or not is_open
