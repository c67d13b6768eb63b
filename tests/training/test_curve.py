"""`spanwise curve`."""

import contextlib
import json
import random
import sys

from absl.testing import flagsaver
from support import only_in, run_command

import run_sequence_labeling as script
import spanwise
from spanwise import Document, Span


@only_in("tf2")
def test_a_type_that_is_learnt_word_by_word_still_rises_and_a_plain_one_is_level(
    tmp_path, monkeypatch
):
    def in_this_process(flags, documents):
        with flagsaver.flagsaver(), contextlib.redirect_stdout(sys.stderr):
            script.main(script.parse_flags(["script", *flags]), documents)

    monkeypatch.setattr("spanwise.reports.curve.run_recipe", in_this_process)  # Four starts fewer.
    chance = random.Random(0)
    drugs, others = ([chr(first + n) for n in range(150)] for first in (0x5000, 0x6000))

    def note():
        characters = chance.sample([chance.choice(drugs), chance.choice(others), "咳"], 3)
        kinds = [("DRUG" if each in drugs else "SIGN" * (each == "咳")) for each in characters]
        return Document("".join(characters), [Span(n, n + 1, k) for n, k in enumerate(kinds) if k])

    for split in ("train", "dev"):
        spanwise.write([note() for _ in range(400)], tmp_path / f"{split}.jsonl")
    (tmp_path / "tiny.flags").write_text(
        "--backbone=word2vec\n--embedding_size=8\n--head_learning_rate=0.2\n--num_train_epochs=3\n"
    )
    result = run_command("curve", tmp_path, "--config", tmp_path / "tiny.flags", "--json")
    assert result.code == 0, result.err
    curve = json.loads(result.out)
    assert curve["records"][-1] == 400
    assert [round(8 * count / 400) for count in curve["records"]] == [1, 2, 4, 8]
    verdicts = {name: (row["labels"], row["verdict"]) for name, row in curve["per_type"].items()}
    assert verdicts == {"DRUG": (400, "still rising"), "SIGN": (400, "level")}


def test_too_few_records_are_refused(tmp_path):
    spanwise.write([Document("咳", [Span(0, 1, "SIGN")])] * 30, tmp_path / "few.jsonl")
    result = run_command("curve", tmp_path / "few.jsonl")
    assert (result.code, "fewer than 16" in result.err) == (2, True)
