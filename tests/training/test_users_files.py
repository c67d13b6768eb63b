"""Uses that stray from the usual path, and must cost the user nothing."""

import json
import shutil

import pytest
from support import read_json, run_command, run_script, toy_sentences, write_paired

import processors
import run_sequence_labeling

QUICK = {"backbone": "word2vec", "embedding_size": 8, "num_train_epochs": 0.1}


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained[0], tmp_path / "run")


def test_a_corrected_prediction_is_not_replaced(run, toy_data):
    tags = run / "predict/label_data.txt"
    corrected = tags.read_text().replace("BODY", "SIGNS")
    tags.write_text(corrected)
    result = run_script("do_predict", output_dir=run, data_dir=toy_data)
    assert (result.code, str(tags) in result.err, tags.read_text()) == (2, True, corrected)


def test_placeholder_labels_leave_the_models_spelling(run, tmp_path):
    test = write_paired(tmp_path / "test", [("有 咳 嗽", "O O O")])
    assert "no entity" in run_script("do_predict", output_dir=run, test_file=test).err
    assert (run / "predict/label_data.txt").read_text() == "O SIGNS-B SIGNS-I\n"


def test_the_data_folder_can_be_the_run_folder(tmp_path):
    write_paired(tmp_path / "train", toy_sentences(40))
    (tmp_path / "notes.txt").write_text("患者今日\n", encoding="utf-8")
    flags = {"data_dir": tmp_path, "output_dir": tmp_path, **QUICK}
    flags.update(unlabelled_file=tmp_path / "notes.txt")
    assert run_script("do_train", **flags).code == 0
    assert "already finished" in run_script("do_train", "do_eval", **flags).err


def test_a_type_with_a_space_is_still_one_tag(tmp_path):
    record = {"text": "左膝痛", "entities": [{"start": 0, "end": 2, "type": "Body Part"}]}
    (tmp_path / "train.jsonl").write_text(f"{json.dumps(record)}\n" * 8)
    (tmp_path / "test").mkdir()
    (tmp_path / "test/token_data.txt").write_text("左 膝 痛\n", encoding="utf-8")
    flags = {**QUICK, "num_train_epochs": 3, "train_batch_size": 1, "head_learning_rate": 0.2}
    flags.update(data_dir=tmp_path, dev_file=tmp_path / "train.jsonl", output_dir=tmp_path / "run")
    assert "written as _" in run_script("do_train", "do_predict", **flags).err
    assert (tmp_path / "run/predict/label_data.txt").read_text() == "B-Body_Part I-Body_Part O\n"
    (tmp_path / "new.conll").write_text("左 O\n膝 O\n痛 O\n", encoding="utf-8")
    assert "written as _" in run_script("do_predict", test_file=tmp_path / "new.conll", **flags).err


def test_a_path_that_tensorflow_would_glob_is_refused(toy_flags, tmp_path):
    result = run_script("do_train", output_dir=tmp_path / "run[1]", **toy_flags)
    assert (result.code, "cannot use a path" in result.err) == (2, True)


def test_a_run_that_saved_nothing_does_not_hold_its_folder(run, toy_data):
    for name in ("model", "checkpoints"):
        shutil.rmtree(run / name)
    assert run_script("do_train", output_dir=run, data_dir=toy_data, **QUICK).code == 0
    assert read_json(run / "run.json")["settings"]["backbone"]["model_type"] == "word2vec"
    assert len(read_json(run / "history.json")) == 1


def test_an_earlier_head_of_another_width_starts_anew(toy_data, tmp_path):
    flags = {"data_dir": toy_data, "head": "idcnn_crf", "idcnn_filters": 4}
    run_script("do_train", output_dir=tmp_path / "a", idcnn_blocks=2, **flags, **QUICK)
    flags.update(init_checkpoint=tmp_path / "a", idcnn_blocks=1, num_train_epochs=0.1)
    result = run_script("do_train", output_dir=tmp_path / "b", **flags)
    assert (result.code, "start anew: token_label_output_weights" in result.err) == (0, True)


def test_a_processor_of_the_users_own_is_used(tmp_path, monkeypatch):
    class Mine(processors.DataProcessor):
        def get_train_examples(self, data_dir):
            return [processors.InputExample("a", "no rash", "O B-X")] * 4

        get_dev_examples = get_test_examples = get_train_examples

        def get_labels(self):
            return ["O", "I-X", "B-X"]

    monkeypatch.setitem(run_sequence_labeling.PROCESSORS, "mine", Mine)
    flags = {"task_name": "Mine", "data_dir": tmp_path, "output_dir": tmp_path, **QUICK}
    result = run_script("do_train", "do_predict", **flags)
    assert result.code == 0, result.err
    assert read_json(tmp_path / "model/spanwise.json")["labels"][:3] == ["O", "I-X", "B-X"]
    assert len((tmp_path / "predict/label_data.txt").read_text().split()) == 8


def test_a_model_of_a_sheet_fills_it_in_under_the_same_headers(tmp_path):
    sheet, reports = tmp_path / "sheet.csv", tmp_path / "reports.txt"
    sheet.write_text("部位,报告,药物\n" + "左膝,左膝痛,\n" * 8, encoding="utf-8")
    reports.write_text("左膝痛\n", encoding="utf-8")
    flags = {**QUICK, "num_train_epochs": 3, "train_batch_size": 1, "head_learning_rate": 0.2}
    flags.update(train_file=sheet, dev_file=sheet, text_column="报告", mentions_from="部位=BODY")
    assert run_script("do_train", "nodo_export", output_dir=tmp_path / "run", **flags).code == 0
    run_command("tag", tmp_path / "run", reports, "--to=sheet", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines() == [
        "部位,报告,药物",
        "左膝,左膝痛,",
    ]
