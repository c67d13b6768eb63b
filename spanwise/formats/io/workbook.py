"""The rows of an Excel workbook, as the cells show them."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice
from typing import Any, Iterator, NamedTuple, Tuple

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import MAX_TITLE_LINES, Row, cell_text
from spanwise.formats.io.corpus import Reading
from spanwise.formats.io.office import Look, Package, attribute, is_on, name_of, typeset

_COMPARED_ROWS = 50
_KEPT_DIGITS = 15  # Of a number that is typed into Excel. Zeros take the places of the rest.
_LAST_DAY = 2_958_465  # 9999-12-31.
# The number formats that a file need not spell. From 27 to 36 and from 50, East Asia's dates.
_DATES = (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59))
_BUILT_IN = {"2": "0.00", "46": "[h]:mm:ss", **{str(number): "yyyy-mm-dd" for number in _DATES}}
_NO_STYLE = Look(), ""
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d+):[A-Z]+(\d+)""")
_UNSAVED = Diagnostic(
    "formula",
    "a formula has no saved result, and was read as an empty cell",
    "Open the workbook in a spreadsheet, and save it.",
)
_PASSED_OVER = Diagnostic(
    "sheet_skipped",
    "the sheet {name!r} was passed over: it is hidden, or has other columns",
    "Choose a sheet with --sheet.",
)
_JOINED = Diagnostic(
    "sheets_joined",
    "the sheets {names} have the same header, and were read as one table",
    informative=True,
)

_Runs = Tuple[Tuple[str, "Look | None"], ...]  # A run with no look of its own has its cell's.


class _Sheet(NamedTuple):
    part: str
    is_visible: bool


def read_rows(package: Package, path: str, reading: Reading) -> Iterator[Row]:
    """The chosen sheet, or else the fullest and those that have its header."""
    book = _Workbook(package)
    for name, header_line in _choose_sheets(book, path, reading).items():
        found: list[Diagnostic] = []
        for row in _filled_down(book.rows(name, found), book.merged(name)):
            for diagnostic in found:
                reading.log.add(diagnostic, path, row.line)
            found.clear()
            if row.line > header_line:
                yield row


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.sheets = {
            sheet.get("name"): _Sheet(link.part, sheet.get("state", "visible") == "visible")
            for sheet in package.elements(package.main, "sheet")
            for link in [package.links.get(attribute(sheet, "id"))]
            if link and link.kind == "worksheet"
        }
        settings = package.elements(package.main, "workbookPr")
        self._is_from_1904 = any(e.get("date1904") and is_on(e, "date1904") for e in settings)
        self._strings = []
        for string in package.elements(package.part("sharedStrings"), "si"):
            self._strings.append(_runs(string))
            string.clear()
        self._styles: dict[str, tuple[Look, str]] = {}
        for styles in package.elements(package.part("styles"), "styleSheet"):
            looks = [Look().changed(font) for font in styles.iterfind("{*}fonts/{*}font")]
            codes = {e.get("numFmtId"): e.get("formatCode") for e in styles.iterfind("*/{*}numFmt")}
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                font, code = int(style.get("fontId", 0)), style.get("numFmtId", "0")
                look = looks[font] if font < len(looks) else Look()
                self._styles[str(index)] = look, codes.get(code) or _BUILT_IN.get(code, "")

    def rows(self, name: str, found: list[Diagnostic]) -> Iterator[Row]:
        """Each row that the file has. What there is to say of it is added to `found`."""
        number = 0
        for row in self._package.elements(self.sheets[name].part, "row"):
            number, column = int(float(row.get("r", number + 1))), -1
            cells: list[str] = []
            for cell in row.iterchildren("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column(letters) if letters else column + 1
                text = self._shown(cell, found)
                if text:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            row.clear()
            row.getparent().remove(row)
            yield Row(number, cells)

    def merged(self, name: str) -> dict[int, dict[int, int]]:
        """By row and column, the last row of each merged cell. They are listed after the rows."""
        ends: dict[int, dict[int, int]] = {}
        with self._package.open(self.sheets[name].part) as stream:
            for letters, first, last in _MERGED.findall(stream.read()):
                ends.setdefault(int(first), {})[_column(letters.decode())] = int(last)
        return ends

    def _shown(self, cell: Any, found: list[Diagnostic]) -> str:
        parts = {name_of(part): part for part in cell}
        kind, value = cell.get("t", "n"), parts["v"].text if "v" in parts else None
        look, code = self._styles.get(cell.get("s", "0"), _NO_STYLE)
        if "is" in parts:
            runs = _runs(parts["is"])
        elif not value:
            found += [_UNSAVED] * ("f" in parts and kind == "n")
            return ""
        elif kind == "s":
            runs = self._strings[int(value)]
        elif kind == "n":
            runs = ((_number(value, code, self._is_from_1904), None),)
        elif kind == "d":
            runs = ((re.sub(r"T(00:00:00(\.0+)?Z?$)?", " ", value).strip(), None),)
        else:
            runs = ((str(value != "0") if kind == "b" else _unescaped(value), None),)
        if len(runs) == 1 and (runs[0][1] or look).is_plain(runs[0][0]):
            return runs[0][0]  # Nearly every cell.
        return typeset(((text, own or look) for text, own in runs), found.append)


def _runs(string: Any) -> _Runs:
    runs = []
    for child in string.iterchildren("{*}t", "{*}r"):
        is_plain = name_of(child) == "t"
        own = None if is_plain else child.find("{*}rPr")
        text = child.text if is_plain else child.findtext("{*}t")
        runs.append((_unescaped(text or ""), None if own is None else Look().changed(own)))
    return tuple(runs)


def _unescaped(text: str) -> str:
    """A carriage return is saved as _x000D_."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError("not a column")
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1


def _number(value: str, code: str, is_from_1904: bool) -> str:
    """`code` is the cell's number format."""
    if code and _is_date(code) and 0 <= float(value) <= _LAST_DAY - 1462 * is_from_1904:
        from openpyxl.styles.numbers import is_timedelta_format
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        epoch = MAC_EPOCH if is_from_1904 else WINDOWS_EPOCH
        return cell_text(from_excel(float(value), epoch, is_timedelta_format(code)))
    is_exact = value.isdigit() and value[_KEPT_DIGITS:].strip("0")
    text = value if is_exact else cell_text(float(value), 10**_KEPT_DIGITS)
    zeros = re.fullmatch(r"(0+)(\.0+)?", code)
    if zeros and "e" not in text.lower():  # 7, shown as 007; or the code 7.21, as 07.2100.
        whole, point, fraction = text.partition(".")
        places = zeros[2] or ""
        return whole.zfill(len(zeros[1])) + ((point + fraction) or places).ljust(len(places), "0")
    return text


@lru_cache(maxsize=1024)
def _is_date(code: str) -> bool:
    from openpyxl.styles.numbers import is_date_format  # Slow to import.

    return bool(is_date_format(code))


def _filled_down(rows: Iterator[Row], merged: dict[int, dict[int, int]]) -> Iterator[Row]:
    """A merged cell is in each of its rows. A row with nothing of its own stays empty."""
    reaching: dict[int, tuple[int, str]] = {}
    for line, cells in rows:
        reaching = {column: each for column, each in reaching.items() if line <= each[0]}
        if reaching:
            has_own = any(cell for column, cell in enumerate(cells) if column not in reaching)
            cells += [""] * (max(reaching) + 1 - len(cells))
            for column, (_, text) in reaching.items():
                cells[column] = text if has_own else ""
        for column, last in merged.get(line, {}).items():
            reaching[column] = last, "".join(cells[column:][:1])
        yield Row(line, cells)


def _choose_sheets(book: _Workbook, path: str, reading: Reading) -> dict[str, int]:
    """The sheets to read, each with the last line to leave out: a header that came before."""
    chosen = reading.options.sheet
    if chosen:
        if chosen not in book.sheets:
            advice = tr("Give --sheet one of {}.", ", ".join(book.sheets))
            raise InputError(tr("no sheet is named {!r}", chosen), advice, path)
        return {chosen: 0}
    headers, sizes = {}, {}
    for name, sheet in book.sheets.items():
        rows = (Row(line, list(filter(None, cells))) for line, cells in book.rows(name, []))
        first = list(islice((row for row in rows if row.cells), _COMPARED_ROWS))
        if first:
            headers[name] = max(first[: MAX_TITLE_LINES + 1], key=lambda row: len(row.cells))
            sizes[name] = (sheet.is_visible, sum(len(cell) for row in first for cell in row.cells))
    fullest = max(sizes, key=sizes.__getitem__, default="")
    read: dict[str, int] = {}
    for name, header in headers.items():
        if name == fullest or (sizes[name][0] and header.cells == headers[fullest].cells):
            read[name] = header.line if read else 0
        else:
            reading.log.add(_PASSED_OVER.about(name=name), path)
    if len(read) > 1:
        reading.log.add(_JOINED.about(names=", ".join(read)), path)
    return read
