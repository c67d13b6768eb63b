"""Text with no labels: a record per line, or in a folder, per file."""

from __future__ import annotations

from typing import Iterator

from spanwise.formats.corpus import Reading
from spanwise.formats.source import Source
from spanwise.text.document import Document


def read(source: Source, reading: Reading) -> Iterator[Document]:
    for number, line in source.lines():
        if line.strip() or reading.options.keep_blank:
            yield Document(line, path=source.name, line=number)


def read_whole(source: Source, reading: Reading) -> Iterator[Document]:
    text = source.text()
    if text.strip() or reading.options.keep_blank:
        yield Document(text, id=source.path.stem, path=source.name, line=1)
