"""A date that is no finer than its note says."""

from __future__ import annotations

import re
from calendar import monthrange
from datetime import date
from functools import lru_cache
from typing import NamedTuple

DATE = "DATE"  # The entity type.
ORDERS = ("dmy", "mdy", "ymd")

_DAYS_A_MONTH = 30.44
_ISO = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")


class When(NamedTuple):
    """A year, a month or a day. What is not said is 0."""

    year: int
    month: int = 0
    day: int = 0

    @classmethod
    def of(cls, day: date) -> When:
        return cls(day.year, day.month, day.day)

    @classmethod
    def parse(cls, iso: object) -> When | None:
        """Undoes `str`. None for anything else."""
        return _parsed(iso) if isinstance(iso, str) else None

    def checked(self) -> When | None:
        """None unless the calendar has it."""
        if not (1000 <= self.year <= 9999 and self.month <= 12):
            return None
        days = monthrange(self.year, self.month)[1] if self.month else 0
        return self if self.day <= days else None

    @property
    def first(self) -> date:
        return date(self.year, self.month or 1, self.day or 1)

    @property
    def last(self) -> date:
        month = self.month or 12
        return date(self.year, month, self.day or monthrange(self.year, month)[1])

    def plus(self, count: int, unit: str) -> When | None:
        """A `day`, `month` or `year`, as the unit is. None if this is coarser than that."""
        if unit == "year":
            return When(self.year + count).checked()
        if unit == "month":
            year, month = divmod(12 * self.year + self.month - 1 + count, 12)
            return When(year, month + 1).checked() if self.month else None
        ordinal = self.first.toordinal() + count
        is_known = self.day and 1 <= ordinal <= date.max.toordinal()
        return When.of(date.fromordinal(ordinal)) if is_known else None

    def shifted(self, days: int) -> When | None:
        """A month moves by the nearest number of months, and a bare year stays."""
        if self.day:
            return self.plus(days, "day")
        return self.plus(round(days / _DAYS_A_MONTH), "month") if self.month else self

    def __str__(self) -> str:
        return "-".join(f"{part:02}" for part in self if part)


@lru_cache(maxsize=4096)
def _parsed(iso: str) -> When | None:
    found = _ISO.fullmatch(iso.strip())
    return When(*map(int, found.groups("0"))).checked() if found else None
