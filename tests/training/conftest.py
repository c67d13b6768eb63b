import pytest
from support import google_checkpoint, run_script, toy_sentences, write_paired


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    for seed, (split, count) in enumerate([("train", 120), ("dev", 20), ("test", 20)]):
        write_paired(folder / split, toy_sentences(count, seed))
    return folder


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    return google_checkpoint(tmp_path_factory.mktemp("pretrained") / "bert")


@pytest.fixture(scope="session")
def toy_flags(toy_data, checkpoint):
    return {
        "data_dir": toy_data,
        "init_checkpoint": checkpoint,
        "num_layers": 1,
        "max_seq_length": 16,
        "train_batch_size": 8,
        "learning_rate": 1e-2,
        "head_learning_rate": 1e-2,
        "num_train_epochs": 3,
        "save_checkpoints_steps": 7,
    }


@pytest.fixture(scope="session")
def trained(tmp_path_factory, toy_flags):
    """A finished run, and what it printed. Tests that write must copy it."""
    folder = tmp_path_factory.mktemp("trained") / "run"
    result = run_script("do_train", "do_eval", "do_predict", output_dir=folder, **toy_flags)
    assert result.code == 0, result.err
    return folder, result
