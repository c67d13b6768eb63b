"""Every case in tests/fixtures/cases, by the keys that its README describes."""

import json
from pathlib import Path

import pytest

from spanwise.cli.main import main

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
EXPECTED = json.loads((CASES / "cases.json").read_text("utf-8"))
# Of the cases that may be refused, those that are, with their true causes.
REFUSED = {
    "inline-slashes": "a tag after each word",
    "offsets-after-bars": "offsets after bars",
    "json-question-per-type": "starts of entities",
    "cmeie-triples": "no offsets",
    "i2b2-concepts": "i2b2",
    "bioc-xml": "XML annotations",
}
GUESSED = {
    "paired-gb18030",
    "brat-crlf-not-counted",
    "doccano-stray-space",
    "label-studio-utf16-offsets",
    "inline-tags",
    "inline-brackets",
    "characters-with-positions",
    "notes-one-column",
    "notes-remark-column-named-note",
    "notes-blood-type-column",
    "notes-chinese-header",
    "notes-excel",
    "traditional-in-gbk",
}


def relations(record):
    mentions = [entity["text"] for entity in record["entities"]]
    listed = record.get("relations", [])
    return sorted([each["type"], mentions[each["head"]], mentions[each["tail"]]] for each in listed)


def squeezed(entities):
    return [[entity_type, "".join(text.split())] for entity_type, text in entities]


# For each key, what it asks of a record, and how its expected value is made comparable.
VIEWS = {
    "entities": (lambda r: squeezed((e["type"], e["text"]) for e in r["entities"]), squeezed),
    "attributes": (lambda r: [e.get("attributes", {}) for e in r["entities"]], list),
    "codes": (lambda r: [e.get("codes", []) for e in r["entities"]], list),
    "relations": (relations, sorted),
    "texts": (lambda r: r["text"], str),
    "ids": (lambda r: r["id"], str),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_case(capsys, name):
    def convert(*flags):
        with pytest.raises(SystemExit) as stop:
            main(["convert", str(CASES / case["input"]), "--to", "jsonl", *flags])
        return (stop.value.code, *capsys.readouterr())

    case = EXPECTED[name]
    assert set(case) <= {*VIEWS, "input", "ids_differ", "error_names", "may_refuse"}
    code, output, messages = convert()
    if "error_names" in case or (code and case.get("may_refuse")):
        assert (code, output, messages.count("\n")) == (2, "", 1)
        words = case.get("error_names") or [Path(case["input"]).name, REFUSED[name]]
        assert all(word in messages.replace(str(CASES), "") for word in words)
        return
    assert code == 0
    records = [json.loads(line) for line in output.splitlines()]
    for key in VIEWS.keys() & case:
        view, comparable = VIEWS[key]
        assert list(map(view, records)) == list(map(comparable, case[key]))
    if case.get("ids_differ"):
        assert len({record["id"] for record in records}) == len(records)
    assert name not in GUESSED or "warning:" in messages
    assert convert("--strict")[0] == (2 if "warning:" in messages else 0)
