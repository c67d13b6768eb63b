"""The one grammar of calendar dates: in a note's text, and in the column with its own date."""

from spanwise.text.dates.column import NoteDates, date_key, date_keys, read_cell, with_dates
from spanwise.text.dates.spelling import moved_cell
from spanwise.text.dates.when import DATE, ORDERS, When
from spanwise.text.dates.written import Written, find_written

__all__ = [
    "DATE",
    "ORDERS",
    "NoteDates",
    "When",
    "Written",
    "date_key",
    "date_keys",
    "find_written",
    "moved_cell",
    "read_cell",
    "with_dates",
]
