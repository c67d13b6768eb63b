"""`spanwise table`: a row for each patient or visit, and a column for each finding."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from spanwise.cli.job_options import overwrite_option
from spanwise.cli.language import FilledHelp, language_option
from spanwise.cli.options import reading_options, skip_bad_option
from spanwise.console import say
from spanwise.errors import tr
from spanwise.formats import ReadOptions
from spanwise.formats.catalogue import output_help
from spanwise.jobs.table import TABLE_FORMATS, TableJob
from spanwise.outputs import STANDARD
from spanwise.table.options import KEPT, TableOptions


@click.command("table")
@click.argument("tagged", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--by",
    metavar="KEY",
    required=True,
    multiple=True,
    help="What a row is: a key of meta, or id. Repeat it for a row for each pair, such as patient "
    "and admission.",
)
@click.option(
    "--date",
    metavar="KEY",
    help="The key of meta with each note's own date. By default the one usual column; '' is none.",
)
@click.option(
    "--study",
    type=click.Path(path_type=Path),
    help="A .csv or .xlsx file with a row for each variable. The table has exactly those columns.",
)
@click.option(
    "--draft_study",
    is_flag=True,
    help="In place of the table, write a study file of the commonest findings, for you to edit.",
)
@click.option(
    "--events",
    type=click.Path(path_type=Path),
    help="A .csv or .xlsx file for the long table: a row for each patient, finding and date.",
)
@click.option(
    "--to",
    type=click.Choice(TABLE_FORMATS, case_sensitive=False),
    cls=FilledHelp,
    help=output_help("csv", TABLE_FORMATS),
)
@click.option(
    "--output",
    type=click.Path(path_type=Path, allow_dash=True),
    default=STANDARD,
    help="The file to write, instead of standard output.",
)
@overwrite_option
@click.option(
    "--types", metavar="TYPE,...", multiple=True, help="Keep only findings of these entity types."
)
@click.option(
    "--section",
    "sections",
    metavar="NAME",
    multiple=True,
    help="Keep only mentions under this heading, such as 免疫组化. May be repeated.",
)
@click.option(
    "--min_count",
    type=click.IntRange(min=0),
    default=0,
    help="Keep only findings that fill a cell in at least this many rows.",
)
@click.option(
    "--map",
    "mapping",
    metavar="ATTRIBUTE=VALUE:MEANING",
    multiple=True,
    help="Read another attribute as a status, subject or time: assertion=absent:negated. "
    "May be repeated.",
)
@click.option(
    "--values",
    type=click.Choice(KEPT, case_sensitive=False),
    default="all",
    show_default=True,
    help="Which of a row's values of a finding go, by date, in its column value:TYPE:NAME.",
)
@language_option
@click.option("--code_names", is_flag=True, help="In the header, put each code's name after it.")
@click.option(
    "--mentions",
    type=click.Path(path_type=Path),
    help="The .csv or .xlsx file that lists each mention. By default they are a second sheet, or "
    "NAME.mentions.csv beside NAME.csv.",
)
@click.option("--no_mentions", is_flag=True, help="Write the table alone.")
@click.option(
    "--uncoded",
    type=click.Path(path_type=Path),
    help="An .xlsx or .csv file for the mentions that got no code, with their candidates. Fill in "
    "its codes, and tag again with --then codes:THAT_FILE after your list.",
)
@skip_bad_option
@reading_options
def command(
    tagged: Path,
    to: str | None,
    output: Path,
    overwrite: bool,
    mentions: Path | None,
    no_mentions: bool,
    uncoded: Path | None,
    events: Path | None,
    skip_bad: bool,
    options: ReadOptions,
    **asked: Any,
) -> None:
    """Write a row for each patient or visit, and a column for each finding.

    TAGGED is a file or a folder with entities, such as `spanwise tag` writes, or - for standard
    input. A cell is yes, no, conflict, uncertain, mentioned or empty.
    """
    table = TableOptions.of(**asked, strict=options.strict)
    options = replace(options, skip_bad=skip_bad)
    job = TableJob(
        tagged, table, output, to, mentions, no_mentions, overwrite, options, uncoded, events
    )
    for path, sheet in job.run().value:
        names = sheet.header[len(table.by) :]
        findings = sum(not name.startswith(table.word("value") + ":") for name in names)
        if sheet.title != "table":
            say("{}: {} {:,}", path, tr(sheet.title), sheet.length)
        elif path != STANDARD:
            columns = "" if table.study or table.draft_study else tr(", findings {:,}", findings)
            say("{}: rows {:,}{}", path, sheet.length, columns)
