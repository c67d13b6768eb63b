"""Stretches that are neither an entity nor known to be none."""

import json

import pytest
from support import run_command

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


def test_score_and_compare_leave_out_what_is_predicted_there(tmp_path):
    gold, found = tmp_path / "gold.jsonl", tmp_path / "found.jsonl"
    spans = [*NOTE.entities, Span(4, 5, "SITE"), Span(4, 6, "SITE")]  # The last runs out of it.
    spanwise.write([NOTE], gold)
    spanwise.write([Document(NOTE.text, tuple(spans), "a")], found)
    scores = json.loads(run_command("score", gold, found, "--json").out)
    assert (scores["precision"], scores["recall"], scores["unlabelled"]) == (0.5, 1, 1)
    assert "unknown stretches, left out: 1." in run_command("score", gold, found).out
    assert "66.67" in run_command("compare", found, "--gold", gold).out
