"""Every message has its Chinese, and the catalogue holds nothing else."""

import ast
import errno
import gettext
import os
import re
import shutil
import subprocess
from pathlib import Path
from string import Formatter

import click
import pytest
from support import ROOT

import _catalogue
from spanwise.messages import CATALOGUE, catalogue

TEXT = CATALOGUE.read_text("utf-8")
SOURCES = {path: path.read_text("utf-8") for path in _catalogue.sources()}
TREES = {path.relative_to(ROOT).as_posix(): ast.parse(text) for path, text in SOURCES.items()}
PROSE = re.compile(r"\b[A-Za-z]+ [a-z]+ [a-z]+\b|[a-z]{2} \{\}[ ,.]|\{\} [a-z]{2,} [a-z{]")
# Their English is a pattern, a prompt, markup, or part of a file whose language is fixed.
NO_MESSAGES = (
    *("spanwise/__init__.py", "spanwise/processes.py"),
    *("spanwise/layers/", "spanwise/text/drawing.py", "spanwise/text/dates/numerals.py"),
    *("spanwise/rules/identifiers/", "spanwise/rules/values/", "spanwise/rules/terms/"),
    *("spanwise/rules/codes/index.py", "spanwise/rules/codes/matching.py"),
    *("spanwise/rules/llm/prompts.py", "spanwise/formats/json/json_layouts.py"),
    "spanwise/server/schema.py",
    *("spanwise/reports/html.py", "spanwise/reports/plots.py", "spanwise/reports/errors.py"),
)
NO_ONE_IS_TOLD = {
    *("description of the machine", "What it is", "end of data", "cue meaning position"),
    *("N{}\tReference {} {}{}\t{}\n", "{} less a held-out part"),
    "A document for each text or record, in order.",
}
# Faults of a program, patterns, schemas, and the manual's table of formats.
NO_TAKERS = re.compile(
    "(Value|Type|Decode)Error|compile|message_class|execute(many)?|operation|Format|Field"
)


def fields(template):
    names = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
    return sorted(name or str(at) for at, name in enumerate(names))


def test_the_catalogue_has_every_message_and_no_dead_one():
    assert _catalogue.updated(TEXT) == TEXT, "Run scripts/_catalogue.py."
    assert not [english for english, chinese in catalogue().items() if not chinese]
    assert len(catalogue()) == TEXT.count("\nmsgid ") - 1 > 2000


def test_what_is_listed_by_hand_is_still_said():
    others = [path.read_text("utf-8") for path in Path(click.__file__).parent.glob("*.py")]
    said = "".join([*SOURCES.values(), *others, *map(os.strerror, errno.errorcode)])
    said = said.casefold().replace("_", " ")
    listed = re.findall('msgid "(.*)"', TEXT.partition(_catalogue.OTHERS)[2])
    stems = {
        re.sub(r"^\{\} (\w+?)s?$", r"\1", each).casefold().replace("_", " ") for each in listed
    }
    unsaid = {stem for stem in stems if stem not in said}
    by_release = re.compile("no such option|possib|positional")  # Of click.
    assert not [each for each in unsaid if not by_release.search(each)]


def test_the_chinese_has_the_same_fields_flags_and_code():
    for key, chinese in catalogue().items():
        english = key.rpartition("\4")[2]
        for part in (r"--[a-z_]+", r"`[^`]+`", r"\b[A-Z]+_[A-Z_]+\b"):
            assert {*re.findall(part, chinese, re.A)} == {*re.findall(part, english, re.A)}, english
        if not re.search(r'\{"|\{this', english):  # With no values, braces are text.
            assert fields(chinese) == fields(english.replace("{name} {filename", "{filename")), (
                english
            )
        if re.search(r"[a-z]{3,} [a-z]{3,}", english):
            assert re.search("[\u4e00-\u9fff]", chinese), english


def unmarked(node, marked):
    """The English that no front end could translate."""
    if isinstance(node, ast.Call) and NO_TAKERS.fullmatch(_catalogue.called(node)):
        return
    if isinstance(node, ast.Expr) and list(_catalogue.literals(node.value)):  # A docstring.
        return
    if isinstance(node, ast.JoinedStr):
        parts = (next(_catalogue.literals(each), (0, "{}"))[1] for each in node.values)
        yield from filter(PROSE.search, ["".join(parts)])
    elif not isinstance(node, (ast.List, ast.IfExp)) and list(_catalogue.literals(node)):
        yield from filter(PROSE.search, [ast.literal_eval(node)] * (node not in marked))
    else:
        for child in ast.iter_child_nodes(node):
            yield from unmarked(child, marked)


def test_no_message_is_an_f_string_or_unmarked():
    found = {
        text
        for name, tree in TREES.items()
        if not name.startswith(NO_MESSAGES)
        for text in unmarked(tree, {node for node, _ in _catalogue.messages(tree)})
        if not text.startswith(("# ", "SELECT ", "<"))
    }
    assert not found - catalogue().keys() - NO_ONE_IS_TOLD, "Write tr('… {} …', value)."


def test_every_kind_of_diagnostic_and_finding_has_its_chinese():
    kinds = []
    for tree in TREES.values():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if _catalogue.called(call) in ("Diagnostic", "Finding", "finding_if_any", "lost"):
                kinds.append(call)
                assert not any(isinstance(each, ast.JoinedStr) for each in call.args[1:])
                texts = [text for each in call.args[1:] for _, text in _catalogue.literals(each)]
                assert all(catalogue()[text] for text in texts if " " in text)
    assert len(kinds) > 150


def test_gettext_reads_it_alike(tmp_path):
    if not shutil.which("msgfmt"):
        pytest.skip("GNU gettext is not installed")
    subprocess.run(["msgfmt", "-o", tmp_path / "zh.mo", CATALOGUE], check=True)
    with open(tmp_path / "zh.mo", "rb") as file:
        theirs = gettext.GNUTranslations(file)
    assert {english: theirs.gettext(english) for english in catalogue()} == catalogue()
