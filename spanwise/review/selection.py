"""Orders unlabelled text by how much a model would learn from each record, for its length."""

from __future__ import annotations

from typing import Sequence

from spanwise.audit.similarity import SimilarityIndex
from spanwise.inference.tagger import Lattice
from spanwise.scoring.passages import squeeze

# Added to each record's length, for the effort of opening it. Or scraps would come first.
_UNITS_OF_EFFORT = 10


def uncertainty(lattice: Lattice) -> float:
    """The number of tags that the model expects to have wrong, for each unit of effort."""
    confidence = lattice.decoder.confidence(lattice.emissions)
    return float((1 - confidence).sum() / (len(confidence) + _UNITS_OF_EFFORT))


def without_repeats(texts: Sequence[str], labelled: Sequence[str] = ()) -> list[int]:
    """The positions of the texts that nearly repeat neither an earlier one nor a labelled one."""
    known = {"", *map(squeeze, labelled)}
    first: dict[str, int] = {}
    for position, text in enumerate(map(squeeze, texts)):
        if text not in known:
            first.setdefault(text, position)
    index = SimilarityIndex([*first, *sorted(known)])
    new = range(len(first))
    near = {*index.find(new), *index.find(new, range(len(first), len(first) + len(known)))}
    return [position for number, position in enumerate(first.values()) if number not in near]
