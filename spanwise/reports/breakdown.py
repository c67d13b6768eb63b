"""One run's facts, cut by length and by familiarity."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from spanwise.reports.runs import ScoredRun
from spanwise.scoring import Counts
from spanwise.scoring.facts import paired_facts
from spanwise.text.units import find_units

# Each row under the least that it holds.
_LENGTHS = {0: "1", 2: "2", 3: "3", 4: "4", 5: "5 to 6", 7: "7 to 10", 11: "11 or more"}
_DISTANCES = {0: "0", 1: "1 to 5", 6: "6 to 20", 21: "21 to 50", 51: "51 to 150", 151: "over 150"}


def by_length(run: ScoredRun) -> dict[str, Counts]:
    """By the units of an entity, or between a relation's ends. A prediction has its own length."""
    task, gold = run.scores.task, run.gold.documents
    names = _DISTANCES if task == "relations" else _LENGTHS
    rows = {name: Counts() for name in names.values()}
    least, counts = list(names), list(rows.values())
    for document, (wanted, found, _) in zip(gold, paired_facts(task, gold, run.predicted)):
        units = find_units(document, run.gold.units)
        starts, ends = [start for start, _ in units], [end for _, end in units]
        for fact in wanted | found:
            first, last = min(fact.spans), max(fact.spans)
            start, end = (first.end, last.start) if task == "relations" else (last.start, last.end)
            length = max(bisect_left(starts, end) - bisect_right(ends, start), 0)
            counts[bisect_right(least, length) - 1].add(fact in wanted, fact in found)
    return {name: row for name, row in rows.items() if row.gold or row.found}


def by_familiarity(run: ScoredRun) -> dict[str, Counts]:
    if run.scores.unseen is None:
        return {}
    rows, every = {}, run.scores.micro
    for name in ("mentions", "sentences"):
        new: Counts = getattr(run.scores.unseen, name)
        rows[f"Seen {name}"] = Counts(
            every.gold - new.gold, every.found - new.found, every.correct - new.correct
        )
        rows[f"Unseen {name}"] = new
    return rows
