"""Stretches that are neither an entity nor known to be none."""

import json

import pytest

import spanwise
from spanwise import Document, InputError, Span
from spanwise.formats import write_corpus

NOTE = Document("肝转移，肝大", (Span(0, 1, "SITE"),), "a", unknown=((4, 5),))


def read(tmp_path, **fields):
    path = tmp_path / "notes.jsonl"
    path.write_text(json.dumps({"text": "肝大", "entities": [], **fields}), encoding="utf-8")
    return list(spanwise.read(path))


def test_json_lines_keep_them(tmp_path):
    write_corpus([NOTE], tmp_path / "notes.jsonl", "jsonl")
    assert list(spanwise.read(tmp_path / "notes.jsonl")) == [NOTE]
    assert Document.from_record(NOTE.to_record()) == NOTE


def test_another_format_says_that_it_lost_them(tmp_path):
    losses = write_corpus([NOTE], tmp_path / "notes.tsv", "columns")
    assert "lost_unknown" in [each.kind for each in losses]


@pytest.mark.parametrize("stretches", [[[1, 3]], [[1, 1]], [[-1, 1]], [[0]], [[0, 1], 2]])
def test_wrong_offsets_are_refused(tmp_path, stretches):
    with pytest.raises(InputError, match="unknown stretch"):
        read(tmp_path, unknown=stretches)


def test_a_users_own_field_of_that_name_is_meta(tmp_path):
    assert read(tmp_path, unknown=["age"])[0].meta == {"unknown": ["age"]}
