"""The shipped flag files, scripts and flag reference agree with the script."""

import re
import shutil
import subprocess
import sys
from dataclasses import fields

import click
import pytest
from absl import flags
from absl.testing import flagsaver
from support import ROOT

import run_sequence_labeling
from spanwise import InputError, settings
from spanwise.cli.options import reading_options
from spanwise.formats import ReadOptions
from spanwise.formats.flags import READING_FLAGS

CONFIGS = sorted((ROOT / "configs").glob("*.flags"))


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_config_is_valid_and_documented(config):
    with flagsaver.flagsaver():
        flags.FLAGS(["test", "--do_train", f"--flagfile={config}"])
        assert run_sequence_labeling.read_settings().actions.do_train
        needs_none = flags.FLAGS.backbone == "word2vec" or flags.FLAGS.learn == "codes"
        assert flags.FLAGS.init_checkpoint or needs_none or flags.FLAGS.auto
    assert f"`{config.stem}`" in (ROOT / "docs/models.md").read_text(encoding="utf-8")


def test_every_flag_has_a_sentence_of_help():
    defined = flags.FLAGS.get_flags_for_module(run_sequence_labeling)
    assert len(defined) > 50
    assert not [flag.name for flag in defined if "." not in flag.help]


def test_every_flag_has_one_field():
    defined = [flag.name for flag in flags.FLAGS.get_flags_for_module(run_sequence_labeling)]
    named = [settings.flag_of(each) for group in settings._GROUPS for each in fields(group)]
    reading = [each.script_name for each in READING_FLAGS]
    assert sorted(named + reading) == sorted(defined)


def test_the_script_and_the_commands_read_with_the_same_options():
    given = ["--strict", "--repair=discard", "--from_scheme=io", "--tag_names=O, B-X"]
    given += ["--text_column=a,b", "--text_column=c", "--sheet=2"]
    expected = ReadOptions(
        "notes", None, True, "discard", ("a,b", "c"), scheme="io", tag_names=("O", "B-X"), sheet="2"
    )
    command = click.command()(reading_options(lambda options: options))
    assert command([*given, "--from=notes"], standalone_mode=False) == expected
    with flagsaver.flagsaver():
        flags.FLAGS(["test", "--do_eval", "--output_dir=x", "--data_format=notes", *given])
        assert run_sequence_labeling.read_settings().reading == expected


def test_nothing_in_the_package_sees_the_flags():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "spanwise").rglob("*.py")]
    assert len(sources) > 100
    assert not [source for source in sources if re.search(r"\bFLAGS\b|\babsl\b", source)]


def test_a_script_with_no_config_lists_the_known_ones():
    result = subprocess.run([ROOT / "scripts/train.sh"], capture_output=True, text=True)
    assert result.returncode == 2
    assert all(config.stem in result.stderr for config in CONFIGS)


def test_a_script_hands_its_config_and_flags_to_the_recipe(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("eval.sh", "_with_config.sh"):
        shutil.copy(ROOT / "scripts" / name, tmp_path / "scripts")
    (tmp_path / "scripts/run").write_text('#!/bin/sh\nprintf "%s|" "$@"')
    (tmp_path / "scripts/run").chmod(0o755)
    given = subprocess.check_output([tmp_path / "scripts/eval.sh", "demo", "--a=b c"], text=True)
    assert given.endswith("/run_sequence_labeling.py|--flagfile=demo|--do_eval|--a=b c|")


@pytest.mark.parametrize("name", ["student", "student.flags", "configs/student.flags"])
def test_a_config_is_the_users_file_or_else_the_shipped_one(tmp_path, monkeypatch, name):
    def backbone(*arguments):
        with flagsaver.flagsaver():
            run_sequence_labeling.parse_flags(["test", *arguments])
            return flags.FLAGS.backbone

    monkeypatch.chdir(tmp_path)
    assert backbone(f"--flagfile={name}") == backbone("--flagfile", name) == "word2vec"
    (tmp_path / "configs").mkdir()
    (tmp_path / name).write_text("--backbone=albert")
    assert backbone(f"--flagfile={name}") == "albert"


def test_a_missing_config_lists_the_shipped_ones():
    with pytest.raises(InputError, match="mine/demo.flags: there is no such .* demo"):
        run_sequence_labeling.parse_flags(["test", "--flagfile=mine/demo.flags"])


def test_the_papers_table_gives_only_what_was_measured(trained, tmp_path):
    (tmp_path / "bilstm_crf").symlink_to(trained[0])
    command = [sys.executable, ROOT / "scripts/_paper_table.py", tmp_path]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert table.count("not measured") == 4
    assert re.search(r"\| BiLSTM-CRF \| [\d.]+ .* 65.25 \|", table)
