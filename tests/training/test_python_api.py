"""The library, as a notebook uses it."""

import json
import sys
import types

import pandas as pd
import pytest
from support import DATA, ROOT, assert_same_run, only_in, read_json

import spanwise
from spanwise import Document, InputError, Relation, Span, Tagger
from spanwise.training import process


def test_documents_train_as_their_files_do_many_times_over(
    trained, toy_flags, toy_data, tmp_path, capsys, monkeypatch
):
    (tmp_path / "modeling.py").write_text("raise SystemExit('not the recipe')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "modeling", types.ModuleType("modeling"))
    train, dev = spanwise.read(toy_data / "train"), spanwise.read(str(toy_data / "dev"))
    flags = {**toy_flags, "data_dir": None}

    with pytest.raises(InputError, match="learnig_rate"):
        spanwise.train("run", train=train, learnig_rate=1, **flags)
    run = spanwise.train("run", train=train, dev=toy_data / "dev", test=dev, **flags)
    assert "Epoch 3, step" in capsys.readouterr().err
    assert_same_run(run.path, trained[0])
    scores = spanwise.score(dev, Tagger.load(run.model).tag(dev))
    assert scores.f1 == run.dev_scores["f1"] == read_json(run.path / "predict/results.json")["f1"]


@only_in("tf2")
def test_an_error_in_the_data_keeps_its_file_and_line(toy_data, tmp_path):
    (tmp_path / "labels.txt").write_text("O\nBODY-B\n")
    train = spanwise.read(toy_data / "train")
    with pytest.raises(InputError, match="unknown tag") as caught:
        spanwise.train(tmp_path / "run", "student", train, label_file=tmp_path / "labels.txt")
    assert caught.value.path.endswith("token_data.txt") and caught.value.line
    with pytest.raises(InputError, match="no such flag file.*student"):
        spanwise.train(tmp_path / "run", "studnet", train)


@only_in("tf1")
def test_an_interrupted_call_saves_before_it_raises(toy_flags, tmp_path, monkeypatch):
    def interrupt_at_first_step(line, **options):
        if "step 1/" in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(process, "print", interrupt_at_first_step, raising=False)
    with pytest.raises(KeyboardInterrupt):
        spanwise.train(tmp_path, **{**toy_flags, "num_train_epochs": 1000})
    assert list(tmp_path.glob("checkpoints/step-*"))


def test_a_frame_has_a_row_for_each_entity():
    drug = Span(1, 3, "DRUG", score=0.5, attributes={"status": "negated"}, codes=("A", "B"))
    documents = [
        Document("无药物=痛", [drug, Span(3, 5, "SIGN")], "007", meta={"ward": 3}),
        Document(""),
    ]
    frame = spanwise.to_frame(documents)
    assert frame[["id", "text", "meta.ward"]].values.tolist() == [
        ["007", "药物", 3],
        ["007", "=痛", 3],
    ]
    assert frame["score"].isna().tolist() == [False, True]
    assert "negated" in frame.iloc[0].tolist()
    empty = spanwise.to_frame([])
    assert (len(empty), list(empty)[:6]) == (0, ["id", "start", "end", "type", "text", "score"])


def test_what_is_written_is_read_back(tmp_path):
    drug, dose = Span(0, 2, "DRUG", codes=("C08",)), Span(2, 5, "AMOUNT")
    meta = {"day": pd.Timestamp("2024-03-01"), "bed": pd.Series([7])[0]}
    note = Document("药物3mg", [drug, dose], "n", meta=meta, relations=[Relation(dose, drug, "of")])
    spanwise.write([note], tmp_path / "notes.jsonl")
    [record] = [each.to_record() for each in spanwise.read(tmp_path / "notes.jsonl")]
    assert {**record, "meta": meta} == note.to_record()
    assert (record["meta"]["day"][:10], record["meta"]["bed"]) == ("2024-03-01", 7)
    assert spanwise.score(tmp_path / "notes.jsonl", [note]).f1 == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: spanwise.read(folder / "absent.jsonl"), "no such file"),
        (lambda folder: spanwise.write([], folder / "notes.pdf"), "which format"),
        (lambda folder: spanwise.write(["text"], folder / "notes.jsonl"), "found a str"),
        (lambda folder: spanwise.train(folder, train=["text"]), "found a str"),
        (lambda folder: spanwise.score([Document("a")], [Document("b"), Document("c")]), "record"),
    ],
)
def test_bad_input_is_an_input_error(tmp_path, call, message):
    with pytest.raises(InputError, match=message):
        call(tmp_path)
    assert not list(tmp_path.iterdir())


@only_in("tf2")
def test_the_example_notebook_runs(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    (tmp_path / "examples").mkdir()
    (tmp_path / "data").symlink_to(DATA)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/notes_to_frame.ipynb", as_version=4)
    place = {"metadata": {"path": str(tmp_path / "examples")}}
    nbclient.NotebookClient(notebook, timeout=400, resources=place).execute()
    outputs = [json.dumps(cell.get("outputs"), ensure_ascii=False) for cell in notebook.cells]
    assert "<mark" in outputs[1] and "Best dev F1" in outputs[3]
    assert "<table" in outputs[-1] and "高血压" in outputs[-1]
    assert len(spanwise.read(tmp_path / "output/notebook.jsonl")) == 3


def test_a_column_may_be_given_as_a_number(tmp_path):
    (tmp_path / "notes.csv").write_text("7,a rash\n8,a cough\n")
    notes = spanwise.read(tmp_path / "notes.csv", id_column=1, text_column=2)
    assert [(each.id, each.text) for each in notes] == [("7", "a rash"), ("8", "a cough")]
