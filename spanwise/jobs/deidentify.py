"""De-identifying: from notes, through two passes, to a writer."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Iterable, Iterator, Sequence

from spanwise.diagnostics import Diagnostic, Place, report
from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions, write_corpus
from spanwise.formats.catalogue import Format, output_format
from spanwise.formats.io.output import Writing
from spanwise.formats.io.spreadsheets import csv_rows
from spanwise.formats.reading import require_source
from spanwise.formats.writing import written_style
from spanwise.inference.chain import Chain, StepName
from spanwise.inference.tagger import Tagger
from spanwise.jobs.notes import own_style, read_chunks
from spanwise.jobs.result import Result, result_of
from spanwise.jobs.table import TABLE_FORMATS, write_sheets
from spanwise.messages import LANGUAGES
from spanwise.outputs import STANDARD, Output
from spanwise.progress import with_progress
from spanwise.replacing.key import Key, default_path
from spanwise.replacing.messages import discreet
from spanwise.replacing.passes import Columns, Passes
from spanwise.replacing.rewriting import MOVED
from spanwise.replacing.sample import Sample
from spanwise.text.document import Document

NOTES = "notes"  # As a format to write: a CSV file with a row for each note.
# In `tag`, a CSV file has a row for each entity, and would hold none of these notes.
_BY_SUFFIX = {".csv": NOTES, ".xlsx": "sheet"}

_BESIDE = Diagnostic(
    "key_beside", "the key lies beside the output", "Move it before you hand the folder on."
)


@dataclass(frozen=True)
class Deidentified(Result["list[Document]"]):
    notes: int
    patients: int
    replaced: dict[str, int]  # In the notes' text, by type.
    moved: int  # Dates in the notes' text.


def identifying(then: Iterable[StepName], **settings: object) -> Chain:
    steps = Chain.of("rules:identifiers", then, **settings)
    for name in steps.steps[1:]:
        if str(name).startswith(("rules:", "codes:")) and name != steps.steps[0]:
            advice = tr("Give --then a list, patterns or a model. Run other steps on the result.")
            raise InputError(tr("{} finds no identifiers", name), advice)
    return steps


@dataclass(frozen=True)
class DeidentifyJob:
    """Its fields are the flags of `spanwise deidentify`."""

    paths: Sequence[Path] = ()
    documents: Iterable[Document] = ()  # In place of `paths`.
    output: Path | None = None  # STANDARD is standard output. With None, the result holds them.
    by: str | None = None
    key: Path | None = None
    keep: Sequence[str] = ()
    then: Sequence[StepName] = ()
    date: str | None = None
    sample: Path | None = None
    language: str = "en"  # Of the sample.
    shuffle: bool = False
    show_names: bool = False
    to: str | None = None
    backend: str | None = None
    batch_size: int = 32
    overwrite: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)

    def run(self) -> Deidentified:
        if self.language not in LANGUAGES:
            advice = tr("Give one of {}.", ", ".join(LANGUAGES))
            raise InputError(tr("{} is {!r}", "language", self.language), advice)
        result = result_of(self._run)
        documents, passes = result.value
        counts, patients = passes.counts, len(passes.patients.all) + passes.patients.nobodies
        moved = counts.pop(MOVED, 0)
        replaced = dict(sorted(counts.items()))
        return Deidentified(documents, result.diagnostics, passes.notes, patients, replaced, moved)

    def _run(self) -> tuple[list[Document], Passes]:
        options, path = self.options, None if self.output == STANDARD else self.output
        flags = {"backend": self.backend, "batch_size": self.batch_size}
        steps = identifying(self.then, encoding=options.encoding, strict=options.strict, **flags)
        to = self.to or _BY_SUFFIX.get(path.suffix.lower() if path else "")
        format = output_format(path, "csv" if to == NOTES else to, "jsonl")
        key_path = self.key or default_path()
        output, checked = self._outputs(path, format, key_path, steps)
        tagger, key = Tagger.of(steps), Key.at(key_path)
        options = replace(
            tagger.reading(options), wanted="either" if options.mentions_from else None
        )
        columns = Columns(self.by, tuple(self.keep), self.date, options.date_order)
        typed = [*vars(columns).values(), *vars(options).values(), *steps.steps]
        # It holds the originals, so it has no name, and is not on the disk that the output is on.
        with TemporaryFile() as spool:
            passes = Passes(tagger, key, columns, spool)
            with nullcontext() if self.show_names else discreet(self.paths, typed):
                notes = (
                    chain.from_iterable(read_chunks(self.paths, options)) if self.paths else None
                )
                passes.read(with_progress(notes or self.documents, "Finding"))
                passes.require_columns()
                own = own_style(self.paths[0], options) if format.has_tags and self.paths else None
            sample = Sample(key) if checked else None
            safe = with_progress(passes.safe(self.shuffle, sample), "Replacing", passes.notes)
            documents = list(safe) if self.output is None else []
            if output:  # No digest of an input or a list: guesses could be tried against it.
                output.facts = {"deidentified": True, "key_id": key.pseudonym("K")}
            if to == NOTES and self.output:
                _write_table(safe, [passes.patients.by, *passes.kept], output)
            elif self.output:
                style = written_style(format, own, None, None)
                report(*write_corpus(safe, output, format.name, style, options.units))
        if sample and checked:
            with ExitStack() as pending:
                kind = output_format(checked.path, None, "csv", TABLE_FORMATS).name
                writing = Writing(checked, kind, None, None, pending)
                write_sheets([sample.sheet(self.language)], writing, self.language)
        for each in (output, checked):
            if each and not each.is_stream and each.path.is_file():
                each.path.chmod(0o600)  # Or it would keep the mode of a file that it replaced.
        return documents, passes

    def _outputs(
        self, path: Path | None, format: Format, key_path: Path, steps: Chain
    ) -> tuple[Output | None, Output | None]:
        """The notes' and the sample's. Refuses before a key is made, or any work is done."""
        files, key_place = [each for each in self.paths if each != STANDARD], key_path.resolve()
        for file in files:
            require_source(file)
        for place in filter(None, (*files, path, self.sample)):
            if place.resolve() in (key_place, *key_place.parents):
                cause = tr("the key would be read as a note, or go out with the result")
                raise InputError(cause, "Give --key a file in another folder.", key_path)
        if path and path.resolve().parent == key_place.parent:
            report(_BESIDE)
        if self.sample:
            output_format(self.sample, None, "csv", TABLE_FORMATS)
            if path and self.sample.resolve() == path.resolve():
                raise InputError("the sample would overwrite the notes", "Rename --sample.", path)
        inputs = [*files, *steps.files()]
        return (
            Output(path, inputs, self.overwrite, format.is_folder) if path else None,
            Output(self.sample, inputs, self.overwrite) if self.sample else None,
        )


def _write_table(notes: Iterator[Document], names: Sequence[str], output: Output | None) -> None:
    names = [name for name in names if name not in ("id", "text")]
    with ExitStack() as pending:
        writing = Writing(output, NOTES, None, None, pending)
        with csv_rows(writing) as write_row:
            write_row(["id", *names, "text"], Place(None))
            for note in notes:
                if note.entities:
                    writing.lose("entities", "entities", "left out", note)
                cells = (note.meta.get(name) for name in names)
                write_row([str(note.id), *cells, note.text], Place(None))
    report(*writing.log.gathered())
