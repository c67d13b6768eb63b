"""Scores a model on the same Chinese notes, typed in other ways.

    python benchmarks/note_variants.py MODEL CORPUS
    python benchmarks/note_variants.py --segment CORPUS FILE

The second form writes the corpus as tagged words, to train a MODEL from.
Exits with 1 if a variant costs more F1 than it is allowed.
"""

from __future__ import annotations

import argparse
import random
import sys
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

from opencc import OpenCC

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import spanwise
from spanwise import Document, Tagger

_ASCII = "".join(map(chr, range(0x21, 0x7F)))
_WIDE = "".join(chr(ord(character) + 0xFEE0) for character in _ASCII)
_OTHER_WIDTH = str.maketrans(_ASCII + _WIDE, _WIDE + _ASCII)


def with_text(document: Document, text: str) -> Document:
    """`text` has the same length, so the labels stay where they are."""
    spans = [replace(span, text=text[span.start : span.end]) for span in document.entities]
    return Document(text, tuple(spans), document.id)


def item_a_line(document: Document) -> str:
    inside = {at for span in document.entities for at in range(span.start, span.end)}
    return "".join(
        "\n" if character in "、，" and at not in inside else character
        for at, character in enumerate(document.text)
    )


def traditional(region: str) -> Callable[[Document], str]:
    convert = OpenCC(f"{region}.json").convert
    return lambda document: convert(document.text)


# Each with the F1 that it may cost.
VARIANTS: dict[str, tuple[Callable[[Document], str], float]] = {
    "other widths": (lambda document: document.text.translate(_OTHER_WIDTH), 0.5),
    "lower case": (lambda document: document.text.lower(), 0.5),
    "traditional": (traditional("s2t"), 0.5),
    "traditional, Taiwan": (traditional("s2tw"), 0.5),
    "traditional, Hong Kong": (traditional("s2hk"), 0.5),
    "an item a line": (item_a_line, 2.0),
}


def tagged_words(document: Document, draw: random.Random) -> Iterator[str]:
    """Words of one to three characters, none of which crosses an entity's edge."""
    edges = {edge for span in document.entities for edge in (span.start, span.end)}
    start = 0
    while start < len(document.text):
        end = min([start + draw.randint(1, 3), *(edge for edge in edges if edge > start)])
        holder = next((span for span in document.entities if span.start <= start < span.end), None)
        tag = f"{'B' if holder.start == start else 'I'}-{holder.type}" if holder else "O"
        yield f"{document.text[start:end]}\t{tag}\n"
        start = end
    yield "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", type=Path, nargs=2)
    parser.add_argument("--segment", action="store_true")
    flags = parser.parse_args()
    if flags.segment:
        draw, documents = random.Random(0), spanwise.read(flags.paths[0])
        lines = (line for document in documents for line in tagged_words(document, draw))
        flags.paths[1].write_text("".join(lines), encoding="utf-8")
        return 0
    tagger, clean = Tagger.load(flags.paths[0]), spanwise.read(flags.paths[1])

    def f1(retype: Callable[[Document], str]) -> float:
        gold = [with_text(document, retype(document)) for document in clean]
        return 100 * spanwise.score(gold, tagger.tag(gold)).micro.f1

    base, misses = f1(lambda document: document.text), 0
    print(f"{'as it is':24}{base:6.2f}")
    for name, (retype, allowed) in VARIANTS.items():
        found = f1(retype)
        misses += base - found > allowed
        print(f"{name:24}{found:6.2f}{found - base:+7.2f}{'  MISSED' * (base - found > allowed)}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
