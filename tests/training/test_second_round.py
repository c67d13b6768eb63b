"""A run that continues a model."""

import shutil

import pytest
from support import read_json, read_records, read_weights, run_script, toy_sentences, write_paired

from spanwise import Tagger


@pytest.fixture(scope="module")
def parent(tmp_path_factory, toy_data):
    folder = tmp_path_factory.mktemp("parent") / "run"
    flags = {"backbone": "word2vec", "head": "crf", "bigrams": True, "embedding_size": 8}
    flags.update(head_learning_rate=0.1, max_seq_length=20, train_batch_size=8, num_train_epochs=2)
    assert run_script("do_train", data_dir=toy_data, output_dir=folder, **flags).code == 0
    return folder


def test_a_worse_model_is_not_handed_back(parent, toy_data, tmp_path):
    swap = {"BODY-B": "SIGNS-B", "BODY-I": "SIGNS-I", "SIGNS-B": "BODY-B", "SIGNS-I": "BODY-I"}
    wrong = [
        (text, " ".join(swap.get(t, t) for t in tags.split()))
        for text, tags in toy_sentences(60, 7)
    ]
    run = tmp_path / "run"
    flags = {"init_checkpoint": parent, "train_file": write_paired(tmp_path / "new", wrong)}
    flags.update(dev_file=toy_data / "dev", output_dir=run, backbone="word2vec", bigrams=True)
    for _ in range(2):  # And again, once it has finished.
        result = run_script("do_train", "do_eval", **flags)
        assert (result.code, "Dev F1 100.00% before this run" in result.err) == (0, True), (
            result.err
        )
        assert "is a copy of the earlier model" in result.err
    assert "already finished" in result.err
    assert read_json(run / "run.json")["settings"]["head_learning_rate"] == 0.1
    assert read_json(run / "run.json")["settings"]["max_seq_length"] == 20
    before, *epochs = read_json(run / "history.json")
    assert (before["step"], len(epochs)) == (0, 2)
    assert max(each["scores"]["f1"] for each in epochs) < before["scores"]["f1"]
    assert read_json(run / "eval_results.json")["f1"] == 1
    for name, values in read_weights(parent).items():
        assert (read_weights(run)[name] == values).all()
    assert set(read_json(parent / "seen.json")["sentences"]) < set(
        read_json(run / "seen.json")["sentences"]
    )

    shutil.rmtree(run / "checkpoints")
    assert [span.type for span in Tagger.load(run).tag(["有左膝"])[0].entities] == ["BODY"]


def test_a_better_one_is_and_dev_is_held_out_from_what_the_parent_never_saw(parent, tmp_path):
    new = [
        (f"{text} 癣 有 肝", f"{tags} DISEASE-B O BODY-B") for text, tags in toy_sentences(40, 8)
    ]
    both = write_paired(tmp_path / "both", toy_sentences(120, 0) + new)
    result = run_script(
        "do_train", init_checkpoint=parent, train_file=both, output_dir=tmp_path / "run"
    )
    assert (result.code, "and 100.00% after" in result.err, "warning: train" in result.err) == (
        0,
        True,
        False,
    )
    assert "100.00% before" not in result.err
    held_out = read_records(tmp_path / "run/held_out.jsonl")
    assert len(held_out) > 8
    assert all(record["text"].endswith("肝") for record in held_out)
    assert [span.text for span in Tagger.load(tmp_path / "run").tag(["有肝"])[0].entities] == ["肝"]
