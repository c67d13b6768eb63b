"""Real processes, killed at each stage or out of disk space, and started again."""

import signal

from forking import job, run_jobs
from support import assert_same_run, only_in, read_records

from spanwise import Tagger

SELECTION = "spanwise.training.selection"
STEPS = "spanwise.training.progress:TrainingProgress.steps_done"
KILLS = {
    "writing records": ("processors.records:convert_example", 50, "after"),
    "between checkpoints": (STEPS, 10, "after"),
    "halfway through a checkpoint": ("spanwise.training.checkpoints:write_json", 2, "before"),
    "scoring dev": ("spanwise.tasks.calibrated:score_task", 1, "after"),
    "halfway through the model": (f"{SELECTION}:ServingGraph.save", 1, "after"),
    "between the model and its score": (f"{SELECTION}:ModelSelection._keep", 1, "after"),
    "writing predictions": ("spanwise.inference.evaluation:write_corpus", 1, "after"),
    "exporting": ("spanwise.export.placing:ModelFolder.with_files", 1, "before"),
}


@only_in("tf1")
def test_killed_at_every_stage_the_run_ends_as_an_unbroken_one(trained, toy_flags, tmp_path):
    def attempt(fault=None):
        actions = ("do_train", "do_predict", "do_export")
        return job(*actions, fault=fault, output_dir=tmp_path, **toy_flags)

    *killed, last = run_jobs(*(attempt((*kill, "SIGKILL")) for kill in KILLS.values()), attempt())
    for stage, result in zip(KILLS, killed):
        assert result.code == -signal.SIGKILL, (stage, result.err)
    assert last.code == 0, last.err
    assert_same_run(tmp_path, trained[0])
    ours, theirs = (run / "predict/predictions.jsonl" for run in (tmp_path, trained[0]))
    assert read_records(ours) == read_records(theirs)
    assert Tagger.load(tmp_path).backend.startswith("onnx")
    assert not list(tmp_path.rglob("*partial*"))


def test_ctrl_c_saves_and_a_full_disk_costs_no_model(trained, toy_flags, tmp_path):
    def attempt(fault=None, action="do_train"):
        return job(action, fault=fault, output_dir=tmp_path, **toy_flags)

    model, stopped, checkpoint, scored, last = run_jobs(
        attempt((f"{SELECTION}:ModelSelection._keep", 1, "before", "fill")),
        attempt((STEPS, 7, "after", "SIGINT")),
        attempt((STEPS, 1, "after", "fill")),
        attempt(action="do_eval"),
        attempt(),
    )
    assert (stopped.code, "saved at step 24" in stopped.err) == (130, True), stopped.err
    for result in (checkpoint, model):
        assert (result.code, "Traceback" in result.err) == (1, False), result.err
        assert "File too large" in result.err
    assert (scored.code, last.code) == (0, 0)
    assert_same_run(tmp_path, trained[0])
