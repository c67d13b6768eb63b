import io
import json
import os
import queue
import re
import subprocess
import sys
import threading
from itertools import count

import pytest
from support import ROOT, random_model, read_json

from spanwise import Document, Span, Tagger
from spanwise.cli.main import main
from spanwise.files import write_json
from spanwise.formats import WRITABLE_FORMATS, read_corpus
from spanwise.inference.model import Model
from spanwise.jobs.arrivals import Arrivals
from spanwise.jobs.coloured_text import marked_text
from spanwise.store.model_folder import ModelFolder

TEXTS = ["患者左膝疼痛三天", "无咳嗽，复查CT", "口服阿司匹林100mg每日"]
PATIENCE = 120  # Seconds. Only a failing test waits this long.


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = ModelFolder.open(random_model(tmp_path_factory.mktemp("tag") / "model"))
    curves = {"": [[0.0, 0.5], [0.3, 0.9]], "BODY": [[0.0, 0.5]]}
    manifest = {
        **read_json(folder.path / "spanwise.json"),
        "calibration": {"precision_curves": curves},
    }
    write_json(folder.path / "spanwise.json", manifest)
    return folder.path


@pytest.fixture(scope="module")
def tagger(model):
    return Tagger.load(model)


@pytest.fixture
def tag(model, tagger, capsys, monkeypatch):
    """Runs the command on a model loaded once, and gives its exit code, output and errors."""
    monkeypatch.setattr(Model, "load", lambda *arguments: tagger.model)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def tag(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main(["tag", str(model), *map(str, arguments)])
        return (stop.value.code, *capsys.readouterr())

    return tag


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "in" / "notes.txt", "".join(f"{text}\n" for text in TEXTS))


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def records(out):
    return [json.loads(line) for line in out.split("\n") if line]


def entities(out):
    return [entity for record in records(out) for entity in record["entities"]]


def test_a_file_gives_the_taggers_records(tag, tagger, notes):
    code, out, err = tag(notes)
    assert (code, err) == (0, "")
    assert records(out) == [document.to_record() for document in tagger.tag(TEXTS)]
    assert entities(out)


def test_every_line_of_standard_input_gives_a_record_in_order(tag):
    lines = ["头晕", "", "\u3000", "头晕"]
    code, out, _ = tag(stdin="\r\n".join(lines).encode())
    assert code == 0
    assert [(each["id"], each["text"]) for each in records(out)] == list(zip("0123", lines))


def test_empty_standard_input_gives_nothing(tag):
    assert tag() == (0, "", "")


def test_an_empty_file_is_an_error_alone_and_a_warning_among_others(tag, notes):
    empty = write(notes.with_name("empty.txt"), "")
    for others, expected in (([], (2, 0)), ([notes], (0, 3))):
        code, out, err = tag(empty, *others, "--to", "doccano")
        assert (code, len(records(out))) == expected and "empty.txt: there are no records" in err


def test_ids_meta_and_tokens_are_carried_and_old_entities_are_not(tag):
    old = {"start": 0, "end": 2, "type": "OLD"}
    record = {"id": "n7", "text": "左膝疼痛", "tokens": [[0, 2], [2, 4]], "meta": {"bed": 3}}
    _, out, _ = tag(stdin=json.dumps({**record, "entities": [old]}).encode())
    (tagged,) = records(out)
    assert {key: tagged[key] for key in record} == record
    assert "OLD" not in out


def test_a_folder_of_text_gives_a_record_per_file(tag, tmp_path):
    write(tmp_path / "in" / "a.txt", "头晕\n咳嗽")
    write(tmp_path / "in" / "b.txt", "")
    found = records(tag(tmp_path / "in")[1])
    assert [(each["id"], each["text"]) for each in found] == [("a", "头晕\n咳嗽"), ("b", "")]


def test_records_of_several_paths_name_their_source(tag, notes):
    _, out, _ = tag(notes, "-", stdin="头晕\n".encode())
    assert [each["meta"]["source"] for each in records(out)] == [str(notes)] * 3 + ["-"]


def test_reading_flags_apply_and_guesses_are_reported(tag, tmp_path):
    table = write(tmp_path / "t.csv", "编号,内容\n甲,患者左膝疼痛三天\n", "gb18030")
    code, out, err = tag(table, "--text_column=内容", "--id_column=编号")
    assert (code, records(out)[0]["id"], records(out)[0]["text"]) == (0, "甲", TEXTS[0])
    assert "GB18030" in err


@pytest.mark.parametrize(
    "target", [name for name in WRITABLE_FORMATS if name not in ("csv", "omop", "graphml", "sheet")]
)
def test_each_format_reads_back_with_the_same_entities(tag, tagger, notes, tmp_path, target):
    assert tag(notes, "--to", target, "--output", tmp_path / "out")[:2] == (0, "")
    written = read_corpus(tmp_path / "out").documents
    assert [each.entities for each in written] == [each.entities for each in tagger.tag(TEXTS)]


def test_csv_has_a_row_for_each_entity(tag, notes):
    assert len(tag(notes, "--to=csv")[1].splitlines()) == 1 + len(entities(tag(notes)[1]))


def test_tags_are_spelled_as_the_flags_or_the_input_or_the_model_do(tag, notes, tmp_path):
    def all_match(pattern, *arguments):
        tags = {line.split()[1] for line in tag(*arguments)[1].split("\n") if line} - {"O"}
        return tags and all(re.fullmatch(pattern, each) for each in tags)

    bioes = write(tmp_path / "gold.conll", "左 B-BODY\n膝 E-BODY\n疼 O\n痛 S-SIGNS\n")
    assert all_match(r"\w+-[BI]", notes, "--to=columns")
    assert all_match(r"[BIES]-\w+", bioes, "--to=columns")
    assert all_match(r"I-\w+", notes, "--to=columns", "--scheme=io", "--tag_position=prefix")


def test_min_score_keeps_exactly_the_entities_that_reach_it(tag, notes):
    everything = entities(tag(notes)[1])
    middle = sorted(entity["score"] for entity in everything)[len(everything) // 2]
    kept = entities(tag(notes, "--min_score", middle)[1])
    assert kept == [entity for entity in everything if entity["score"] >= middle] != everything


def test_min_precision_names_the_types_that_never_reached_it(tag, notes):
    everything = entities(tag(notes)[1])
    code, out, err = tag(notes, "--min_precision=0.8")
    assert code == 0 and re.match("warning: .* for BODY, so", err)
    assert entities(out) == [e for e in everything if e["type"] != "BODY" and e["score"] >= 0.3]
    assert tag(notes, "--min_precision=0.5")[2] == ""


def test_text_is_coloured_only_on_request_and_passes_no_escape(tag, monkeypatch):
    hostile = "左膝\x1b]0;title\x07疼\x9b2J痛\u202e\n".encode()
    plain = tag("--to=text", stdin=hostile)[1]
    assert plain[:-1].isprintable()
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = tag("--to=text", stdin=hostile)[1]
    assert coloured != plain == re.sub(r"\x1b\[\d+m", "", coloured)


def test_marked_text_keeps_layout_and_markup_as_they_are():
    text = "[red]左膝\u3000痛\r\n👩\u200d⚕\t\r"
    document = Document(text, (Span(5, 7, "BODY", score=0.987),))
    assert marked_text(document, {}) == "[red][左膝 BODY 0.99]\u3000痛\n👩\u200d⚕\t\\r"


def test_marked_text_shows_facts_and_nesting_without_colour():
    attributes = {"status": "negated", "subject": "other", "time": "current", "side": "\x1b"}
    evidence = {"status": {"cue": "无"}, "subject": 0.9, "side": ["左"]}
    outer = Span(1, 5, "SIGN", attributes=attributes, evidence=evidence)
    nested = Document("无左膝疼痛", (Span(1, 3, "BODY"), outer))
    plain = "无[[左膝 BODY]疼痛 SIGN ✗negated(无) subject=other side=\\x1b]"
    assert marked_text(nested, {}) == plain
    assert re.sub(r"\x1b\[\d+m", "", marked_text(nested, {"SIGN": "red", "BODY": "blue"})) == plain
    crossing = Document("abcd", (Span(0, 2, "X"), Span(1, 3, "Y"), Span(3, 4, "Z")))
    assert marked_text(crossing, {}) == "[¹a[²b X]¹c Y]²[d Z]"


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["in/notes.txt", "missing.txt"], "missing.txt: no such file"),
        (["in/notes.txt", "--output=in/notes.txt"], "overwrite the input"),
        (["in", "--output=in/tagged.jsonl"], "overwrite the input"),
        (["in/notes.txt", "--to=brat", "--output=in"], "overwrite the input"),
        (["in", "--to=paired"], "--output"),
        (["in", "--scheme=bioes"], "has no tags"),
        (["in", "--min_score=1.5"], "--min_score"),
        (["in", "--min_score=nan"], "min_score"),
    ],
)
def test_wrong_arguments_stop_before_any_output(tag, notes, monkeypatch, arguments, cause):
    monkeypatch.chdir(notes.parents[1])
    code, out, err = tag(*arguments)
    assert (code, out) == (2, "") and cause in err
    assert os.listdir("in") == ["notes.txt"]


def test_a_bad_line_in_a_pipe_is_named_and_leaves_no_output_file(tag, tmp_path):
    lines = b'{"text": "a"}\n{"text": "b"}\n{"text": \n'
    code, _, err = tag("--output", tmp_path / "out.jsonl", stdin=lines)
    assert code == 2 and "<stdin>:3" in err
    assert os.listdir(tmp_path) == []


def test_an_endless_pipe_is_read_only_a_little_ahead():
    numbers = count()
    groups = iter(Arrivals(Document("字" * 1000, id=str(number)) for number in numbers))
    ids = [int(document.id) for _ in range(20) for document in next(groups)]
    assert ids == list(range(len(ids)))
    assert next(numbers) <= len(ids) + 51


def test_a_slow_pipe_is_answered_line_by_line_and_a_closed_one_ends_quietly(model):
    command = [sys.executable, "-m", "spanwise", "tag", str(model)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes) as process:
        try:
            answers = queue.Queue()
            for text in TEXTS:
                threading.Thread(target=lambda: answers.put(process.stdout.readline())).start()
                process.stdin.write(f"{text}\n".encode())
                assert json.loads(answers.get(timeout=PATIENCE))["text"] == text
            process.stdout.close()
            process.stdin.write(b"nobody reads this answer\n")
            assert process.wait(PATIENCE) == 141
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
