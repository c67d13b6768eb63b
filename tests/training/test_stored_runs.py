"""Runs that an earlier release stopped, and a model that it exported. Never rewrite them."""

import zipfile

import pytest
from support import ROOT, read_json, run_script

from spanwise import Tagger
from spanwise.compat import IS_TF1


@pytest.fixture
def expected(tmp_path, monkeypatch):
    with zipfile.ZipFile(ROOT / "tests/fixtures/stored_models/stopped-runs-version-1.zip") as file:
        file.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return read_json(tmp_path / "expected.json")


@pytest.mark.parametrize("name", ["bert", "student"])
def test_a_stopped_run_ends_as_it_would_have(expected, tmp_path, name):
    run = expected["runs"][name]
    result = run_script("do_train", output_dir=name, **run["flags"])
    assert (result.code, "Resuming from step 11" in result.err) == (0, True), result.err
    assert "dev set has changed" not in result.err and "The teacher reads" not in result.err
    history = read_json(tmp_path / name / "history.json")
    assert [entry["step"] for entry in history] == [entry["step"] for entry in run["history"]]
    if IS_TF1:  # Which wrote them. Another draws other dropout masks.
        for ours, theirs in zip(history, run["history"]):
            assert ours["loss"] == pytest.approx(theirs["loss"], rel=1e-3)
            assert ours["scores"] == theirs["scores"]


@pytest.mark.parametrize("backend", ["tensorflow", "onnx", "onnx_int8"])
def test_an_exported_model_tags_as_it_did(expected, backend):
    records = expected["teacher"][backend]
    documents = Tagger.load("teacher", backend).tag([record["text"] for record in records])
    assert len(documents) == len(records) == 3
    for record, document in zip(records, documents):
        wanted = [pytest.approx(entity, abs=0.01) for entity in record["entities"]]
        assert document.to_record()["entities"] == wanted != []
