"""Measures `rules:dates`: how right it is, and how fast beside JioNLP and dateparser."""

from __future__ import annotations

import csv
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import click
from _common import EXISTING, PEERS, benchmarks, conclude, joined, peer_option
from rules import speed

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.scoring.counts import Counts

main = benchmarks(__doc__)

_TODAY = {"date": "2021-06-28"}
# Each is repeated, and every third character of it is an entity.
_HOSTILE = (
    "1",
    " ",
    "(",
    "一",
    "1-",
    "3月5日、",
    "2019.3.5,",
    "术后3天",
    "因“",
    "昨日示:1.",
    "may 5 and ",
)


@main.command()
@click.argument("answers", type=EXISTING)
@click.argument("corpora", nargs=-1, required=True, type=EXISTING)
def findings(answers: Path, corpora: list[Path]) -> None:
    """The dates of those gold entities of CORPORA that ANSWERS has a row for.

    Its columns are id, start, end and date, which is `null` where the text gives none.
    """
    with answers.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        wanted = {(row["id"], int(row["start"]), int(row["end"])): row["date"] for row in rows}
    for corpus in corpora:
        counts = Counts()
        for document in Tagger.load("rules:dates").tag(spanwise.read(corpus)):
            for span in document.entities:
                answer, found = (
                    wanted.get((document.id, span.start, span.end)),
                    span.attributes.get("date"),
                )
                for date in {answer, found} - {"null", "", None} if answer is not None else ():
                    counts.add(in_gold=date == answer, found=date == found)
        ratios = f"precision {100 * counts.precision:.1f}, recall {100 * counts.recall:.1f}"
        print(f"{corpus.name}: {ratios} ({counts.correct} of {counts.found}, and of {counts.gold})")


@main.command("speed")
@click.argument("corpus", type=EXISTING)
@peer_option()
def race(corpus: Path, peer_python: str) -> None:
    """Characters a second of CPU time. The peers only find dates, and date no finding."""
    notes = [replace(each, meta=_TODAY) for each in spanwise.read(corpus)]
    tagger = Tagger.load("rules:dates:date")
    rates = {"Spanwise": speed(tagger, notes, rounds=5)}
    texts = [each.text for each in notes]
    command = [peer_python, str(PEERS / "date_finding.py")]
    printed = subprocess.run(
        command, input=json.dumps(texts).encode(), stdout=subprocess.PIPE, check=True
    )
    for name, seconds in json.loads(printed.stdout.splitlines()[-1]).items():
        rates[name] = sum(map(len, texts)) / seconds
    for name, rate in rates.items():
        print(f"{name:12}{rate:12,.0f}{rates['Spanwise'] / rate:8.1f}")
    ours, *others = rates.values()
    conclude(ours >= max(300_000, 10 * max(others)), "300,000 a second, and 10 times each peer")


@main.command()
@click.argument("corpus", type=EXISTING)
def length(corpus: Path) -> None:
    """Characters a second in one long note, of real text and of hostile text, at two lengths."""
    tagger, notes = Tagger.load("rules:dates:date"), spanwise.read(corpus)
    cases = {"real": [joined(notes), joined(notes * 10)]}
    for part in _HOSTILE:
        texts = [part * (size // len(part)) for size in (5_000, 50_000)]
        spans = [tuple(Span(at, at + 1, "X") for at in range(0, len(t), 3)) for t in texts]
        cases[part] = list(map(Document, texts, spans))
    for name, pair in cases.items():
        rates = (speed(tagger, [replace(note, meta=_TODAY)]) for note in pair)
        print(f"{name!r:18}" + "".join(f"{rate:12,.0f}" for rate in rates))


if __name__ == "__main__":
    main()
