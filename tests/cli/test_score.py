import json

import pytest
from click.testing import CliRunner

from spanwise.cli.main import main


def run(*arguments):
    """Runs the command. Before click 8.2, the two streams are mixed unless asked otherwise."""
    apart = {"mix_stderr": False} if hasattr(CliRunner(), "mix_stderr") else {}
    return CliRunner(**apart).invoke(main, ["score", *map(str, arguments)], catch_exceptions=False)


def scored(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8"))
    return path


def jsonl(*rows):
    records = [{"text": text, "entities": entities} for text, *entities in rows]
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def gold(tmp_path):
    write(tmp_path / "test/token_data.txt", "头 痛 三 天\n\n伴 咳 嗽\n")
    return write(tmp_path / "test/label_data.txt", "X-B X-I O O\n\nO X-B X-I\n").parent


def test_paired_gold_against_a_runs_predictions(gold, tmp_path):
    text = jsonl(("头痛三天", [0, 2, "X"]), ("",), ("伴 咳 嗽", [2, 3, "X"]))
    path = write(tmp_path / "run/predict/predictions.jsonl", text)
    result = scored(gold, path)
    assert (result["f1"], result["overlap"]["f1"], result["per_type"]["X"]["gold"]) == (0.5, 1, 2)
    assert scored(gold, path.parent) == scored(gold, tmp_path / "run") == result


@pytest.mark.parametrize("name", ["label_data.txt", "other_tool.out"])
@pytest.mark.parametrize(
    "tags",
    ["X-B X-I O O\n\nO O O\n", "X-B X-I O O\nO O O", "\ufeffB-X E-X O O\r\n\r\nO O O\r\n\r\n"],
)
def test_bare_tags_borrow_the_golds_tokens(gold, tmp_path, name, tags):
    result = scored(gold, write(tmp_path / "predict" / name, tags))
    assert (result["precision"], result["recall"]) == (1, 0.5)


@pytest.mark.parametrize(
    "tags, message",
    [
        ("X-B X-I O O\n\nO O\n", "label_data.txt:3: 2 tags for the 3 tokens of"),
        ("X-B X-I O O\n", "label_data.txt:1: 1 lines of tags for the 2 sentences"),
        ("X-B X-I O O\nO O O\nO\nO\n", "label_data.txt:3: 4 lines of tags for the 2 sentences"),
        ("X-B X-I O O\n\nO O Z\n", "label_data.txt:3: unknown tag 'Z'"),
        ("", "label_data.txt: 0 lines"),
    ],
)
def test_bare_tags_that_do_not_fit_are_refused(gold, tmp_path, tags, message):
    result = run(gold, write(tmp_path / "predict/label_data.txt", tags))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_another_text_is_refused_with_both_places(gold, tmp_path):
    result = run(gold, write(tmp_path / "out.jsonl", jsonl(("头痛三天",), ("伴咳血",))))
    assert result.exit_code == 2
    assert "out.jsonl:2" in result.stderr and "token_data.txt:3" in result.stderr


@pytest.mark.parametrize("files", [1, 2])
def test_the_repair_rule_is_named_and_applied(tmp_path, files):
    rows = [("took", "O", "O"), ("folic", "B-DRUG", "I-DRUG"), ("acid", "I-DRUG", "I-DRUG")]
    paths = [
        write(tmp_path / f"{tags}.txt", "".join(" ".join(r[i] for i in tags) + "\n" for r in rows))
        for tags in ([(0, 1, 2)] if files == 1 else [(0, 1), (0, 2)])
    ]
    assert "Repair rule for tags: conlleval" in run(*paths).stdout
    assert scored(*paths)["f1"] == 1
    result = scored(*paths, "--repair=discard")
    assert (result["repair"], result["found"]) == ("discard", 0)
    assert ".txt:2: " in run(*paths, "--repair=none").stderr


def test_the_training_set_adds_unseen_scores(gold, tmp_path):
    write(tmp_path / "train.jsonl", jsonl(("头痛三天", [0, 2, "X"])))
    result = scored(gold, gold, "--train", tmp_path)
    assert result["unseen_sentences"]["gold"] == result["unseen_mentions"]["gold"] == 1


def test_predictions_may_have_reading_flags_of_their_own(tmp_path):
    gold = write(tmp_path / "gold.jsonl", '{"note": "头痛", "entities": [[0, 2, "X"]]}\n')
    predicted = write(tmp_path / "out.jsonl", jsonl(("头痛", [0, 2, "X"])))
    assert scored(gold, predicted, "--text_column=note", "--predicted_from=jsonl")["f1"] == 1


def test_likely_causes_of_a_zero_are_named(gold, tmp_path):
    respelt = write(tmp_path / "a.jsonl", jsonl(("头痛三天", [0, 2, "x"]), ("伴咳嗽",)))
    assert "spell them alike" in run(gold, respelt).stderr
    empty = write(tmp_path / "b.jsonl", jsonl(("头痛三天",), ("伴咳嗽",)))
    assert "No entity was predicted" in run(gold, empty).stderr


def test_a_side_without_labels_is_refused(gold, tmp_path):
    text = write(tmp_path / "notes.txt", "头痛三天\n伴咳嗽\n")
    for result in (run(gold, text), run(text, gold)):
        assert result.exit_code == 2 and "notes.txt: there are no labels" in result.stderr


def test_a_data_folder_is_not_a_gold_set(gold):
    assert "Name one set" in run(gold.parent, gold).stderr


def test_conllevals_own_sample(corpora):
    sample = corpora / "formats/conlleval/output.txt"
    result = scored(sample)
    assert (result["gold"], result["found"], result["correct"]) == (459, 539, 371)
    assert "74.35" in run(sample).stdout
    assert round(100 * scored(sample, "--repair=discard")["f1"], 2) == 70.46
