"""However a step is split, compiled or recomputed, the run ends with the same model."""

import pytest
from support import assert_same_run, read_json, run_script


@pytest.mark.parametrize(
    "options",
    [
        {"train_batch_size": 4, "gradient_accumulation_steps": 2},
        {"max_batch_pieces": 40, "recompute": True},
        {"max_batch_pieces": 48, "num_devices": 2},
        {"use_xla": True},
    ],
    ids=lambda options: "+".join(options),
)
def test_the_update_is_that_of_the_whole_batch_dropout_included(
    trained, toy_flags, tmp_path, options
):
    result = run_script("do_train", output_dir=tmp_path, **{**toy_flags, **options})
    assert result.code == 0, result.err
    assert_same_run(tmp_path, trained[0], tolerance=2e-3)
    assert ("as 2 virtual devices" in result.err) == ("num_devices" in options)


def test_mixed_precision_learns_as_well(trained, toy_flags, tmp_path):
    options = {"mixed_precision": True, "max_batch_pieces": 64, "num_devices": 2}
    result = run_script("do_train", output_dir=tmp_path, **toy_flags, **options)
    assert result.code == 0, result.err
    ours, theirs = (read_json(run / "history.json")[-1] for run in (tmp_path, trained[0]))
    assert ours["scores"]["f1"] > theirs["scores"]["f1"] - 0.05 > 0.8
    assert ours["loss"] != theirs["loss"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_batch_pieces": 8}, "less than one window"),
        ({"use_tpu": True, "num_devices": 2}, "--num_devices does not go with --use_tpu"),
        ({"use_tpu": True, "mixed_precision": True}, "does not go with --use_tpu"),
        (
            {"backbone": "word2vec", "init_checkpoint": None, "num_layers": None, "recompute": 1},
            "--recompute is for BERT and its kin",
        ),
    ],
)
def test_what_cannot_work_is_refused(toy_flags, tmp_path, options, cause):
    result = run_script("do_train", output_dir=tmp_path, **{**toy_flags, **options})
    assert (result.code, cause in result.err) == (2, True), result.err
