"""Frozen layers, merged repeats, and a teacher that the run trains itself."""

import numpy as np
import pytest
from forking import job, run_jobs
from support import (
    assert_same_run,
    google_checkpoint,
    only_in,
    read_json,
    read_weights,
    run_script,
    toy_sentences,
    write_paired,
)

import processors
import tokenization
from spanwise import Document, Span, Tagger
from spanwise.compat import tf
from spanwise.store.model_folder import ModelFolder


@pytest.fixture(scope="module")
def quick(tmp_path_factory, checkpoint, toy_data):
    folder = tmp_path_factory.mktemp("quick")
    flags = {"init_checkpoint": checkpoint, "freeze_layers": 1, "merge_repeats": True}
    flags.update(train_file=write_paired(folder / "train", toy_sentences(24) * 3))
    flags.update(dev_file=toy_data / "dev", train_batch_size=4, num_train_epochs=2)
    result = run_script("do_train", output_dir=folder / "run", **flags)
    assert result.code == 0, result.err
    return folder / "run", flags


def test_only_the_layers_above_the_frozen_ones_move(quick, checkpoint):
    moved = {
        name.split("/")[2] if "/encoder/" in name else name
        for name, value in read_weights(quick[0]).items()
        if name.startswith("bert/")
        if not np.array_equal(value, tf.train.load_variable(str(checkpoint), name))
    }
    assert moved == {"layer_1"}


def test_an_epoch_runs_each_distinct_window_once(quick):
    assert read_json(quick[0] / "history.json")[0]["step"] == -(-len(set(toy_sentences(24))) // 4)


@only_in("tf2")
def test_a_killed_quick_run_ends_as_an_unbroken_one(quick, tmp_path):
    run, flags = quick
    fault = ("spanwise.training.progress:TrainingProgress.steps_done", 9, "after", "SIGKILL")
    assert run_jobs(job("do_train", fault=fault, output_dir=tmp_path, **flags))[0].code == -9
    assert "Resuming from step" in run_script("do_train", output_dir=tmp_path, **flags).err
    assert_same_run(tmp_path, run)


def test_a_repeat_weighs_more_and_other_labels_are_no_repeat(checkpoint, tmp_path):
    tokenizer = tokenization.FullTokenizer(checkpoint.with_name("vocab.txt"))
    documents = [*[Document("咳嗽", [Span(0, 2, "SIGN")])] * 9, Document("咳嗽")]
    processors.file_based_convert_examples_to_features(
        documents, ["O", "B-SIGN"], 8, tokenizer, tmp_path / "records", merge=True
    )
    records = map(tf.train.Example.FromString, tf.io.tf_record_iterator(str(tmp_path / "records")))
    assert [each.features.feature["repeats"].float_list.value[0] for each in records] == [3, 1]


def test_layers_that_cannot_be_frozen_are_refused(checkpoint, toy_data, tmp_path):
    albert = google_checkpoint(tmp_path / "albert", "albert")
    for start, layers, cause in [(checkpoint, 3, "encoder has 2"), (albert, 1, "share their")]:
        flags = {"init_checkpoint": start, "freeze_layers": layers, "data_dir": toy_data}
        result = run_script("do_train", output_dir=tmp_path / "run", **flags)
        assert (result.code, cause in result.err) == (2, True), result.err


@only_in("tf1")
def test_one_command_trains_a_teacher_and_then_its_student(checkpoint, toy_data, tmp_path):
    texts = [tokens.replace(" ", "") for tokens, _ in toy_sentences(60, seed=5)]
    (tmp_path / "notes.txt").write_text("\n".join(texts), encoding="utf-8")
    flags = {"teacher_checkpoint": checkpoint, "unlabelled_file": tmp_path / "notes.txt"}
    flags.update(train_file=write_paired(tmp_path / "train", toy_sentences(16)))
    flags.update(dev_file=toy_data / "dev", backbone="word2vec", head="crf", tag_scheme="bioes")
    flags.update(head_learning_rate=0.1, train_batch_size=8, output_dir=tmp_path / "run")
    (tmp_path / "terms.tsv").write_text("头痛\t症状\n", encoding="utf-8")
    flags.update(term_file=tmp_path / "terms.tsv")
    result = run_script("do_train", **flags)
    assert result.code == 0, result.err
    for run in ("run", "run/teacher/word2vec"):
        assert ModelFolder.open(tmp_path / run).info.has_terms
    assert read_json(tmp_path / "run/run.json")["settings"]["unlabelled_text_digest"]
    assert Tagger.load(tmp_path / "run/teacher/both").backend == "onnx_int8"
    assert read_json(tmp_path / "run/model/spanwise.json")["dev_scores"]["f1"] > 0.9

    again = run_script("do_train", **flags)
    assert (again.code, "The teacher reads" in again.err) == (0, False), again.err


def test_a_folder_with_another_run_is_refused_before_any_teacher(quick, checkpoint, toy_data):
    flags = {"teacher_checkpoint": checkpoint, "backbone": "word2vec", "data_dir": toy_data}
    result = run_script("do_train", output_dir=quick[0], **flags)
    assert (result.code, "holds another run" in result.err) == (2, True), result.err
    assert not (quick[0] / "teacher").exists()
