"""`rules:identifiers`: the names, numbers, places and dates that say who a note is about."""

from spanwise.rules.identifiers.columns import column_type
from spanwise.rules.identifiers.known import Known
from spanwise.text.identifiers import TYPES, joined

__all__ = ["TYPES", "Known", "column_type", "joined"]
