"""`spanwise merge`."""

import pytest
from support import run_command, write_paired

import spanwise
from spanwise import Document, Span


def record(name, *types, text=None, meta=(), **facts):
    spans = tuple(Span(at, at + 1, each, **facts) for at, each in enumerate(types))
    return Document(text or f"头痛咳嗽{name}", spans, name, meta=dict(meta))


@pytest.fixture
def save(tmp_path):
    def save(name, *documents):
        spanwise.write(documents, tmp_path / name)
        return tmp_path / name

    return save


def merged(tmp_path, *paths, output="out.jsonl"):
    result = run_command("merge", *paths, "--output", tmp_path / output)
    assert result.code == 0, result.err
    return result


def test_the_later_record_wins_in_place_and_changes_are_told(tmp_path, save):
    base = [record("a", "X", "X", meta={"patient": "1"}), record("b", "X"), record("c", "X")]
    fixes = [record("d", "X"), record("c", "X"), record("b", "Z"), record("a", "Y")]
    last = record("b", "Z", "X", attributes={"s": "no"})
    paths = save("base.jsonl", *base), save("fixes.jsonl", *fixes), save("last.jsonl", last)
    result = merged(tmp_path, *paths)
    wanted = [record("a", "Y", meta={"patient": "1"}), last, base[2], fixes[0]]
    written = spanwise.read(tmp_path / "out.jsonl")
    assert [each.to_record() for each in written] == [each.to_record() for each in wanted]
    for said in (
        "2 records changed, 1 added, 1 unchanged",
        "2 changed, 1 removed",
        "Changed: b, a",
    ):
        assert said in result.out
    assert "Attributes in the changed records: 2 added" in result.out
    assert (result.err, "头痛" in result.out) == ("", False)


@pytest.mark.parametrize(
    ("fix", "said"),
    [
        (record("a", "X", text="别的"), "replace another text"),
        (record("a"), "lose all their entities"),
        (record("b", "X", text="头痛咳嗽a"), "has another id"),
    ],
)
def test_a_doubtful_record_gets_a_warning(tmp_path, save, fix, said):
    err = merged(tmp_path, save("base.jsonl", record("a", "X")), save("fix.jsonl", fix)).err
    assert said in err and "fix.jsonl:1" in err


def test_records_with_no_ids_never_replace_another_text(tmp_path):
    write_paired(tmp_path / "old", [("头 痛", "B-X I-X"), ("咳 嗽", "B-X I-X")])
    write_paired(tmp_path / "new", [("咳 嗽", "B-Y I-Y"), ("发 热", "B-X I-X")])
    merged(tmp_path, tmp_path / "old", tmp_path / "new")
    written = spanwise.read(tmp_path / "out.jsonl")
    assert [(each.id, each.text, each.entities[0].type) for each in written] == [
        ("0", "头痛", "X"),
        ("1", "咳嗽", "Y"),
        ("new-1", "发热", "X"),
    ]


def test_crossing_into_train_is_warned_of_and_a_folder_keeps_its_sets(tmp_path, save):
    train, dev = (
        save("data/train.jsonl", record("a", "X")),
        save("data/dev.jsonl", record("d", "X")),
    )
    save("data/test.jsonl", record("t", "X"))
    fixes = save("fixes.jsonl", record("d", "Y", text="改过"), record("n", "Y", text="头痛咳嗽t"))
    err = merged(tmp_path, train, fixes).err
    assert "dev.jsonl into train: 1" in err and "test.jsonl into train: 1" in err
    assert "into train" in merged(tmp_path, train, dev).err
    assert "into train" in merged(tmp_path, dev, output="train.jsonl").err
    clash = save("clash.jsonl", record("a", "X", text="头痛咳嗽d"))
    assert "into train" in merged(tmp_path, train, clash).err
    assert "into train" not in merged(tmp_path, dev, fixes).err

    err = merged(tmp_path, train.parent, fixes, output="next").err
    assert "from test into train" in err and "from dev" not in err
    sets = [spanwise.read(tmp_path / "next" / f"{name}.jsonl") for name in ("train", "dev")]
    assert [[(d.id, d.entities[0].type) for d in each] for each in sets] == [
        [("a", "X"), ("n", "Y")],
        [("d", "Y")],
    ]


def test_what_would_lose_labels_is_refused(tmp_path, save):
    base = save("base.jsonl", record("a", "X"), record("a", "X", text="其他"))
    before, output = base.read_bytes(), tmp_path / "out.jsonl"
    (tmp_path / "plain.txt").write_text("头痛", encoding="utf-8")
    cases = {
        "overwrite an input": (save("b.jsonl", record("b", "X")), base),
        "no labels": (tmp_path / "plain.txt", output),
        "2 records have the id": (save("a.jsonl", record("a", "X", text="第三")), output),
    }
    for cause, (later, path) in cases.items():
        result = run_command("merge", base, later, "--output", path)
        assert (result.code, cause in result.err) == (2, True), result.err
    assert (base.read_bytes(), output.exists()) == (before, False)
