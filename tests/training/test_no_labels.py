"""A model from steps that label, with no labelled train set."""

import random
from dataclasses import replace

import pytest
from language_model import listing, serving
from support import read_json, run_command, run_script

import spanwise
from spanwise import Document, Span, Tagger

SIGNS = ["咳嗽", "发热", "头晕", "乏力", "胸闷", "心悸"]
STUDENT = {
    "backbone": "word2vec",
    "head": "span",
    "embedding_size": 16,
    "lstm_units": 8,
    "word2vec_epochs": 1,
    "head_learning_rate": 0.05,
    "train_batch_size": 16,
    "num_train_epochs": 2,
    "do_export": False,
}


def notes(count):
    chance = random.Random(0)
    for day in range(count):
        first, second = chance.sample(SIGNS, 2)
        before = f"第{day}天诉"
        spans = (Span(at, at + 2, "SIGN") for at in (len(before), len(before) + 4))
        yield Document(f"{before}{first}，伴{second}，饮食可。", tuple(spans))


@pytest.fixture
def flags(tmp_path, monkeypatch):
    monkeypatch.setattr("spanwise.training.weak.rounds._MOST_COPIES", 2)
    (tmp_path / "notes.txt").write_text("\n".join(each.text for each in notes(200)), "utf-8")
    (tmp_path / "terms.tsv").write_text("".join(f"{each}\tSIGN\n" for each in SIGNS), "utf-8")
    return {
        **STUDENT,
        "teacher": f"terms:{tmp_path / 'terms.tsv'}",
        "unlabelled_file": tmp_path / "notes.txt",
        "output_dir": tmp_path / "run",
    }


def found(run):
    return [
        span.text for span in Tagger.load(run).tag(["第3天诉发热，伴心悸，饮食可。"])[0].entities
    ]


def test_a_list_teaches_in_rounds_and_no_score_passes_for_accuracy(flags):
    run, result = flags["output_dir"], run_script("do_train", "do_eval", teacher_rounds=2, **flags)
    assert result.code == 0, result.err
    assert found(run) == found(run / "rounds" / "1") == ["发热", "心悸"]
    assert "30 other notes" in result.err and "Agreement with the teacher" in result.out
    assert "dev F1" not in result.err and "Strict scores" not in result.out
    manifest = read_json(run / "model" / "spanwise.json")
    assert manifest["dev_scores"]["agreement_with_teacher"]
    assert not manifest["calibration"]["precision_curves"]
    assert manifest["step"] == read_json(run / "history.json")[-1]["step"]
    assert read_json(run / "eval_results.json")["agreement_with_teacher"]
    assert "not accuracy" in run_command("compare", run).out


def test_a_language_model_is_paid_once_for_each_note(flags, tmp_path):
    def answer(note, attempt, request):
        if "第150天" in note and attempt == 1:
            return 401, {}
        return listing(*(each for each in SIGNS if each in note))

    with serving(answer) as mock:
        flags.update(teacher=mock.step(tmp_path), head="bilstm_crf")
        assert run_script("do_train", **flags).code
        for _ in range(2):
            result = run_script("do_train", **flags)
            assert result.code == 0, result.err
        assert sum(mock.attempts.values()) == 201
        other = run_script("do_train", **{**flags, "teacher": mock.step(tmp_path, model="other")})
        assert "holds another run" in other.err and sum(mock.attempts.values()) == 201
    assert found(flags["output_dir"]) == ["发热", "心悸"]


@pytest.mark.parametrize("enough", [20, 21])
def test_true_labels_give_true_scores_and_outrank_the_list(flags, tmp_path, monkeypatch, enough):
    monkeypatch.setattr("spanwise.training.weak.rounds._ENOUGH_TRUE", enough)
    monkeypatch.setattr("spanwise.training.weak.rounds._TRUE_UNITS", 1500)
    with (tmp_path / "terms.tsv").open("a", encoding="utf-8") as terms:
        terms.write("饮食\tSIGN\n")
    true = list(notes(220))[200:]
    spanwise.write(true[:10], tmp_path / "train.jsonl")
    spanwise.write(true[10:], tmp_path / "dev.jsonl")
    result = run_script("do_train", data_dir=tmp_path, **flags)
    assert result.code == 0 and "agreement" not in result.err, result.err
    assert (flags["output_dir"] / "rounds" / "true").exists() == (enough == 20)
    assert found(flags["output_dir"]) == ["发热", "心悸"]


@pytest.mark.parametrize("head", ["softmax", "crf", "span"])
def test_an_unknown_stretch_is_not_taught_as_no_entity(tmp_path, head):
    """Most mentions are unknown. As `O` they would outvote the others."""
    given = [
        replace(each, entities=(), unknown=tuple((s.start, s.end) for s in each.entities))
        if number % 4
        else each
        for number, each in enumerate(notes(200))
    ]
    spanwise.write(given, tmp_path / "train.jsonl")
    flags = {**STUDENT, "head": head, "num_train_epochs": 3, "output_dir": tmp_path / "run"}
    assert run_script("do_train", data_dir=tmp_path, **flags).code == 0
    assert found(tmp_path / "run") == ["发热", "心悸"]
    if head == "crf":  # Its student is not taught them as `O` either.
        flags.update(teacher=tmp_path / "run", teacher_weight=0.1, output_dir=tmp_path / "student")
        assert run_script("do_train", data_dir=tmp_path, **flags).code == 0
        assert found(tmp_path / "student") == ["发热", "心悸"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"unlabelled_file": None}, "no text to label"),
        ({"teacher": "rules:status"}, "finds no entities"),
        ({"teacher": "term:x"}, "there is no step"),
        ({"teacher": None, "teacher_rounds": 2}, "is for a --teacher"),
        ({"learn": "relations"}, "only entities"),
    ],
)
def test_what_cannot_teach_is_refused(flags, changes, cause):
    result = run_script("do_train", **{**flags, **changes})
    assert result.code == 2 and cause in result.err


def test_a_list_that_finds_nothing_is_refused(flags, tmp_path):
    (tmp_path / "terms.tsv").write_text("腹泻\tSIGN\n", "utf-8")
    result = run_script("do_train", **flags)
    assert result.code == 2 and "fewer than 2 of 200" in result.err
