import json
from dataclasses import replace

import pytest
from support import run_command

from spanwise import Span


def test_compare_and_report_give_attribute_scores(make_run, tmp_path):
    facts = {"<b>status": "negated"}
    gold = [
        each.with_entities(
            [replace(each.entities[0], attributes=facts), Span(2, 4, make_run.odd_type)]
        )
        for each in make_run.gold
    ]
    runs = [make_run(f"a/seed-{seed}", seed, gold=gold) for seed in (1, 2)]
    # Twelve predictions have no attributes, and four of those have a wrong boundary.
    [group] = json.loads(run_command("compare", *runs, "--json").out)["groups"]
    assert group["attributes"]["<b>status"]["negated"] == pytest.approx(
        {"matched_f1": 216 / (108 + 116), "end_to_end_f1": 216 / (108 + 120)}
    )
    assert "96.43" in run_command("compare", *runs).out
    page = run_command("report", *runs).out
    assert "Attribute &lt;b&gt;status" in page and "94.74" in page
    plain = run_command("compare", make_run("b"), "--json").out
    assert "attributes" not in plain
