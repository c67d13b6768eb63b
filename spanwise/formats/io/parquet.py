"""The rows of a Parquet file, below a row of its columns' names."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import IO, Any, Iterator

from spanwise.errors import InputError, tr
from spanwise.formats.io import limits
from spanwise.formats.io.cells import Row, cell_text

JSON_FIELD = {b"spanwise": b"json"}  # Marks a string that holds what has no fixed type.

_BATCH_ROWS = 256


def import_pyarrow() -> Any:
    """The one way to import it: before 14.0.1, reading a file can run code (CVE-2023-47248)."""
    from packaging.version import Version

    try:
        import pyarrow.parquet
    except ImportError:
        advice = tr("Install Spanwise with its `parquet` extra.")
        raise InputError("Parquet files need pyarrow, which is not installed", advice) from None
    if Version(pyarrow.__version__) < Version("14.0.1"):
        import pyarrow_hotfix  # type: ignore[import-untyped]

        pyarrow_hotfix.install()
    return pyarrow


def read_rows(stream: IO[bytes], path: str, streamed: bool) -> Iterator[Row]:
    """A row's line is its number, from 1. Lists and objects come as JSON, as they do in a CSV."""
    arrow = import_pyarrow()
    # In nanoseconds, Spark's and Hive's INT96 times would wrap around after 2262.
    file = arrow.parquet.ParquetFile(
        stream, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )
    groups = range(file.num_row_groups)
    sizes = [file.metadata.row_group(group).total_byte_size for group in groups]
    _check_size(max(sizes, default=0) if streamed else sum(sizes), path)
    schema = file.schema_arrow
    class_names = _class_names(schema)
    yield Row(0, list(schema.names))
    number = size = 0
    for group in groups:  # Asked for several, pyarrow keeps each until the last is read.
        for batch in file.iter_batches(_BATCH_ROWS, [group], use_threads=False):
            size = batch.nbytes + (0 if streamed else size)  # Repeats are stored once.
            _check_size(size, path)
            columns = [
                [cell_text(_plain(value, field, class_names.get(field.name))) for value in values]
                for field, values in zip(schema, (_values(each, arrow) for each in batch.columns))
            ]
            for cells in zip(*columns):
                number += 1
                yield Row(number, list(cells))


def _values(column: Any, arrow: Any) -> list[Any]:
    if column.type == arrow.float32():  # Widened, it would get digits that it never had.
        shortest = [each and float(each) for each in column.cast(arrow.string()).to_pylist()]
        return [cell_text(each, 2**24) for each in shortest]
    if arrow.types.is_timestamp(column.type):  # Nanoseconds would need pandas.
        column = column.cast(arrow.timestamp("us", column.type.tz), safe=False)
    return list(column.to_pylist())


def _check_size(size: int, path: str) -> None:
    if size > limits.MAX_FILE_BYTES:
        cause = tr(
            "unpacked, the file is larger than the limit of {:,} bytes", limits.MAX_FILE_BYTES
        )
        raise InputError(cause, "Cut it into smaller files.", path)


def _class_names(schema: Any) -> dict[str, list[str]]:
    """A Hugging Face data set numbers its tags, and keeps their names in the schema."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        items = {
            column: kind[0] if isinstance(kind, list) else kind.get("feature", {})
            for column, kind in features.items()
        }
        return {column: item["names"] for column, item in items.items() if "names" in item}
    return {}


def _plain(value: Any, field: Any, class_names: list[str] | None = None) -> Any:
    """The value as JSON would hold it."""
    if isinstance(value, dict):
        present = (child for child in field.type if value[child.name] is not None)
        return {child.name: _plain(value[child.name], child) for child in present}
    if isinstance(value, list):
        if hasattr(field.type, "item_field"):  # A map comes as a list of pairs.
            return {cell_text(key): _plain(item, field.type.item_field) for key, item in value}
        if class_names and all(item in range(len(class_names)) for item in value):
            return [class_names[item] for item in value]
        return [_plain(item, field.type.value_field) for item in value]
    return json.loads(value) if value and field.metadata == JSON_FIELD else value
