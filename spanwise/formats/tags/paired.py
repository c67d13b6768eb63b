"""`token_data.txt` and `label_data.txt`: a sentence per line, items separated by spaces."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Iterator

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import Reading, Sentence
from spanwise.formats.io.output import Writing, protect_bom
from spanwise.formats.io.source import BOM, Source
from spanwise.formats.tags.tag_reading import looks_like_tag
from spanwise.formats.tags.tag_writing import tagged_rows
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle

TOKEN_FILE, LABEL_FILE = "token_data.txt", "label_data.txt"
DEFAULT_STYLE = TagStyle(suffix=True)

_TOKEN = re.compile(r"[^ \t\r\n]+")  # Other white space, such as U+3000, is a token.
_TOKEN_OR_SPACE = re.compile(r"([^ ]+| )(?: |$)")
_USE_SPACES = tr("Put one space between items.")
_AFTER_TAB = Diagnostic("after_tab", "what follows a tab on a line was ignored", informative=True)
_TABS = Diagnostic(
    "separator_tabs", "tabs were read as separators, not as starting comments", _USE_SPACES
)
_RESPLIT = Diagnostic("separator", "a line was cut in the one way that fits its tags", _USE_SPACES)
_BLANKS_DIFFER = Diagnostic(
    "blank_lines",
    tr(
        "{} and {} have blank lines in different places, which were skipped", TOKEN_FILE, LABEL_FILE
    ),
    "Keep each sentence on the same line of both files.",
)


def claims_file(path: Path) -> bool:
    """Whether `path` is either of the two files."""
    return path.name.lower() in (TOKEN_FILE, LABEL_FILE)


def text_file(path: Path) -> Path:
    """The file of tokens that `path` belongs to."""
    token_path = _partner(path, TOKEN_FILE) if path.name.lower() == LABEL_FILE else path
    if token_path is None:
        raise InputError("the tokens are missing", tr("Put {} beside this file.", TOKEN_FILE), path)
    return token_path


def read(token_path: Path, name: str, reading: Reading) -> Iterator[Sentence]:
    label_path = _partner(token_path, LABEL_FILE) if claims_file(token_path) else None
    token_lines = list(Source(token_path, reading).lines())
    label_lines = list(Source(label_path, reading).lines()) if label_path else []
    tabs = _tabs_separate(token_lines, label_lines)
    if tabs:
        reading.log.add(_TABS, str(token_path))
    token_lines = _without_comments(token_lines, tabs, str(token_path), reading)
    label_lines = _without_comments(label_lines, tabs, str(label_path), reading)
    labels = _pair(token_lines, label_lines, token_path, label_path, reading) if label_path else {}
    for number, line in token_lines:
        tokens = _TOKEN.findall(line)
        if number in labels:
            label_number, tags = labels[number]
            if len(tokens) != len(tags):
                tokens = _resplit(line, len(tags)) or tokens
                if len(tokens) != len(tags):
                    raise InputError(
                        tr(
                            "{} tags for the {} tokens of {}:{}",
                            len(tags),
                            len(tokens),
                            token_path,
                            number,
                        ),
                        "Give each token one tag.",
                        label_path,
                        label_number,
                    )
                reading.log.add(_RESPLIT, str(token_path), number)
            if line.strip() or reading.options.keep_blank:
                tag_lines = [label_number] * len(tags) if label_number != number else ()
                yield Sentence(tokens, tags, str(token_path), number, str(label_path), tag_lines)
        elif line.strip() or reading.options.keep_blank:
            yield Sentence(tokens, None, str(token_path), number)


def write(documents: Iterable[Document], writing: Writing) -> None:
    rows = tagged_rows(documents, writing, writing.style or DEFAULT_STYLE, _TOKEN)
    with writing.open(TOKEN_FILE) as write_tokens, writing.open(LABEL_FILE) as write_tags:
        for index, (document, tokens, tags) in enumerate(rows):
            if not tokens:
                writing.lose("empty", "a record with no text", "written as a blank line", document)
            line = " ".join(tokens)
            write_tokens((line if index else protect_bom(line)) + "\n")
            write_tags(" ".join(tags) + "\n")


def _partner(path: Path, name: str) -> Path | None:
    return next((other for other in path.parent.iterdir() if other.name.lower() == name), None)


def _tabs_separate(token_lines: list[tuple[int, str]], label_lines: list[tuple[int, str]]) -> bool:
    """Whether a spreadsheet has put tabs where the format has spaces."""
    tokens, labels = (
        [line.strip() for _, line in lines if line.strip()] for lines in (token_lines, label_lines)
    )

    def has_only_tabs(lines: list[str]) -> bool:
        return any("\t" in line for line in lines) and not any(" " in line for line in lines)

    if not labels:
        return has_only_tabs(tokens) and any(line.count("\t") > 1 for line in tokens)
    if has_only_tabs(labels):
        return all(looks_like_tag(cell) for line in labels for cell in line.split())
    return has_only_tabs(tokens) and all(
        len(items.split()) == len(tags.split()) for items, tags in zip(tokens, labels)
    )


def _without_comments(
    lines: list[tuple[int, str]], tabs: bool, path: str, reading: Reading
) -> list[tuple[int, str]]:
    if tabs:
        return [(number, line.replace("\t", " ")) for number, line in lines]
    kept = []
    for number, line in lines:
        items, _, comment = line.partition("\t")
        if comment.strip():
            reading.log.add(_AFTER_TAB, path, number)
        kept.append((number, items))
    return kept


def _pair(
    token_lines: list[tuple[int, str]],
    label_lines: list[tuple[int, str]],
    token_path: Path,
    label_path: Path,
    reading: Reading,
) -> dict[int, tuple[int, list[str]]]:
    """For the number of each line of tokens, the number and the tags of its line of labels."""
    labels = [
        (number, line.replace(BOM, "").split()) for number, line in label_lines if line.strip()
    ]
    labelled = {number for number, _ in labels}
    numbers = [
        number
        for number, line in token_lines
        if line.strip() or (line.strip(" ") and number in labelled)
    ]
    if len(numbers) != len(labels):
        lines = dict(token_lines)
        parted = [
            min(number, label_number)
            for number, (label_number, tags) in zip(numbers, labels)
            if number != label_number or len(_TOKEN.findall(lines[number])) != len(tags)
        ]
        parted += [*numbers[len(labels) :], *(number for number, _ in labels[len(numbers) :])]
        raise InputError(
            tr("the line count is {:,} here but {:,} in {}", len(labels), len(numbers), token_path),
            "Give each sentence a line of tags. For text with no labels, remove this file.",
            label_path,
            parted[0],
        )
    moved = [number for number, (other, _) in zip(numbers, labels) if number != other]
    if moved:
        reading.log.add(_BLANKS_DIFFER, str(token_path), moved[0])
    return dict(zip(numbers, labels))


def _resplit(line: str, count: int) -> list[str] | None:
    """`count` tokens, where a space is a token, or the separator is another or is missing."""
    ways = [line.split(), _TOKEN_OR_SPACE.findall(line)]
    if " " not in line.strip():
        ways.append(list(line.strip()))
    return next((tokens for tokens in ways if len(tokens) == count), None)
