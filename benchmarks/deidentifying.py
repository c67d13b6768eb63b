"""Measures `spanwise deidentify` as a whole job. identifiers.py measures what it finds."""

from __future__ import annotations

import json
import subprocess
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path

import click
from _common import EXISTING, PEERS, POSITIVE, benchmarks, command_cost, conclude, peer_option

import spanwise

main = benchmarks(__doc__)


@main.command()
@click.argument("corpus", type=EXISTING)
@click.option("--notes", "counts", type=POSITIVE, multiple=True, default=(2_000, 20_000))
@click.option("--patients", type=POSITIVE, default=200)
@peer_option(required=False)
def speed(corpus: Path, counts: tuple[int, ...], patients: int, peer_python: str | None) -> None:
    """From a file to a file, with start-up. CORPUS's texts repeat, each always for one patient."""
    texts = list(enumerate(each.text for each in spanwise.read(corpus)))
    with tempfile.TemporaryDirectory() as folder:
        notes, flags = Path(folder, "notes.jsonl"), [f"--key={folder}/key/key"]
        for count in counts:
            documents = [
                spanwise.Document(
                    text,
                    id=f"n{number}",
                    meta={"patient": f"P{at % patients}", "date": date(2019, 1, 1) + timedelta(at)},
                )
                for number, (at, text) in enumerate(islice(cycle(texts), count))
            ]
            spanwise.write(documents, notes)
            cost = command_cost("deidentify", notes, f"--output={folder}/safe.jsonl", *flags)
            rate = sum(len(each.text) for each in documents) / cost.cpu_seconds
            print(f"{count:,} notes: {rate:,.0f} characters a CPU second, {cost.megabytes:.0f} MB")
    if peer_python:
        once = [text for _, text in texts]
        command = [peer_python, str(PEERS / "presidio_tagging.py")]
        peer = json.loads(subprocess.check_output(command, input=json.dumps(once), text=True))
        own = sum(map(len, once)) / peer["seconds"]
        print(f"Presidio, finding only and without start-up: {own:,.0f}, or 1/{rate / own:.1f}")
    conclude(rate >= 200_000, "200,000 characters a second")


@main.command()
@click.argument("model", type=EXISTING)
@click.argument("gold", type=EXISTING)
@click.option("--keys", type=POSITIVE, default=5, help="Each gives other dates and placeholders.")
def harm(model: Path, gold: Path, keys: int) -> None:
    """MODEL's F1 on GOLD's notes, before and after. Each note is a patient."""
    tagger, notes = spanwise.Tagger.load(model), spanwise.read(gold)
    notes = [replace(each, meta={}) for each in notes]
    before, changes = 100 * spanwise.score(notes, tagger.tag(notes)).f1, []
    print(f"originals: F1 {before:.2f}")
    with tempfile.TemporaryDirectory() as folder, spanwise.listening(lambda _: None):
        for number in range(keys):
            Path(folder, "key").write_text(f"{number:064}")
            safe = spanwise.deidentify(notes, by="id", key=Path(folder, "key")).value
            pairs = [pair for a, b in zip(notes, safe) for pair in zip(a.entities, b.entities)]
            touched = sum(old.text != new.text for old, new in pairs)
            after = 100 * spanwise.score(safe, tagger.tag(safe)).f1
            changes.append(abs(after - before))
            print(f"key {number}: F1 {after:.2f}, {touched} of {len(pairs):,} entities changed")
    conclude(max(changes) <= 0.3, "F1 within 0.3")


if __name__ == "__main__":
    main()
