"""Spanwise: train and ship named-entity recognisers.

The names in `__all__` are the public library. The subpackages are private machinery.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from spanwise.errors import InputError
from spanwise.text.document import Document, Relation, Span

if TYPE_CHECKING:
    from spanwise.inference.tagger import Tagger

__all__ = ["Document", "InputError", "Relation", "Span", "Tagger"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # On demand, so that the data commands start without NumPy and the tokenizers.
    if name == "Tagger":
        from spanwise.inference.tagger import Tagger

        return Tagger
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
