"""Rows for a spreadsheet, as CSV or .xlsx. In both, text stays text and never runs."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import zipfile
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, Callable, Iterable, Iterator, Mapping, NamedTuple, Sequence

from spanwise.diagnostics import Diagnostic, Place
from spanwise.errors import InputError, tr
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.output import Writing
from spanwise.formats.io.source import BOM

MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's.

_FORMULA_STARTS = ("=", "+", "-", "@")
_ESCAPED = Diagnostic(
    "formula_escaped",
    "a cell that a spreadsheet would run as a formula got an apostrophe in front",
    "The jsonl format has the exact text, and so does a table in .xlsx.",
)
# What XML forbids or changes, which Excel spells _x001B_; and the start of text that looks so.
_NOT_XML = "[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]"
_NO_TIME = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip file holds.
_TO_SPELL = re.compile(f"{_NOT_XML}|_(?=x[0-9A-Fa-f]{{4}}(_|{_NOT_XML}))")
_NARROWEST, _WIDEST = 11, 60


class Sheet(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]  # Of text, numbers and None.
    length: int  # The number of rows.
    wide_columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()  # What a person types there stays text: 07.2100, not 7.21.
    # In a workbook, the sheet and row that a cell leads to, by its row and column, from 1.
    links: Mapping[tuple[int, int], tuple[str, int]] = {}

    def excess(self) -> str:
        """What it has too many of for Excel, if anything."""
        for what, count, most in (
            ("columns", len(self.header), MAX_COLUMNS),
            ("rows", self.length + 1, MAX_ROWS),
        ):
            if count > most:
                return tr("{:,} {}, and Excel holds {:,}", count, tr(what), most)
        return ""


@contextmanager
def csv_rows(writing: Writing) -> Iterator[Callable[[Iterable[Any], Place], object]]:
    """Yields a function that writes a row. Any note on that row names the given place."""

    def cell(value: Any, place: Place) -> Any:
        if value is None or (type(value) is str and value[:1].isalnum()):  # Nearly every cell.
            return value
        if isinstance(value, (dict, list, bool)):
            return to_json(value)
        if isinstance(value, str) and would_run(value):
            writing.log.add(_ESCAPED, *place)
            return f"'{value}"
        return value

    with writing.open() as write_text:
        write_text(BOM)  # Without it, Excel reads the system's code page.
        table = csv.writer(SimpleNamespace(write=write_text))
        yield lambda row, place: table.writerow([cell(value, place) for value in row])


def write_workbook(sheets: Iterable[Sheet], stream: IO[bytes], scratch: Path | None = None) -> None:
    """Each sheet has filters, and its header and first column stay in view."""
    import openpyxl  # Slow to import.
    from openpyxl.writer.excel import ExcelWriter

    book = openpyxl.Workbook(write_only=True)  # Rows go to a temporary file, not to memory.
    for sheet in sheets:
        page = book.create_sheet(sheet.title)
        try:
            _fill(page, sheet, scratch)
        except InputError:
            book.save(io.BytesIO())  # Only this removes its temporary files before the exit.
            raise
        finally:
            if not page.closed:
                page.close()  # One that is left open prints a traceback at exit.
    book.properties.created = book.properties.modified = datetime(*_NO_TIME)
    ExcelWriter(book, _Timeless(stream, "w", zipfile.ZIP_DEFLATED)).save()


class _Timeless(zipfile.ZipFile):
    """So that the same cells give the same bytes."""

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        name.date_time = _NO_TIME
        return super().open(name, *arguments, **options)


def _fill(page: Any, sheet: Sheet, scratch: Path | None) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet._writer import ALL_TEMP_FILES, WorksheetWriter
    from openpyxl.worksheet.hyperlink import Hyperlink

    def cell(value: Any, row: int, column: int, font: Any = None) -> Any:
        if not isinstance(value, str):
            return value
        text = _TO_SPELL.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:  # openpyxl would cut it short.
            cause = tr(
                "cell {}{} of the sheet {!r} is longer than the {:,} characters that Excel holds",
                get_column_letter(column),
                row,
                sheet.title,
                MAX_CELL_LENGTH,
            )
            raise InputError(cause, "Write --to csv, which keeps it whole.")
        if text[:1].isalpha() and not font:
            return text  # Much quicker than a cell of its own.
        made = WriteOnlyCell(page, text)
        # Not a formula, an error such as #N/A or a number: neither now, nor once it is edited.
        made.data_type, made.quotePrefix = "s", True
        if font:
            made.font = font
        return made

    page.freeze_panes = "B2"
    page.auto_filter.ref = f"A1:{get_column_letter(len(sheet.header))}{sheet.length + 1}"
    for column, name in enumerate(sheet.header, 1):
        width = 4 + sum(1 + (unicodedata.east_asian_width(each) == "W") for each in name)
        width = _WIDEST if name in sheet.wide_columns else min(max(width, _NARROWEST), _WIDEST)
        style = page.column_dimensions[get_column_letter(column)]
        style.width = width
        if name in sheet.text_columns:
            style.number_format = "@"
    if scratch:  # openpyxl has no setting for this, and a kill would leave the rows in /tmp.
        page._writer = WorksheetWriter(page, str(scratch / sheet.title))
        ALL_TEMP_FILES.append(page._writer.out)
        page._writer.write_top()
    bold = Font(name="Calibri", size=11, bold=True)
    page.append([cell(name, 1, column, bold) for column, name in enumerate(sheet.header, 1)])
    for number, row in enumerate(sheet.rows, 2):
        page.append([value and cell(value, number, column) for column, value in enumerate(row, 1)])
    for (number, column), (title, line) in sheet.links.items():
        place = f"{get_column_letter(column)}{number}"
        page._hyperlinks.append(Hyperlink(place, location=f"{title}!A{line}"))


def would_run(text: str) -> bool:
    first = unicodedata.normalize("NFKC", text.lstrip()[:1])  # Excel also runs a full-width =.
    return first.startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r", "\n"))
