"""`spanwise tag --jobs`, in processes of its own."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT, random_model

PATIENCE = 120  # Seconds. Only a failing test waits this long.
TERMS = f"terms:{ROOT}/examples/terms.tsv"


def command(*arguments):
    return [sys.executable, "-m", "spanwise", "tag", *map(str, arguments)]


def tag(*arguments):
    return subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", cwd=ROOT)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """Four chunks, of which the first takes longest."""
    path, chance = tmp_path_factory.mktemp("jobs") / "notes.jsonl", random.Random(0)
    words = ["无发热，", "恶心", "否认糖尿病。", "左膝"]
    texts = ("".join(chance.choices(words, k=5 if at < 2000 else 1)) for at in range(6500))
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def test_the_output_and_the_warnings_are_those_of_one_process(notes):
    chain = ("rules:status", notes, "--then", TERMS, "--then", "rules:values")
    alone, shared = tag(*chain), tag(*chain, "--jobs=3")
    assert (shared.returncode, shared.stderr) == (0, alone.stderr)
    assert "there are none in the first" in alone.stderr
    assert shared.stdout == alone.stdout
    assert alone.stdout.count("\n") == 6500


def test_a_model_tags_alike_under_the_same_thresholds(tmp_path):
    model, notes = random_model(tmp_path / "model"), ROOT / "examples/notes.csv"
    alone, shared = (tag(model, notes, notes, "--min_score=0.1", f"--jobs={n}") for n in (1, 2))
    assert '"score"' in alone.stdout
    assert shared.stdout == alone.stdout


def test_a_bad_record_stops_it_after_all_before_and_it_resumes(notes, tmp_path):
    lines, output = notes.read_text().splitlines(True), tmp_path / "tagged.jsonl"
    spoilt = tmp_path / "spoilt.jsonl"
    spoilt.write_text("".join([*lines[:4500], "{broken\n", *lines[4500:]]))
    arguments = (TERMS, spoilt, "--jobs=2", "--resume", "--output", output)
    stopped = tag(*arguments)
    assert (stopped.returncode, "spoilt.jsonl:4501" in stopped.stderr) == (2, True)
    assert "Resuming after 4,000" in tag(*arguments, "--skip_bad").stderr
    assert output.read_text("utf-8") == tag(TERMS, spoilt, "--skip_bad").stdout


def test_far_more_jobs_than_cores_are_refused(notes):
    result = tag(TERMS, notes, "--jobs=100000")
    assert (result.returncode, "Give 0" in result.stderr) == (2, True)


@pytest.fixture
def live():
    """A job that has answered a line while its input is open, and its workers' ids."""
    if sys.platform != "linux":
        pytest.skip("it finds the workers in /proc")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command(TERMS, "--jobs=2"), bufsize=0, cwd=ROOT, **pipes) as job:
        job.stdin.write("发热\n".encode())
        assert json.loads(job.stdout.readline())["entities"]
        workers = [int(each.name) for each in Path("/proc").glob("[0-9]*") if is_child(each, job)]
        assert len(workers) == 2
        yield job, workers
        job.kill()


def status(folder):
    """A process's state and parent, or nothing if it is gone."""
    try:
        return (folder / "stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return []


def is_child(folder, job):
    return status(folder)[1:] == [str(job.pid)]


def test_a_killed_worker_ends_the_job_with_advice(live):
    job, workers = live
    for each in workers:
        os.kill(each, signal.SIGKILL)
    _, errors = job.communicate("恶心\n".encode(), PATIENCE)
    assert (job.returncode, b"Lower --jobs" in errors, b"Traceback" in errors) == (1, True, False)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_job(live, ending):
    (job, workers), deadline = live, time.monotonic() + PATIENCE
    job.send_signal(ending)
    while any(status(Path(f"/proc/{each}"))[:1] not in ([], ["Z"]) for each in workers):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert job.stderr.read() == b""
