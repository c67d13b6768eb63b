"""The driver's side: checks a frame and a chain, and ships the chain to the executors."""

from __future__ import annotations

import atexit
import hashlib
import json
import shutil
import tempfile
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Sequence

from spanwise.bundle.steps import copy_steps
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.inference.chain import Chain, StepName
from spanwise.inference.checks import Needs, watched_documents
from spanwise.inference.tagger import Tagger
from spanwise.keywords import each_in_keywords, in_keywords
from spanwise.spark._columns import ENTITIES, ERROR, NOTE_DATE, RELATIONS, TYPES, document_of
from spanwise.text.dates import NoteDates
from spanwise.text.document import Document

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PACKED: dict[Path, Chain] = {}  # Each archive, and the chain as it is named in it.
_NEEDS = "spanwise_needs"  # In the metadata of the entities' column, which Parquet keeps.
_FAILED = Diagnostic(
    "rows_failed", "{rows:,} rows could not be tagged, and have no entities", "`error` says why."
)


@in_keywords()
def tag(
    frame: DataFrame,
    step: StepName,
    text_column: str = "text",
    then: Iterable[StepName] = (),
    *,
    backend: str | None = None,
    batch_size: int = 32,
    line_breaks: str | None = None,
    guess_codes: bool = False,
    encoding: str | None = None,
    strict: bool = False,
    date_order: str | None = None,
    min_score: float = 0.0,
    min_precision: float | None = None,
) -> DataFrame:
    """The frame with the columns `entities`, `relations` and `error`, row for row.

    The steps are paths on the driver, and are checked at once. They and the other arguments are as
    for `Tagger`. A chain whose first step finds no entities adds to those that the frame has.

    Raises:
        InputError: a step or a column is wrong. A wrong row only gets an `error`.
    """
    _require_spark(frame)
    from pyspark.sql.functions import lit
    from pyspark.sql.pandas.types import to_arrow_schema

    from spanwise.spark._executor import BatchTagging

    text_column = _text_column(frame, text_column)
    chain = Chain.of(
        step,
        then,
        backend=backend,
        batch_size=batch_size,
        line_breaks=line_breaks,
        guess_codes=guess_codes,
        encoding=encoding,
        strict=strict,
        date_order=date_order,
    )
    tagger = Tagger.of(chain)
    thresholds: dict[str, Any] = {"min_score": min_score, "min_precision": min_precision}
    report(*tagger.doubts(**thresholds))
    _check_names(frame)
    given = tuple({ENTITIES, RELATIONS} & set(frame.columns)) if tagger.keeps_entities else ()
    if tagger.keeps_entities and ENTITIES not in given and not str(step).startswith("rules:dates"):
        cause = tr("{} works on entities, and this frame has no column `{}`", step, ENTITIES)
        raise InputError(cause, "Put before it a step that finds them.")
    shipped, archive = _ship(frame.sparkSession.sparkContext, chain, tagger)
    added = frame.select(*(lit(None).cast(kind).alias(name) for name, kind in TYPES.items())).schema
    # mapInArrow cannot take a name with a dot, so meanwhile the columns are called by their places.
    places = {name: name if name in TYPES else f"_{at}" for at, name in enumerate(frame.columns)}
    plain, kept = frame.toDF(*places.values()), [name for name in places if name not in TYPES]
    schema = type(added)([*(plain.schema[places[name]] for name in kept), *added])
    arrow_schema = to_arrow_schema(added)
    date_column, order = _date_column(frame, tagger, date_order)
    if date_column:  # As text, which is in the session's time zone.
        plain = plain.withColumn(NOTE_DATE, plain[places[date_column]].cast("string"))
    tagging = BatchTagging(
        shipped, archive, thresholds, places[text_column], given, arrow_schema, text_column, order
    )
    try:
        tagged = plain.mapInArrow(tagging, schema).toDF(*kept, *TYPES)
    except NotImplementedError:  # Spark 3.4 passes an array of structs, but not a struct.
        cause = tr(
            "this Spark cannot pass one of the frame's columns through Arrow, such as a struct"
        )
        raise InputError(cause, "Flatten or drop that column, or use Spark 3.5 or later.") from None
    return tagged.withMetadata(ENTITIES, {_NEEDS: json.dumps(tagger.needs)})


def documents(
    tagged: DataFrame, text_column: str = "text", meta: str | Sequence[str] = ()
) -> Iterator[Document]:
    """A tagged frame's rows on the driver, a partition at a time, for `to_table` or `write`.

    What is doubtful about them, such as text that the model cannot read, is reported meanwhile.

    Args:
        meta: the columns to keep in each document's `meta`. A column `id` gives its id.
    """
    _require_spark(tagged)
    text_column, meta = _text_column(tagged, text_column), [meta] if isinstance(meta, str) else meta
    wanted = dict.fromkeys([text_column, *TYPES, *meta, *{"id"} & set(tagged.columns)])
    for name in wanted.keys() - set(tagged.columns):
        advice = tr("Give what `tag` returned, and choose from {}.", ", ".join(tagged.columns))
        raise InputError(tr("this frame has no column {!r}", name), advice)
    needs = [
        Needs(*each) for each in json.loads(tagged.schema[ENTITIES].metadata.get(_NEEDS, "[]"))
    ]
    rows = _documents(tagged, list(wanted), text_column, meta)
    return each_in_keywords(watched_documents(rows, needs))


def _documents(
    tagged: DataFrame, columns: Sequence[str], text_column: str, meta: Sequence[str]
) -> Iterator[Document]:
    failed = 0
    for number, row in enumerate(tagged.select(*map(_quoted, columns)).toLocalIterator()):
        values = row.asDict(recursive=True)
        failed += values[ERROR] is not None
        found = document_of(values[text_column] or "", values[ENTITIES], values[RELATIONS])
        own_id = values.get("id")
        own = {"id": str(number if own_id is None else own_id), "path": None, "line": None}
        yield Document(**{**vars(found), **own, "meta": {name: values[name] for name in meta}})
    if failed:
        report(_FAILED.about(rows=failed))


def _date_column(
    frame: DataFrame, tagger: Tagger, order: str | None
) -> tuple[str | None, str | None]:
    """The column with the notes' dates, if a step wants one, and the order that its rows settle."""
    from pyspark.sql.functions import regexp_replace

    step = next((each for each in tagger.steps if each.is_last), None)
    if not step:
        return None, None
    dates = NoteDates(step.describe()["key"], order)
    dates.learn(Document("", meta=dict.fromkeys(frame.columns, "")))
    if dates.column and not dict(frame.dtypes)[dates.column].startswith(("date", "timestamp")):
        cells = frame[_quoted(dates.column)].cast("string")
        days = frame.select(regexp_replace(cells, r"[ T]\d\d?:\d\d(:\d\d)?", "")).distinct()
        for (day,) in days.toLocalIterator():
            dates.learn(Document("", meta={dates.column: day}))
    dates.finish()
    return dates.column, dates.order


def _quoted(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def _require_spark(frame: Any) -> None:
    module = type(frame).__module__
    if not module.startswith("pyspark.sql"):
        advice = tr("Install Spanwise's `spark` extra, and give one. For pandas, use Tagger.")
        raise InputError(
            tr("expected a Spark DataFrame, and found a {}", type(frame).__name__), advice
        )
    if module.startswith("pyspark.sql.connect"):
        advice = tr("Run this in a classic session, as spark-submit starts one.")
        raise InputError("Spark Connect has no way to ship the steps", advice)


def _text_column(frame: DataFrame, name: str) -> str:
    """As the frame spells it: Spark ignores letter case, and Arrow does not."""
    found = [each for each in frame.schema if each.name == name]
    found = found or [each for each in frame.schema if each.name.lower() == name.lower()]
    if not found:
        advice = tr("Give text_column= one of {}.", ", ".join(frame.columns))
        raise InputError(tr("this frame has no column {!r}", name), advice)
    kind = found[0].dataType.simpleString()
    if not kind.startswith(("string", "varchar", "char")):
        raise InputError(
            tr("the column {!r} holds {}", name, kind), "Cast or decode it to a string."
        )
    return str(found[0].name)


def _check_names(frame: DataFrame) -> None:
    """Only what an earlier tagging left, or a list of facts like it, is replaced."""
    kinds = dict(frame.dtypes)
    for name in frame.columns:
        is_ours = name in TYPES and kinds.get(ENTITIES, "").startswith("array<struct")
        if name.lower() in TYPES and not is_ours:
            raise InputError(tr("tagging would replace the column {!r}", name), "Rename it.")
        if frame.columns.count(name) > 1:
            raise InputError(
                tr("this frame has two columns called {!r}", name), "Rename or drop one."
            )


def _ship(context: Any, chain: Chain, tagger: Tagger) -> tuple[Chain, str]:
    """The chain as it is named in its archive, and that one's name. Each is sent once."""
    identity = f"{chain} {tagger.describe()['chain_digest']}"
    archive = _scratch() / f"spanwise-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.zip"
    if archive not in _PACKED:
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as packed:
            shipped = copy_steps(chain, Path(folder))
            for file in filter(Path.is_file, Path(folder).rglob("*")):
                packed.write(file, file.relative_to(folder))
        _PACKED[archive] = shipped
    context.addArchive(str(archive))
    return _PACKED[archive], archive.name


@lru_cache(maxsize=None)
def _scratch() -> Path:
    """Kept until the driver ends, as an executor that starts late fetches from it."""
    folder = tempfile.mkdtemp(prefix="spanwise-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
