"""Fills the report's page, which loads nothing and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import Any, Sequence

import jinja2

from spanwise.reports import breakdown, plots
from spanwise.reports.comparison import compare_groups
from spanwise.reports.errors import errors_in_context
from spanwise.reports.groups import Group
from spanwise.reports.runs import ScoredRun
from spanwise.reports.tables import comparison_tables, heading
from spanwise.scoring.agreement import AGREEMENT
from spanwise.scoring.calibration import task_outcomes
from spanwise.scoring.reliability import calibration_error, reliability_bins
from spanwise.scoring.tables import remarks
from spanwise.scoring.terminal import percent
from spanwise.scoring.words import WORDS

_PAGE = Path(__file__).with_name("page")


def render_report(groups: Sequence[Group], split: str, with_text: bool) -> bytes:
    """Without `with_text`, the page holds nothing of the corpus but its labels."""
    comparison = compare_groups(groups, split)
    runs = [(group, run) for group in groups for run in group.runs]
    notes = comparison["notes"]
    dev_sets = {entry.dev_digest for _, run in runs for entry in run.history}
    if len(dev_sets) > 1:
        notes.append("The curves by epoch come from different dev sets: compare only their shapes.")
    if any(entry.scores.get(AGREEMENT) for _, run in runs for entry in run.history):
        notes.append("A curve by epoch with no true dev labels is agreement with the teacher.")
    task, trained = comparison["task"], [group for group in groups if group.runs[0].history]
    errors = [list(errors_in_context(run)) for _, run in runs] if with_text else None
    listed = [error for each in errors or () for error in each]
    script, style = ((_PAGE / name).read_text("utf-8") for name in ("report.js", "report.css"))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["percent"] = percent
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.from_string((_PAGE / "report.html").read_text("utf-8")).render(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
        split=split,
        heading=heading(comparison),
        tables=comparison_tables(comparison),
        notes=notes,
        task=task,
        words=WORDS[task],
        legend=[(group, plots.colour_of(number)) for number, group in enumerate(trained)],
        across_models=[plots.f1_across_models(trained, wide) for wide in (True, False) if trained],
        runs=[_details(group, run, split) for group, run in runs],
        types=sorted({name for error in listed for name in error["types"]}),
        kinds=sorted({kind for error in listed for kind in error["kinds"]}),
        errors=errors,
    )
    return page.encode("utf-8", "xmlcharrefreplace")


def _details(group: Group, run: ScoredRun, split: str) -> dict[str, Any]:
    bins = reliability_bins(task_outcomes(run.scores.task, run.gold.documents, run.predicted))
    mistakes = [count for (gold, found), count in run.scores.confusion.items() if gold != found]
    seed = f", seed {run.settings.get('seed')}" if run.info else ""
    return {
        "title": f"{group.letter}: {group.name}{seed}",
        "units": "Characters" if run.gold.units == "char" else "Words",
        "remarks": remarks(run.scores),
        "info": run.info,
        "scores": run.scores,
        "by_epoch": run.history and plots.scores_by_epoch(run.history),
        "reliability": bins and plots.reliability(bins, split),
        "calibration_error": calibration_error(bins),
        "by_length": breakdown.by_length(run),
        "by_familiarity": breakdown.by_familiarity(run),
        "commonest_mistake": max(mistakes, default=1),
    }
