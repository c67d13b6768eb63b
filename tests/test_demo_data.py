"""The demo corpus under data/ is well formed."""

from collections import Counter
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[1] / "data"
SPLITS = ("train", "dev", "test")
TYPES = {"BODY", "SIGNS", "CHECK", "DISEASE", "TREATMENT"}
TAGS = {"O"} | {f"{kind}-{position}" for kind in TYPES for position in "BI"}


def read_rows(split, name):
    # Decoding the bytes keeps any carriage return, which text mode would hide.
    text = (DATA / split / f"{name}_data.txt").read_bytes().decode("utf-8")
    assert text.endswith("\n")
    return [line.split(" ") for line in text[:-1].split("\n")]


@pytest.mark.parametrize("split", SPLITS)
def test_token_and_label_counts_agree(split):
    tokens, labels = read_rows(split, "token"), read_rows(split, "label")
    assert [len(row) for row in tokens] == [len(row) for row in labels]


@pytest.mark.parametrize("split", SPLITS)
def test_every_token_is_one_visible_character(split):
    for line, tokens in enumerate(read_rows(split, "token"), start=1):
        assert all(len(token) == 1 and token.isprintable() for token in tokens), f"line {line}"


@pytest.mark.parametrize("split", SPLITS)
def test_tags_are_legal(split):
    for line, tags in enumerate(read_rows(split, "label"), start=1):
        for previous, tag in zip(["O", *tags], tags):
            assert tag in TAGS, f"line {line}"
            if tag.endswith("-I"):
                assert previous in (tag[:-2] + "-B", tag), f"line {line}"


@pytest.mark.parametrize("split", SPLITS)
def test_every_type_occurs(split):
    found = {tag[:-2] for tags in read_rows(split, "label") for tag in tags if tag != "O"}
    assert found == TYPES


def test_no_sentence_is_repeated_within_or_across_splits():
    counts = Counter("".join(row) for split in SPLITS for row in read_rows(split, "token"))
    assert [sentence for sentence, count in counts.items() if count > 1] == []
