"""A file that the page uploads gives what the commands would, and leaves nothing behind."""

import base64
import gzip
import io
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from serving import PATIENCE, GatedTag, running
from support import ROOT

from spanwise import Tagger
from spanwise.cli.main import main
from spanwise.server import uploads
from spanwise.server.batching import Batcher

NOTES = ROOT / "examples/notes.csv"
STEPS = [f"terms:{ROOT / 'examples/terms.tsv'}", "--then", "rules:status"]
SECRET = "ZhangSan"


@pytest.fixture(scope="module")
def client():
    limits = {"max_file_bytes": 50_000, "max_file_texts": 10, "max_file_characters": 500}
    with running(tagger=Tagger.load(STEPS[0], then=STEPS[2:]), **limits) as client:
        yield client


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert not stop.value.code


def content(reply):
    return base64.b64decode(reply.json()["content"])


def cells(workbook):
    return {
        sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(workbook))
    }


def as_workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "to, by", [("jsonl", ""), ("csv", ""), ("csv", "patient"), ("xlsx", "patient")]
)
def test_the_result_is_the_commands(client, tmp_path, to, by):
    tagged, table = tmp_path / "tagged", tmp_path / f"table.{to}"
    command("tag", *STEPS, NOTES, "--to", "jsonl" if by else to, "--output", tagged)
    if by:
        command("table", tagged, "--by", by, "--output", table)
    read = cells if to == "xlsx" else bytes
    reply = client.upload(NOTES.read_bytes(), suffix=".csv", to=to, by=by)
    assert read(content(reply)) == read((table if by else tagged).read_bytes())


def test_a_table_is_read_alike_however_it_was_saved(client):
    text = NOTES.read_text("utf-8")
    saved = [
        (".CSV", text.replace(",", ";").replace("\n", "\r\n").encode("gb18030")),
        (".txt", text.replace(",", "\t").encode("utf-16")),
        (".xlsx", as_workbook([["病历"], [], *(line.split(",") for line in text.split())])),
    ]
    clean = content(client.upload(text.encode(), suffix=".csv"))
    assert [content(client.upload(each, suffix=suffix)) for suffix, each in saved] == [clean] * 3
    found = client.upload(saved[2][1], "read", suffix=".xlsx").json()
    assert (found["notes"], found["keys"], found["first"][:2]) == (4, ["patient"], "患者")
    assert "upload.xlsx:1: a line above the data was skipped" in found["warnings"][0]


REFUSED = {
    "50,000 bytes": (b"ZhangSan" * 7000, {}, 413),
    "10 notes": (b"ZhangSan is well.\n" * 11, {}, 413),
    "500 characters": (b"ZhangSan is well. " * 30, {}, 413),
    "no records": (b"", {}, 422),
    "gzip": (gzip.compress(b"ZhangSan"), {}, 422),
    "a PDF": (b"%PDF-1.7 ZhangSan", {}, 422),
    "upload.jsonl:2: broken JSON": (
        b'{"text": "a"}\n{"text": "ZhangSan',
        {"suffix": ".jsonl"},
        422,
    ),
    "one of: id, patient": (NOTES.read_bytes(), {"suffix": ".csv", "to": "csv", "by": "bed"}, 422),
    "`to` is": (b"ZhangSan", {"to": "xlsx"}, 422),
    "a folder of files": (b"ZhangSan", {"format": "brat"}, 422),
    "encoding": (b"ZhangSan", {"encoding": "none"}, 422),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_gets_its_cause(client, cause):
    file, query, status = REFUSED[cause]
    reply = client.upload(file, **query)
    error = reply.json()["error"]
    assert reply.status == status and cause in error and SECRET not in error


def test_nothing_is_logged_or_left_on_disk(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    entity = {"start": 0, "end": 8, "type": "NAME", "attributes": {"status": SECRET}}
    record = {"text": SECRET, "entities": [entity]}
    with running(tagger=Tagger.load("rules:status")) as client:
        whole, too_long = (
            client.upload(json.dumps({**record, "id": name}), to="xlsx", by="id")
            for name in ("7", "7" * 40_000)
        )
        assert "has no known meaning" in whole.json()["warnings"][0]
        assert "characters that Excel holds" in too_long.json()["error"]
        assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")
        monkeypatch.setattr(uploads, "stream_corpus", lambda file, _: int(file.read()))
        assert client.upload(SECRET).status == 500
    log = capfd.readouterr().err
    assert "ValueError" in log and SECRET not in log


def test_files_need_the_token_and_a_free_place_and_can_be_turned_off():
    gate, token = GatedTag(), {"Authorization": "Bearer s3cret"}
    with running(Batcher(gate), "s3cret", max_files=1) as client, ThreadPoolExecutor(1) as pool:
        assert {client.upload(b"a", route).status for route in ("read", "tag")} == {401}
        assert client.send("GET", "/file/progress").status == 401
        held = pool.submit(client.upload, b"HOLD on", headers=token)
        assert gate.holding.wait(PATIENCE)
        refused = client.upload(b"a", headers=token)
        gate.let_go.set()
        statuses = refused.status, held.result().status, client.upload(b"a", headers=token).status
    assert statuses == (429, 200, 200)
    with running(max_files=0) as client:
        assert client.upload(b"a").status == 404
