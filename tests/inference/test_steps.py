"""Chains of steps, and a Tagger among pandas and processes."""

import json
import multiprocessing
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from support import random_model, run_command

from spanwise import Document, InputError, Relation, Span, Tagger
from spanwise.export import export_model
from spanwise.store.model_folder import ModelFolder

NOTE = "患者左膝疼痛三天，无咳嗽，既往有糖尿病。"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = random_model(tmp_path_factory.mktemp("steps") / "model", "word2vec")
    export_model(ModelFolder.open(path), ["onnx"], [])
    return path


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.tsv").write_text("左膝\tA\n左膝疼痛\tB\n糖尿病\tB\n", encoding="utf-8")
    return f"terms:{tmp_path / 'terms.tsv'}"


def mentions(document):
    return [(span.text, span.type) for span in document.entities]


def test_a_first_step_replaces_the_inputs_entities_and_their_relations(terms):
    given = [Span(0, 2, "X"), Span(2, 3, "X")]
    note = Document(NOTE, given, "n", meta={"ward": 7}, relations=[Relation(*given, "near")])
    tagger = Tagger.load(terms)
    [tagged] = tagger.tag([note], min_score=0.9)
    assert mentions(tagged) == [("左膝疼痛", "B"), ("糖尿病", "B")]
    assert (tagged.relations, tagged.id, tagged.meta) == ((), "n", {"ward": 7})
    assert (tagger.types, tagger.backend, tagger.thresholds()) == (("A", "B"), None, {})


def test_an_entity_that_is_there_wins_an_overlap(terms, model, tmp_path):
    (tmp_path / "first.tsv").write_text("疼痛\tC\n", encoding="utf-8")
    [tagged] = Tagger.load(f"terms:{tmp_path}/first.tsv", then=[terms]).tag([NOTE])
    assert mentions(tagged) == [("左膝", "A"), ("疼痛", "C"), ("糖尿病", "B")]

    listed, found = (Tagger.load(step).tag([NOTE])[0].entities for step in (terms, model))
    free = [a for a in found if all(a.end <= b.start or b.end <= a.start for b in listed)]
    assert 0 < len(free) < len(found)
    assert Tagger.load(terms, then=model).tag([NOTE])[0].entities == tuple(sorted([*listed, *free]))


def test_an_entity_below_the_threshold_makes_way_for_a_later_step(terms, model):
    chain = Tagger.load(model, then=[terms])
    assert mentions(chain.tag([NOTE], min_score=1)[0]) == [("左膝疼痛", "B"), ("糖尿病", "B")]
    assert ("左膝疼痛", "B") not in mentions(chain.tag([NOTE])[0])


def test_the_command_takes_the_same_chain(terms, model, tmp_path):
    (tmp_path / "notes.txt").write_text(f"{NOTE}\n", encoding="utf-8")
    result = run_command("tag", terms, tmp_path / "notes.txt", "--then", model)
    assert json.loads(result.out) == Tagger.load(terms, then=[model]).tag([NOTE])[0].to_record()
    assert "[左膝疼痛 B]" in run_command("tag", terms, tmp_path / "notes.txt", "--to=text").out
    for step, cause in {"term:x": "no step 'term:x'", "terms:absent.tsv": "absent.tsv"}.items():
        result = run_command("tag", model, tmp_path / "notes.txt", "--then", step)
        assert (result.code, cause in result.err, result.out) == (2, True, "")
    with pytest.raises(InputError, match="absent.tsv"):
        Tagger.load("terms:absent.tsv")


@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_missing_cell_keeps_its_row(terms, kind):
    column = pd.Series([NOTE, None, np.nan, "糖尿病"], index=[9, 8, 7, 6], dtype=kind)
    tagged = Tagger.load(terms).tag(column)
    assert [(each.id, each.text) for each in tagged] == list(zip("0123", [NOTE, "", "", "糖尿病"]))
    with pytest.raises(InputError, match="one column"):
        Tagger.load(terms).tag(column.to_frame("note"))


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.parametrize("backend", ["onnx", "tensorflow"])
def test_a_tagger_works_in_a_process_pool(model, terms, backend, start):
    tagger = Tagger.load(model, backend, then=[terms])
    batches = [[NOTE * 20], ["咳嗽", NOTE]]
    expected = [tagger.tag(texts) for texts in batches]
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map_async(tagger.tag, batches).get(timeout=120) == expected


def test_a_pickle_does_not_load_another_model_in_silence(model, tmp_path):
    shutil.copytree(model, tmp_path / "model")
    pickled = pickle.dumps(Tagger.load(tmp_path / "model"))
    random_model(tmp_path / "model", "word2vec", "crf")
    with pytest.raises(InputError, match="has changed"):
        pickle.loads(pickled)
