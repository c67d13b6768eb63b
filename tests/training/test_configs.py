"""The shipped flag files, scripts and flag reference agree with the script."""

import re
import subprocess
import sys
from dataclasses import fields

import pytest
from absl import flags
from absl.testing import flagsaver
from support import ROOT

import run_sequence_labeling
from spanwise import settings

CONFIGS = sorted((ROOT / "configs").glob("*.flags"))


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_config_is_valid_and_documented(config):
    with flagsaver.flagsaver():
        flags.FLAGS(["test", "--do_train", f"--flagfile={config}"])
        assert run_sequence_labeling.read_settings().actions.do_train
        needs_none = flags.FLAGS.backbone == "word2vec" or flags.FLAGS.learn == "codes"
        assert flags.FLAGS.init_checkpoint or needs_none
    assert f"`{config.stem}`" in (ROOT / "docs/models.md").read_text(encoding="utf-8")


def test_every_flag_is_documented():
    defined = {flag.name for flag in flags.FLAGS.get_flags_for_module(run_sequence_labeling)}
    documented = re.findall(r"`--(\w+)`", (ROOT / "docs/flags.md").read_text(encoding="utf-8"))
    assert len(defined) > 50
    assert defined <= set(documented)


def test_every_flag_has_one_field():
    defined = [flag.name for flag in flags.FLAGS.get_flags_for_module(run_sequence_labeling)]
    named = [settings.flag_of(each) for group in settings._GROUPS for each in fields(group)]
    reading = {each.name for each in fields(settings.ReadOptions)} - set(named)
    assert sorted(named) == sorted(set(defined) - reading - {"data_format"})


def test_nothing_in_the_package_sees_the_flags():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "spanwise").rglob("*.py")]
    assert len(sources) > 100
    assert not [source for source in sources if re.search(r"\bFLAGS\b|\babsl\b", source)]


def test_a_script_with_an_unknown_config_lists_the_known_ones():
    result = subprocess.run([ROOT / "scripts/train.sh", "absent"], capture_output=True, text=True)
    assert result.returncode == 2
    assert all(config.stem in result.stderr for config in CONFIGS)


def test_the_papers_table_gives_only_what_was_measured(trained, tmp_path):
    (tmp_path / "bilstm_crf").symlink_to(trained[0])
    command = [sys.executable, ROOT / "scripts/_paper_table.py", tmp_path]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert table.count("not measured") == 4
    assert re.search(r"\| BiLSTM-CRF \| [\d.]+ .* 65.25 \|", table)
