"""The table of patients: from tagged notes to sheets, and to the files that hold them."""

from __future__ import annotations

import os
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Container, Iterable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic, Place, report
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions, stream_corpus
from spanwise.formats.catalogue import output_format
from spanwise.formats.io.output import Writing
from spanwise.formats.io.spreadsheets import MAX_COLUMNS, Sheet, csv_rows, write_workbook
from spanwise.formats.lists.study import read_study
from spanwise.jobs.result import Result, result_of
from spanwise.messages import table_word
from spanwise.outputs import STANDARD, Output, remove_if_ours
from spanwise.progress import with_progress
from spanwise.rules.codes.uncoded import Uncoded
from spanwise.table.draft import draft_sheet
from spanwise.table.events import events_sheet
from spanwise.table.findings import Findings, own_findings
from spanwise.table.mentions import waiting_mentions
from spanwise.table.options import TableOptions
from spanwise.table.study import Study
from spanwise.table.wide import wide_sheets
from spanwise.text.dates import with_dates
from spanwise.text.document import Document

TABLE_FORMATS = ("csv", "xlsx")

_TOO_LARGE = Diagnostic(
    "sheet_too_large",
    "the {sheet} would have {excess}",
    "The CSV file is whole, but Excel would show only a part.",
)
_STALE = Diagnostic(
    "mentions_stale",
    "this is no list of the new table's mentions. It was edited or is not Spanwise's, so it stays",
    "Move it away from the table.",
)


@dataclass(frozen=True)
class TableJob:
    """Its fields are flags of `spanwise table`."""

    tagged: Path | Iterable[Document]
    table: TableOptions
    output: Path = STANDARD
    to: str | None = None
    mentions: Path | None = None
    no_mentions: bool = False
    overwrite: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)
    uncoded: Path | None = None
    events: Path | None = None

    @contextmanager
    def sheets(self, titles: Container[str], in_memory: bool = False) -> Iterator[list[Sheet]]:
        """Of `table`, `mentions`, `variables`, `events` and `uncoded`, those wanted that there are.

        Their rows can be read once, inside the block.
        """
        table, has_events = self.table, "events" in titles
        study = None
        if table.study is not None:
            study = Study(
                read_study(table.study, table.by, self.options, table.language), has_events
            )
        uncoded, documents = Uncoded(), self._documents()
        if table.date is not None:  # A tagger's documents may have the dates of another column.
            documents = (replace(d, date="", time="") if d.date else d for d in documents)
        if table.date != "":
            documents = with_dates(documents, table.date, self.options.date_order)
        with waiting_mentions(in_memory) as mentions:
            name = study.findings_of if study else own_findings
            findings = Findings(table, mentions, name, "mentions" in titles)
            for document in documents:
                spans = findings.add(document)
                if "uncoded" in titles:
                    uncoded.add(spans)
            findings.finish(bool(self.events or (study and study.needs_dates)))
            if table.draft_study:
                sheets = [draft_sheet(findings)]
            else:
                sheets = (study.sheets if study else wide_sheets)(findings)
            sheets += [events_sheet(findings)] if has_events else []
            sheets += [uncoded.sheet(table.word)] if "uncoded" in titles else []
            yield [each for each in sheets if each.title in titles]

    def run(self) -> Result[list[tuple[Path, Sheet]]]:
        """Writes them, and gives where each went. No file takes its place until all are whole."""
        return result_of(self._run)

    def _run(self) -> list[tuple[Path, Sheet]]:
        path = None if self.output == STANDARD else self.output
        output = path and self._output(path)
        format = output_format(path, self.to, "csv", TABLE_FORMATS).name
        is_file = output and not output.is_stream
        beside = path.with_name(f"{path.stem}.mentions.csv") if path and is_file else None
        listing = self._listing(beside and (path if format == "xlsx" else beside))
        places = {"table": self.output, **({"mentions": listing} if listing else {})}
        for title, own in (("uncoded", self.uncoded), ("events", self.events)):
            if own and own.resolve() in (e.resolve() for e in (*places.values(), beside) if e):
                cause = tr("{} would overwrite the table or another of its files", tr(f"--{title}"))
                raise InputError(cause, "Rename it.", own)
            places.update({title: own} if own else {})
        if format == "xlsx":
            places["variables"] = self.output
        files = {self.output: (output, format)}
        for place in places.values():
            if place not in files:
                other = self._output(place)
                files[place] = (other, output_format(place, None, "csv", TABLE_FORMATS).name)
        with self.sheets(places) as sheets, ExitStack() as pending:
            written = [(places[sheet.title], sheet) for sheet in sheets]
            for place, (file, kind) in files.items():
                share = [sheet for own, sheet in written if own == place]
                write_sheets(share, Writing(file, kind, None, None, pending), self.table.language)
        is_rewritten = listing and beside and listing.resolve() == beside.resolve()
        if beside and format == "csv" and not is_rewritten and not remove_if_ours(beside):
            report(_STALE.at(beside))
        return written

    def _listing(self, default: Path | None) -> Path | None:
        """Where the mentions go, if anywhere."""
        if self.mentions and self.no_mentions:
            cause = tr("--mentions and --no_mentions contradict each other")
            raise InputError(cause, "Give one of them.")
        if self.mentions and self.mentions.resolve() == self.output.resolve():
            cause = tr("the mentions would overwrite the table")
            raise InputError(cause, "Rename --mentions.", self.mentions)
        return None if self.no_mentions or self.table.draft_study else self.mentions or default

    def _output(self, path: Path) -> Output:
        read = (e for e in (self.tagged, self.table.study) if isinstance(e, (str, os.PathLike)))
        return Output(path, [Path(each).expanduser() for each in read], self.overwrite)

    def _documents(self) -> Iterator[Document]:
        """Every record, one by one. An empty note still gives its patient a row."""
        if not isinstance(self.tagged, Path):
            yield from self.tagged
            return
        stream = stream_corpus(self.tagged, replace(self.options, keep_blank=True, wanted="either"))
        yield from with_progress(stream, "Reading")
        if not stream.labelled:
            cause = tr("these notes have not been tagged")
            raise InputError(cause, "Run `spanwise tag` on them, and give its output.", self.tagged)
        report(*stream.diagnostics)


def write_sheets(sheets: Sequence[Sheet], writing: Writing, language: str) -> None:
    """A CSV file takes only one."""
    for sheet in filter(Sheet.excess, sheets):
        _judge_size(sheet, writing.format)
    if writing.format == "xlsx":
        if all(sheet.title != "mentions" for sheet in sheets):
            sheets = [sheet._replace(links={}) for sheet in sheets]
        sheets = [_named(sheet, language) for sheet in sheets]
        with writing.open_binary() as stream:
            write_workbook(sheets, stream, writing.scratch_folder())
    else:
        name = str(writing.destination or "<stdout>")
        with csv_rows(writing) as write_row:
            write_row(sheets[0].header, Place(name, 1))
            for number, row in enumerate(sheets[0].rows, 2):
                write_row(row, Place(name, number))
    report(*writing.log.gathered())


def _named(sheet: Sheet, language: str) -> Sheet:
    links = {cell: (table_word(to, language), row) for cell, (to, row) in sheet.links.items()}
    return sheet._replace(title=table_word(sheet.title, language), links=links)


def _judge_size(sheet: Sheet, format: str) -> None:
    doubt = _TOO_LARGE.about(sheet=tr(sheet.title), excess=sheet.excess())
    cause, fewer = doubt.words()[0], tr("keep fewer findings with --min_count or --types")
    if format == "csv":
        report(doubt)
    elif sheet.title == "mentions":
        raise InputError(cause, tr("Add --mentions FILE.csv or --no_mentions, or {}.", fewer))
    else:
        other = fewer if len(sheet.header) > MAX_COLUMNS else tr("split the notes")
        raise InputError(cause, tr("Write --to csv, or {}.", other))
