"""Measures `rules:values`: on the mentions of answers.tsv, and in characters a second of CPU time.

    python benchmarks/values/measure.py CORPORA [--errors]

A mention is right if its value and its unit have just the offsets of the answer.
"""

from __future__ import annotations

import argparse
import csv
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import spanwise  # noqa: E402
from spanwise import Document, Span, Tagger  # noqa: E402
from spanwise.scoring.counts import Counts  # noqa: E402

_EDGES = [(name, edge) for name in ("value", "unit") for edge in ("start", "end")]
# Each is repeated, and each character of it is an entity.
_HOSTILE = ("1", " ", "(", "为", "1-", "1mg/", "由", "a\n", "1、", "血糖7.8mmol/L，")


def score(corpora: Path, tagger: Tagger, show_errors: bool) -> dict[str, Counts]:
    with Path(__file__).with_name("answers.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    tagged = {
        (name, document.id): document
        for name in {row["corpus"] for row in rows}
        for document in tagger.tag(spanwise.read(corpora / name / "dev"))
    }
    counts: dict[str, Counts] = defaultdict(Counts)
    for row in rows:
        document, place = tagged[row["corpus"], row["record"]], (int(row["start"]), int(row["end"]))
        span = next(each for each in document.entities if (each.start, each.end) == place)
        wanted = [row[f"{name}_{edge}"] for name, edge in _EDGES]
        found = [str(span.evidence.get(name, {}).get(edge, "-")) for name, edge in _EDGES]
        for answer in {tuple(wanted), tuple(found)} - {("-",) * len(_EDGES)}:
            for name in (row["corpus"], "both"):
                counts[name].add(in_gold=list(answer) == wanted, found=list(answer) == found)
        if show_errors and wanted != found:
            print(repr(document.text[span.start : span.end + 40]), dict(span.attributes))
    return counts


def speed(tagger: Tagger, documents: Sequence[Document]) -> float:
    started = time.process_time()
    tagger.tag(documents)
    return sum(len(each.text) for each in documents) / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpora", type=Path, help="the folder with ccks2017 and ruijin")
    parser.add_argument("--errors", action="store_true", help="print each mention that is wrong")
    flags = parser.parse_args()
    tagger = Tagger.load("rules:values")
    scores = score(flags.corpora, tagger, flags.errors)
    print(f"{'':10}Precision  Recall    Gold   Found")
    for name, row in scores.items():
        print(
            f"{name:11}{100 * row.precision:8.1f}{100 * row.recall:8.1f}{row.gold:8}{row.found:8}"
        )
    print("\nCharacters a second")
    for name in ("ccks2017", "ruijin"):
        print(f"{name:18}{speed(tagger, spanwise.read(flags.corpora / name / 'dev')):12,.0f}")
    print(f"\n{'Hostile text':18}{'2,000':>12}{'20,000':>12} characters")
    for part in _HOSTILE:
        texts = [part * (size // len(part)) for size in (2_000, 20_000)]
        notes = [Document(t, tuple(Span(i, i + 1, "X") for i in range(len(t)))) for t in texts]
        print(f"{part!r:18}" + "".join(f"{speed(tagger, [note]):12,.0f}" for note in notes))


if __name__ == "__main__":
    main()
