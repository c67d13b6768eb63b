"""Tagging: from notes, through a chain and a journal, to a writer."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

from spanwise.cpu import core_count, usable_cpus
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.formats import WRITABLE_FORMATS, ReadOptions, write_corpus
from spanwise.formats.catalogue import Format, output_format
from spanwise.formats.reading import require_source
from spanwise.formats.sinks.sheet import with_layout
from spanwise.formats.writing import checked_for, written_style
from spanwise.inference.chain import Chain
from spanwise.inference.tagger import Tagger
from spanwise.inference.workers import Workers
from spanwise.jobs.coloured_text import write_coloured
from spanwise.jobs.journal import digest_inputs, open_journal
from spanwise.jobs.notes import own_style, read_chunks
from spanwise.jobs.result import Result, result_of
from spanwise.outputs import STANDARD, Output, is_pipe, made_from
from spanwise.progress import with_progress
from spanwise.steps import chunks
from spanwise.text.document import Document
from spanwise.text.schemes import TagStyle

_ALWAYS_ALLOWED_JOBS = 32  # More, on fewer cores, is taken for a slip that would fill the memory.
_ONE_JOB = Diagnostic(
    "one_job",
    "--jobs has no effect on a chain with a language model",
    'Its file\'s "parallel" says how many requests run side by side.',
    informative=True,
)


@dataclass(frozen=True)
class TagJob:
    """Its fields are the flags of `spanwise tag`."""

    chain: Chain
    paths: Sequence[Path] = ()
    documents: Iterable[Document] = ()  # In place of `paths`.
    output: Path | None = None  # STANDARD is standard output. With None, the result holds them.
    to: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    min_score: float = 0.0
    min_precision: float | None = None
    scheme: str | None = None
    tag_position: str | None = None
    jobs: int = 1
    resume: bool = False
    overwrite: bool = False

    def run(self, loaded: Callable[[Tagger], object] = id) -> Result[list[Document]]:
        """`loaded` is called once the steps are."""
        return result_of(self._run, loaded)

    def _run(self, loaded: Callable[[Tagger], object]) -> list[Document]:
        path = None if self.output == STANDARD else self.output
        format = output_format(path, self.to, "jsonl", (*WRITABLE_FORMATS, "text"))
        output = self._checked(path, format)
        shared = {name: vars(self.options)[name] for name in ("encoding", "strict", "date_order")}
        tagger = Tagger.of(replace(self.chain, **shared))
        loaded(tagger)
        if self.output is None:
            return list(self._tagged(tagger, format))
        if output is None or output.is_stream:
            self._write(self._tagged(tagger, format), tagger, output, format)
        else:
            self._store(tagger, output, format)
        return []

    def _checked(self, path: Path | None, format: Format) -> Output | None:
        """Refuses before the steps are loaded, and before any of a long job is done."""
        if not 0 <= self.jobs <= max(usable_cpus(), _ALWAYS_ALLOWED_JOBS):
            cause = tr("--jobs is {}, and this machine has {} cores", self.jobs, usable_cpus())
            advice = tr("Each job holds the steps in memory. Give 0, for one on each core.")
            raise InputError(cause, advice)
        written_style(format, None, self.scheme, self.tag_position)
        files = [each for each in self.paths if each != STANDARD]
        for file in files:
            require_source(file)
        inputs = [*files, *self.chain.files()] if path else []
        output = Output(path, inputs, self.overwrite, format.is_folder) if path else None
        can_repeat = self.paths and not any(map(is_pipe, self.paths))
        if self.resume and not (can_repeat and output and not output.is_stream):
            cause = tr("--resume needs files, as a pipe cannot be read again or taken back")
            raise InputError(cause, "Name the input's files, and a file or folder as --output.")
        return output

    @property
    def _thresholds(self) -> dict[str, Any]:
        return {"min_score": self.min_score, "min_precision": self.min_precision}

    def _store(self, tagger: Tagger, output: Output, format: Format) -> None:
        facts, is_jsonl = tagger.describe(), format.name == "jsonl"
        output.facts = {
            **{name: facts[name] for name in ("device", "chain_digest", "steps")},
            **self._thresholds,
            **made_from(self.paths),
        }
        # Adding --skip_bad is no change: it is how a job goes on past the record that stopped it.
        flags = [self._thresholds, is_jsonl, vars(replace(self.options, skip_bad=False))]
        inputs = digest_inputs(self.paths) if self.resume else ""
        identity = {"input": inputs, "model": facts["chain_digest"], "flags": flags}
        remembering = tagger.remembering(output.path.resolve()) if self.resume else nullcontext()
        with open_journal(output.path, identity, self.resume) as journal, remembering:
            journal.add(self._tagged(tagger, format, journal.count), with_places=not is_jsonl)
            if is_jsonl:
                journal.copy_to(output)
            else:
                self._write(journal.documents(), tagger, output, format)

    def _tagged(self, tagger: Tagger, format: Format, done: int = 0) -> Iterator[Document]:
        """All but the first `done` records."""
        documents = checked_for(format.name, self._after(done, tagger))
        # A bar would be drawn over the results, or over what is being typed.
        is_typed = STANDARD in self.paths and sys.stdin.isatty()
        if is_typed or (self.output == STANDARD and sys.stdout.isatty()):
            return documents
        return with_progress(documents, "Tagging")

    def _after(self, done: int, tagger: Tagger) -> Iterator[Document]:
        options = tagger.reading(self.options)
        notes = read_chunks(self.paths, options, tagger.prepare)
        notes = notes if self.paths else chunks(tagger.prepare(self.documents))
        for chunk in notes if done else ():
            if done < len(chunk):  # It is tagged whole: a score's last digit depends on its batch.
                notes = chain([chunk], notes)
                break
            done -= len(chunk)
        jobs = self.jobs or core_count()
        if jobs > 1 and any(step.is_remote for step in tagger.steps):
            jobs = 1
            report(_ONE_JOB)
        if jobs > 1:
            tagged = Workers(tagger, jobs, self._thresholds).tag(notes)
        else:
            tagged = (tagger.apply(chunk, **self._thresholds) for chunk in notes)
        is_live = any(map(is_pipe, self.paths))
        for chunk in tagger.watch(tagged, **self._thresholds):
            yield from chunk[done:]
            done = 0
            if is_live:
                sys.stdout.flush()  # The sender may wait for these answers before it sends more.

    def _write(
        self, documents: Iterable[Document], tagger: Tagger, output: Output | None, format: Format
    ) -> None:
        if format.name == "text":
            write_coloured(documents, output, tagger.types)
            return
        options = tagger.reading(self.options)
        if format.name == "sheet":
            state = tagger.model.info.state if tagger.model else {}
            documents = with_layout(documents, state, tagger.types, options)
        own = own_style(self.paths[0], options) if format.has_tags and self.paths else None
        own = own or (tagger.model.info.tag_style if tagger.model else TagStyle())
        style = written_style(format, own, self.scheme, self.tag_position)
        report(*write_corpus(documents, output, format.name, style, options.units, predicted=True))
