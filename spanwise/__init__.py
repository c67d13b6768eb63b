"""Spanwise: train and ship named-entity recognisers.

The names in `__all__` are the public library. The subpackages are private machinery.
"""

from spanwise.errors import InputError
from spanwise.text.document import Document, Span

__all__ = ["Document", "InputError", "Span"]
__version__ = "0.1.0"
