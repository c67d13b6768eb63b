"""scripts/demo.sh as a new user runs it, with real weights from the hub."""

import csv
import re
import subprocess

import pytest
from support import DATA, ROOT, only_in, read_json, read_records

pytestmark = [pytest.mark.slow, only_in("tf1")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The run folder, and what the script printed."""
    folder = tmp_path_factory.mktemp("demo")
    command = [ROOT / "scripts/demo.sh", "--output_dir", folder / "my run"]
    printed = subprocess.check_output(command, cwd=folder, encoding="utf-8")
    assert [path.name for path in folder.iterdir()] == ["my run"]
    return folder / "my run", printed


def test_it_learns_and_prints_the_scores_that_it_writes(demo):
    run, printed = demo
    dev, test = (read_json(run / name) for name in ("eval_results.json", "predict/results.json"))
    assert dev["f1"] > 0.7
    assert test["f1"] > 0.6
    shown = re.findall(r"micro mean +\S+ +\S+ +(\S+)", printed)
    assert shown == [f"{100 * scores['f1']:.2f}" for scores in (dev, test)]


def test_it_predicts_every_test_sentence(demo):
    run, _ = demo
    lines = (DATA / "test/token_data.txt").read_text(encoding="utf-8").splitlines()
    texts = [record["text"] for record in read_records(run / "predict/predictions.jsonl")]
    assert texts == [line.replace(" ", "") for line in lines]


def test_it_turns_new_notes_into_a_table_and_says_where_the_model_is(demo):
    run, printed = demo
    _, notes, table, last = re.split("Four new notes:\n|Their patients:\n|\nThe model is", printed)
    assert re.search(r"\[发热 SIGNS \S+ ✗negated", notes)
    rows = csv.DictReader(table.lstrip("\ufeff").splitlines())
    assert [row["SIGNS:发热"] for row in rows] == ["no", "", "yes"]
    assert last.startswith(f" in {run}/model.")
    assert (run / "model/spanwise.json").is_file()
