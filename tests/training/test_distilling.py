"""A student learns from a teacher's probabilities, and the teacher runs once."""

import shutil

import numpy as np
import pytest
from support import (
    assert_same_run,
    only_in,
    random_model,
    read_json,
    run_command,
    run_script,
    toy_sentences,
    write_paired,
)

from spanwise import Document, Span, Tagger
from spanwise.inference.model import Model
from spanwise.tasks.entities.task import Entities
from spanwise.text.labels import LabelSet


@pytest.fixture(scope="module")
def student_flags(tmp_path_factory, toy_data, trained):
    """Labels that never show 左膝 or 糖尿病, so that only the teacher can teach them."""
    folder = tmp_path_factory.mktemp("student")
    few = [("有 胸", "O BODY-B"), ("无 咳 嗽", "O SIGNS-B SIGNS-I"), ("患 癌", "O DISEASE-B")]
    texts = [tokens.replace(" ", "") for tokens, _ in toy_sentences(120, seed=5)]
    notes = folder / "notes.txt"
    notes.write_text("\n".join([*texts, "".join(texts[:6])]) + "\n", encoding="utf-8")
    return {
        "teacher": trained[0],
        "train_file": write_paired(folder / "train", few),
        "dev_file": toy_data / "dev",
        "unlabelled_file": notes,
        "backbone": "word2vec",
        "embedding_size": 16,
        "head": "crf",
        "head_learning_rate": 0.1,
        "max_seq_length": 20,
        "train_batch_size": 8,
        "num_train_epochs": 2,
    }


@pytest.fixture(scope="module")
def student(tmp_path_factory, student_flags):
    folder = tmp_path_factory.mktemp("student") / "run"
    result = run_script("do_train", output_dir=folder, **student_flags)
    assert result.code == 0, result.err
    return folder, result


def test_a_student_learns_what_only_the_teacher_knew(student):
    folder, result = student
    assert result.err.count("The teacher reads") == 1
    found = Tagger.load(folder).tag(["患者左膝有糖尿病"])[0].entities
    assert [(span.text, span.type) for span in found] == [("左膝", "BODY"), ("糖尿病", "DISEASE")]


@only_in("tf1")
def test_a_restart_reuses_the_teachers_scores_unless_they_are_damaged(
    student, student_flags, tmp_path
):
    run = tmp_path / "run"
    shutil.copytree(student[0], run)
    for made in ("checkpoints", "model"):
        shutil.rmtree(run / made)
    result = run_script("do_train", output_dir=run, **student_flags)
    assert result.code == 0 and "The teacher reads" not in result.err
    assert_same_run(run, student[0])

    (scores,) = (run / "teacher_scores").iterdir()
    whole = scores.read_bytes()
    scores.write_bytes(whole[:200])
    result = run_script("do_train", output_dir=run, **student_flags)
    assert result.code == 0 and "is damaged, so the teacher reads" in result.err
    assert scores.read_bytes() == whole


@pytest.mark.parametrize(
    "change, message",
    [
        ({"teacher": None}, "its teacher differed"),
        ({"teacher_weight": 1}, "teacher_weight was 0.5, not 1.0"),
    ],
)
def test_a_students_folder_resumes_only_with_the_same_teaching(
    student, student_flags, change, message
):
    result = run_script("do_train", output_dir=student[0], **{**student_flags, **change})
    assert result.code == 2 and message in result.err


@only_in("tf2")
def test_a_bert_student_with_static_shapes_learns_too(student_flags, checkpoint, tmp_path):
    bert = {"backbone": None, "embedding_size": None, "init_checkpoint": checkpoint}
    rates = {"learning_rate": 1e-2, "head_learning_rate": 1e-2, "num_train_epochs": 3}
    flags = {**student_flags, **bert, **rates, "head": "softmax", "num_layers": 1}
    result = run_script("do_train", "use_tpu", output_dir=tmp_path, **flags)
    assert result.code == 0, result.err
    assert read_json(tmp_path / "history.json")[-1]["scores"]["f1"] > 0.9


def test_targets_mix_labels_with_the_teacher_whatever_the_labels_order(trained):
    teacher = Model.load(trained[0])
    labels = LabelSet(teacher.info.labels[::-1])
    wrong = Document("左膝", (Span(0, 2, "SIGNS"),))
    [scored] = teacher.score_units([wrong, wrong])
    lessons = Entities(labels.names).taught_by(teacher.task, scored, labelled=1, weight=0.25)
    assert lessons.documents[1].entities == (Span(0, 2, "BODY"),)

    signs, body = (labels.encode([Span(0, 2, name)], 2) for name in ("SIGNS", "BODY"))
    mixed, taught = lessons.targets(0, [signs, body])
    assert taught.tags.argmax(axis=1).tolist() == body
    np.testing.assert_allclose(mixed.tags, 0.25 * taught.tags + 0.75 * np.eye(len(labels))[signs])
    np.testing.assert_allclose(mixed.pairs.sum(), 3)
    np.testing.assert_allclose(mixed.pairs[tuple(signs)], 0.25 * taught.pairs[tuple(signs)] + 0.75)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"teacher": "other_types"}, "this teacher has other labels: its types are BODY, CHECK"),
        ({"teacher": "by_word"}, "this teacher tags by word, but the student's text is tagged by"),
        ({"teacher": "absent"}, "no trained model is here"),
        ({"tag_scheme": "bioes"}, "they are bio, and the student's bioes"),
        ({"teacher_weight": 2}, "It must be from 0 to 1"),
    ],
)
def test_an_unfit_teacher_is_refused_before_any_work(student_flags, tmp_path, change, message):
    if "teacher" in change:
        units = {"other_types": "char", "by_word": "word"}.get(change["teacher"])
        change = {"teacher": tmp_path / "teacher"}
        if units:
            random_model(change["teacher"], "word2vec", units=units)
    result = run_script("do_train", output_dir=tmp_path / "run", **{**student_flags, **change})
    assert result.code == 2 and message in result.err
    assert not (tmp_path / "run").exists()


@only_in("tf2")
def test_a_students_folds_have_its_teacher_labels_and_patience(student_flags, toy_data, tmp_path):
    labels = tmp_path / "labels.txt"
    labels.write_text("O\nSIGNS-B\nDISEASE-B\nBODY-B\n")
    flags = {**student_flags, "label_file": labels, "early_stopping_patience": 3}
    assert run_script("do_train", output_dir=tmp_path / "run", **flags).code == 0
    folds = ("--folds=2", "--work_dir", tmp_path / "cv")
    assert run_command("review", tmp_path / "run", toy_data / "train", *folds).code == 0
    ours, theirs = (read_json(tmp_path / run / "run.json") for run in ("cv/fold-2", "run"))
    for name in ("teacher_digest", "unlabelled_text_digest", "labels"):
        assert ours["settings"][name] == theirs["settings"][name]
    assert ours["origin"]["flags"]["early_stopping_patience"] == 3


def test_a_student_cannot_take_its_teachers_folder(student_flags):
    result = run_script("do_train", output_dir=student_flags["teacher"], **student_flags)
    assert result.code == 2 and "write over its teacher" in result.err
