"""De-identifies a frame. Each partition has whole patients, and gets the command's two passes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import cell_text
from spanwise.formats.io.parquet import import_pyarrow
from spanwise.inference.chain import Chain, StepName
from spanwise.inference.tagger import Tagger
from spanwise.jobs.deidentify import identifying
from spanwise.keywords import in_keywords
from spanwise.replacing.key import Key, default_path
from spanwise.replacing.messages import discreet
from spanwise.replacing.passes import Columns, Passes
from spanwise.replacing.patients import column_of, only_column
from spanwise.spark._columns import ENTITIES, ERROR, RELATIONS, TYPES, document_of, values_of
from spanwise.spark._frames import _require_spark, _ship, _text_column
from spanwise.steps import chunks
from spanwise.text.dates import date_keys
from spanwise.text.document import Document

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@in_keywords(key="key", keep="keep")
def deidentify(
    frame: DataFrame,
    by: str | None = None,
    text_column: str = "text",
    *,
    key: StepName | None = None,
    keep: str | Sequence[str] = (),
    then: Iterable[StepName] = (),
    date: str | None = None,
    date_order: str | None = None,
    backend: str | None = None,
    batch_size: int = 32,
) -> DataFrame:
    """The notes as `spanwise deidentify --shuffle` gives them, under the same key.

    The columns are `id` if the frame has one, `by`, those kept and the text, all as strings, and
    any `entities` and `relations`. The key is read on the driver, and travels with the tasks.

    Raises:
        InputError: a step, the key or a column is wrong. A wrong row fails the job.
    """
    _require_spark(frame)
    from pyspark.sql.functions import col, lit, regexp_replace
    from pyspark.sql.pandas.types import to_arrow_schema

    text_column, names = _text_column(frame, text_column), dict.fromkeys(frame.columns)
    keep = (keep,) if isinstance(keep, str) else tuple(keep)
    wanted = [by or only_column(names), *keep, *filter(None, [date])]
    for name in wanted:
        if column_of(names, name) is None:
            advice = tr("Choose from {}.", ", ".join(names))
            raise InputError(tr("this frame has no column {!r}", name), advice)
    by, *kept = (column_of(names, name) or name for name in wanted)
    strings = dict.fromkeys([*{"id"} & {*names}, by, *kept, *date_keys(names), text_column])
    kinds = {**dict.fromkeys(strings, "string"), **{n: TYPES[n] for n in TYPES if n in names}}
    chain = identifying(then, backend=backend, batch_size=batch_size)
    shipped, archive = _ship(frame.sparkSession.sparkContext, chain, Tagger.of(chain))
    secret = Key.at(Path(key).expanduser() if key else default_path())
    # mapInArrow cannot take a name with a dot, so meanwhile the columns are called by their places.
    plain = frame.toDF(*(f"_{at}" for at in range(len(frame.columns))))
    schema = plain.select(
        *(lit(None).cast(t).alias(f"_{at}") for at, t in enumerate(kinds.values()))
    )
    work = _Partition(
        shipped,
        archive,
        secret,
        Columns(by, keep, date, date_order),
        text_column,
        tuple(frame.columns),
        tuple(kinds),
        to_arrow_schema(schema.schema),
    )
    patient = regexp_replace(col(f"_{frame.columns.index(by)}").cast("string"), r"(?U)\s", "")
    safe = plain.repartition(patient).mapInArrow(work, schema.schema)
    # A row's first partition is a hash of the true key, so it must not be the one that is saved.
    pseudonym, *others = (f"_{list(kinds).index(name)}" for name in (by, *strings))
    return safe.repartition(pseudonym).sortWithinPartitions(pseudonym, *others).toDF(*kinds)


@dataclass(frozen=True)
class _Partition:
    chain: Chain
    archive: str
    key: Key
    columns: Columns
    text_column: str
    given: tuple[str, ...]  # The names of the input's columns, and of the result's.
    names: tuple[str, ...]
    schema: Any

    def __call__(self, batches: Iterable[Any]) -> Iterator[Any]:
        from spanwise.spark._executor import _loaded

        pyarrow = import_pyarrow()
        with TemporaryFile() as spool:
            passes = Passes(_loaded(self.chain, self.archive), self.key, self.columns, spool)
            with discreet((), self.given):
                passes.read(self._note(row) for batch in batches for row in batch.to_pylist())
            for chunk in chunks(passes.safe()):
                rows = (
                    {**note.meta, "id": note.id, self.text_column: note.text, **values_of(note)}
                    for note in chunk
                )
                yield pyarrow.RecordBatch.from_pylist(list(map(self._row, rows)), self.schema)

    def _note(self, row: dict[str, Any]) -> Document:
        cells = dict(zip(self.given, row.values()))
        text, own_id = cells.pop(self.text_column) or "", cell_text(cells.pop("id", None))
        note = document_of(text, cells.pop(ENTITIES, None), cells.pop(RELATIONS, None))
        return replace(note, id=own_id, meta=cells, header=self.text_column)

    def _row(self, cells: dict[str, Any]) -> dict[str, Any]:
        values = (None if name == ERROR else cells.get(name) for name in self.names)
        return {
            f"_{at}": value if value is None or name in TYPES else cell_text(value)
            for at, (name, value) in enumerate(zip(self.names, values))
        }
