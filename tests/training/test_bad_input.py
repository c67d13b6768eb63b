"""Each fault gets exit code 2 and a message that names it, before anything is written."""

import shutil

import pytest
from support import google_checkpoint, run_script

from spanwise import InputError
from spanwise.devices import check_gpu


@pytest.fixture
def refused(toy_flags, tmp_path):
    def attempt(*switches, **flags):
        run = tmp_path / "run"
        result = run_script(
            *(switches or ["do_train"]), **{**toy_flags, "output_dir": run, **flags}
        )
        assert result.code == 2, result.err
        assert not run.exists()
        return result.err.splitlines()[-1]

    return attempt


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"output_dir": None}, "--output_dir"),
        ({"data_dir": None}, "--train_file"),
        ({"train_file": "absent.tsv"}, "absent.tsv"),
        ({"dev_file": "absent.tsv"}, "absent.tsv"),
        ({"label_file": "absent.txt"}, "absent.txt"),
        ({"init_checkpoint": "./absent/model.ckpt"}, "absent/model.ckpt"),
        ({"init_checkpoint": None}, "--init_checkpoint"),
        ({"backbone": "albert"}, "is bert"),
        ({"backbone": "word2vec"}, "--num_layers"),
        ({"word2vec_file": "vectors.txt"}, "--backbone=word2vec"),
        ({"num_layers": 3}, "has 2"),
        ({"max_seq_length": 129}, "128 positions"),
        ({"max_seq_length": 2}, "at least 4"),
        ({"train_batch_size": 0}, "at least 1"),
        ({"learning_rate": "nan"}, "--learning_rate"),
        ({"head": "lstm"}, "bilstm_crf"),
        ({"head": "bilstm_crf", "use_tpu": True}, "TPU"),
        ({"tpu_name": "mine"}, "--use_tpu"),
        ({"task_name": "mrpc"}, "sequence_labeling"),
        ({"learnig_rate": 1}, "learning_rate"),
        ({"flagfile": "absent.flags"}, "absent.flags"),
    ],
)
def test_wrong_flags(refused, flags, expected):
    assert expected in refused(**flags)


def test_no_action(refused):
    assert "--do_train" in refused("nodo_train")


@pytest.mark.parametrize("split", ["train", "dev", "test"])
@pytest.mark.parametrize("damage", [lambda line: line + " O", lambda line: "BODY-Q" + line[1:]])
def test_a_wrong_label_line_in_any_split_stops_training(refused, toy_data, tmp_path, split, damage):
    labels = shutil.copytree(toy_data, tmp_path / "data") / split / "label_data.txt"
    lines = labels.read_text().split("\n")
    lines[2] = damage(lines[2])
    labels.write_text("\n".join(lines))
    assert f"{labels}:3" in refused("do_train", "do_predict", data_dir=tmp_path / "data")


def test_a_type_outside_the_label_file(refused, tmp_path):
    (tmp_path / "labels.txt").write_text("O\nBODY-B\nSIGNS-B\n")
    message = refused(label_file=tmp_path / "labels.txt")
    assert "'DISEASE'" in message
    assert "_data.txt:" in message


def test_a_checkpoint_that_lacks_a_layer(refused, tmp_path):
    holed = google_checkpoint(tmp_path / "bert", rename=lambda n: None if "layer_1" in n else n)
    assert "missing: bert/encoder/layer_1/" in refused(init_checkpoint=holed, num_layers=None)


def test_a_vocabulary_longer_than_the_embeddings(refused, checkpoint, tmp_path):
    vocabulary = (checkpoint.parent / "vocab.txt").read_bytes()
    (tmp_path / "vocab.txt").write_bytes(vocabulary + b"extra\n")
    assert "vocab_size" in refused(vocab_file=tmp_path / "vocab.txt")


@pytest.mark.parametrize("action", ["do_eval", "do_predict", "do_export"])
def test_nothing_runs_on_an_untrained_folder(refused, action):
    assert "no trained model" in refused(action)


def test_a_folder_with_the_users_own_model_is_left_alone(toy_flags, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights.bin").write_text("mine")
    result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, "would write over" in result.err) == (2, True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "weights.bin"]


def test_tensorflow_1_refuses_a_gpu_that_it_cannot_use():
    description = "device: 0, name: {}, pci bus id: 0000:01:00.0, compute capability: {}"
    assert check_gpu(description.format("Tesla T4", "7.5"), is_tf1=True) == "GPU (Tesla T4)"
    assert check_gpu(description.format("A100", "8.0"), is_tf1=False) == "GPU (A100)"
    with pytest.raises(InputError, match="SPANWISE_ENV=tf2"):
        check_gpu(description.format("B200", "10.0"), is_tf1=True)
