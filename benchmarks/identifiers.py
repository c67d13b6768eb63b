"""Measures `rules:identifiers`: what it covers, what it harms, and its speed in CPU time."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Sequence

import click
from _common import EXISTING, PEERS, benchmarks, conclude, joined, peer_option
from rules import speed

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.scoring.cover import score_cover
from spanwise.text.units import Claims

main = benchmarks(__doc__)

_STEP = "rules:identifiers"


@main.command()
@click.argument("corpora", nargs=-1, required=True, type=EXISTING)
@click.option("--then", multiple=True, help="A further step, to measure with and without.")
@peer_option(required=False)
def cover(corpora: Sequence[Path], then: Sequence[str], peer_python: str | None) -> None:
    """On gold identifiers, with any look-alikes in `meta.keep`. The peer is Presidio."""
    taggers = {"rules": Tagger.load(_STEP)}
    if then:
        taggers["rules, then more"] = Tagger.load(_STEP, then=then)
    for path in corpora:
        gold = spanwise.read(path)
        bare = [Document(each.text) for each in gold]
        print(f"\n{path}")
        for name, tagger in taggers.items():
            _print_row(name, gold, tagger.tag(bare), speed(tagger, bare, rounds=3))
        for flags in ([], ["--organisations"]) if peer_python else ():
            command = [str(peer_python), str(PEERS / "presidio_tagging.py"), *flags]
            texts = json.dumps([each.text for each in gold])
            peer = json.loads(subprocess.check_output(command, input=texts, text=True))
            found = [
                each.with_entities(Span(start, end, "NAME") for start, end, _ in spans)
                for each, spans in zip(bare, peer["spans"])
            ]
            rate = sum(len(each.text) for each in gold) / peer["seconds"]
            _print_row(" ".join(["Presidio", *flags]), gold, found, rate)


@main.command()
@click.argument("corpus", type=EXISTING)
def harm(corpus: Path) -> None:
    """On gold clinical entities: how many are touched. The speed is also of one long note."""
    gold, tagger = spanwise.read(corpus), Tagger.load(_STEP)
    bare = [Document(each.text) for each in gold]
    claims = [Claims(each.entities) for each in tagger.tag(bare)]
    kept = [c.is_free(s.start, s.end) for c, each in zip(claims, gold) for s in each.entities]
    print(f"Touched: {kept.count(False):,} of {len(kept):,} entities.")
    for name, notes in {"notes": bare, "ten times, as one": [joined(bare * 10)]}.items():
        print(f"{name:20}{speed(tagger, notes, rounds=3):10,.0f} characters a second")
    conclude(kept.count(False) <= 0.002 * len(kept), "at most 0.2% are touched")


def _print_row(name: str, gold: list[Document], found: list[Document], rate: float) -> None:
    scores = score_cover(gold, found)
    if not scores:
        raise click.ClickException("the gold has no identifiers")
    kept = [
        Claims(guess.entities).is_free(each["start"], each["end"])
        for truth, guess in zip(gold, found)
        for each in truth.meta.get("keep", ())
    ]
    shares = {
        "covered": (scores.covered, scores.identifiers),
        "notes clean": (scores.clean_notes, scores.notes),
        "harmless altered": (scores.altered_notes, scores.harmless_notes),
        "look-alikes kept": (sum(kept), len(kept)),
    }
    said = [f"{what} {n / of:.1%} ({n}/{of})" for what, (n, of) in shares.items() if of]
    print(f"{name:26}{', '.join(said)}, {rate:,.0f} characters a second")


if __name__ == "__main__":
    main()
