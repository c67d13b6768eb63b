"""Writes Parquet: a row for each record, with the fields of our JSON Lines as typed columns."""

from __future__ import annotations

from typing import Any, Iterable, Iterator

from spanwise.errors import InputError, tr
from spanwise.formats.io.json_values import to_json
from spanwise.formats.io.output import Writing
from spanwise.formats.io.parquet import JSON_FIELD, import_pyarrow
from spanwise.text.document import Document

_GROUP_ROWS = 10_000
_GROUP_CHARACTERS = 2**21


def write(documents: Iterable[Document], writing: Writing) -> None:
    arrow = import_pyarrow()
    schema = _schema(arrow)
    with writing.open_binary() as stream, arrow.parquet.ParquetWriter(stream, schema) as file:
        for rows in _row_groups(documents):
            try:
                table = arrow.Table.from_pylist(rows, schema)
            except UnicodeEncodeError:
                cause = tr("a record holds half of a surrogate pair, which Parquet cannot hold")
                raise InputError(cause, "Correct the text, or write the jsonl format.") from None
            file.write_table(table)


def _schema(arrow: Any) -> Any:
    string, number, score = arrow.string(), arrow.int64(), ("score", arrow.float64())
    entity = [
        *[("start", number), ("end", number), ("type", string), ("text", string), score],
        ("attributes", arrow.map_(string, string)),
        ("codes", arrow.list_(string)),
        arrow.field("evidence", string, metadata=JSON_FIELD),
    ]
    relation = [("head", number), ("tail", number), ("type", string), score]
    return arrow.schema(
        [
            ("id", string),
            ("text", string),
            ("entities", arrow.list_(arrow.struct(entity))),
            ("relations", arrow.list_(arrow.struct(relation))),
            ("tokens", arrow.list_(arrow.list_(number))),
            arrow.field("meta", string, metadata=JSON_FIELD),
        ]
    )


def _row_groups(documents: Iterable[Document]) -> Iterator[list[dict[str, Any]]]:
    rows, characters = [], 0
    for document in documents:
        rows.append(_row(document))
        characters += len(document.text)
        if len(rows) == _GROUP_ROWS or characters >= _GROUP_CHARACTERS:
            yield rows
            rows, characters = [], 0
    if rows:
        yield rows


def _row(document: Document) -> dict[str, Any]:
    row = {"relations": [], **document.to_record()}
    for entity in row["entities"]:
        if "attributes" in entity:
            entity["attributes"] = list(entity["attributes"].items())
        if "evidence" in entity:
            entity["evidence"] = to_json(entity["evidence"])
    return {**row, "meta": to_json(row["meta"])} if "meta" in row else row
