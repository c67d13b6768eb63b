"""The file: nothing is lost or overwritten, and only what a person checked is gold."""

import errno
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPException

import pytest
from desk import User, entity, gold, mentions, notes, opened, terms, write_notes
from support import ROOT, read_records, run_command

import spanwise
from spanwise.corpus import hold_out

_WITHOUT_TENSORFLOW = (
    "import sys; sys.modules['tensorflow'] = None; from spanwise.cli.main import main; main()"
)


@contextmanager
def started(folder):
    file = folder / "labels.jsonl"
    arguments = ["label", folder / "notes.jsonl", terms(folder), "--output", file, "--port=0"]
    command = [sys.executable, "-c", _WITHOUT_TENSORFLOW, *map(str, arguments)]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            line = process.stderr.readline()
            port, token = re.search(r"http://127\.0\.0\.1:(\d+)/#token=([\w-]{32}) ", line).groups()
            yield process, User(int(port), token, file)
        finally:
            process.kill()


def refusal(folder, notes="notes.jsonl", output="labels.jsonl"):
    result = run_command("label", folder / notes, "--output", folder / output, "--port=0")
    assert result.code == 2
    return result.err


def test_the_command_needs_no_tensorflow_and_a_kill_loses_nothing_that_was_saved(tmp_path):
    write_notes(tmp_path, notes(400))
    with started(tmp_path) as (process, first):
        confirmed = first.check(12)
        assert first.ask("state")["training"]["install"] == 'pip install "spanwise[tf2]"'
        assert "pip install" in first.send("retrain", {}).json()["error"]
        assert "another process is writing" in refusal(tmp_path)
        threading.Timer(0.05, process.kill).start()
        with suppress(OSError, HTTPException):
            while len(confirmed) < 400:
                confirmed += first.check(1)
    with started(tmp_path) as (process, second):
        assert second.headers != first.headers
        assert all(second.note(each["key"])["status"] == "checked" for each in confirmed)
        assert second.check(1)[0]["status"] == "new"
        process.terminate()
        assert process.stderr.read() == f"Stopped. The labels are in {second.file}.\n"
        assert process.wait() == 0
    assert all(len(each.entities) == 3 for each in spanwise.read(second.file))
    assert second.file.stat().st_mode & 0o777 == 0o600


def test_the_same_command_goes_on_with_the_open_note(tmp_path):
    with opened(tmp_path, terms(tmp_path), "rules:status") as user:
        user.check(2)
        user.ask("types", {"type": "未用"})
        note = user.next()
        own = [*note["entities"], entity(note["text"], "痛", "SIGNS")]
        left = user.save(note, "open", entities=own)
    with opened(tmp_path, terms(tmp_path), "rules:status") as user:
        assert user.next() == left
        assert mentions(left) == ["左膝 BODY?", "痛 SIGNS", "咳嗽 DISEASE?"]
        state = user.ask("state")
        assert (state["counts"]["checked"], state["types"][-1]) == (2, "未用")
        assert [row["status"] for row in user.ask("notes")["notes"]] == ["open", *["checked"] * 2]


def test_a_full_disk_is_told_and_leaves_the_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with opened(tmp_path, terms(tmp_path)) as user:
        user.check(1)
        before, note = user.file.read_bytes(), user.next()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            reply = user.try_to_save(note)
        assert reply.status == 507 and "No space left" in reply.json()["error"]
        assert (user.file.read_bytes(), user.note(note["key"])) == (before, note)
        user.save(note)
    assert len(user.saved()) == 2


def test_a_second_tab_overwrites_nothing_and_a_repeated_save_is_no_conflict(tmp_path):
    with opened(tmp_path, terms(tmp_path)) as user:
        note = user.next()
        theirs = user.save(note, entities=gold(note["text"]))
        assert user.save(note, entities=gold(note["text"])) == theirs
        reply = user.try_to_save(note, entities=[])
        assert (reply.status, reply.json()["note"]) == (409, theirs)
        assert len(user.saved()[note["id"]]["entities"]) == 3


def test_another_programs_change_is_not_overwritten_and_is_read_at_the_next_start(tmp_path):
    with opened(tmp_path) as user:
        [note] = user.check(1)
        edited = user.file.read_bytes().replace(b"BODY", b"SITE").replace(b"\n", b"\r\n\r\n")
        user.file.write_bytes(b"\xef\xbb\xbf" + edited)
        assert user.try_to_save(user.next()).json()["kind"] == "file_changed"
    with opened(tmp_path) as user:
        user.check(1)
        assert mentions(user.note(note["key"]))[0] == "左膝 SITE"


def test_a_torn_or_foreign_file_is_refused_and_left_alone(tmp_path):
    with opened(tmp_path) as user:
        user.check(2)
    whole = user.file.read_bytes()
    for content, words in {
        whole[:-30]: ":2: `spanwise label` did not write this line",
        whole * 2: ":3: an earlier line has the same note",
        b'{"id": "1", "text": "mine", "entities": []}\n': "give it as NOTES",
    }.items():
        user.file.write_bytes(content)
        assert words in refusal(tmp_path) and user.file.read_bytes() == content
    user.file.write_bytes(whole)
    (tmp_path / "others.txt").write_text("another note")
    assert "holds the labels of other notes" in refusal(tmp_path, "others.txt")
    assert "would overwrite the input" in refusal(tmp_path, output="notes.jsonl")
    assert "End its name in .jsonl" in refusal(tmp_path, output="labels.csv")


def test_labels_stay_when_their_note_leaves_the_input(tmp_path, capsys):
    with opened(tmp_path) as user:
        gone = user.check(2)[0]["id"]
    with opened(tmp_path, records=[each for each in notes() if each["id"] != gone]) as user:
        user.check(1)
    assert gone in user.saved() and "1 of the notes in this file" in capsys.readouterr().err


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """The file of 30 checked notes, and of 3 that are unfinished, each in another way."""
    folder = tmp_path_factory.mktemp("mixed")
    with opened(folder, terms(folder)) as user:
        user.check(30)
        for status in ("skipped", "open"):
            note = user.next()
            guess = entity(note["text"], "咳", "GUESS", suggested=True)
            user.save(note, status, entities=[guess, entity(note["text"], "痛", "DRAFT")])
        correction = {"mention": "，咳", "type": "DRAFT"}
        matches = user.ask("same", {"key": note["key"], **correction})["matches"]
        match = next(each for each in matches if each["status"] == "new")
        user.ask("apply", {**correction, "matches": [match]})
    return user.file


def test_to_any_program_the_entities_are_a_persons(mixed):
    records = read_records(mixed)
    unfinished = [each for each in records if each["labelling"]["status"] != "checked"]
    assert [[e["type"] for e in each["entities"]] for each in unfinished] == [["DRAFT"]] * 3
    assert all(each["unknown"] == [[0, len(each["text"])]] for each in unfinished)
    assert not any("score" in span for each in records for span in each["entities"])


@pytest.mark.parametrize(
    "command",
    [
        "convert {0} {1}/all.jsonl",
        "split {0} {1}/sets",
        "table {0} --by patient_id --output {1}/table.csv",
        "score {0} {0}",
        "check {0}",
    ],
)
def test_no_command_takes_an_unfinished_note_for_gold(mixed, tmp_path, command):
    result = run_command(*(each.format(mixed, tmp_path) for each in command.split()))
    files = [path.read_text("utf-8") for path in tmp_path.rglob("[!.]*.*")]
    written = "".join([result.out, *files])
    assert result.code == 0 and "nobody has finished labelling" in result.err + result.out
    assert "BODY" in written and "DRAFT" not in written and "GUESS" not in written


def test_training_and_split_take_the_notes_that_were_set_aside_as_dev(mixed, tmp_path):
    documents = spanwise.read(mixed)
    aside = [each for each in documents if "set_aside" in each.meta]
    assert len(documents) == 30 and hold_out(documents, 0.1, seed=1)[1] == aside != []
    assert run_command("split", mixed, tmp_path).code == 0
    assert spanwise.read(tmp_path / "dev.jsonl") == aside
