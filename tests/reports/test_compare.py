import json
import statistics
import sys

import numpy as np
import pytest
from seqeval.metrics import f1_score
from support import ROOT, run_command

from spanwise.formats import read_corpus, token_tags
from spanwise.scoring.bootstrap import estimate, holm, resample
from spanwise.text.schemes import TagStyle

sys.path.append(str(ROOT / "benchmarks"))
from scores import finding_rate  # noqa: E402


def compared(*arguments):
    result = run_command("compare", *arguments, "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def seqeval_f1(run):
    sides = (read_corpus(run / "predict" / name) for name in ("gold.jsonl", "predictions.jsonl"))
    return f1_score(*([token_tags(d, TagStyle()) for d in side.documents] for side in sides))


@pytest.fixture
def three_groups(make_run):
    return {
        name: [
            make_run(f"{name}/seed-{seed}", seed + shift, count + seed, settings={"rate": rate})
            for seed in (1, 2, 3)
        ]
        for name, count, rate, shift in [("a", 12, 1, 0), ("b|*", 13, 2, 10), ("c", 60, 3, 20)]
    }


def test_seeds_form_groups_and_only_a_real_gap_is_found(three_groups, tmp_path):
    result = compared(tmp_path / "runs")
    assert [group["name"] for group in result["groups"]] == list(three_groups)
    for group, runs in zip(result["groups"], three_groups.values()):
        expected = [seqeval_f1(run) for run in runs]
        assert group["f1"] == pytest.approx(statistics.mean(expected))
        assert group["f1_deviation"] == pytest.approx(statistics.stdev(expected))
        assert group["f1_interval"][0] < group["f1"] < group["f1_interval"][1]
        assert list(group["settings"]) == ["rate"]
    assert [pair["better"] for pair in result["comparisons"]] == [None, "A", "B"]
    assert result["notes"] == []

    text, markdown = (
        run_command("compare", tmp_path, "--to", to).out for to in ("text", "markdown")
    )
    assert ("B: b|*" in text, "could be chance" in text) == (True, True)
    assert r"| B: b\|\* | 3 |" in markdown


def test_one_seed_and_a_lacking_type_are_pointed_out(make_run):
    first = make_run("first")
    second = make_run("second", types=["部位"], settings={"training_data_digest": "x"})
    notes = " ".join(compared(first, second)["notes"])
    for expected in ("A, B: one seed", "B lacks the type", "trained on different data"):
        assert expected in notes


def test_copies_of_a_sentence_do_not_narrow_the_interval(make_run):
    assert compared(make_run("copies", gold=make_run.gold * 3))["documents"] == len(make_run.gold)


def test_seeds_that_held_out_different_dev_sets_are_one_group(make_run, tmp_path):
    for seed in (1, 2):
        digests = {f"{name}_digest": str(seed) for name in ("training_data", "initial_weights")}
        (make_run(f"crf_{seed}", seed, settings=digests) / "held_out.jsonl").touch()
    [group] = compared(tmp_path)["groups"]
    assert (group["name"], len(group["runs"])) == ("crf", 2)


@pytest.mark.parametrize("command", ["compare", "report"])
def test_what_would_mislead_is_refused(make_run, tmp_path, command):
    gold, good = make_run.gold, make_run("good")
    stale = make_run("stale", 5)
    (stale / "predict/results.json").write_text('{"global_step": 10}')
    cases = {
        "119 records, not 120": make_run("fewer", 2, gold=gold[1:]),
        "record 120 has other labels": make_run(
            "other", 3, gold=[*gold[:-1], gold[-1].with_entities([])]
        ),
        "has not finished": make_run("unfinished", 4, epochs_done=2),
        "before the run's best model": stale,
        "count twice": make_run("copy"),
        "no run is here": good / "model",
        "no such folder": tmp_path / "absent",
        "no scored dev predictions": "--split=dev",
    }
    for cause, argument in cases.items():
        result = run_command(command, good, argument)
        assert (result.code, cause in result.err, result.out) == (2, True, ""), result.err


@pytest.mark.parametrize("case", [(1, 0.0, 0.0), (3, 0.2, 0.0)])
def test_equally_good_systems_differ_about_one_time_in_twenty(case):
    assert 0.02 <= finding_rate(trials=400, documents=120, case=case) <= 0.09


def test_the_interval_of_a_proportion_is_the_textbook_one():
    right = np.arange(1000) < 800
    [system] = resample([np.stack([np.ones(1000), np.ones(1000), right], axis=1)[None]])
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert estimate(system)[:3] == pytest.approx((0.8, 0.8 - margin, 0.8 + margin), abs=0.002)
    assert estimate(system, system).p_value == 1


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize("notes", [3, 10])
def test_the_interval_of_a_few_notes_covers_the_truth(notes):
    """Each note has its own share right, which is 0.75 on average."""
    random, covered = np.random.RandomState(0), 0
    for _ in range(200):
        right = random.binomial(15, random.beta(4.5, 1.5, notes))
        counts = np.array([[[15, 15, each] for each in right]])
        found = estimate(resample([counts], resamples=200)[0])
        covered += found.low <= 0.75 <= found.high
    assert covered >= 184
