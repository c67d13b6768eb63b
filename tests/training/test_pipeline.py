"""Train, evaluate and predict as a user does, on a model small enough to learn in a second."""

import shutil

import numpy as np
import pytest
from seqeval.metrics import f1_score
from support import (
    google_checkpoint,
    read_json,
    read_records,
    read_weights,
    run_script,
    toy_sentences,
    write_paired,
)

from spanwise import Tagger
from spanwise.compat import IS_TF1, tf


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "moved")


def lines(path):
    return [line.split() for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


def test_a_run_learns_and_writes_the_designs_files(trained, toy_data):
    folder, result = trained
    scores = read_json(folder / "eval_results.json")
    assert scores["f1"] > 0.9
    assert set(scores["per_type"]) == {"BODY", "SIGNS", "DISEASE"}
    assert scores["f1"] == max(
        entry["scores"]["f1"] for entry in read_json(folder / "history.json")
    )
    text = (folder / "eval_results.txt").read_text().splitlines()
    assert text == sorted(text)
    assert f"f1 = {scores['f1']}" in text
    gold, found = lines(toy_data / "test/label_data.txt"), lines(folder / "predict/label_data.txt")
    test_f1 = read_json(folder / "predict/results.json")["f1"]
    assert test_f1 == pytest.approx(f1_score(gold, found, suffix=True))
    assert len(read_records(folder / "predict/predictions.jsonl")) == 20
    assert "DISEASE" in result.out
    assert not any("adam" in name for name in read_weights(folder))
    assert len(list((folder / "checkpoints").glob("step-*"))) == 2


def test_the_log_shows_device_step_and_loss_but_no_text(trained):
    log = trained[1].err
    for expected in ("on CPU", "step 1/", "loss", "pieces/s", "left", "[UNK]", "Example train-4"):
        assert expected in log
    assert not any("\u4e00" <= character <= "\u9fff" for character in log)


def test_tensorboard_has_every_curve(trained):
    [events] = (trained[0] / "events").iterdir()
    tags = {value.tag for e in tf.train.summary_iterator(str(events)) for value in e.summary.value}
    training = ("loss", "backbone_rate", "head_rate", "gradient_norm", "pieces_per_second")
    assert {f"train/{name}" for name in training} <= tags
    for metric in ("precision", "recall", "f1"):
        assert {f"dev/{metric}", f"dev_{metric}_by_type/BODY"} <= tags


def test_prediction_gives_a_line_per_line_and_a_tag_per_token(run, tmp_path):
    long_line = " ".join("无" * 13 + "糖尿病" + "无" * 30 + "咳嗽")
    (tmp_path / "new").mkdir()
    text = f"咳 嗽\n\n\u3000\n{long_line}\n咳 \u3000 嗽\n\n"
    (tmp_path / "new/token_data.txt").write_text(text, encoding="utf-8")
    assert run_script("do_predict", output_dir=run, test_file=tmp_path / "new").code == 0
    assert [len(tags) for tags in lines(run / "predict/label_data.txt")] == [2, 0, 1, 48, 3, 0]
    records = read_records(run / "predict/predictions.jsonl")
    assert len(records) == 6
    assert [entity["text"] for entity in records[3]["entities"]] == ["糖尿病", "咳嗽"]
    assert not (run / "predict/results.json").exists()


@pytest.mark.parametrize("count", [1, 9, 101 * 8 + 1])
def test_every_dev_sentence_is_scored(run, tmp_path, count):
    sentences = toy_sentences(count, seed=9)
    dev = write_paired(tmp_path / "dev", sentences)
    assert run_script("do_eval", output_dir=run, dev_file=dev).code == 0
    entities = sum(tags.count("-B") for _, tags in sentences)
    assert read_json(run / "eval_results.json")["gold"] == entities


def test_a_type_that_training_lacked_is_reported_and_missed(run, tmp_path):
    dev = write_paired(tmp_path / "dev", [("咳 嗽 有 药", "SIGNS-B SIGNS-I O DRUG-B")])
    assert "'DRUG'" in run_script("do_eval", output_dir=run, dev_file=dev).err
    assert read_json(run / "eval_results.json")["recall"] == 0.5


def test_a_model_that_finds_nothing_draws_a_warning(run, tmp_path):
    (tmp_path / "notes.txt").write_text("患者今日\n", encoding="utf-8")
    result = run_script("do_predict", output_dir=run, test_file=tmp_path / "notes.txt")
    assert "every prediction is O" in result.err


def test_without_a_dev_set_one_is_held_out_and_found_again(tmp_path, toy_flags, toy_data):
    flags = {**toy_flags, "data_dir": None, "train_file": toy_data / "train"}
    flags.update(init_checkpoint=None, num_layers=None, backbone="word2vec", num_train_epochs=1)
    assert "held out" in run_script("do_train", output_dir=tmp_path, **flags).err
    assert run_script("do_eval", output_dir=tmp_path).code == 0
    assert 8 <= read_json(tmp_path / "eval_results.json")["records"] <= 16


def test_the_tpus_static_graph_trains_on_the_cpu(tmp_path, toy_flags, monkeypatch):
    import optimization

    create_optimizer, shapes = optimization.create_optimizer, []

    def record_shapes(loss, **options):
        operations = loss.graph.get_operations()
        shapes.extend(each.outputs[0].shape for each in operations if "MatMul" in each.type)
        return create_optimizer(loss, **options)

    monkeypatch.setattr(optimization, "create_optimizer", record_shapes)
    result = run_script("do_train", "do_eval", "use_tpu", output_dir=tmp_path, **toy_flags)
    assert result.code == 0, result.err
    assert shapes
    assert all(shape.is_fully_defined() for shape in shapes)
    assert read_json(tmp_path / "eval_results.json")["f1"] > 0.9


def test_the_reference_encoder_trains_or_says_why_not(tmp_path, toy_flags):
    result = run_script(
        "do_train", "do_eval", "reference_encoder", output_dir=tmp_path, **toy_flags
    )
    if IS_TF1:
        assert result.code == 0, result.err
        assert read_json(tmp_path / "eval_results.json")["f1"] > 0.8
    else:
        assert (result.code, "SPANWISE_ENV=tf1" in result.err) == (2, True)


@pytest.mark.parametrize("head", ["bilstm_att_crf", "idcnn_crf"])
def test_word2vec_learns_with_no_download(tmp_path, toy_data, head):
    flags = {"data_dir": toy_data, "train_batch_size": 4, "head_learning_rate": 2e-2}
    flags.update(backbone="word2vec", head=head, embedding_size=16, lstm_units=16, idcnn_filters=16)
    result = run_script("do_train", "do_eval", output_dir=tmp_path, tag_scheme="bioes", **flags)
    assert result.code == 0, result.err
    assert read_json(tmp_path / "eval_results.json")["f1"] > 0.9


def test_english_columns_with_a_frozen_albert_and_a_label_map(tmp_path):
    sentence = "he O\nhas O\nchronic B-Dis\nasthma I-Dis\nat O\n7.2% O\n\nno O\nrash B-Dis\n\n"
    for split in ("train", "dev", "test"):
        (tmp_path / f"{split}.txt").write_text(sentence * 20)
    (tmp_path / "labels.json").write_text('{"<pad>": 0, "O": 1, "B-Dis": 2, "I-Dis": 3}')
    checkpoint = google_checkpoint(tmp_path / "albert", "albert", lambda name: f"module/{name}")
    flags = {"data_dir": tmp_path, "init_checkpoint": checkpoint, "head": "bilstm_crf"}
    flags.update(label_file=tmp_path / "labels.json", train_batch_size=4, head_learning_rate=0.02)
    run = tmp_path / "run"
    result = run_script("do_train", "do_predict", "freeze_backbone", output_dir=run, **flags)
    assert result.code == 0, result.err
    assert (run / "predict/predictions.tsv").read_text().split() == (sentence * 20).split()
    name = "bert/encoder/transformer/group_0/inner_group_0/attention_1/self/query/kernel"
    pretrained = tf.train.load_variable(str(checkpoint), f"module/{name}")
    np.testing.assert_array_equal(read_weights(run)[name], pretrained)
    shutil.rmtree(tmp_path / "albert")
    [document] = Tagger.load(run).tag(["no  Rash"])
    assert [(span.start, span.text) for span in document.entities] == [(4, "Rash")]


def test_a_run_starts_from_an_earlier_model_with_new_labels(trained, tmp_path):
    sentences = [(tokens, tags.replace("BODY", "AREA")) for tokens, tags in toy_sentences(40)]
    flags = {"train_file": write_paired(tmp_path / "train", sentences), "num_train_epochs": 0.01}
    flags.update(dev_file=flags["train_file"], learning_rate=0, head_learning_rate=0)
    run = tmp_path / "run"
    result = run_script("do_train", "do_eval", init_checkpoint=trained[0], output_dir=run, **flags)
    assert result.code == 0, result.err
    per_type = read_json(run / "eval_results.json")["per_type"]
    assert set(per_type) == {"AREA", "SIGNS", "DISEASE"}
    assert per_type["SIGNS"]["recall"] > 0.9
