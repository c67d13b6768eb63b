"""A step is a function of the seed and its number, and a failure costs nothing saved."""

import json
import os
import shutil
import signal
import subprocess
import sys
import weakref

import numpy as np
from support import ROOT, assert_same_run, read_json, read_weights, run_script

from spanwise.compat import tf
from spanwise.store.run_folder import RunFolder
from spanwise.training.hooks import TrainingHook
from spanwise.training.progress import TrainingProgress
from spanwise.training.serving_graph import ServingGraph


def at_step(monkeypatch, step, action):
    steps_done = TrainingProgress.steps_done

    def report_then_act(self, steps, *rest):
        steps_done(self, steps, *rest)
        if steps.stop == step:
            action()

    monkeypatch.setattr(TrainingProgress, "steps_done", report_then_act)


def raising(error):
    def action(*_):
        raise error

    return action


def test_a_run_broken_again_and_again_ends_as_an_unbroken_one(
    trained, toy_flags, tmp_path, monkeypatch
):
    flags = {"output_dir": tmp_path, **toy_flags}
    with monkeypatch.context() as patch:
        at_step(patch, 9, lambda: os.kill(os.getpid(), signal.SIGTERM))
        assert "saved at step 9" in run_script("do_train", **flags).err

    next((tmp_path / "checkpoints/step-9").glob("*.data-*")).write_bytes(b"half")
    with monkeypatch.context() as patch:
        patch.setattr(ServingGraph, "save", raising(OSError(28, "No space left on device")))
        result = run_script("do_train", **flags)
    assert result.code == 1
    for expected in ("step 9 is damaged", "Resuming from step 7", "No space left"):
        assert expected in result.err

    # Another process, with other string hashes, finishes it.
    command = [sys.executable, str(ROOT / "run_sequence_labeling.py"), "--do_train"]
    command += [f"--{name}={value}" for name, value in flags.items()]
    subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": "7"}, check=True)
    assert_same_run(tmp_path, trained[0])


def test_a_finished_run_is_not_trained_again_and_other_inputs_do_not_matter(
    trained, toy_flags, toy_data, tmp_path
):
    run = shutil.copytree(trained[0], tmp_path / "run")
    data = shutil.copytree(toy_data, tmp_path / "elsewhere")
    flags = {**toy_flags, "data_dir": data, "dev_file": data / "test", "eval_batch_size": 3}
    result = run_script("do_train", output_dir=run, **flags)
    assert (result.code, "already finished" in result.err) == (0, True)
    assert "dev set has changed" in result.err


def test_other_settings_or_one_changed_tag_are_refused(trained, toy_flags, toy_data, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in trained[0].rglob("*")}
    result = run_script("do_train", output_dir=trained[0], **{**toy_flags, "seed": 1})
    assert (result.code, "seed was 42, not 1" in result.err) == (2, True)

    labels = shutil.copytree(toy_data, tmp_path / "data") / "train/label_data.txt"
    labels.write_text(labels.read_text().replace("O BODY-B BODY-I", "O BODY-B BODY-B", 1))
    shutil.copystat(toy_data / "train/label_data.txt", labels)
    flags = {**toy_flags, "data_dir": tmp_path / "data"}
    result = run_script("do_train", output_dir=trained[0], **flags)
    assert (result.code, "training data differed" in result.err) == (2, True)
    assert {path: path.stat().st_mtime_ns for path in trained[0].rglob("*")} == before


def test_early_stopping_holds_and_the_users_files_stay(toy_flags, tmp_path, monkeypatch):
    notes = [tmp_path / "notes.txt", tmp_path / "model/saved_model/notes.txt"]
    notes[0].write_text("mine")
    at_step(monkeypatch, 25, lambda: notes[1].write_text("mine"))
    flags = {**toy_flags, "num_train_epochs": 30, "early_stopping_patience": 2}
    assert "Stopped early" in run_script("do_train", output_dir=tmp_path, **flags).err
    history = read_json(tmp_path / "history.json")
    best = max(history, key=lambda entry: entry["scores"]["f1"])
    assert best == history[-3] != history[0]
    assert read_json(tmp_path / "model/spanwise.json")["step"] == best["step"]
    assert "already finished" in run_script("do_train", output_dir=tmp_path, **flags).err
    assert [path.read_text() for path in notes] == ["mine", "mine"]


def test_a_nan_stops_the_run_and_keeps_the_last_good_model(toy_flags, tmp_path, monkeypatch):
    import modeling

    create_model = modeling.create_model

    def diverging(config, is_training, *inputs, **options):
        output = create_model(config, is_training, *inputs, **options)
        if not is_training:
            return output
        poison = tf.where(tf.train.get_global_step() > 25, np.nan, 1.0)
        return output._replace(per_token_loss=output.per_token_loss * poison)

    monkeypatch.setattr(modeling, "create_model", diverging)
    result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, "NaN at step 27" in result.err) == (1, True)
    assert all(np.isfinite(value).all() for value in read_weights(tmp_path).values())


def test_out_of_memory_the_run_goes_on_in_halves_to_the_same_model(
    trained, toy_flags, tmp_path, monkeypatch
):
    after_run, sessions = TrainingHook.after_run, []

    def fail_in_large_batches(self, context, values):
        if self._tally.step == 9 and not self._plan.accumulates:
            sessions.append(weakref.ref(context.session))
            raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")
        assert not any(session() for session in sessions), "its memory is still held"
        after_run(self, context, values)

    monkeypatch.setattr(TrainingHook, "after_run", fail_in_large_batches)
    result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, len(sessions)) == (0, 1), result.err
    assert "with 64 pieces at a time" in result.err and "Resuming from step 7" in result.err
    assert_same_run(tmp_path, trained[0], tolerance=2e-3)


def test_a_second_process_on_the_folder_is_refused(toy_flags, tmp_path):
    with RunFolder(tmp_path).locked():
        result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, "another process" in result.err) == (2, True)


def test_a_run_from_a_newer_release_is_refused(toy_flags, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99, "settings": {}}))
    result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, "newer Spanwise" in result.err) == (2, True)
