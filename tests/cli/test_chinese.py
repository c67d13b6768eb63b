"""Each front end in Chinese, and what must not change with the language."""

import csv
import ctypes
import io
import json
import pickle
import re
import shlex
import shutil
import sys
from importlib import import_module
from types import SimpleNamespace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import running
from support import ROOT, run_command, run_script

import spanwise
from spanwise.cli.main import COMMANDS, main
from spanwise.console import say, use_utf8
from spanwise.errors import InputError, RunError
from spanwise.messages import catalogue, locale_language, tr, worded
from spanwise.server.wording import for_page, request_headers

STUDY = ROOT / "examples/study"
VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
LABELS = {"text_column": "textColumn", "date": "dateColumn", "from=text": "noteEachLine"}
PAGE = {"spanwise-controls": json.dumps(LABELS, separators=(",", ":"))}
ENGLISH = re.compile(r"\b[a-z]+ [a-z]+ [a-z]+\b")


@pytest.fixture
def speak(monkeypatch, tmp_path):
    def set_locale(**variables):
        for name in VARIABLES:
            monkeypatch.setenv(name, variables.get(name, ""))

    monkeypatch.chdir(tmp_path)
    set_locale(LANG="zh_CN.UTF-8")
    return set_locale


def tagged(name="dated.jsonl"):
    steps = [f"--then=rules:{each}" for each in ("status", "values", "dates")]
    run_command("tag", f"terms:{STUDY}/terms.tsv", STUDY / "notes.csv", *steps, "--output", name)
    return name


def sheets(path):
    return {page.title: list(page.values) for page in openpyxl.load_workbook(path)}


@pytest.mark.parametrize(
    "variables, language",
    [
        *(({"LANG": name}, "zh") for name in ("zh", "zh_CN.GB18030", "zh_SG", "zh_CN@pinyin")),
        *(({"LANG": name}, "en") for name in ("", "C.UTF-8", "zh_TW.UTF-8", "de_DE")),
        ({"LC_ALL": "en_US", "LC_MESSAGES": "zh_CN"}, "en"),
        ({"LC_MESSAGES": "zh_CN", "LANG": "en_US"}, "zh"),
        ({"LANGUAGE": "de:zh_CN:en", "LANG": "en_US"}, "zh"),
        ({"LANGUAGE": "en_GB:zh", "LANG": "zh_CN"}, "en"),
        ({"LANGUAGE": "zh", "LC_ALL": "C"}, "en"),
    ],
)
def test_the_locale_is_read_as_gettext_reads_it(speak, variables, language):
    speak(**variables)
    assert locale_language() == language


@pytest.mark.parametrize("code, language", [(0x804, "zh"), (0x409, "en")])
def test_windows_has_its_own_setting(speak, monkeypatch, code, language):
    speak()
    kernel = SimpleNamespace(GetUserDefaultUILanguage=lambda: code)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert locale_language() == language


@given(st.lists(st.sampled_from(["{}", "{0}", "{a", "%s", "--by", " ", "left out", "列"])))
def test_users_text_stays_as_it_is_even_after_pickling(parts):
    name = "".join(parts)
    made = InputError(
        tr("Give --by one of: {}. A column that was read as the id is called id.", name)
    )
    for error in (made, RunError(str(made))):
        message = str(pickle.loads(pickle.dumps(error)))
        assert (
            message == f"Give --by one of: {name}. A column that was read as the id is called id."
        )
        chinese = worded(message, "zh", str.upper)
        assert chinese == f"BY 请取以下之一：{name}。被读作编号的列名为 id。"


@pytest.mark.parametrize("is_terminal, encoding", [(True, "gb18030"), (False, "utf-8")])
def test_a_gbk_terminal_can_read_it_and_a_pipe_has_utf8(speak, monkeypatch, is_terminal, encoding):
    class Screen(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(Screen(), "gb18030", newline=""))
    use_utf8()
    say("Stopped.")
    assert sys.stderr.buffer.getvalue().decode(encoding) == "已停止。\n"


def test_errors_are_chinese_with_the_same_exit_code(speak):
    assert run_command("table", tagged(), "--by", "{病区}", "--date=") == (
        2,
        "",
        "错误：所有记录的 '{病区}' 都没有值。--by 请取以下之一：id, patient, date。"
        "被读作编号的列名为 id。\n",
    )
    assert "错误：缺少选项 '--by'" in run_command("table", "dated.jsonl").err
    refused = run_script("do_train")
    assert (refused.code, refused.err) == (2, "错误：缺少 --output_dir。请指定本次训练的目录。\n")


def test_help_and_summaries_are_chinese(speak, monkeypatch):
    for command in (main, *(import_module(f"spanwise.cli.{name}").command for name in COMMANDS)):
        monkeypatch.setattr(command, "_help_option", None)  # click keeps an earlier test's English.
    data = ROOT / "data"
    for arguments in (
        ["--help"],
        *([name, "--help"] for name in COMMANDS),
        ["check", data],
        ["score", data / "dev", data / "dev"],
        ["split", data / "train", "parts"],
        ["deidentify", STUDY / "notes.csv", "--output", "safe.jsonl", "--key", "key"],
    ):
        code, out, err = run_command(*arguments)
        assert code == 0 and re.search("[\u4e00-\u9fff]", out + err)
        assert not ENGLISH.findall(re.sub(r"`[^`]*`|Usage:.*", "", out + err)), arguments


def test_results_do_not_depend_on_the_locale(speak, tmp_path):
    def results():
        run_command(
            "table", tagged(), "--by=patient", "--study", STUDY / "study.csv", "--output=t.xlsx"
        )
        data = ROOT / "data"
        printed = [
            run_command(*each, "--json").out
            for each in (["check", data], ["score", data / "dev", data / "dev"])
        ]
        with pytest.raises(InputError) as caught:
            spanwise.to_table("dated.jsonl", "ward")
        files = [(tmp_path / name).read_bytes() for name in ("dated.jsonl", "t.xlsx")]
        return printed, files, str(caught.value)

    chinese = results()
    speak(LANG="C")
    assert results() == chinese


def test_python_warns_in_the_locales_language_by_its_keywords(speak, capsys):
    spanwise.to_table(tagged(), "patient", min_count=9)
    assert "警告：没有发现项能填满 9 行。请调低 `min_count`。" in capsys.readouterr().err


def test_deidentify_hides_names_in_chinese_too(speak, tmp_path):
    (tmp_path / "n.csv").write_text(
        "王小明,李大伟\n头痛三天，伴恶心呕吐。,无发热，无咳嗽，睡眠可。\n", "utf-8"
    )
    code, _, err = run_command(
        "deidentify", "n.csv", "--output=o.jsonl", "--key=key", "--text_column=无"
    )
    assert code == 2 and "没有名为" in err and "王小明" not in err


def test_a_program_gets_chinese_only_if_it_asks(speak):
    body = json.dumps({"records": [{"text": "a"}], "by": "ward"})
    with running() as client:
        plain = client.send("POST", "/table", body).json()
        asked = client.send("POST", "/table", body, {"Accept-Language": "zh-CN,en;q=0.5"}).json()
    assert list(plain) == list(asked) == ["error"]
    assert plain["error"].startswith("no record has a value for 'ward'. Give `by` one of")
    assert asked["error"].startswith("所有记录的 'ward' 都没有值。`by` 请取")


def test_a_page_gets_both_languages_by_its_own_controls():
    with running() as client:
        refused = client.upload(b"a,b\n1,2\n", "read", PAGE, suffix=".csv", text_column="--to")
    assert refused.json()["words"]["zh"][:2] == [
        "upload.csv：没有名为 '--to' 的列。",
        "textColumn",
    ]
    assert refused.json()["words"]["en"][1] == "textColumn"


def on_page(message, labels=PAGE):
    token = request_headers.set(labels)
    try:
        return {name: "|".join(parts) for name, parts in for_page(message)["words"].items()}
    finally:
        request_headers.reset(token)


def test_a_page_keeps_the_advice_that_it_can_follow():
    advice = "Tag with --then rules:dates, or name the column of the notes' dates with --date."
    assert on_page(InputError("no finding has a date", advice)) == {
        "en": "no finding has a date. Name the column of the notes' dates with |dateColumn|. "
        "Whoever runs the server can add rules:dates.",
        "zh": "所有发现项都没有日期。通过 |dateColumn| 指定记录日期所在的列。"
        "可以请服务管理员加上 rules:dates。",
    }
    advice = "Pass --from=columns if that is right, and --from=text if each line is a text."
    assert on_page(InputError("it is empty", advice))["en"].endswith(
        ". |noteEachLine| if each line is a text."
    )


def test_no_message_names_a_flag_on_a_page():
    for english in filter(str.isprintable, catalogue()):  # The others are pages of help.
        for labels in (PAGE, {"spanwise-controls": "{}"}):
            assert not re.search(r"(?<![\w-])--[a-z]|\x01", str(on_page(tr(english), labels))), (
                english
            )


def test_a_table_is_chinese_only_when_asked(speak):
    asked = ["table", tagged(), "--by=patient", "--language=zh"]
    run_command(*asked, "--output=t.xlsx", "--events=e.xlsx")
    book, events = sheets("t.xlsx"), sheets("e.xlsx")["事件"]
    assert list(book) == ["汇总表", "提及"]
    rows = [dict(zip(book["汇总表"][0], row)) for row in book["汇总表"][1:]]
    assert [row["DISEASE:糖尿病"] for row in rows] == ["是", "否", None]
    assert rows[1]["数值:TEST:cea"] == "7.5 ng/ml"
    denied = next(dict(zip(book["提及"][0], row)) for row in book["提及"] if "否认糖尿病。" in row)
    assert [denied[name] for name in ("状态", "主体", "是否计入", "提示词")] == [
        "否定",
        "患者",
        "是",
        "状态: 否认",
    ]
    assert events[0][:5] == ("patient", "发现项", "日期", "日期来源", "状态")
    assert {row[3:5] for row in events[1:]} == {("原文", "是"), ("病历", "是"), (None, "是")}
    frame = spanwise.to_table("dated.jsonl", "patient", language="zh")
    records = [json.loads(line) for line in open("dated.jsonl", encoding="utf-8")]  # noqa: SIM115
    with running() as client:
        body = json.dumps({"records": records, "by": "patient", "language": "zh"})
        served = client.send("POST", "/table", body).json()["table"]
    assert list(map(list, book["汇总表"])) == [served["header"], *served["rows"]]
    assert [list(frame.columns), *frame.values.tolist()] == [served["header"], *served["rows"]]


def test_a_chinese_draft_is_a_study_that_gives_the_english_ones_cells(speak):
    tables = {}
    for language in ("en", "zh"):
        asked = ["table", tagged(), "--by=patient"]
        run_command(*asked, "--draft_study", f"--language={language}", f"--output={language}.xlsx")
        _, out, err = run_command(*asked, f"--study={language}.xlsx")
        assert "无法识别" not in err
        tables[language] = list(csv.reader(out.splitlines()))[1:]
    assert sheets("zh.xlsx")["汇总表"][0][:5] == ("变量", "类型", "匹配", "编码", "取值")
    assert tables["zh"] == tables["en"] != []


def test_the_walkthrough(speak, tmp_path):
    page = (ROOT / "docs/zh/walkthrough.md").read_text("utf-8").replace("\\\n", "")
    shutil.copytree(STUDY, tmp_path / "examples/study")
    printed = ""
    for block in re.findall("```sh\n(.*?)```", page, re.S):
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "spanwise" and arguments[0] not in ("label", "serve"):
                code, out, err = run_command(*arguments)
                assert code == 0, err
                printed += out + err
    for block in re.findall("```text\n(.*?)```", page, re.S):
        assert block in printed
    header, *sample = sheets("output/check.xlsx")["抽样"]
    assert header == ("编号", "疑点", "原文", "遗漏")
    assert [row[1] for row in sample] == ["随机抽取的整份病历"] * 6
    book = openpyxl.load_workbook("output/study.xlsx")
    assert book.sheetnames == ["汇总表", "提及", "变量说明"]
    assert book["汇总表"]["B2"].hyperlink.location == "提及!A2"
    lines = re.findall(r"^\|( (?:patient|\d+) .*)\|$", page, re.M)
    shown = [[cell.strip() for cell in line.split("|")] for line in lines]
    assert [[str(cell or "") for cell in row] for row in book["汇总表"].values] == shown
