import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from spanwise.cli.main import main
from tokenization import FullTokenizer


def run(*arguments):
    """Runs the command. Before click 8.2, the two streams are mixed unless asked otherwise."""
    apart = {"mix_stderr": False} if hasattr(CliRunner(), "mix_stderr") else {}
    return CliRunner(**apart).invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


def checked(*arguments):
    """The splits, and the findings by kind and split. Of several, the first is kept."""
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    report = json.loads(result.stdout)
    findings = {(each["kind"], each["split"]): each for each in reversed(report["findings"])}
    return report["splits"], findings


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    train = "头\tB-S\n痛\tI-S\n\n查\tO\nC\tB-C\nT\tI-C\n\n伴\tO\n咳\tI-S\n嗽\tI-S\n"
    (folder / "train.tsv").write_text(train, "utf-8")
    records = [
        {"text": "头痛", "entities": [[0, 1, "B"]]},
        {"text": "无发热", "entities": [{"start": 1, "end": 3, "type": "S", "text": "腹泻"}]},
    ]
    (folder / "test.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    return folder


def test_each_finding_has_a_file_a_line_and_advice(data):
    splits, findings = checked(data)
    assert (splits["train"]["records"], splits["train"]["types"]) == (3, {"C": 1, "S": 2})
    places = {key: (Path(each["path"]).name, each["line"]) for key, each in findings.items()}
    assert places == {
        ("illegal_tags", "train"): ("train.tsv", 9),
        ("mention_disagrees", "test"): ("test.jsonl", 2),
        ("leakage", "test"): ("test.jsonl", 1),
        ("conflicting_sentence", "test"): ("test.jsonl", 1),
        ("missing_type", "train"): ("test.jsonl", 1),
        ("missing_type", "test"): ("train.tsv", 4),
        ("rare_type", "train"): ("train.tsv", 4),
    }
    assert all(each["advice"] for each in findings.values())


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_text_is_quoted_only_on_request(data, flags):
    assert "头" not in run(data, *flags).output
    assert "头痛" in run(data, *flags, "--show_text").stdout


def test_files_are_compared_with_the_training_set_in_any_order(data):
    _, findings = checked(data / "test.jsonl", data / "train.tsv")
    assert "also in train.tsv" in findings["leakage", "test.jsonl"]["message"]


def test_files_with_one_name_go_by_their_paths(data, tmp_path):
    copy = tmp_path / "train.tsv"
    copy.write_bytes((data / "train.tsv").read_bytes())
    assert list(checked(data / "train.tsv", copy)[0]) == [str(data / "train.tsv"), str(copy)]
    assert "named twice" in run(data, data / "train.tsv").stderr


def test_findings_fail_the_command_only_on_request(data, tmp_path):
    rare = tmp_path / "rare.tsv"
    rare.write_text("fever\tB-S\nfell\tO\n")
    assert run(data).exit_code == run(rare, "--fail_on=warning").exit_code == 0
    assert run(data, "--fail_on=error").exit_code == run(rare, "--fail_on=note").exit_code == 1


@pytest.mark.parametrize("name", ["vocab.txt", "tokenizer.json", ""])
def test_the_unk_rate_infers_casing_from_the_vocabulary(data, tmp_path, name):
    pieces = ["[UNK]", "[CLS]", "[SEP]", *"头痛查ct伴咳"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    wrongly_cased = {
        "added_tokens": [{"id": 0, "content": "[UNK]", "special": True}],
        "normalizer": {"type": "BertNormalizer", "lowercase": False},
        "model": {"type": "WordPiece", "vocab": {piece: n for n, piece in enumerate(pieces)}},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(wrongly_cased))
    splits, findings = checked(data, "--vocab", tmp_path / name)
    assert splits["train"]["unk_rate"] == 1 / 8
    assert splits["train"]["entities_with_unknown_units"] == 1
    assert findings["unknown_unit", "train"]["line"] == 8


def test_the_unk_rate_of_a_sentencepiece_model(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures/transformers/tiny-sentencepiece"
    (tmp_path / "train.tsv").write_text("The\tO\n肺\tB-S\n", "utf-8")
    for vocab in (folder, folder / "spiece.model"):
        (split,) = checked(tmp_path / "train.tsv", "--vocab", vocab)[0].values()
        assert split["unknown_units"] == split["entities_with_unknown_units"] == 1


def test_a_trained_models_tokenizer_is_used_as_it_was_saved(data, tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nc\nt\n")
    model = tmp_path / "run/model"
    model.mkdir(parents=True)
    for lower, known in ((None, 2), (False, 0)):
        FullTokenizer(tmp_path / "vocab.txt", lower).backend.save(str(model / "tokenizer.json"))
        assert checked(data, "--vocab", model.parent)[0]["train"]["unknown_units"] == 8 - known


def test_a_place_in_a_brat_text_has_its_own_line(tmp_path):
    (tmp_path / "test1.txt").write_bytes("入院\n\n左膝痛".encode())
    (tmp_path / "test1.ann").write_text("T1\tX 4 7\t左膝痛\nT2\tY 4 6\t左膝\n", "utf-8")
    (place,) = checked(tmp_path)[1]["overlap", tmp_path.name]["places"]
    assert (place["line"], place["start"], place["end"]) == (3, 4, 6)


def test_bad_paths_are_refused(data):
    for result in (run(data / "nothing"), run(data, "--vocab", data), run(data, "--vocab", "no")):
        assert (result.exit_code, result.stdout) == (2, "")


def test_the_report_is_the_same_under_any_hash_seed_and_needs_no_tensorflow(data):
    script = (
        "import sys; sys.modules['tensorflow'] = None; from spanwise.cli.main import main; main()"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script, "check", str(data), "--json"],
            cwd=Path(__file__).parents[2],
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        for seed in "12"
    }
    assert len(outputs) == 1


def test_ccks2017_has_repeats_conflicts_and_leakage(corpora):
    splits, findings = checked(corpora / "ccks2017")
    assert [split["records"] for split in splits.values()] == [5413, 903, 808]
    train, test = (
        (corpora / "ccks2017" / name / "token_data.txt").read_text("utf-8").splitlines()
        for name in ("train", "test")
    )
    seen = set(train)
    assert findings["duplicate", "train"]["count"] == len(train) - len(seen)
    assert findings["leakage", "test"]["count"] == sum(line in seen for line in test)
    assert findings["conflicting_sentence", "train"]["count"] == 205


def test_ruijin_has_nested_spans_and_wrong_mentions(corpora):
    splits, findings = checked(corpora / "ruijin/dev", corpora / "ruijin/train/25.ann")
    assert splits["dev"]["entities"] == 17322
    assert "nested" in findings["overlap", "dev"]["message"]
    wrong = [each for (kind, _), each in findings.items() if kind.startswith("mention_")]
    assert wrong and all(each["path"].endswith(".ann") for each in wrong)
    assert all(each["path"] and each["line"] for each in findings.values())
