"""Spanwise: train and ship named-entity recognisers.

The names in `__all__` are the public library. The subpackages are private machinery.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spanwise.cpu import keep_to_quota
from spanwise.diagnostics import Diagnostic, listening
from spanwise.errors import InputError, RunError
from spanwise.text.document import Document, Relation, Span

if TYPE_CHECKING:
    from spanwise.api import (
        Run,
        deidentify,
        read,
        score,
        tag,
        timeline,
        to_events,
        to_frame,
        to_table,
        train,
        write,
        write_table,
    )
    from spanwise.inference.tagger import Tagger
    from spanwise.jobs.result import Result

__all__ = [
    "Diagnostic",
    "Document",
    "InputError",
    "Relation",
    "Result",
    "Run",
    "RunError",
    "Span",
    "Tagger",
    "deidentify",
    "listening",
    "read",
    "score",
    "tag",
    "timeline",
    "to_events",
    "to_frame",
    "to_table",
    "train",
    "write",
    "write_table",
]
__version__ = "0.1.0"

keep_to_quota()  # Here, as every front end passes this before NumPy or a back end starts.


def __getattr__(name: str) -> Any:
    # On demand, so that the data commands start without NumPy and the tokenizers.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"spanwise.{'inference.tagger' if name == 'Tagger' else 'api'}"), name
    )


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
