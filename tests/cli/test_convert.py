import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from spanwise.cli.main import main

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "fixtures" / "cases"
COMMAND = [sys.executable, "-m", "spanwise", "convert"]


@pytest.fixture
def convert(capsys):
    """Runs the command, and gives its exit code, standard output and standard error."""

    def convert(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["convert", *map(str, arguments)])
        return (stop.value.code, *capsys.readouterr())

    return convert


def test_scheme_and_position(convert):
    source = CASES / "columns-bmes" / "a.bmes"
    result = convert(source, "--to=columns", "--scheme=bilou", "--tag_position=suffix")
    assert result == (0, "糖\tDIS-B\n尿\tDIS-I\n病\tDIS-L\n肾\tBODY-U\n\n", "")


def test_spans_become_paired_files_with_suffixes(convert, tmp_path):
    code, _, messages = convert(CASES / "brat-crlf-counted", tmp_path / "out", "--to=paired")
    assert (tmp_path / "out" / "label_data.txt").read_text() == "O O SIGNS-B SIGNS-I O O\n"
    assert code == 0 and "cannot hold the text's own spacing" in messages


def test_terms(convert, tmp_path):
    (tmp_path / "notes.txt").write_text("a mild rash\n")
    (tmp_path / "terms.tsv").write_text("rash\tSIGN\n")
    _, output, _ = convert(
        tmp_path / "notes.txt", "--to=doccano", "--terms", tmp_path / "terms.tsv"
    )
    assert json.loads(output)["label"] == [[7, 11, "SIGN"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.txt --to=jsonl", "absent.txt: no such file"),
        ("token_data.txt --to=brat", "Name a folder"),
        ("token_data.txt . --to=jsonl", "Name a file"),
        ("token_data.txt token_data.txt --to=jsonl", "overwrite"),
        ("token_data.txt . --to=paired", "overwrite"),
        ("token_data.txt token_data.txt/out --to=jsonl", "token_data.txt"),
        ("token_data.txt --to=jsonl --scheme=io", "has no tags"),
    ],
)
def test_wrong_arguments(convert, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("token_data.txt").write_text("a rash\n")
    code, _, messages = convert(*arguments.split())
    assert (code, Path("token_data.txt").read_text()) == (2, "a rash\n")
    assert cause in messages


def test_standard_input_and_utf8_output_in_any_locale():
    result = subprocess.run(
        [*COMMAND, "-", "--to=jsonl"],
        input="咳 B-SIGN\n".encode(),
        capture_output=True,
        cwd=ROOT,
        env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"},
    )
    assert json.loads(result.stdout)["entities"][0]["text"] == "咳"


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, str(CASES / "paired-clean"), "--to=jsonl"]
    result = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, cwd=ROOT)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
