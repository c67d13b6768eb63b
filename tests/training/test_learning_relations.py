"""`--learn=relations`, from a corpus to a tagger on every back end."""

import json
import random
import shutil
from dataclasses import replace

import pytest
from forking import job, run_jobs
from support import assert_same_run, only_in, read_json, run_script

import spanwise
from spanwise import Document, InputError, Relation, Span, Tagger
from spanwise.tasks.relations.task import Relations

TERMS = "阿司匹林\tDRUG\n咳嗽\tSIGN\n胸痛\tSIGN\n"


def note(chance, clauses):
    """Only the verb tells which relation it is, or that there is none."""
    text, spans, relations = "", [], []
    for _ in range(clauses):
        verb, name = chance.choice([("治", "treats"), ("致", "causes"), ("与", None)])
        text += "了" * chance.randrange(3)
        drug, sign = (
            Span(len(text) + a, len(text) + b, t) for a, b, t in [(0, 4, "DRUG"), (5, 7, "SIGN")]
        )
        text += "阿司匹林" + verb + chance.choice(["咳嗽", "胸痛"]) + chance.choice("，。")
        spans += [drug, sign]
        relations += [Relation(drug, sign, name)] if name else []
    return Document(text, spans, relations=tuple(relations))


def notes(count, seed):
    chance = random.Random(seed)
    return [note(chance, chance.randint(1, 8)) for _ in range(count)]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    folder, train = tmp_path_factory.mktemp("relations"), notes(60, 0)
    sign = train[0].entities[1]
    train[0] = replace(train[0], relations=(*train[0].relations, Relation(sign, sign, "recurs")))
    spanwise.write(train, folder / "train.jsonl")
    spanwise.write(notes(20, 1), folder / "dev.jsonl")
    (folder / "terms.tsv").write_text(TERMS, encoding="utf-8")
    return {
        **{"learn": "relations", "data_dir": folder, "backbone": "word2vec", "embedding_size": 8},
        **{"lstm_units": 8, "max_seq_length": 32, "train_batch_size": 8, "num_train_epochs": 6},
        "head_learning_rate": 0.02,
    }


@pytest.fixture(scope="module")
def run(flags):
    folder, actions = flags["data_dir"] / "run", ("do_train", "do_eval", "do_export")
    result = run_script(*actions, output_dir=folder, export_formats="onnx,onnx_int8", **flags)
    assert result.code == 0, result.err
    return folder, result


def test_it_learns_and_reports_what_it_leaves_out(run):
    folder, result = run
    scores = read_json(folder / "eval_results.json")
    assert (scores["f1"], set(scores["per_type"])) == (1, {"treats", "causes"})
    total = sum(len(each.relations) for each in notes(60, 0)) + 1
    assert f"leaves out 1 of the {total} training relations" in result.err
    assert "1 of the 1 recurs relations are left out" in result.err


@only_in("tf2")
def test_a_resumed_run_is_the_unbroken_one(run, flags, tmp_path):
    fault = ("spanwise.training.progress:TrainingProgress.steps_done", 25, "after", "SIGKILL")
    assert run_jobs(job("do_train", fault=fault, output_dir=tmp_path, **flags))[0].code == -9
    result = run_script("do_train", output_dir=tmp_path, **flags)
    assert (result.code, "Resuming from step" in result.err) == (0, True), result.err
    assert_same_run(tmp_path, run[0])


@only_in("tf2")
def test_a_continued_model_keeps_the_relations_that_the_new_data_lacks(run, flags, tmp_path):
    ends = Span(0, 2, "BODY"), Span(2, 4, "SIGN")  # Its link and its type both sort first.
    more = Document("胸部咳嗽", ends, relations=(Relation(*ends, "at"),))
    spanwise.write([more], tmp_path / "more.jsonl")
    still = {"head_learning_rate": 0, "train_file": tmp_path / "more.jsonl"}
    still.update(init_checkpoint=run[0], data_dir=flags["data_dir"], output_dir=tmp_path / "next")
    result = run_script("do_train", **still)
    assert (result.code, "start anew" in result.err) == (0, False), result.err
    manifest = read_json(tmp_path / "next/model/spanwise.json")
    assert (manifest["labels"], manifest["dev_scores"]["f1"]) == (["at", "causes", "treats"], 1)


def test_an_unrelated_entity_is_part_of_the_training_data():
    [document] = notes(1, 0)
    more = document.with_entities([*document.entities, Span(0, 1, "SIGN")])
    assert Relations.digest([document]) != Relations.digest([more])


@pytest.mark.parametrize("backend", ["tensorflow", "onnx", "onnx_int8"])
def test_a_long_note_is_tagged_from_raw_text(run, flags, backend):
    gold = note(random.Random(2), 1500)  # More entities than are weighed at once.
    tagger = Tagger.load(f"terms:{flags['data_dir']}/terms.tsv", backend, then=[run[0]])
    tagged, empty, lone = tagger.tag([gold.text, " ", "咳嗽"])
    assert (tagged.relations, empty.relations, lone.relations) == (gold.relations, (), ())
    assert all(0.5 <= each.score <= 1 for each in tagged.relations)


def test_it_keeps_what_a_document_has(run):
    spans = [Span(0, 4, "DRUG", codes=("B01",)), Span(5, 7, "SIGN"), Span(5, 7, "OTHER")]
    spans += [Span(8, 12, "DRUG"), Span(8, 10, "OTHER"), Span(13, 15, "SIGN")]
    given = (Relation(spans[0], spans[1], "treats"), Relation(spans[2], spans[0], "mine", 0.1))
    document = Document(
        "阿司匹林治咳嗽，阿司匹林致胸痛。", spans, "7", meta={"a": 1}, relations=given
    )
    [tagged] = Tagger.load(run[0]).tag([document])
    *kept, added = tagged.relations
    assert added == Relation(spans[3], spans[5], "causes")
    assert replace(tagged, relations=tuple(kept)).to_record() == document.to_record()
    assert Tagger.load(run[0]).tag([tagged])[0].to_record() == tagged.to_record()


def test_thresholds_leave_out_the_doubtful(run, tmp_path):
    model = shutil.copytree(run[0] / "model", tmp_path / "model")
    manifest = read_json(model / "spanwise.json")
    question = replace(note(random.Random(3), 40), relations=())
    [every] = Tagger.load(model).tag([question])
    middle = sorted(each.score for each in every.relations)[len(every.relations) // 2]
    lowest = max(each.score for each in every.relations if each.type == "treats")
    curves = {"treats": [[0, 0.5], [lowest, 0.9]], "causes": [[0, 0.5]]}
    manifest["calibration"]["precision_curves"] = curves
    (model / "spanwise.json").write_text(json.dumps(manifest))
    tagger = Tagger.load(model)
    [sure] = tagger.tag([question], min_score=middle)
    assert list(sure.relations) == [each for each in every.relations if each.score >= middle]
    assert 0 < len(sure.relations) < len(every.relations)
    [precise] = tagger.tag([question], min_precision=0.8)
    expected = [each for each in every.relations if (each.type, each.score) == ("treats", lowest)]
    assert list(precise.relations) == expected != []


@pytest.mark.parametrize("key", ["text_clues", "links", "sight"])
@pytest.mark.parametrize("damage", [None, "AAAA", []])
def test_a_damaged_manifest_is_refused(run, tmp_path, key, damage):
    manifest = {**read_json(run[0] / "model/spanwise.json"), key: damage}
    (tmp_path / "spanwise.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="manifest is damaged"):
        Tagger.load(tmp_path)


def test_a_chain_must_find_its_types(run, tmp_path):
    (tmp_path / "terms.tsv").write_text("左膝\tBODY\n", encoding="utf-8")
    with pytest.raises(InputError, match="works on DRUG, SIGN"):
        Tagger.load(f"terms:{tmp_path}/terms.tsv", then=[run[0]])


@only_in("tf1")
def test_it_learns_on_bert_with_a_held_out_dev_set(flags, checkpoint, tmp_path):
    changes = {"backbone": None, "embedding_size": None, "data_dir": None, "num_layers": 1}
    changes["num_train_epochs"] = 10
    changes.update(init_checkpoint=checkpoint, train_file=flags["data_dir"] / "train.jsonl")
    result = run_script("do_train", output_dir=tmp_path, learning_rate=3e-3, **{**flags, **changes})
    assert result.code == 0, result.err
    assert read_json(tmp_path / "model/spanwise.json")["dev_scores"]["f1"] > 0.9


def test_a_corpus_with_no_relations_is_refused(flags, toy_data, tmp_path):
    result = run_script("do_train", output_dir=tmp_path, **{**flags, "data_dir": toy_data})
    assert (result.code, "no labelled relations" in result.err) == (2, True)
    span = Span(0, 1, "SIGN")
    for split in ("train", "dev"):
        looped = Document("咳嗽", [span], relations=(Relation(span, span, "recurs"),))
        spanwise.write([looped], tmp_path / f"{split}.jsonl")
    result = run_script("do_train", output_dir=tmp_path / "run", **{**flags, "data_dir": tmp_path})
    assert (result.code, "two different entities" in result.err) == (2, True), result.err
