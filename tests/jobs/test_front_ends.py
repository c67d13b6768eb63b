"""The command, Python and the server run the same jobs. tests/packaging adds Spark."""

import front_ends
import pytest
from serving import running, table_tagger
from support import run_command

import spanwise
from spanwise import InputError, Tagger
from spanwise.text.scripts import is_foreign, scripts_read


@pytest.fixture
def steps(tmp_path, monkeypatch):
    model = table_tagger().model
    monkeypatch.setattr("spanwise.inference.chain.load_model", lambda *_: model)
    monkeypatch.setattr("spanwise.inference.chain.Chain.files", lambda _: [])
    return front_ends.steps_of(front_ends.prepare(tmp_path), "model")


def test_each_gives_the_same_records_and_diagnostics(steps, tmp_path):
    expected = front_ends.outcome(front_ends.by_command, run_command, steps, tmp_path)
    assert [kind for kind, *_ in expected["diagnostics"]] == front_ends.KINDS
    assert [row[:2] for row in expected["rows"][1:]] == [list(n[:2]) for n in front_ends.NOTES]
    assert front_ends.outcome(front_ends.by_python, steps, tmp_path) == expected
    assert front_ends.outcome(front_ends.by_server, running, steps) == expected


def test_each_names_its_own_controls(steps, tmp_path, capsys):
    tagged = spanwise.tag(steps[0], tmp_path / "notes.jsonl", tmp_path / "tagged.jsonl")
    assert (tagged.value, tagged.diagnostics) == ([], [])
    command = run_command("table", tmp_path / "tagged.jsonl", "--by=id", "--min_count=9")
    assert "Lower --min_count." in command.err
    written = spanwise.write_table(tmp_path / "tagged.jsonl", "id", tmp_path / "t.csv", min_count=9)
    assert [path.name for path in written.value] == ["t.csv", "t.mentions.csv"]
    assert dict(written.diagnostics[-1].arguments) == {"rows": 9}
    assert "Lower `min_count`." in capsys.readouterr().err
    with pytest.raises(InputError, match="Give `by` one of"):
        spanwise.to_table(tmp_path / "tagged.jsonl", "ward")
    with pytest.raises(InputError, match="Give `format` one of"):
        spanwise.write([], tmp_path / "nameless")


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("/table", {"records": front_ends.GOLD}, 422),
        ("/table", {"records": front_ends.GOLD, "by": "ward"}, 422),
        ("/table", {"records": front_ends.GOLD, "by": "id", "values": "some"}, 422),
        ("/table", {"records": front_ends.GOLD * 2, "by": "id"}, 413),
        ("/score", {"gold": front_ends.GOLD, "predicted": front_ends.GOLD[:1]}, 422),
        ("/score", {"gold": front_ends.GOLD, "predicted": front_ends.GOLD * 2}, 413),
    ],
)
def test_the_server_refuses_a_wrong_job_without_quoting_it(route, body, status):
    with running(max_texts=5) as client:
        reply = client.send("POST", route, front_ends.json.dumps(body))
    assert (reply.status, list(reply.json())) == (status, ["error"])
    assert "高血压" not in reply.json()["error"]


@pytest.mark.parametrize(
    ("header", "key"),
    [("患者姓名,患者性别,病历", "id"), ("patient_name,住院号,病历", "住院号")],
)
def test_the_page_never_offers_a_name_or_a_sex_as_the_patient(header, key):
    content = f"{header}\n张某,1001,左膝痛三天\n张某,1002,左膝痛五天\n".encode()
    with running() as client:
        assert client.upload(content, "read", suffix=".csv", text_column="病历").json()["by"] == key


@pytest.mark.parametrize(
    ("text", "by_chinese", "by_english"),
    [
        ("The patient has chest pain.", True, False),
        ("PATIENT DENIES CHEST PAIN.", True, False),
        ("患者诉胸痛三天。", False, True),
        ("У пациента боль в груди", True, True),
        ("予 aspirin 及 clopidogrel 口服", False, False),
        ("WBC 5.6, ALT 30 U/L", False, False),
        ("", False, False),
    ],
)
def test_a_note_is_foreign_by_most_of_its_words(text, by_chinese, by_english):
    pieces = ["[unused1]", "的", "痛", "pain", "##ing", "▁the"]
    assert is_foreign(text, scripts_read(pieces, "char")) == by_chinese
    assert is_foreign(text, scripts_read(pieces, "word")) == by_english


def test_every_call_reports_the_text_that_its_model_cannot_read():
    tagger, said = table_tagger(), []
    with spanwise.listening(said.append):
        tagger.tag(["左膝痛"])
        for _ in range(2):
            tagger.tag(["左膝痛", "left knee pain", "right knee pain"])
    assert [(each.kind, each.count) for each in said] == [("unreadable_text", 2)] * 2
    assert "knee" not in str(said[0])


@pytest.mark.parametrize("encoding", ["big5", "cp1251"])
def test_the_encoding_reaches_every_list(tmp_path, encoding):
    word = "頭痛" if encoding == "big5" else "боль"
    for name, content in (("t.tsv", f"{word}\tSIGN"), ("c.csv", f"code,name\nR51,{word}")):
        (tmp_path / name).write_bytes(content.encode(encoding))
    (tmp_path / "n.txt").write_bytes(word.encode(encoding))
    first, then = f"terms:{tmp_path}/t.tsv", f"codes:{tmp_path}/c.csv"
    [note] = Tagger.load(first, then=then, encoding=encoding).tag([word])
    assert note.entities[0].codes == ("R51",)
    result = run_command("tag", first, tmp_path / "n.txt", "--then", then, "--encoding", encoding)
    assert '"codes": ["R51"]' in result.out


def test_the_server_knows_positions_as_the_command_does():
    first, later = {"id": "0", "text": "痛", "entities": []}, {"id": "7", "text": "痛"}
    with running() as client:
        for record in (first, {**later, "id_is_position": True}):
            body = front_ends.json.dumps({"records": [record] * 2, "by": "id"})
            error = client.send("POST", "/table", body).json()["error"]
            assert "positions repeat" in error and "Give `by` " in error
