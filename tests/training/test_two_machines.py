"""Two worker processes on the loopback interface, and the TF_CONFIG that joins them."""

import json
import signal
import socket

import numpy as np
import pytest
from forking import job, run_jobs
from support import assert_same_run, only_in, run_script

VOTE = "spanwise.training.distributed:DistributedTrainer._vote"
TRAIN = "spanwise.training.distributed:DistributedTrainer.train"


def free_addresses():
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]


def pair(folder, flags, faults=(None, None), second_flags=None):
    cluster = {"worker": free_addresses()}
    return [
        job(
            "do_train",
            "do_eval",
            fault=fault,
            environment={
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": i}}
                ),
                "DUMP": str(folder / f"weights{i}.npz"),
            },
            **{**flags, **(i and second_flags or {}), "output_dir": folder / f"worker{i}"},
        )
        for i, fault in enumerate(faults)
    ]


def test_two_workers_stop_and_resume_together_and_end_with_one_workers_model(
    trained, toy_flags, tmp_path
):
    stopped, killed, finished = run_jobs(
        pair(tmp_path, toy_flags, (None, (VOTE, 12, "after", "SIGTERM"))),
        pair(tmp_path, toy_flags, (None, (VOTE, 15, "after", "SIGKILL"))),
        pair(tmp_path, toy_flags, [(TRAIN, 1, "after", "dump")] * 2),
    )
    assert [result.code for result in stopped] == [130, 130], stopped
    assert "Stopped and saved" in stopped[0].err
    assert [result.code for result in killed] == [1, -signal.SIGKILL], killed
    assert "another machine" in killed[0].err
    assert [result.code for result in finished] == [0, 0], finished
    assert "Resuming" in finished[0].err

    assert not (tmp_path / "worker1").exists()
    assert_same_run(tmp_path / "worker0", trained[0], tolerance=2e-3)
    first, second = (np.load(tmp_path / f"weights{i}.npz") for i in range(2))
    assert len(first.files) > 50
    for name in first.files:
        np.testing.assert_array_equal(first[name], second[name], name)


@only_in("tf2")
def test_workers_with_different_settings_are_refused(toy_flags, tmp_path):
    [results] = run_jobs(pair(tmp_path, toy_flags, second_flags={"head": "crf"}))
    assert [result.code for result in results] == [2, 2], results
    assert all("differ in their data, flags" in result.err for result in results)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{worker", "Expecting"),
        ('{"cluster": {"worker": ["a:1"]}}', "lacks 'task'"),
        ('{"cluster": {"ps": ["a:1"]}, "task": {"type": "ps"}}', "only workers"),
        ('{"cluster": {"worker": "a:1"}, "task": {"type": "worker"}}', "list of host:port"),
        ('{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}', "no worker 1"),
    ],
)
def test_a_wrong_tf_config_is_explained(toy_flags, tmp_path, monkeypatch, config, cause):
    monkeypatch.setenv("TF_CONFIG", config)
    result = run_script("do_train", output_dir=tmp_path, **toy_flags)
    assert (result.code, cause in result.err) == (2, True), result.err
