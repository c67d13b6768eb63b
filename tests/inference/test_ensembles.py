"""`spanwise ensemble`, and that its scores are the mean of its members'."""

import itertools
import json
import pickle
import random
import shutil

import numpy as np
import pytest
from support import random_model, read_json, run_command, run_script, toy_sentences, write_paired

import spanwise
from spanwise import Document, InputError, Tagger
from spanwise.inference.ensembling import open_ensemble
from spanwise.inference.model import Model
from spanwise.store.model_folder import ModelFolder
from spanwise.tasks.entities.span_scores import SpanScores
from spanwise.tasks.entities.task import Entities
from spanwise.text.labels import LabelSet
from spanwise.text.schemes import TagStyle

TEXT = "患者左膝摔伤后疼痛，无咳嗽，有糖尿病。" * 4


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("members")
    return {
        "bert": random_model(folder / "bert", "bert", "softmax"),
        "word2vec": random_model(folder / "word2vec", "word2vec", "crf", max_seq_length=20),
        "span": random_model(folder / "span", "word2vec", "span"),
        "span2": random_model(folder / "span2", "bert", "span", max_seq_length=20),
    }


def arrays_of(path):
    [[scored]] = Model.load(path).score_units([Document(TEXT)])
    return scored.arrays


def test_the_best_tags_have_the_best_mean_score_across_schemes():
    chance, tasks = np.random.RandomState(0), []
    for scheme, style in (("bio", TagStyle(suffix=True)), ("bioes", TagStyle())):
        names = LabelSet.for_types("XY", scheme, style).names[::-1]
        tasks.append(Entities(names, {"transitions": chance.randn(*[len(names)] * 2).tolist()}))
    emissions = [chance.randn(4, len(each.labels)) for each in tasks]

    def total(spans):
        score = 0
        for task, own in zip(tasks, emissions):
            labels, ids = task.label_set, task.label_set.encode(spans, 4)
            steps = np.array(task.state["transitions"])[
                [labels.start_id, *ids], [*ids, labels.stop_id]
            ]
            score += steps.sum() + own[range(4), ids].sum()
        return score / 2

    bio = tasks[0].label_set
    tags = [number for number, tag in enumerate(bio.tags) if tag]
    answers = {tuple(bio.decode(ids)) for ids in itertools.product(tags, repeat=4)}
    weights = {spans: np.exp(total(spans)) for spans in answers}
    task = tasks[0].blended(tasks)[0]
    [found] = task.decoder.decode(
        [task.blend(tasks)([{"emissions": e} for e in emissions])["emissions"]]
    )
    assert tuple(found) == max(weights, key=weights.get) != ()
    share = sum(weight for spans, weight in weights.items() if found[0] in spans) / sum(
        weights.values()
    )
    assert found[0].score == pytest.approx(share)


def test_a_spans_log_odds_are_the_mean_of_the_members(models, tmp_path):
    members = [models["span"], models["span2"]]
    result = run_command("ensemble", *members, "--output", tmp_path / "both")
    assert (result.code, "not calibrated" in result.err) == (0, True), result.err
    spans = np.array([[0, 2, 30], [0, 9, 41], [4, 1, 2]])
    *alone, both = (
        SpanScores(arrays_of(each)).log_odds(*spans) for each in [*members, tmp_path / "both"]
    )
    np.testing.assert_allclose(both, np.mean(alone, axis=0), atol=1e-4)


@pytest.mark.parametrize("names", [("span", "span2"), ("bert", "word2vec")])
def test_a_cascade_blends_only_what_it_doubts_whatever_the_batch(models, names):
    chance, members = random.Random(0), [ModelFolder.open(models[name]) for name in names]
    notes = [Document("".join(chance.sample(TEXT, chance.randint(1, 60)))) for _ in range(12)]
    ensemble = open_ensemble(members, None, 32)
    doubts = [[doubt for doubt, _ in ensemble.window_doubts([each])] for each in notes]

    def arrays(least_doubt, documents):
        ensemble.least_doubt = least_doubt
        scored = itertools.chain(*ensemble.score_units(documents))
        return [np.hstack(list(each.arrays.values())) for each in scored]

    middle = np.mean(sorted(itertools.chain(*doubts))[9:11])
    blended, alone, cascade = (arrays(least, notes) for least in (0, 2, middle))
    kinds = set()
    for at, note in enumerate(notes):
        np.testing.assert_allclose(arrays(middle, [note])[0], cascade[at], atol=1e-4)
        is_blended, is_alone = (
            np.isclose(cascade[at], each[at], atol=1e-4).all(axis=1) for each in (blended, alone)
        )
        assert (is_blended != is_alone).all()
        kind = is_blended.any(), is_alone.any()
        assert kind == (max(doubts[at]) > middle, min(doubts[at]) < middle)
        kinds.add(kind)
    assert len(kinds) > 1


def test_it_is_a_model_like_any_other(models, tmp_path):
    members = [shutil.copytree(models[name], tmp_path / name) for name in ("bert", "word2vec")]
    chance, output = random.Random(0), tmp_path / "run" / "model"
    dev = Tagger.load(members[0]).tag(["".join(chance.sample(TEXT, 20)) for _ in range(10)])
    spanwise.write(dev, tmp_path / "dev.jsonl")
    for _ in range(2):  # It may replace itself.
        result = run_command(
            "ensemble", *members, "--output", output, "--dev", tmp_path / "dev.jsonl"
        )
        assert result.code == 0, result.err
    for member in members:
        shutil.rmtree(member)
    manifest, tagger = read_json(output / "spanwise.json"), Tagger.load(output)
    assert manifest["calibration"]["precision_curves"]
    assert 0 < spanwise.score(dev, tagger.tag(dev)).f1 == manifest["dev_scores"]["f1"] < 1
    [found] = tagger.tag([TEXT])
    assert pickle.loads(pickle.dumps(tagger)).tag([TEXT]) == [found]
    assert json.loads(json.dumps(tagger.describe()))["backbone"] == "ensemble"

    assert run_script("do_export", output_dir=output.parent).code == 0
    exported = Tagger.load(output)
    assert (exported.backend, exported.tag([TEXT])) == ("onnx", [found])

    labels = [("胸", f"{name}-B") for name in tagger.types]
    flags = {"train_file": write_paired(tmp_path / "train", toy_sentences(8) + labels)}
    flags.update(dev_file=tmp_path / "dev.jsonl", num_train_epochs=1, output_dir=tmp_path / "next")
    refusal = run_script("do_train", init_checkpoint=output, **flags)
    assert (refusal.code, "cannot be trained further" in refusal.err) == (2, True)
    taught = run_script("do_train", backbone="word2vec", embedding_size=8, teacher=output, **flags)
    assert (taught.code, "The teacher reads" in taught.err) == (0, True), taught.err

    (output / "members/2/spanwise.json").write_text("{}")
    with pytest.raises(InputError, match="damaged"):
        Tagger.load(output)


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["bert"], "two models"), (["bert", "span"], "gives spans"), (["bert", "bert"], "same model")],
)
def test_members_that_do_not_fit_are_refused_by_name(models, tmp_path, names, cause):
    result = run_command("ensemble", *map(models.get, names), "--output", tmp_path / "out")
    assert (result.code, cause in result.err, (tmp_path / "out").exists()) == (2, True, False)
    assert len(names) == 1 or all(str(models[name]) in result.err for name in names)


def test_it_writes_over_nothing_but_an_ensemble(models, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output in (tmp_path, models["bert"], models["bert"] / "inner", models["span"]):
        result = run_command("ensemble", models["bert"], models["word2vec"], "--output", output)
        assert result.code == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_it_does_not_replace_an_ensemble_that_was_edited(models, tmp_path):
    arguments = "ensemble", models["bert"], models["word2vec"], "--output", tmp_path / "both"
    assert run_command(*arguments).code == 0
    (tmp_path / "both/members/1/tokenizer.json").write_text("{}")
    assert "was edited" in run_command(*arguments).err
