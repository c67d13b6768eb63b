"""`compare` and `report` on attributes, relations and codes, and on files of predictions."""

import json

import pytest
from support import run_command

import spanwise
from spanwise import Document, Relation, Span
from spanwise.reports.breakdown import by_length
from spanwise.reports.errors import errors_in_context
from spanwise.reports.runs import load_runs


def notes(wrong=0, cut=0):
    """The first `wrong` have every answer wrong, and the last `cut` a drug that is too short."""
    documents = []
    for number in range(100):
        is_wrong, is_negated = number < wrong, number % 2 == 0
        status = {"<b>status": "negated" if is_negated != is_wrong else "affirmed"}
        end, codes = 1 if number >= 100 - cut else 2, ("B" if is_wrong else "A",)
        drug, dose = Span(0, end, "DRUG", attributes=status, codes=codes), Span(202, 204, "DOSE")
        link = Relation(*((drug, dose) if is_wrong else (dose, drug)), "of", 0.9)
        text = f"甲药{'，' * 200}一片{number}"
        documents.append(Document(text, (drug, dose), str(number), relations=(link,)))
    return documents


def compared(*arguments):
    result = run_command("compare", *arguments, "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def outline(parts):
    return "".join(
        each.get("text") or f"[{outline(each['parts'])} {each['label']}]" for each in parts
    ).replace("，", "")


@pytest.mark.parametrize(
    ("task", "kind", "predicted"),
    [
        ("attributes", "value", "[甲药 <b>status=affirmed]…"),
        ("relations", "direction", "[甲药 DRUG, head of of 0.90]…[一片 DOSE, tail]0"),
        ("codes", "codes", "[甲药 B]…"),
    ],
)
def test_runs_of_each_task_get_intervals_and_errors(make_run, task, kind, predicted):
    runs = [
        make_run(f"r{n}", gold=notes(), predicted=notes(n), task=task, settings={"rate": n})
        for n in (20, 40)
    ]
    result = compared(*runs)
    first, [pair] = result["groups"][0], result["comparisons"]
    margin = 1.96 * (0.8 * 0.2 / 100) ** 0.5
    assert first["f1_interval"] == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.01)
    assert (result["task"], pair["difference"], pair["better"]) == (task, pytest.approx(-0.2), "A")
    [run], _ = load_runs(runs[:1], None)
    errors = list(errors_in_context(run))
    assert (len(errors), errors[0]["kinds"], outline(errors[0]["predicted"])) == (
        20,
        [kind],
        predicted,
    )
    assert list(by_length(run)) == ["over 150" if task == "relations" else "2"]
    page = run_command("report", runs[0]).out
    assert f"Strict scores of {task}" in page and "<b>" not in page


def test_runs_of_different_tasks_or_answers_are_refused(make_run):
    codes = make_run("codes", gold=notes(), task="codes")
    cases = {
        f"learnt relations, but {codes} learnt codes": make_run(
            "r", gold=notes(), task="relations"
        ),
        "learnt codes, but --task is entities": "--task=entities",
        "record 1 has other labels": make_run("other", 2, gold=notes(1), task="codes"),
        "its own gold": f"--gold={codes}/predict/gold.jsonl",
    }
    for cause, argument in cases.items():
        result = run_command("compare", codes, argument)
        assert (result.code, cause in result.err) == (2, True), result.err


def test_files_are_compared_on_matched_entities_and_end_to_end(tmp_path):
    bare = [Document(each.text, (Span(0, 2, "DRUG"),)) for each in notes()]
    files = {"gold": notes(), "a": notes(18, cut=10)[::-1], "b": notes(), "bare": bare}
    for name, documents in files.items():
        spanwise.write(documents, tmp_path / f"{name}.jsonl")
    gold, *paths = (tmp_path / f"{name}.jsonl" for name in files)
    assert "--gold" in run_command("compare", *paths).err
    result = compared(*paths, "--gold", gold)
    assert [each["f1"] for each in result["groups"]] == pytest.approx([0.95, 1, 2 / 3])
    names = (
        "F1 of <b>status=affirmed",
        "F1 of <b>status=negated",
        "Accuracy of codes",
        "F1 of relations",
    )
    further = {(each["measure"], each["view"]): each for each in result["further"]}
    assert {key: each["groups"]["A"]["value"] for key, each in further.items()} == pytest.approx(
        {
            (name, view): 72 / n
            for name in names
            for view, n in (("matched", 90), ("end_to_end", 100))
        }
    )
    assert {tuple(pair["better"] for pair in each["comparisons"]) for each in further.values()} == {
        ("B",)
    }
    page = run_command("report", *paths, "--gold", gold).out
    assert "Attribute &lt;b&gt;status" in page and "relations: direction" in page
    assert "no codes" in run_command("compare", *paths, "--gold", gold, "--task=codes").err


def test_a_file_is_scored_on_the_gold_of_a_run(make_run, tmp_path):
    gold = [Document(" "), *notes()]
    run = make_run("learnt", gold=gold, predicted=gold, task="attributes")
    spanwise.write(notes(30), tmp_path / "rules.jsonl")
    groups = compared(run, tmp_path / "rules.jsonl")["groups"]
    assert [(each["name"], each["f1"]) for each in groups] == [("learnt", 1), ("rules.jsonl", 0.7)]


def test_inner_entities_get_an_interval(make_run):
    gold = [each.with_entities([*each.entities, Span(0, 4, "部位")]) for each in make_run.gold]
    predicted = [each.with_entities([Span(0, 4, "部位")]) for each in gold[:30]] + gold[30:]
    [inner] = compared(make_run("a", gold=gold, predicted=predicted))["further"]
    score = inner["groups"]["A"]
    assert score["interval"][0] < score["value"] == 0.75 < score["interval"][1]
