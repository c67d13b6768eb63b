"""Hands a file or a folder to the reader of its format."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO, Iterator

from spanwise.formats import columns, jsonl, paired, plain
from spanwise.formats.column_layout import tagged_share
from spanwise.formats.corpus import Reading, Record
from spanwise.formats.json_record import JsonRecord
from spanwise.formats.json_values import read_values
from spanwise.formats.source import Source

READABLE_FORMATS = ("paired", "columns", "jsonl", "text")


def open_records(origin: Path | BinaryIO, reading: Reading, streamed: bool) -> Iterator[Record]:
    if isinstance(origin, Path) and (origin.is_dir() or origin.name == paired.TOKEN_FILE):
        reading.format = "paired"
        return paired.read(origin, reading)
    source = Source(origin, reading, streamed=streamed)
    if "".join(source.head()).lstrip().startswith("{"):
        reading.format = "jsonl"
        values = read_values(source)
        return (jsonl.read_record(JsonRecord(v, source.name, n, reading)) for n, v in values)
    if not source.is_pipe and tagged_share(source.head()) > 0.5:
        reading.format = "columns"
        return columns.read(source, reading)
    reading.format = "text"
    return plain.read(source, reading)
