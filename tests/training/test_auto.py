"""`auto`: its rules, its time budget, and whole runs on toy data."""

import contextlib
import dataclasses
import io
import shutil

import numpy as np
import pytest
from support import google_checkpoint, read_json, run_command, run_script

import spanwise
from spanwise.formats import read_corpus
from spanwise.training import deadline
from spanwise.training.auto import candidates, rules, stages
from spanwise.training.auto.survey import Survey
from spanwise.training.batching import BatchPlan, WindowSizes

SENTENCES = Survey("Chinese", 130_000, 3_600, 5, 0, 20, 0, 2, gpu=False, bfloat16=True)


def flags_of(stage, share=1.0, **changes):
    case = rules.Case(stage, dataclasses.replace(SENTENCES, **changes), share)
    return {name: value for flags, _ in rules.choices(case) for name, value in flags.items()}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("患者3天前出现咳嗽，CT示右肺占位，给予cefuroxime。", "Chinese"),
        ("The patient has had a cough for 3 days. " * 3 + "β-blockers were stopped.", "English"),
        ("У пациента кашель в течение трёх дней.", "another language"),
        ("患者は三日前から咳をしています。", "another language"),
    ],
)
def test_the_language_chooses_the_encoder(tmp_path, text, language):
    spanwise.write([spanwise.Document(text, (spanwise.Span(0, 2, "X"),))], tmp_path / "a.jsonl")
    survey = Survey.of(read_corpus(tmp_path / "a.jsonl"), [])
    assert flags_of("full", language=survey.language)["init_checkpoint"] == rules.ENCODERS[language]


def test_the_data_and_the_machine_choose_the_flags():
    assert flags_of("full")["bfloat16"]
    assert not {"bfloat16", "freeze_layers"} & set(flags_of("full", gpu=True, bfloat16=False))
    assert flags_of("quick", types=200)["head"] == "bilstm_crf"
    assert flags_of("quick", types=200, nested=9)["head"] == "span"
    assert flags_of("full", longest=150)["max_seq_length"] == 256
    few = flags_of("full", size=7_000, windows=200)
    assert few["num_train_epochs"] > flags_of("full")["num_train_epochs"]


def test_less_time_trains_fewer_layers_and_then_no_transformer():
    assert flags_of("full", 0.5)["freeze_layers"] > flags_of("full")["freeze_layers"]
    assert not rules.Case("full", SENTENCES, 0.1).is_worthwhile
    assert rules.Case("quick", SENTENCES, 0.001).is_worthwhile


@pytest.mark.parametrize(("minutes", "share"), [(20, None), (10, 0.82 * 0.6), (0, None)])
def test_a_run_that_will_overrun_is_refused_in_its_first_steps(monkeypatch, minutes, share):
    plan = BatchPlan(WindowSizes(np.full(1000, 10), np.full(1000, 8)), 1, 1, 0)
    clock, refused = [0.0], None
    monkeypatch.setattr(deadline.time, "monotonic", lambda: clock[0])
    limit = deadline.Deadline(minutes, dev_units=0)
    try:
        for step in range(1, 1001):  # A second for each.
            clock[0] += 1
            limit.after_step(step, plan, will_save=False)
    except deadline.TooSlow as error:
        refused = error.share
        assert step < 30
    assert refused == (share and pytest.approx(share))
    assert not limit.has_passed


def test_a_first_model_that_was_cut_short_is_trained_to_its_end(tmp_path, monkeypatch):
    limits = []

    def run_recipe(arguments, documents):
        limits.append(float(arguments[-1].partition("=")[2]))
        if len(limits) == 1:
            error = deadline.TooSlow("setting up took all of the time")
            error.share = 0.0
            raise error

    monkeypatch.setattr(stages, "run_recipe", run_recipe)
    monkeypatch.setattr(stages.ModelFolder, "open", lambda path: path)
    run = stages.Stages(stages.RunFolder(tmp_path), {}, 30, {})
    assert run.train(rules.Case("quick", SENTENCES), 3, {})
    assert (limits, run.shares) == ([3, 0], {"quick": 0.1})


def test_a_run_ends_with_a_model_when_its_time_is_up(tmp_path, toy_flags):
    result = run_script("do_train", "do_eval", output_dir=tmp_path, max_minutes=1e-5, **toy_flags)
    assert result.code == 0
    assert "The time is up at step 1 of" in result.err
    assert read_json(tmp_path / "eval_results.json")["global_step"] == 1


@pytest.fixture
def in_this_process(monkeypatch):
    """Each stage would spend most of its time on importing TensorFlow. Lists the stages' files."""
    started = []

    def run_recipe(flags, documents):
        from absl import flags as absl_flags
        from absl.testing import flagsaver

        import run_sequence_labeling as script

        started.append(flags[0].rpartition("/")[2])
        with flagsaver.flagsaver():
            absl_flags.FLAGS.unparse_flags()
            script.main(script.parse_flags(["script", *flags]))

    monkeypatch.setattr(stages, "run_recipe", run_recipe)
    return started


def test_a_run_resumes_keeps_the_best_and_is_repeated_by_its_flag_file(
    tmp_path, toy_data, monkeypatch, in_this_process
):
    run, data = tmp_path / "run", shutil.copytree(toy_data, tmp_path / "data")
    (data / "unlabelled.txt").write_text("患者今日咳嗽\n左膝无糖尿病\n", encoding="utf-8")
    start = google_checkpoint(tmp_path / "bert")
    # Whatever the toy models score, each further stage is wanted.
    monkeypatch.setattr(rules, "SHALLOW_LAYERS", 1)
    monkeypatch.setattr(candidates, "MOST_LOSS", -1)
    monkeypatch.setattr(
        candidates.Candidates, "fastest", property(lambda self: self.best._replace(cost=9))
    )
    flags = {"auto": True, "data_dir": data, "init_checkpoint": start, "lstm_units": 16}
    flags.update(num_train_epochs=1, swap_mentions=1, train_batch_size=4, learning_rate=1e-2)
    real = stages.run_recipe

    def stopped_in_the_second(*arguments):
        if in_this_process:
            raise KeyboardInterrupt
        real(*arguments)

    monkeypatch.setattr(stages, "run_recipe", stopped_in_the_second)
    assert run_script("do_train", output_dir=run, **flags).code == 130
    assert spanwise.Tagger.load(run).tag(["患者咳嗽"])[0].entities[0].text == "咳嗽"

    monkeypatch.setattr(stages, "run_recipe", real)
    result = run_script("do_train", "do_eval", "do_predict", output_dir=run, **flags)
    assert result.code == 0, result.err
    assert in_this_process == ["quick.flags", "full.flags", "student.flags", "shallow.flags"]
    assert "on unseen mentions. It tags" in result.out
    assert "--lstm_units=16" in (run / "stages/shallow.flags").read_text()
    assert "--unlabelled_file=" in (run / "stages/shallow.flags").read_text()
    best = max(
        read_json(each)["dev_scores"]["f1"] for each in run.glob("stages/*/model/spanwise.json")
    )
    assert read_json(run / "eval_results.json")["f1"] >= best > 0.9
    assert run_command("report", run, "--output", tmp_path / "report.html").code == 0

    again = run_script("do_train", flagfile=run / "auto.flags", output_dir=tmp_path / "again")
    assert again.code == 0, again.err
    for model in ("model", "fast", "stages/shallow/model"):
        one, other = (
            read_json(each / model / "spanwise.json") for each in (run, tmp_path / "again")
        )
        assert one["dev_scores"] == other["dev_scores"]

    other = run_script("do_train", output_dir=run, **{**flags, "seed": 1})
    assert other.code == 2
    assert "holds another run" in other.err


def test_with_no_network_and_no_dev_it_trains_word2vec_from_python(tmp_path, toy_data, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    notes = [
        dataclasses.replace(each, meta={"patient_id": at // 4})
        for at, each in enumerate(spanwise.read(toy_data / "train"))
    ]
    with contextlib.redirect_stderr(io.StringIO()) as log:
        run = spanwise.train(tmp_path / "run", "auto", notes, auto_shares=["quick=0.2", "long=0"])
    assert "cannot be had, so this run trains only word2vec" in log.getvalue()
    assert run.dev_scores["f1"] > 0.9
    assert spanwise.Tagger.load(run.path / "fast").backend == "onnx_int8"
    held_out = spanwise.read(run.path / "held_out.jsonl")
    assert (f"dev has only {len(held_out)} records" in log.getvalue()) == (len(held_out) < 20)
    assert len(held_out) == 4 * len({each.meta["patient_id"] for each in held_out})


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ({"learn": "codes"}, "learns only entities"),
        ({"auto_shares": "all"}, "--auto_shares is not a list"),
        ({"time_budget": 0}, "above 0"),
        ({"init_checkpoint": "no/such/folder"}, "no such file"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_training(tmp_path, toy_data, flag, words):
    result = run_script("auto", "do_train", data_dir=toy_data, output_dir=tmp_path / "run", **flag)
    assert (result.code, words in result.err) == (2, True), result.err
    assert not (tmp_path / "run").exists()


def test_a_folder_of_the_users_is_not_written_over(tmp_path, toy_data):
    (tmp_path / "fast").mkdir()
    result = run_script("auto", "do_train", data_dir=toy_data, output_dir=tmp_path)
    assert (result.code, "would write over this" in result.err) == (2, True)


def test_a_list_alone_ends_in_a_large_model_and_a_fast_one(
    tmp_path, toy_data, monkeypatch, in_this_process
):
    monkeypatch.setattr("spanwise.training.weak.rounds._MOST_COPIES", 1)
    notes = list(spanwise.read(toy_data / "train"))
    terms = {f"{span.text}\t{span.type}\n" for each in notes for span in each.entities}
    (tmp_path / "terms.tsv").write_text("".join(sorted(terms)), encoding="utf-8")
    flags = {"auto": True, "teacher": f"terms:{tmp_path / 'terms.tsv'}", "lstm_units": 16}
    start = google_checkpoint(tmp_path / "bert")
    flags.update(unlabelled_file=toy_data / "train", init_checkpoint=start)
    flags.update(num_train_epochs=2, train_batch_size=4, learning_rate=1e-2, do_export=False)
    run = tmp_path / "run"
    result = run_script("do_train", output_dir=run, **flags)
    assert result.code == 0, result.err
    assert in_this_process == ["quick.flags", "full.flags", "student.flags"]
    assert "full agrees with the teacher" in result.out and "student agrees" in result.out
    assert "dev F1" not in result.out + result.err
    assert spanwise.Tagger.load(run / "fast").tag(["患者咳嗽"])[0].entities[0].text == "咳嗽"
