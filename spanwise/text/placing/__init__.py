"""Places mentions with no offsets or wrong ones: a file's, a sheet's or a language model's."""

from spanwise.text.placing.choosing import Mention, Placing, place
from spanwise.text.placing.clues import Reviewed, place_all
from spanwise.text.placing.occurrences import find_occurrences

__all__ = ["Mention", "Placing", "Reviewed", "find_occurrences", "place", "place_all"]
