"""Model folders as each environment and format version wrote them. Never rewrite these fixtures."""

import zipfile
from pathlib import Path

import pytest
from support import read_records

import spanwise
from spanwise import Tagger

STORED = Path(__file__).resolve().parent.parent / "fixtures" / "stored_models"


@pytest.mark.parametrize(
    "name", ["version-1-tf1", "version-1-tf2", "version-2-tf1", "version-3-tf1"]
)
def test_a_stored_model_tags_as_it_did(name, tmp_path):
    with zipfile.ZipFile(STORED / f"{name}.zip") as archive:
        archive.extractall(tmp_path)
    records = read_records(tmp_path / "expected.jsonl")
    documents = Tagger.load(tmp_path / "model").tag([record["text"] for record in records])
    assert len(documents) == len(records) > 0
    for record, document in zip(records, documents):
        assert record["entities"]
        expected = [pytest.approx(entity, abs=1e-3) for entity in record["entities"]]
        assert document.to_record()["entities"] == expected


def test_a_stored_chain_of_every_task_gives_the_facts_that_it_did(tmp_path):
    """An ensemble of two span models, then attributes and relations."""
    with zipfile.ZipFile(STORED / "version-3-facts.zip") as archive:
        archive.extractall(tmp_path)
    tagger = Tagger.load(tmp_path / "spans", then=[tmp_path / "attributes", tmp_path / "relations"])
    expected = spanwise.read(tmp_path / "expected.jsonl")
    tagged = tagger.tag([each.text for each in expected])
    assert any(each.relations for each in expected)
    for old, new in zip(expected, tagged):
        assert (new.entities, new.relations) == (old.entities, old.relations)
        assert [each.attributes for each in new.entities] == [e.attributes for e in old.entities]
        assert scores(new) == pytest.approx(scores(old), abs=1e-3)


def scores(document):
    own = [each.score for each in (*document.entities, *document.relations)]
    return own + [each.evidence["status"]["score"] for each in document.entities]
