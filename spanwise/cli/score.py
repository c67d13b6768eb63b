"""`spanwise score`: compares predictions with the gold."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from spanwise.cli.options import reading_options
from spanwise.errors import tr
from spanwise.formats import READABLE_FORMATS, ReadOptions
from spanwise.jobs.score import ScoreJob
from spanwise.messages import worded
from spanwise.scoring import print_scores

_RULES = {
    "conlleval": tr("a tag that continues no entity starts one"),
    "discard": tr("an entity with illegal tags is dropped, as in seqeval's strict mode"),
    "none": tr("illegal tags are an error"),
}
_PATH = click.Path(path_type=Path, allow_dash=True)


@click.command("score")
@click.argument("gold", type=_PATH)
@click.argument("predicted", type=_PATH, required=False)
@click.option(
    "--train",
    type=_PATH,
    help="The training set, for scores on the sentences and mentions that it lacks.",
)
@click.option(
    "--predicted_from",
    type=click.Choice(READABLE_FORMATS),
    metavar="FORMAT",
    help="PREDICTED's own format. Of the flags below, only --strict and --repair then apply to it.",
)
@click.option("--keep_dates", is_flag=True, help="Count DATE entities even if the gold has none.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as in eval_results.json.")
@reading_options
def command(as_json: bool, options: ReadOptions, **job: Any) -> None:
    """Score entities, attributes, relations and codes against the gold.

    GOLD and PREDICTED may be in different formats. Alone, GOLD is conlleval's input: a token per
    line, with the gold and the predicted tag in the last two columns.
    """
    scores = ScoreJob(options=options, **job).run().value
    if as_json:
        result = {**scores.to_dict(), "repair": options.repair}
        click.echo(json.dumps(result, ensure_ascii=False, indent=2))
    else:
        print_scores(scores)
        click.echo(worded(tr("\nRecords: {:,}.", scores.records)), nl=False)
        rule = tr(" Repair rule for tags: {} ({}).", options.repair, _RULES[options.repair])
        click.echo(worded(rule))
