"""Seeded splits that keep related records together and balance the types."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from typing import Sequence

from spanwise.audit.balancing import Load, deal
from spanwise.audit.types import count_types
from spanwise.errors import InputError
from spanwise.scoring.passages import squeeze
from spanwise.text.document import Document


def hold_out(
    documents: Sequence[Document], share: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """Divides `documents` into train and dev, with about `share` of them in dev."""
    groups = defaultdict(list)
    for index, document in enumerate(documents):
        groups[squeeze(document.text)].append(index)
    if len(groups) < 2:
        raise InputError("there is too little data to hold out a dev set", "Add more records.")
    keys = sorted(groups, key=lambda key: hashlib.sha256(ascii((seed, key)).encode()).digest())
    loads = [Load(len(groups[k]), count_types([documents[i] for i in groups[k]])) for k in keys]
    dealt = zip(keys, deal(loads, [1 - share, share], seed))
    held = {index for key, split in dealt if split for index in groups[key]}
    train = [document for index, document in enumerate(documents) if index not in held]
    return train, [documents[index] for index in sorted(held)]
