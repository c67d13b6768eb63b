"""Model folders as each environment and format version wrote them. Never rewrite these fixtures."""

import zipfile
from pathlib import Path

import pytest
from support import read_records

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
