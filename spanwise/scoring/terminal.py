"""Prints tables that hold users' text: nothing is read as markup, and nothing is cut off."""

from __future__ import annotations

import sys
from typing import IO, TYPE_CHECKING, Iterable, Sequence

from spanwise.console import printable
from spanwise.messages import tr, worded

if TYPE_CHECKING:  # Tagging and the library reach this module, and should not wait for rich.
    from rich.text import Text

_UNLIMITED_WIDTH = 1_000_000


def percent(ratio: float | None, sign: str = "", digits: int = 2) -> str:
    return "-" if ratio is None else f"{100 * ratio:{sign}.{digits}f}"


def between(interval: Sequence[float] | None, sign: str = "", digits: int = 2) -> str:
    return tr(" to ").join(percent(end, sign, digits) for end in interval) if interval else "-"


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


class Terminal:
    """Leaves wrapping to the terminal itself, so piped output is the same at any width."""

    def __init__(self, file: IO[str] | None = None) -> None:
        from rich.console import Console

        self._console = Console(file=file or sys.stdout, width=_UNLIMITED_WIDTH, height=25)

    def line(self, text: str = "", style: str = "") -> None:
        self._console.print(self._text(tr(text), style), soft_wrap=True)

    def table(
        self, header: Sequence[str], *sections: Iterable[Sequence[str]], left: Sequence[int] = (0,)
    ) -> None:
        """Columns are aligned right, but for those in `left`. A rule divides the sections."""
        from rich import box
        from rich.table import Table

        table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for index, title in enumerate(header):
            justify_left = index in left
            table.add_column(self._text(tr(title)), justify="left" if justify_left else "right")
        for section in sections:
            for row in section:
                table.add_row(*map(self._text, row))
            table.add_section()
        self._console.print(table)

    def _text(self, text: str, style: str = "") -> Text:
        from rich.text import Text

        encoding = self._console.encoding
        return Text(
            printable(worded(text)).encode(encoding, "backslashreplace").decode(encoding), style
        )
