"""The one table of formats. Detection, `--from`, `--to`, the help and the manual come from it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import plain
from spanwise.formats.io.corpus import Reading, ReadOptions, Record
from spanwise.formats.io.output import Writing
from spanwise.formats.io.source import Source
from spanwise.formats.io.tables import Table
from spanwise.formats.json import doccano, json_formats, jsonl, label_studio_writing
from spanwise.formats.sinks import entity_table, graphml, omop, parquet_writing
from spanwise.formats.sinks import sheet as sheet_writing
from spanwise.formats.standoff import brat, ccks2017, pubtator
from spanwise.formats.tables import entity_columns, entity_rows, json_rows, note_table, sheet
from spanwise.formats.tags import columns, paired, tagged_lines
from spanwise.text.document import Document

FACTS = ("attributes", "codes", "relations")


class FilePairs(NamedTuple):
    """How to read a format that keeps the text in one file and the labels in another."""

    claims_file: Callable[[Path], bool]
    text_file: Callable[[Path], Path]
    read: Callable[[Path, str, Reading], Iterator[Record]]


@dataclass(frozen=True)
class Format:
    name: str
    summary: str  # In Markdown.
    suffixes: tuple[str, ...] = ()  # The first is the usual one.
    read: Callable[[Source, Reading], Iterator[Record]] | None = None
    write: Callable[[Iterable[Document], Writing], None] | None = None
    pairs: FilePairs | None = None  # In place of `read`.
    recognises: Callable[[Table, ReadOptions], bool] | None = None  # For a layout of a table.
    has_tags: bool = False  # A tag for each token, and so no ids and no nested entities.
    holds: tuple[str, ...] = ()  # The FACTS that it always keeps, so an absent one was removed.

    @property
    def is_folder(self) -> bool:
        return self.pairs is not None

    @property
    def is_readable(self) -> bool:
        return bool(self.read or self.pairs)


_JSON_LINES = (".jsonl", ".json", ".ndjson")
_CONLL = (".conll", ".conllu", ".bio", ".bioes", ".bmes", ".bilou", ".iob", ".iob2")

# Where two formats fit a suffix, a folder or a table, the earlier is taken.
_FORMATS = (
    Format(
        "jsonl",
        "Spanwise's own JSON Lines, which keep everything",
        _JSON_LINES,
        json_formats.read,
        jsonl.write,
        holds=FACTS,
    ),
    Format(
        "paired",
        "`token_data.txt` and `label_data.txt`, with a sentence on each line",
        write=paired.write,
        pairs=FilePairs(paired.claims_file, paired.text_file, paired.read),
        has_tags=True,
    ),
    Format(
        "columns",
        "A token and its tag on each line, as in CoNLL",
        (".tsv", *_CONLL),
        columns.read,
        columns.write,
        has_tags=True,
    ),
    Format(
        "brat",
        "`NAME.txt` beside `NAME.ann`",
        write=brat.write,
        pairs=FilePairs(brat.claims_file, brat.text_file, brat.read),
        holds=FACTS,
    ),
    Format("doccano", "doccano's JSON Lines", _JSON_LINES, json_formats.read, doccano.write),
    Format(
        "label_studio",
        "Label Studio's JSON or JSON-MIN",
        (".json",),
        json_formats.read,
        label_studio_writing.write,
        holds=FACTS,
    ),
    Format(
        "pubtator",
        "`ID|t|title`, `ID|a|abstract`, and then a line for each entity",
        (".pubtator",),
        pubtator.read,
        pubtator.write,
        holds=("codes", "relations"),
    ),
    Format("token_json", '`{"tokens": [...], "ner_tags": [...]}`', read=json_formats.read),
    Format("json_spans", "JSON with a list of entities under any key", read=json_formats.read),
    Format("cluener", "JSON whose `label` maps type to mention to spans", read=json_formats.read),
    Format("cmeee", "JSON with `start_idx` and an inclusive `end_idx`", read=json_formats.read),
    Format("ccks2019", "JSON with `originalText` and `start_pos`", read=json_formats.read),
    Format(
        "ccks2017",
        "`N.txtoriginal.txt` beside `N.txt`, whose ends are inclusive",
        pairs=FilePairs(ccks2017.claims_file, ccks2017.text_file, ccks2017.read),
    ),
    Format(
        "parquet",
        "A Parquet file with a row for each record",
        (".parquet",),
        json_rows.read,
        parquet_writing.write,
        holds=FACTS,
        recognises=lambda table, options: (
            table.source.kind == "parquet" and json_rows.recognises(table, options)
        ),
    ),
    Format(
        "json_rows",
        "A table whose cells hold lists of spans or of tags",
        read=json_rows.read,
        recognises=json_rows.recognises,
    ),
    Format(
        "tagged_lines",
        "A table with a sentence in one cell and its tags in another",
        read=tagged_lines.read,
        recognises=tagged_lines.recognises,
    ),
    Format(
        "entity_rows",
        "A table with a row for each entity, beside its text",
        read=entity_rows.read,
        recognises=entity_columns.recognises,
    ),
    Format("inline", "`<TYPE>mention</TYPE>` inside the text", read=plain.read),
    Format("notes", "A table with a note in each row, and no labels", read=note_table.read),
    Format("text", "A text on each line, with no labels", read=plain.read),
    Format("text_files", "A text in each file, or a Word file", read=plain.read_whole),
    Format("csv", "A row for each entity, for a spreadsheet", (".csv",), write=entity_table.write),
    Format("omop", "OMOP's `NOTE_NLP` table, as CSV", (".csv",), write=omop.write),
    Format(
        "sheet",
        "A [chart-review sheet](no-labels.md#a-sheet), with a column of mentions for each type",
        (".csv", ".xlsx"),
        sheet.read,
        sheet_writing.write,
    ),
    Format("graphml", "A graph of entities and relations", (".graphml",), write=graphml.write),
    Format("xlsx", "A workbook, which only `spanwise table` writes", (".xlsx",)),
)
FORMATS = {each.name: each for each in _FORMATS}
READABLE_FORMATS = tuple(each.name for each in _FORMATS if each.is_readable)
WRITABLE_FORMATS = tuple(each.name for each in _FORMATS if each.write)

_NAME = tr("Name a {} as --output, or as the DEST of a conversion.")
# Each promises a kind of file, so no other kind may have it. Any other suffix says nothing.
_TELLING_SUFFIXES = {
    *(suffix for each in _FORMATS for suffix in each.suffixes),
    *(".xls", ".xlsm", ".ods", ".doc", ".docx", ".pdf", ".gz", ".bz2", ".xz", ".zip"),
}


def output_format(
    path: Path | None,
    named: str | None = None,
    default: str | None = None,
    among: Sequence[str] = WRITABLE_FORMATS,
) -> Format:
    """The format to write at `path`: the one `named`, or else the suffix's, or else `default`.

    `path` is None for standard output. A name that promises another kind of file is refused,
    and so is a file where a folder is needed, or the reverse.
    """
    suffix = path.suffix.lower() if path else ""
    fitting = (name for name in among if suffix in FORMATS[name].suffixes and name != "sheet")
    name = named or next(fitting, default)
    if name is None or name not in among:
        cause = (
            tr("{!r} cannot be written", name) if name else tr("nothing says which format to write")
        )
        raise InputError(cause, tr("Give --to one of {}.", ", ".join(among)), path)
    format = FORMATS[name]
    if format.is_folder and (path is None or path.is_file()):
        raise InputError(
            tr("the {} format is a folder of files", name), _NAME.format(tr("folder")), path
        )
    if not format.is_folder and (path.is_dir() if path else name == "xlsx"):
        raise InputError(tr("the {} format is a file", name), _NAME.format(tr("file")), path)
    if not format.is_folder and suffix in _TELLING_SUFFIXES.difference(format.suffixes):
        meant = [format] if named else [FORMATS[each] for each in among]
        *others, last = {each.suffixes[0]: None for each in meant if each.suffixes} or [".txt"]
        endings = tr("{} or {}", ", ".join(others), last) if others else last
        cause = tr("the name ends in {}, and the file would be {}", suffix, name)
        raise InputError(cause, tr("End the name in {}.", endings), path)
    return format


def output_help(default: str = "", among: Sequence[str] = WRITABLE_FORMATS) -> str:
    """The help of a `--to` flag."""
    folders = tr(" and ").join(name for name in among if FORMATS[name].is_folder)
    return (
        tr("The format to write. By default the output's suffix says")
        + (tr(", or else it is {}.", default) if default else ".")
        + (tr(" {} are folders.", folders) if folders else "")
    )


def manual_table() -> str:
    """The table of formats in docs/formats.md."""
    rows = [("Format", "What it is", "Read", "Written as"), ("---",) * 4]
    for each in _FORMATS:
        written = "a folder" if each.is_folder else f"`{each.suffixes[0]}`" if each.suffixes else ""
        written = "no" if each.is_readable and not each.write else written
        summary = each.summary.replace("|", r"\|")
        rows.append((f"`{each.name}`", summary, "yes" if each.is_readable else "no", written))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
