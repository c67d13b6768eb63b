"""Which label may follow which. The CRF's loss and the decoder both use this table."""

from __future__ import annotations

import numpy as np

from spanwise.text.labels import LabelSet
from spanwise.text.schemes import OUTSIDE, Tag

TRANSITIONS = "crf/transitions"  # The variable in which a CRF learns a score for each.


def legal_transitions(labels: LabelSet) -> np.ndarray:
    """Booleans `[from, to]`. The start marker's row and the stop marker's column are the ends."""
    sources, targets = list(labels.tags), list(labels.tags)
    sources[labels.start_id] = targets[labels.stop_id] = OUTSIDE
    return np.array(
        [[_may_follow(source, target, labels.scheme) for target in targets] for source in sources]
    )


def _may_follow(source: Tag | None, target: Tag | None, scheme: str) -> bool:
    if source is None or target is None:
        return False
    is_open = source.role in "BI"
    if target.role in "IE":
        return is_open and source.type == target.type
    return scheme == "bio" or not is_open
