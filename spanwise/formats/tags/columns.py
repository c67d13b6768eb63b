"""A token per line, with its tag in another column: CoNLL, TSV and CSV."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Iterable, Iterator, NamedTuple

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.cells import MAX_TITLE_LINES, SEPARATOR_HINT
from spanwise.formats.io.corpus import TITLE, Reading, Sentence
from spanwise.formats.io.output import Writing, protect_bom
from spanwise.formats.io.source import BOM, Source
from spanwise.formats.tags.column_layout import (
    SPACES,
    Layout,
    bare,
    infer_layout,
    split_line,
)
from spanwise.formats.tags.tag_reading import looks_like_tag
from spanwise.formats.tags.tag_writing import tagged_rows
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle

_TOKEN = re.compile(r"[^\t\r\n]+")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_PLACED = re.compile(r"[^\x00-\x7f][0-9]{1,2}")
_POSITIONS = Diagnostic(
    "positions",
    "the number after each character was taken for its position in a word, and left out",
    "Write the characters alone.",
)
_COMMENT = Diagnostic("comment", "a comment line was skipped", informative=True)
_EMPTY_TOKEN = Diagnostic(
    "empty_token", "a tag with no token was read as a space's", "Add the token."
)
_UNQUOTED = Diagnostic(
    "quotes", "quotes around cells were removed as a spreadsheet's", "Save the file without them."
)
_SEVERAL_TAGS = Diagnostic(
    "tag_column",
    "several columns hold tags, and column {column} was read",
    "Choose with --tag_column.",
)


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read(source: Source, reading: Reading) -> Iterator[Sentence]:
    layout = infer_layout(source, reading.options)
    if layout.other_tags and layout.tag is not None:
        reading.log.add(_SEVERAL_TAGS.about(column=layout.tag + 1), source.name)
    sentences = [_sentence(rows, layout, source) for rows in _sentences(source, layout, reading)]
    if _have_positions([token for sentence in sentences for token in sentence.tokens]):
        reading.log.add(_POSITIONS, source.name)
        sentences = [
            replace(each, tokens=[t[0] + t[1:].rstrip("0123456789") for t in each.tokens])
            for each in sentences
        ]
    yield from sentences


def read_both(source: Source, reading: Reading) -> tuple[list[Sentence], list[Sentence]]:
    """The gold and the predicted sentences of conlleval's input: its last two columns."""
    layout = infer_layout(source, reading.options)
    if layout.width < 3:
        advice = tr("Give a second file, or lines of a token, its gold tag and its predicted tag.")
        raise source.error("the file does not have both gold and predicted tags", advice)
    gold, predicted = (replace(layout, tag=layout.width - back) for back in (2, 1))
    sentences = list(_sentences(source, predicted, reading))
    return (
        [_sentence(rows, gold, source) for rows in sentences],
        [_sentence(rows, predicted, source) for rows in sentences],
    )


def write(documents: Iterable[Document], writing: Writing) -> None:
    rows = tagged_rows(documents, writing, writing.style or TagStyle(), _TOKEN)
    with writing.open() as write_text:
        for index, (document, tokens, tags) in enumerate(rows):
            if not tokens:
                writing.lose("empty", "a record with no text", "left out", document)
                continue
            lines = "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags))
            write_text((lines if index else protect_bom(lines)) + "\n")


def _have_positions(tokens: list[str]) -> bool:
    """Whether each character has its position in its word after it, as in the Weibo corpus."""
    if not all(len(token) > 1 and token[-1].isdigit() for token in tokens):
        return False
    return 2 * sum(bool(_PLACED.fullmatch(token)) for token in tokens) > len(tokens)


def _sentence(rows: list[_Row], layout: Layout, source: Source) -> Sentence:
    first = rows[0]
    ids = {index: first.cells[index].strip() for index in layout.sentence_ids}
    return Sentence(
        [row.cells[layout.token] for row in rows],
        None if layout.tag is None else [bare(row.cells[layout.tag]) for row in rows],
        source.name,
        first.line,
        tag_lines=[row.line for row in rows],
        id="-".join(filter(None, ids.values())),
    )


def _sentences(source: Source, layout: Layout, reading: Reading) -> Iterator[list[_Row]]:
    sentence: list[_Row] = []
    for row in _rows(source, layout, reading):
        is_parted = layout.blank_rows_part if row is None else _is_next(row, sentence, layout)
        if sentence and is_parted:
            yield sentence
            sentence = []
        if row is not None:
            sentence.append(row)
    if sentence:
        yield sentence


def _is_next(row: _Row, sentence: list[_Row], layout: Layout) -> bool:
    """Whether the numbers in `row` show that it starts another sentence."""
    if not sentence:
        return False
    if layout.sentence_ids:  # Some files give the id only on a sentence's first row.
        first = sentence[0].cells
        return any(row.cells[i].strip() not in ("", first[i].strip()) for i in layout.sentence_ids)
    if layout.position is None:
        return False
    position, previous = (r.cells[layout.position].strip() for r in (row, sentence[-1]))
    return position in ("0", "1") and previous not in ("", "0")


def _rows(source: Source, layout: Layout, reading: Reading) -> Iterator[_Row | None]:
    """Each token's row, and None between sentences."""
    lines = list(source.lines())
    unquote = layout.delimiter == "\t" and _is_quoted(line for _, line in lines)
    if unquote:
        reading.log.add(_UNQUOTED, source.name)
    in_sentence = False
    for number, line in lines[_skip_title(lines, layout, source, reading) :]:
        cells = split_line(line, layout.delimiter)
        if unquote:
            cells = [c[1:-1].replace('""', '"') if c[:1] == '"' else c for c in cells]
        if _is_boundary(cells, layout) or (not in_sentence and _is_header(cells, layout)):
            in_sentence = False
            yield None
        elif not in_sentence and _is_comment(line, cells, layout):
            reading.log.add(_COMMENT, source.name, number)
        elif not (len(cells) > 1 and _is_header(cells, layout)):  # Joined files repeat it.
            in_sentence = True
            yield _Row(number, _complete(cells, line, number, layout, source, reading))


def _is_quoted(lines: Iterable[str]) -> bool:
    """Whether quotes in a file with tabs are a spreadsheet's, and no tokens."""
    quoted = (line for line in lines if '"' in line and line != '""')
    cells = [cell for line in quoted for cell in line.split("\t") if '"' in cell]
    return all(map(_QUOTED.fullmatch, cells)) and any(
        '"' in cell[1:-1] or "," in cell or looks_like_tag(cell[1:-1]) for cell in cells
    )


def _is_boundary(cells: list[str], layout: Layout) -> bool:
    """A blank row, or the mark of CoNLL-2003 or of conlleval."""
    is_blank = not "".join(cells).strip()
    if is_blank or cells == ['""']:  # The second is how CSV writers spell an empty row.
        return True
    if layout.sentence_ids and len(cells) <= min(layout.token, len(layout.sentence_ids)):
        return cells[-1].strip().isdigit()  # An empty row that kept its sentence's number.
    marks = (cells[0], *cells[layout.token :][:1])
    return cells[0] == "-X-" or any(cell.lstrip(BOM).upper() == "-DOCSTART-" for cell in marks)


def _is_header(cells: list[str], layout: Layout) -> bool:
    return len(cells) == len(layout.header) > 0 and layout.header == tuple(
        bare(cell.lstrip(BOM)) for cell in cells
    )


def _has_tag(cells: list[str], layout: Layout) -> bool:
    if layout.tag is None:
        return False
    return any(looks_like_tag(bare(cell)) for cell in (*cells[layout.tag :][:1], cells[-1]))


def _is_comment(line: str, cells: list[str], layout: Layout) -> bool:
    """`# sent_id = 1` is a comment. `#` and `#tag` are tokens."""
    has_last_cell = layout.delimiter == "\t" or cells[-1].isupper() or _has_tag(cells, layout)
    is_row = len(cells) == layout.width > 1 and has_last_cell
    return line.startswith("#") and len(line.split()) > 1 and not is_row


def _skip_title(
    lines: list[tuple[int, str]], layout: Layout, source: Source, reading: Reading
) -> int:
    """The index of the header or the first row."""
    skipped: list[tuple[Diagnostic, int]] = []
    titles = 0
    for index, (number, line) in enumerate(lines):
        cells = split_line(line, layout.delimiter)
        if _is_boundary(cells, layout) or SEPARATOR_HINT.match(line):
            continue
        if _is_comment(line, cells, layout):
            skipped.append((_COMMENT, number))
            continue
        is_row = _has_tag(cells, layout) and len(cells) <= layout.width + 1
        if _is_header(cells, layout) or is_row:
            for diagnostic, skipped_line in skipped:
                reading.log.add(diagnostic, source.name, skipped_line)
            return index
        following = lines[index + 1][1] if index + 1 < len(lines) else ""
        is_title = layout.header or _is_title(line, cells, following, layout)
        if not is_title or titles == MAX_TITLE_LINES:
            break
        skipped.append((TITLE, number))
        titles += 1
    return 0


def _is_title(line: str, cells: list[str], following: str, layout: Layout) -> bool:
    """A phrase, or a line that stands apart. Anything else may be a row that lacks its tag."""
    if len(cells) == layout.width or len(cells) == layout.width - 1 > 1:
        return False
    is_phrase = len(line.split()) > 1 or (len(line) > 3 and not line.isascii())
    return is_phrase or not split_line(following, layout.delimiter)


def _complete(
    cells: list[str], line: str, number: int, layout: Layout, source: Source, reading: Reading
) -> list[str]:
    """The row with a cell for each column, and a token that is not empty."""
    spaced = layout.delimiter.isspace() and layout.delimiter != "\t"
    if len(cells) == layout.width - 1 and spaced and line[0].isspace() and _has_tag(cells, layout):
        cells = [SPACES, *cells]  # The token is itself a space.
    elif len(cells) == layout.width + 1 and cells[layout.token :][:2] == ["", ""]:
        cells[layout.token : layout.token + 2] = [layout.delimiter]  # It is the separator.
    elif len(cells) != layout.width and layout.delimiter == "\t":
        loose = split_line(line, SPACES)  # Aligned by hand, or joined from a file with spaces.
        cells = loose if len(loose) == layout.width and _has_tag(loose, layout) else cells
    needed = 1 + max(layout.token, layout.tag or 0)
    if len(cells) < needed and layout.tag is not None:
        cause = tr(
            "the line has {} of {} columns, so a token or tag is missing", len(cells), layout.width
        )
        advice = tr("Give each token a tag, and put a blank line between sentences.")
        raise source.error(cause, advice, number)
    if len(cells) > layout.width:
        advice = tr("Write one token on each line. Use tabs if a token holds a space or a comma.")
        raise source.error(
            tr("the line has {} columns, not {}", len(cells), layout.width), advice, number
        )
    cells += [""] * (layout.width - len(cells))
    token = cells[layout.token]
    if not token:
        reading.log.add(_EMPTY_TOKEN, source.name, number)
    cells[layout.token] = token.strip(" ") or " "
    return cells
