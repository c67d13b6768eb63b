"""A user's own cues, as people save them."""

import openpyxl
import pytest
from support import run_command
from test_status_rules import check

from spanwise import Tagger
from spanwise.formats import ReadOptions
from spanwise.rules.status.cue_file import read_cues

CUES = {
    "查无实据": (("negated", "after"),),
    "nae sign o": (("negated", "before"),),
    "其后": (("end status", "before"),),
}
CLEAN = "查无实据,negated,after\nnae sign o,negated\n其后,end status\n"


def write(tmp_path, content, name="cues.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(
            CLEAN.replace(",", separator)
            for separator in ("\t", ";", "|", "，", " ", ", ", "\u3000")
        ),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "gbk", "utf-16")),
        CLEAN.replace("\n", "\r\n,,\r\n\r\n"),
        CLEAN.upper().replace("END STATUS", "End_Status").replace("无实据", "無實據"),
        'after\tnegated\t"查无实据"\n""\tnegated\tnae sign o\n""\tend status\t其后\n',
        f"# Ours, negated\n{CLEAN}",
        f"sep=,\nOur cues,,\n\nCue,Meaning,Position\n{CLEAN}",
        f"我们的提示词\n{CLEAN}",
        f"提示词,含义,位置\n{CLEAN}",
        f"Cue Meaning Position\n{CLEAN.replace(',', ' ')}",
        'no,position,meaning,cue,remark\n1,after,negated,查无实据,"a, b"\n2,,negated,"nae sign o"\n'
        "3,,end status,其后,negated\n",
    ],
)
def test_a_file_as_it_is_saved(tmp_path, content):
    assert read_cues(write(tmp_path, content), ReadOptions()) == CUES


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for line in ["Our cues", "cue,meaning,position", *CLEAN.splitlines()]:
        book.active.append(line.split(","))
    book.save(tmp_path / "cues.xlsx")
    assert read_cues(tmp_path / "cues.xlsx", ReadOptions()) == CUES


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        ("a,negated\n\nb,negatd\n", ":3", "'negatd' is not known"),
        ("a,negatd\nb,negated\n", ":1", "'negatd' is not known"),
        ("a\tnegatd\n", ":1", "'negatd' is not known"),
        ("a negated\nb negatd\n", ":2", "no meaning"),
        ("a negated befor\nb negated\n", ":1", "'befor' is not known"),
        ("a\nb\n", ":1", "no meaning"),
        ("a,negated\nb\n", ":2", "no meaning"),
        ("a,negated,left\n", ":1", "position 'left'"),
        ("a,ignore,after\n", ":1", "cannot have the position"),
        (",negated\n", ":1", "empty"),
        ("{a/},negated\n", ":1", "empty"),
        ("{a/b,negated\n", ":1", "brace"),
        ("a,negated\nA,uncertain\n", ":2", "earlier line"),
        ("a,negated,before,x\n", ":1", "4 cells"),
        ("a" * 101 + ",negated\n", ":1", "over 100"),
        ("{a/b/c}" * 30 + ",negated\n", ":1", "spellings"),
        ("cue,meaning\n", "", "no cues"),
        ("", "", "no cues"),
    ],
)
def test_a_fault_gets_its_line_and_cause(tmp_path, content, place, cause):
    path = write(tmp_path, content)
    result = run_command("tag", f"rules:status:{path}", write(tmp_path, "a", "note.txt"))
    assert result.code == 2
    assert f"{path}{place}: " in result.err and cause in result.err


def test_cues_add_and_override(tmp_path):
    rows = f"{CLEAN}考虑,ignore\n{{鄰床/邻居家}},other\n旧疾,past,heading\nc++ (.*),uncertain\n"
    step = "rules:status:" + str(write(tmp_path, rows, "a:b.csv"))
    check("<肿瘤|negated>查无实据，无<发热|negated>其后<咳嗽>，考虑<肺炎>", step)
    check(
        "邻床<咳嗽|other>。Nae sign o <gout|negated>. C++ (.*) <a|uncertain>\n旧疾：<癣|past>", step
    )
    check("考虑<肺炎|uncertain>")


def test_the_digest_follows_the_cues_alone(tmp_path):
    steps = ["rules:status"] + [
        f"rules:status:{write(tmp_path, content, str(number))}"
        for number, content in enumerate(
            [CLEAN, CLEAN.replace(",", ";"), CLEAN.replace("after", "")]
        )
    ]
    built_in, own, alike, changed = (Tagger.load(s).describe()["steps"][0]["digest"] for s in steps)
    assert own == alike and len({built_in, own, changed}) == 3
