"""`--head=span`, as a user runs it."""

import json
import random
from dataclasses import replace

import pytest
from forking import job, run_jobs
from support import assert_same_run, read_json, run_command, run_script

import spanwise
from spanwise import Document, Span, Tagger
from spanwise.inference.model import Model

TERMS = {
    "胸痛": [(0, 2, "SIGN"), (0, 1, "BODY")],
    "左膝肿痛": [(0, 4, "SIGN"), (0, 2, "BODY")],
    "咳嗽": [(0, 2, "SIGN"), (0, 2, "DISEASE")],
    "糖尿病": [(0, 3, "DISEASE")],
}


def note(chance, clauses):
    text, spans = "", []
    for _ in range(clauses):
        text += "".join(chance.choices("无有的了患者", k=chance.randint(1, 3)))
        term = chance.choice(list(TERMS))
        spans += [Span(len(text) + a, len(text) + b, kind) for a, b, kind in TERMS[term]]
        text += f"{term}，"
    return Document(text, spans)


@pytest.fixture(scope="module")
def flags(tmp_path_factory, checkpoint):
    folder, chance = tmp_path_factory.mktemp("nested"), random.Random(0)
    for split, count in [("train", 100), ("dev", 20)]:
        notes = [note(chance, chance.randint(1, 4)) for _ in range(count)]
        spanwise.write(notes, folder / f"{split}.jsonl")
    flags = {"data_dir": folder, "head": "span", "init_checkpoint": checkpoint, "num_layers": 1}
    flags.update(lstm_units=8, learning_rate=1e-2, head_learning_rate=2e-2, max_seq_length=20)
    return {**flags, "train_batch_size": 8, "num_train_epochs": 5}


@pytest.fixture(scope="module")
def run(tmp_path_factory, flags):
    folder = tmp_path_factory.mktemp("span") / "run"
    actions = ("do_train", "do_eval", "do_export")
    result = run_script(*actions, output_dir=folder, export_formats="onnx,onnx_int8", **flags)
    assert (result.code, "overlap" in result.err) == (0, False), result.err
    return folder


@pytest.mark.parametrize("backend", ["tensorflow", "onnx", "onnx_int8"])
def test_it_finds_nested_entities_in_a_long_note(run, backend):
    gold = note(random.Random(1), 60)
    blank, found, broken = Tagger.load(run, backend).tag([" ", gold.text, "有糖尿\n病，"])
    assert (blank.entities, found.entities) == ((), gold.entities)
    assert all(0.5 < span.score <= 1 for span in found.entities)
    assert not any("\n" in span.text for span in broken.entities)


def test_a_text_that_is_tagged_in_parts_has_the_entities_of_the_whole(run):
    model, gold = Model.load(run), note(random.Random(3), 400)
    model._characters = 150
    for text in (gold.text, gold.text.replace("，", "")):  # Without commas, cuts fall anywhere.
        [whole], [parts] = Tagger.load(run).tag([text]), Tagger([model]).tag([text])
        assert len(whole.entities) > 400
        assert parts.entities == whole.entities


def test_a_killed_run_ends_as_an_unbroken_one(run, flags, tmp_path):
    fault = ("spanwise.training.progress:TrainingProgress.steps_done", 25, "after", "SIGKILL")
    assert run_jobs(job("do_train", fault=fault, output_dir=tmp_path, **flags))[0].code == -9
    assert "Resuming from step" in run_script("do_train", output_dir=tmp_path, **flags).err
    assert_same_run(tmp_path, run)
    assert read_json(run / "eval_results.json")["inner_entities"]["recall"] == 1


def test_review_finds_a_spoilt_inner_entity(run, tmp_path):
    right = Document("患者有左膝肿痛，无胸痛，", [Span(3, 7, "SIGN"), Span(3, 5, "BODY")])
    right = right.with_entities([*right.entities, Span(9, 11, "SIGN"), Span(9, 10, "BODY")])
    wrong = right.with_entities([Span(3, 4, "BODY"), *right.entities[1:2], Span(9, 11, "SIGN")])
    spanwise.write([replace(right, id="right"), replace(wrong, id="wrong")], tmp_path / "in.jsonl")
    result = run_command("review", run, tmp_path / "in.jsonl", "--entities", "proposed")
    [record] = map(json.loads, result.out.splitlines())
    findings = record["meta"]["review"]["findings"]
    assert {(each["kind"], each["text"]) for each in findings} == {
        ("boundary", "左膝"),
        ("missing", "胸"),
    }
    assert all(each["doubt"] > 0 for each in findings)
    assert Document.from_record(record).entities == right.entities

    (tmp_path / "raw.txt").write_text("患者有胸痛，\n左胸膝糖肿，\n", encoding="utf-8")
    ranked = run_command("review", run, tmp_path / "raw.txt").out.splitlines()
    assert [json.loads(line)["text"] for line in ranked] == ["左胸膝糖肿，", "患者有胸痛，"]


def test_a_student_learns_nesting_from_its_teacher_alone(run, flags, tmp_path):
    chance = random.Random(2)
    (tmp_path / "raw.txt").write_text("\n".join(note(chance, 6).text for _ in range(60)), "utf-8")
    flat = [Span(1, 2, "BODY"), Span(3, 6, "DISEASE"), Span(7, 9, "SIGN")]
    spanwise.write([Document("有胸，糖尿病，咳嗽", flat)], tmp_path / "few.jsonl")
    student = {**flags, "init_checkpoint": None, "num_layers": None, "backbone": "word2vec"}
    student.update(teacher=run, unlabelled_file=tmp_path / "raw.txt", embedding_size=16)
    student.update(train_file=tmp_path / "few.jsonl", output_dir=tmp_path / "student")
    refusal = run_script("do_train", **{**student, "head": "bilstm_crf"})
    assert (refusal.code, "gives spans" in refusal.err) == (2, True)
    assert any("overlap" in line and "--head=span" in line for line in refusal.err.splitlines())
    assert run_script("do_train", **student).code == 0
    assert read_json(tmp_path / "student/history.json")[-1]["scores"]["f1"] > 0.95


def test_a_continued_model_with_a_new_type_keeps_what_it_knew(run, flags, tmp_path):
    notes = [*spanwise.read(flags["data_dir"] / "dev.jsonl"), Document("癣", [Span(0, 1, "A")])]
    spanwise.write(notes, tmp_path / "more.jsonl")
    (tmp_path / "test").mkdir()
    (tmp_path / "test/token_data.txt").write_text("有 胸 痛 ，\n", encoding="utf-8")
    still = {"learning_rate": 0, "head_learning_rate": 0, "num_train_epochs": 0.1}
    still.update(
        train_file=tmp_path / "more.jsonl", test_file=tmp_path / "test", init_checkpoint=run
    )
    result = run_script(
        "do_train", "do_predict", data_dir=flags["data_dir"], output_dir=tmp_path / "next", **still
    )
    assert "100.00% before this run, and 100.00% after" in result.err
    assert "1 entities are only in predictions.jsonl" in result.err
