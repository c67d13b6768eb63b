"""A task from outside the package trains, resumes, exports and tags, with nothing else changed."""

import random
import shutil

import pytest
from forking import job, run_jobs
from support import ROOT, assert_same_run, read_json, run_script

import spanwise
from spanwise import Document, InputError, Span, Tagger

# The documented example, with a further output and a learnt variable for NumPy to read.
MODULE = """
from negation_task import Negation

class Mine(Negation):
    name = "mine"
    further_arrays = {"depth": 3}
    kept_variables = {"offset": "offset"}

    def loss(self, batch, head):
        from spanwise.compat import tf

        offset = tf.get_variable("offset", [3], initializer=tf.zeros_initializer())
        gaps = batch.arrays["depth"] + offset - 2 * batch.targets[0]
        error = tf.reduce_mean(tf.square(gaps), axis=2)
        return super().loss(batch, head) + 0.1 * error

    def annotate(self, scored, lowest):
        from dataclasses import replace

        depths = [each.arrays["depth"] + self.state["offset"] for each in scored]
        return [
            replace(document, meta={"depth": depth.mean(axis=1).tolist()})
            for document, depth in zip(super().annotate(scored, lowest), depths)
        ]
"""


def notes(count, seed):
    chance = random.Random(seed)
    for _ in range(count):
        text, spans = "", []
        for _ in range(chance.randint(1, 4)):
            cue, status = chance.choice([("无", "negated"), ("有", "affirmed")])
            text += cue + chance.choice(["咳嗽", "胸痛"])
            spans.append(Span(len(text) - 2, len(text), "SIGN", attributes={"status": status}))
            text += "，"
        yield Document(text, spans)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """As pip leaves a package that has an entry point."""
    site = tmp_path / "site"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "mine-1.dist-info/entry_points.txt").write_text("[spanwise.tasks]\nmine = mine:Mine\n")
    (site / "mine.py").write_text(MODULE)
    shutil.copy(ROOT / "examples/negation_task.py", site)
    monkeypatch.syspath_prepend(str(site))
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")
    return site


def test_a_task_of_ones_own(installed, tmp_path):
    for seed, (split, count) in enumerate([("train", 96), ("dev", 20)]):
        spanwise.write(notes(count, seed), tmp_path / f"{split}.jsonl")
    flags = {"learn": "mine", "data_dir": tmp_path, "backbone": "word2vec", "head": "bilstm_crf"}
    flags.update(embedding_size=8, lstm_units=8, head_learning_rate=0.05, max_seq_length=12)
    flags.update(train_batch_size=8, num_train_epochs=4)
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert run_script("do_train", output_dir=whole, **flags).code == 0

    fault = ("spanwise.training.progress:TrainingProgress.steps_done", 20, "after", "SIGKILL")
    assert run_jobs(job("do_train", fault=fault, output_dir=broken, **flags))[0].code == -9
    actions = ("do_train", "do_eval", "do_export")
    result = run_script(*actions, output_dir=broken, export_formats="onnx,onnx_int8", **flags)
    assert (result.code, "Resuming from step" in result.err) == (0, True), result.err
    assert_same_run(broken, whole)
    scores = read_json(broken / "eval_results.json")
    assert (scores["f1"], set(scores["per_type"])) == (1, {"affirmed", "negated"})

    (tmp_path / "terms.tsv").write_text("咳嗽\tSIGN\n胸痛\tSIGN\n", encoding="utf-8")
    depths = []
    for backend in ("tensorflow", "onnx", "onnx_int8"):
        tagger = Tagger.load(f"terms:{tmp_path}/terms.tsv", backend, then=[broken])
        [document] = tagger.tag(["无咳嗽，有胸痛，" * 3])
        assert [span.attributes["status"] for span in document.entities] == [
            "negated",
            "affirmed",
        ] * 3
        depths.append(document.meta["depth"])
    assert min(depths[0][1:3]) > max(depths[0][0], depths[0][3]) > 0.2
    assert depths[1:] == [pytest.approx(depths[0], abs=0.02)] * 2
    [kept] = Tagger.load(broken).tag([Document("无胸痛，", [Span(1, 3, "X")])])
    assert (kept.entities[0].type, kept.entities[0].attributes) == ("X", {"status": "negated"})

    refusal = run_script("do_train", output_dir=whole, **{**flags, "learn": "entities"})
    assert "task was mine, not entities" in refusal.err
    shutil.rmtree(installed / "mine-1.dist-info")
    with pytest.raises(InputError, match="no task 'mine'.*install the package"):
        Tagger.load(broken)
