"""The library's functions. See docs/python.md."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterable, Iterator, Union

from spanwise.collector import few_full_collections
from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions, read_reporting, write_corpus
from spanwise.formats.catalogue import output_format
from spanwise.formats.sinks.entity_table import entity_rows
from spanwise.jobs.result import Result
from spanwise.jobs.score import ScoreJob
from spanwise.jobs.table import TableJob
from spanwise.keywords import in_keywords
from spanwise.outputs import STANDARD, Output
from spanwise.scoring import Scores
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.table.options import TableOptions
from spanwise.table.values import plain_rows
from spanwise.text.document import Document
from spanwise.text.drawing import Picture, draw_timeline
from spanwise.training.process import as_flags, run_recipe

if TYPE_CHECKING:
    import pandas

    from spanwise.jobs.deidentify import Deidentified

PathName = Union[str, "os.PathLike[str]"]
Documents = Union[PathName, Iterable[Document]]
_PATHS = (str, os.PathLike)


@dataclass(frozen=True)
class Run:
    """A finished run."""

    path: Path
    model: Path  # The model that was best on dev, for `Tagger.load`.
    dev_scores: dict[str, Any]  # Its `precision`, `recall`, `f1` and `per_type`.


@in_keywords()
@few_full_collections()
def read(path: PathName, **options: Any) -> list[Document]:
    """The documents of a file or folder in any format. Guesses and repairs go to standard error.

    Args:
        options: the reading flags, such as `text_column="note"` or `strict=True`. `--from` is
            `format`, and `--from_scheme` is `scheme`.
    """
    options.setdefault("wanted", None if options.get("keep_blank") else "either")
    return read_reporting(_path(path), _reading(options)).documents


def write(
    documents: Iterable[Document],
    path: PathName,
    format: str | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Writes atomically, by default in the suffix's format. What it cannot hold is reported.

    Args:
        overwrite: replace a file even if it was edited, or is not Spanwise's.
    """
    with in_keywords(to="format"):
        chosen = output_format(_path(path), format)
        output = Output(_path(path), (), overwrite, chosen.is_folder)
        report(*write_corpus(_checked(documents), output, chosen.name))


@in_keywords(from_scheme="from_scheme")
@few_full_collections()
def tag(
    step: PathName,
    notes: Documents | Iterable[PathName],
    output: PathName | None = None,
    then: Iterable[PathName] = (),
    **options: Any,
) -> Result[list[Document]]:
    """All that `spanwise tag` does. The result's `value` is the documents, if there is no `output`.

    Args:
        notes: a path, several paths, or documents.
        options: any of the command's flags, such as `resume=True` or `text_column="note"`.
            `--from` is `format`.
    """
    from spanwise.inference.chain import Chain  # Slow to import.
    from spanwise.jobs.tag import TagJob

    job = _taken(options, TagJob)
    options["scheme"] = options.pop("from_scheme", None)  # Here `scheme` is the one to write.
    reading = _taken(options, ReadOptions)
    steps = Chain.of(step, then, **_taken(options, Chain))
    job.update(output=output and _path(output), options=_reading({**reading, **options}))
    return TagJob(steps, **_notes(notes), **job).run()


@in_keywords(**{name: name for name in ("key", "keep", "sample", "shuffle", "show_names")})
@few_full_collections()
def deidentify(
    notes: Documents | Iterable[PathName], output: PathName | None = None, **options: Any
) -> Deidentified:
    """All that `spanwise deidentify` does. The result's `value` is the notes, with no `output`.

    It also has the counts: `notes`, `patients`, `moved` dates, and `replaced` by type.

    Args:
        notes: a path, several paths, or documents.
        options: any of the command's flags, such as `by="patient"` or `keep=["ward"]`.
    """
    from spanwise.jobs.deidentify import DeidentifyJob  # Slow to import.

    job = {**_taken(options, DeidentifyJob), "output": output}
    job.update({name: _path(job[name]) for name in ("output", "key", "sample") if job.get(name)})
    job.update(
        {name: [job[name]] for name in ("keep", "then") if isinstance(job.get(name), _PATHS)}
    )
    return DeidentifyJob(**_notes(notes), options=_reading(options), **job).run()


def train(
    output_dir: PathName,
    config: PathName | None = None,
    train: Documents | None = None,
    dev: Documents | None = None,
    test: Documents | None = None,
    **flags: Any,
) -> Run:
    """Trains or resumes as run_sequence_labeling.py does, with progress on standard error.

    Args:
        config: a flag file, or the name of one in configs/.
        train, dev, test: documents, or a path. A `test` set is tagged and scored.
        flags: any of the script's, such as `num_train_epochs=4`. They override the config.

    Raises:
        InputError: a flag or the data is wrong.
        RunError: training failed, such as for lack of memory.
    """
    values = {"flagfile": config, "do_train": True, "do_predict": test is not None or None}
    documents = {}
    for split, given in (("train", train), ("dev", dev), ("test", test)):
        if isinstance(given, _PATHS):
            values[f"{split}_file"] = given
        elif given is not None:
            documents[split] = list(_checked(given))
    for name, value in flags.items():
        if isinstance(value, (list, tuple)) and any(isinstance(each, Document) for each in value):
            raise InputError(
                tr("{} takes no documents", name), "Write them to a file, and name that."
            )
    run_recipe(as_flags({**values, **flags, "output_dir": output_dir}), documents)
    run = RunFolder(Path(output_dir).expanduser().absolute())
    return Run(run.path, run.model, ModelFolder.open(run.model).info.dev_scores)


@in_keywords()
@few_full_collections()
def score(
    gold: Documents,
    predicted: Documents | None = None,
    train: Documents | None = None,
    *,
    predicted_from: str | None = None,
    keep_dates: bool = False,
    **options: Any,
) -> Scores:
    """Strict scores, as `spanwise score` gives them. `train` adds those on what it lacks.

    Args:
        options: the reading flags, as for `read`.
    """
    sides: list[Any] = [
        each if each is None else _path(each) if isinstance(each, _PATHS) else list(_checked(each))
        for each in (gold, predicted, train)
    ]
    job = ScoreJob(sides[0], sides[1], sides[2], predicted_from, _reading(options), keep_dates)
    return job.run().value


@few_full_collections()
def to_frame(documents: Iterable[Document]) -> pandas.DataFrame:
    """A row for each entity, with its document's `id` and `meta`."""
    frame = _frame_class("to_frame")
    header, rows = entity_rows(list(_checked(documents)))
    return frame(rows, columns=header).astype({"start": int, "end": int, "score": float})


@in_keywords()
def to_table(tagged: Documents, by: str | Iterable[str], **options: Any) -> pandas.DataFrame:
    """A row for each patient or visit, and a column for each finding, as `spanwise table` has.

    Args:
        tagged: documents with entities, or a path. Neither is held in memory.
        by: a key of `meta`, or "id". Several give a row for each combination.
        options: the command's flags, such as `types=["DRUG"]`, `date="visit"` or `values="last"`,
            and the reading flags. `--map` is `mapping`. `study` is a path, or a list of dicts.
    """
    frame = _frame_class("to_table")
    header, rows = _sheet(_table_job(tagged, by, options), "table")
    return frame(rows, columns=header, dtype=object)


@in_keywords()
def to_events(tagged: Documents, by: str | Iterable[str], **options: Any) -> pandas.DataFrame:
    """A row for each patient, finding and date. The arguments are as for `to_table`."""
    frame = _frame_class("to_events")
    header, rows = _sheet(_table_job(tagged, by, options), "events")
    return frame(rows, columns=header, dtype=object)


@in_keywords()
def timeline(tagged: Documents, by: str, patient: object, **options: Any) -> str:
    """The events of the row whose `by` is `patient`, as HTML that a notebook draws."""
    _, rows = _sheet(_table_job(tagged, by, options), "events")
    events = [
        (date, finding.partition(":")[0], text, value, unit)
        for key, finding, date, _, _, value, unit, text, *_ in rows
        if key == str(patient)
    ]
    if not events:
        raise InputError(
            "that patient has no events", "Give a value of --by as `to_events` has it."
        )
    return Picture(draw_timeline(events))


@in_keywords()
def write_table(
    tagged: Documents,
    by: str | Iterable[str],
    output: PathName,
    *,
    mentions: PathName | bool = True,
    uncoded: PathName | None = None,
    events: PathName | None = None,
    to: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Result[list[Path]]:
    """Writes the table as `spanwise table` does. The result's `value` is the files.

    Args:
        mentions: the file that lists them, in place of the usual one, or False for none.
        uncoded: a file for the mentions that got no code, for a person to fill in.
        events: a file for the rows of `to_events`.
        options: as for `to_table`.
    """
    written = replace(
        _table_job(tagged, by, options),
        output=_path(output),
        to=to,
        mentions=_path(mentions) if isinstance(mentions, _PATHS) else None,
        no_mentions=not mentions,
        uncoded=_path(uncoded) if uncoded else None,
        events=_path(events) if events else None,
        overwrite=overwrite,
    ).run()
    return Result(list(dict(written.value)), written.diagnostics)


def _table_job(tagged: Documents, by: str | Iterable[str], options: dict[str, Any]) -> TableJob:
    table = TableOptions.of(by, **_taken(options, TableOptions))
    source = _path(tagged) if isinstance(tagged, _PATHS) else _checked(tagged)
    return TableJob(source, table, options=_reading({**options, "strict": table.strict}))


def _sheet(job: TableJob, title: str) -> tuple[list[str], list[list[Any]]]:
    with replace(job, events=STANDARD if title == "events" else None).sheets([title]) as [sheet]:
        return list(sheet.header), plain_rows(sheet.rows)


def _notes(notes: Documents | Iterable[PathName]) -> dict[str, Any]:
    """As a job's `paths`, or else its `documents`."""
    given: Any = iter([notes] if isinstance(notes, (*_PATHS, Document)) else notes)
    first = list(islice(given, 1))
    if first and isinstance(first[0], _PATHS):
        return {"paths": list(map(_path, [*first, *given]))}
    return {"documents": _checked(chain(first, given))}


def _taken(options: dict[str, Any], description: Any) -> dict[str, Any]:
    """Takes out of `options` those that are fields of `description`."""
    return {
        each.name: options.pop(each.name) for each in fields(description) if each.name in options
    }


def _reading(options: dict[str, Any]) -> ReadOptions:
    """Each function hands over here the keywords that it has no other use for."""
    unknown = options.keys() - {each.name for each in fields(ReadOptions)}
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    numbers = {
        name: str(each)
        for name, each in options.items()
        if type(each) is int and name.endswith("_column")
    }
    return ReadOptions(**{**options, **numbers})


def _path(name: PathName) -> Path:
    return Path(name).expanduser()


def _frame_class(function: str) -> Any:
    try:
        import pandas
    except ImportError:
        raise InputError(
            tr("{} needs pandas", function), "Install Spanwise's `pandas` extra."
        ) from None
    return pandas.DataFrame


def _checked(documents: Iterable[Document]) -> Iterator[Document]:
    for each in [documents] if isinstance(documents, Document) else documents:
        if not isinstance(each, Document):
            cause = tr("expected Documents, and found a {}", type(each).__name__)
            raise InputError(cause, "Get them from spanwise.read or Tagger.tag.")
        yield each
