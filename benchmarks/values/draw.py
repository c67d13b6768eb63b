"""Draws the 300 mentions of answers.tsv from CCKS and Ruijin dev, and prints each in its context.

    python benchmarks/values/draw.py CORPORA

No two share a sentence, and no sentence is in a training split. Most have a digit soon after them,
since that is where a rule can be right or wrong. docs/values.md says how they were labelled.
"""

from __future__ import annotations

import random
import re
import sys
from pathlib import Path
from typing import Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import spanwise  # noqa: E402
from spanwise import Document, Span  # noqa: E402

_TESTS_AND_DRUGS = {"ccks2017": ("CHECK", "TREATMENT"), "ruijin": ("Test", "Drug")}
# From each corpus: how many, whether tests and drugs or other types, whether a digit must be near.
_STRATA = ((75, True, True), (40, True, False), (20, False, True), (15, False, False))
_NEAR, _SHOWN = 15, 45


def sentence_of(document: Document, span: Span) -> str:
    start = document.text.rfind("。", 0, span.start) + 1
    return "".join(document.text[start:].partition("。")[0].split())


def draw(corpus: Path) -> Iterator[tuple[Document, Span]]:
    train = spanwise.read(corpus / "train")
    used = {"".join(part.split()) for each in train for part in each.text.split("。")}
    mentions = [(each, span) for each in spanwise.read(corpus / "dev") for span in each.entities]
    random.Random(16).shuffle(mentions)
    for count, is_expected, needs_digit in _STRATA:
        for document, span in mentions:
            has_digit = re.search(r"\d", document.text[span.end : span.end + _NEAR])
            fits = (span.type in _TESTS_AND_DRUGS[corpus.name]) == is_expected
            if count and fits and (has_digit or not needs_digit):
                sentence = sentence_of(document, span)
                if sentence not in used:
                    used.add(sentence)
                    count -= 1
                    yield document, span


def main() -> None:
    for name in _TESTS_AND_DRUGS:
        for document, span in draw(Path(sys.argv[1], name)):
            before, after = document.text[: span.start], document.text[span.end :]
            context = f"{before[-_SHOWN // 2 :]}⟦{span.text}⟧{after[:_SHOWN]}".replace("\n", "⏎")
            print(name, document.id, span.start, span.end, span.type, context, sep="\t")


if __name__ == "__main__":
    main()
