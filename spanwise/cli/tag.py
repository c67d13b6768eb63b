"""`spanwise tag`: finds the entities in files, folders or standard input."""

from __future__ import annotations

import io
import math
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Callable, Iterable, Iterator, Sequence

import click

from spanwise.cli.arrivals import Arrivals
from spanwise.cli.coloured_text import write_coloured
from spanwise.cli.journal import digest_inputs, open_journal
from spanwise.cli.options import reading_options, skip_bad_option
from spanwise.console import warn
from spanwise.errors import InputError
from spanwise.formats import WRITABLE_FORMATS, ReadOptions, read_corpus, stream_corpus, write_corpus
from spanwise.formats.notes import print_notes
from spanwise.formats.reading import NoRecordsError, require_source
from spanwise.progress import with_progress
from spanwise.steps import chunks
from spanwise.text.document import Document
from spanwise.text.rules import LINE_BREAK_RULES
from spanwise.text.schemes import SCHEMES, TagStyle

if TYPE_CHECKING:
    from spanwise.inference.tagger import Tagger

_STANDARD = Path("-")
_TAGGED_FORMATS = ("paired", "columns")
_FOLDER_FORMATS = ("paired", "brat")
_OTHER_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".gz")

_Tag = Callable[[Iterable[Document]], Iterator[Document]]


def step_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the argument and the flags of a command that loads a `Tagger`."""
    function = click.option(
        "--line_breaks",
        type=click.Choice(LINE_BREAK_RULES),
        help="Whether a line break ends an entity or a cue's reach. By default a step decides.",
    )(backend_options(function))
    function = click.option(
        "--then",
        metavar="STEP",
        multiple=True,
        help="A further step, which keeps what is there and adds to it. May be repeated.",
    )(function)
    return click.argument("step")(function)


def backend_options(function: Callable[..., Any]) -> Callable[..., Any]:
    function = click.option(
        "--batch_size",
        type=click.IntRange(min=1),
        default=32,
        show_default=True,
        help="The most windows that are run at once.",
    )(function)
    return click.option(
        "--backend",
        type=click.Choice(["onnx", "onnx_int8", "tensorflow"]),
        help="What runs the model. By default the first of these that is there.",
    )(function)


@click.command("tag")
@step_options
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path, allow_dash=True)
)
@click.option(
    "--to",
    "target",
    type=click.Choice([*WRITABLE_FORMATS, "text"], case_sensitive=False),
    default="jsonl",
    show_default=True,
    help="The format to write. paired and brat are folders. text is coloured, for reading.",
)
@click.option(
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    help="The file or folder to write, instead of standard output.",
)
@click.option(
    "--min_score",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="Leave out entities whose score is lower.",
)
@click.option(
    "--min_precision",
    type=click.FloatRange(0, 1),
    help="Leave out entities below the score at which the dev set had this precision.",
)
@click.option(
    "--scheme",
    type=click.Choice(SCHEMES, case_sensitive=False),
    help="The tag scheme to write. By default the input's, or else the model's.",
)
@click.option(
    "--tag_position",
    type=click.Choice(["prefix", "suffix"]),
    help="Write B-DRUG or DRUG-B. By default as the input does, or else the model.",
)
@skip_bad_option
@click.option(
    "--resume",
    is_flag=True,
    help="Keep what is done beside --output, so that the same command goes on after a stop.",
)
@reading_options
def command(
    step: str,
    then: Sequence[str],
    line_breaks: str | None,
    backend: str | None,
    batch_size: int,
    paths: Sequence[Path],
    target: str,
    output: Path | None,
    min_score: float,
    min_precision: float | None,
    scheme: str | None,
    tag_position: str | None,
    skip_bad: bool,
    resume: bool,
    options: ReadOptions,
) -> None:
    """Find the entities in text, with a trained model or a term list.

    A STEP is a model folder, a run folder, terms:FILE or rules:status[:FILE]. Each PATH is a file
    or a folder in any format. With no PATH, each line of standard input is a text. Every input
    record gives one record, in order.
    """
    # Imported here, so that `spanwise --help` loads neither NumPy nor the tokenizers.
    from spanwise.inference.tagger import Tagger, first_model, load_steps

    paths, output = paths or [_STANDARD], None if output == _STANDARD else output
    if (scheme or tag_position) and target not in _TAGGED_FORMATS:
        advice = "Use --scheme and --tag_position with --to paired or --to columns."
        raise InputError(f"the {target} format has no tags", advice)
    check_places(paths, output, target)
    if output and target == "jsonl" and output.suffix.lower() in _OTHER_SUFFIXES:
        warn(f"{output} gets plain JSON Lines, whatever its name. --to chooses the format.")
    is_stored = bool(output and not (output.exists() and _is_pipe(output)))
    if resume and (not is_stored or any(map(_is_pipe, paths))):
        cause = "--resume needs files, as a pipe cannot be read again or taken back"
        raise InputError(cause, "Name the input's files, and a file or folder as --output.")
    steps = load_steps([step, *then], backend, batch_size, line_breaks, options.strict)
    tagger, model = Tagger(steps, [step, *then]), first_model(steps)
    style, units = (model.info.tag_style, model.info.units) if model else (TagStyle(), None)
    _warn_of_unreached(tagger, min_score, min_precision)
    options = replace(options, keep_blank=True, units=units, skip_bad=skip_bad)
    if target in _TAGGED_FORMATS:
        style = _own_style(paths[0], options) or style
        suffix = tag_position == "suffix" if tag_position else style.suffix
        style = replace(style, scheme=scheme or style.scheme, suffix=suffix)

    def tag(documents: Iterable[Document]) -> Iterator[Document]:
        return tagger.stream(documents, min_score=min_score, min_precision=min_precision)

    def tagged(done: int) -> Iterator[Document]:
        documents = _tag_all(paths, options, tag, done)
        # A bar would be drawn over the results, or over what is being typed.
        if (not output and sys.stdout.isatty()) or (_STANDARD in paths and sys.stdin.isatty()):
            return documents
        return with_progress(documents, "Tagging")

    def write(documents: Iterable[Document]) -> None:
        if target == "text":
            write_coloured(documents, output, tagger.types)
        else:
            print_notes(write_corpus(documents, output, target, style, units, predicted=True))

    if not (output and is_stored):
        write(tagged(0))
        return
    # Adding --skip_bad is no change: it is how a job goes on past the record that stopped it.
    flags = [min_score, min_precision, target == "jsonl", vars(replace(options, skip_bad=False))]
    job = {"input": digest_inputs(paths) if resume else "", "model": tagger.describe()["steps"]}
    with open_journal(output, {**job, "flags": flags}, resume) as journal:
        journal.add(tagged(journal.count), with_places=target != "jsonl")
        if target == "jsonl":
            journal.copy_to(output)
        else:
            write(journal.documents())


def check_places(paths: Sequence[Path], output: Path | None, target: str) -> None:
    """Refuses before the model is loaded, and before any of a long job is done."""
    if target in _FOLDER_FORMATS and not output:
        raise InputError(f"the {target} format is a folder of files", "Name one with --output.")
    if output and (output.is_file() if target in _FOLDER_FORMATS else output.is_dir()):
        needed = "folder" if target in _FOLDER_FORMATS else "file"
        raise InputError(f"the {target} format is a {needed}", f"Name a {needed}.", output)
    for path in paths:
        if path == _STANDARD:
            continue
        require_source(path)
        if output:
            source, place = path.resolve(), output.resolve()
            is_beside = target in _FOLDER_FORMATS and path.is_file() and place == source.parent
            if is_beside or source in (place, *place.parents):
                cause = "the result would overwrite the input, or be mixed with it"
                raise InputError(cause, "Name another --output.", output)


def _warn_of_unreached(tagger: Tagger, min_score: float, min_precision: float | None) -> None:
    thresholds = tagger.thresholds(min_score=min_score, min_precision=min_precision)
    unreached = sorted(name for name, score in thresholds.items() if math.isinf(score))
    if unreached:
        warn(
            f"no score gave a precision of {min_precision} on the dev set for "
            f"{', '.join(unreached)}, so every such entity is left out. Lower --min_precision."
        )


def _tag_all(
    paths: Sequence[Path], options: ReadOptions, tag: _Tag, done: int
) -> Iterator[Document]:
    """All but the first `done` records."""

    def tag_rest(documents: Iterable[Document]) -> Iterator[Document]:
        nonlocal done
        for chunk in chunks(documents):  # Whole, as a score's last digit depends on its batch.
            skipped = min(done, len(chunk))
            done -= skipped
            if skipped < len(chunk):
                yield from islice(tag(chunk), skipped, None)

    empty: list[InputError] = []
    for path in paths:
        stream = None
        try:
            stream = stream_corpus(_standard_input() if path == _STANDARD else path, options)
            for document in _tag_live(stream, tag) if _is_pipe(path) else tag_rest(stream):
                if len(paths) > 1:  # Ids start again in each input, so they cannot tell which.
                    document = replace(document, meta={"source": str(path), **document.meta})
                yield document
            print_notes(stream.notes)
        except NoRecordsError as error:
            # As for any filter, an empty pipe gives nothing, unless records were passed over.
            empty += [error] if path != _STANDARD or options.skip_bad else []
        except InputError as error:
            if stream or not options.skip_bad:
                raise
            empty.append(error)  # An unreadable file is passed over, as it is in a folder.
    if len(empty) == len(paths):
        raise empty[0]
    for each in empty:
        warn(each)


def _tag_live(documents: Iterable[Document], tag: _Tag) -> Iterator[Document]:
    for group in Arrivals(documents):
        yield from tag(group)
        sys.stdout.flush()  # The sender may wait for these answers before it sends more.


def _is_pipe(path: Path) -> bool:
    return path == _STANDARD or not (path.is_file() or path.is_dir())


def _standard_input() -> IO[Any]:
    """Unbuffered: Python aborts at exit if a thread is still waiting inside `sys.stdin`."""
    try:
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    except io.UnsupportedOperation:
        return sys.stdin


def _own_style(path: Path, options: ReadOptions) -> TagStyle | None:
    """How the input spells its tags, if it has any."""
    if _is_pipe(path):
        return None
    try:
        stream = stream_corpus(path, options)
        next(stream)
    except InputError:  # Tagging meets it again, and knows what to do.
        return None
    has_tags = stream.labelled and stream.format in _TAGGED_FORMATS
    return read_corpus(path, options).style if has_tags else None
