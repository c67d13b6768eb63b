"""The record: its facts, its relations and its picture."""

import copy
import pickle
import re
from dataclasses import asdict, replace
from html.parser import HTMLParser

import pytest

from spanwise import Document, InputError, Relation, Span

DRUG, DOSE = Span(1, 3, "DRUG", codes=("C08",)), Span(3, 6, "AMOUNT")
NOTE = Document("服药物3mg", (DOSE, DRUG), relations=(Relation(DOSE, DRUG, "dose_of", 0.9),))


def test_a_record_numbers_its_entities_as_written_and_leaves_out_what_is_empty():
    assert NOTE.to_record() == {
        "id": "",
        "text": "服药物3mg",
        "entities": [
            {"start": 1, "end": 3, "type": "DRUG", "text": "药物", "codes": ["C08"]},
            {"start": 3, "end": 6, "type": "AMOUNT", "text": "3mg"},
        ],
        "relations": [{"head": 1, "tail": 0, "type": "dose_of", "score": 0.9}],
    }


def test_a_relation_goes_with_its_entity_and_follows_a_changed_one():
    assert NOTE.with_entities([DRUG]).relations == replace(NOTE, entities=(DOSE,)).relations == ()
    changed = NOTE.with_entities([replace(DRUG, attributes={"status": "negated"}), DOSE])
    assert changed.relations[0].tail.attributes == {"status": "negated"}
    with pytest.raises(InputError, match="dose_of relation is not among"):
        Document(NOTE.text, (DRUG,), relations=[Relation(DOSE, DRUG, "dose_of")])


def test_twins_keep_their_own_relations_through_a_copy():
    twin = replace(DRUG, codes=("X",))
    note = Document(NOTE.text, (DRUG, twin, DOSE), relations=[Relation(DRUG, twin, "same")])
    for each in (note, pickle.loads(pickle.dumps(note)), copy.deepcopy(note), replace(note)):
        assert each.to_record()["relations"] == [{"head": 0, "tail": 1, "type": "same"}]
    assert asdict(note)["entities"][2]["attributes"] == {}


def test_spans_share_no_attributes():
    with pytest.raises(TypeError, match="dataclasses.replace"):
        DOSE.attributes["status"] = "negated"


def test_a_picture_shows_all_text_as_text():
    markup = '<img src=x onerror="go()">&amp;'
    listed = [dict.fromkeys(("code", "name", "preferred", "score"), markup), markup]
    evidence = {markup: {"cue": markup}, "codes": {"matches": listed, "runners_up": markup}}
    facts = {"attributes": {markup: markup}, "codes": (markup,), "evidence": evidence}
    nested = [Span(0, 9, markup, **facts), Span(2, 4, "B"), Span(3, 12, "C")]
    note = Document(markup, nested, relations=[Relation(nested[0], nested[1], markup)])
    tags, shown = [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

        def handle_data(self, data):
            if tags[-1] != "small" and "table" not in tags:
                shown.append(data)

        def handle_endtag(self, tag):
            tags.append(f"/{tag}")

    Page().feed(note._repr_html_())
    assert {tag.strip("/") for tag in tags} == {
        "div",
        "mark",
        "small",
        "span",
        "table",
        "tr",
        "th",
        "td",
    }
    assert "".join(shown) == markup


def test_a_picture_shows_status_and_nesting_without_colour():
    attributes = {"status": "negated", "subject": "patient", "time": "past"}
    outer = Span(1, 5, "SIGN", attributes=attributes, evidence={"status": "无", "time": [1]})
    picture = Document("无左膝疼痛，咳", (outer, Span(1, 3, "BODY"), Span(6, 7, "S")))._repr_html_()
    assert re.sub("<.*?>", "", picture) == "无[[左膝BODY]疼痛SIGN ✗negated(无) time=past]，咳S"
    assert 'line-through">疼痛' in picture


def test_a_picture_joins_the_relations_to_one_entity_and_shows_values_and_codes():
    coding = {
        "matches": [{"code": "C08", "name": "药", "score": 0.9, "preferred": "药物"}],
        "runners_up": [{"code": "C09", "name": "物", "score": 0.5}],
    }
    attributes = {"value": "3", "route": "oral"}
    drug = replace(
        DRUG, attributes=attributes, evidence={"route": {"score": 0.98}, "codes": coding}
    )
    verb = Span(0, 1, "VERB")
    links = [Relation(DOSE, drug, "dose_of", 0.9), Relation(verb, drug, "how")]
    picture = Document(NOTE.text, (verb, drug, DOSE), relations=links)._repr_html_()
    text, *rows = (re.sub("<.*?>", "", re.sub("</t[dh]>", "|", x)) for x in picture.split("</tr>"))
    assert text.startswith("服VERB #0药物DRUG value=3 route=oral(0.98) C08 #13mgAMOUNT #2From|")
    assert rows[:-1] == [
        "服VERB #0|how|►药物DRUG #1|",
        "3mgAMOUNT #2|dose_of 0.90|",
        "Entity|Code|Runners-up|",
        "药物DRUG #1|C08 药 (药物) 0.90|C09 物 0.50|",
    ]
    assert picture.count('rowspan="2"') == 1


def test_one_code_is_not_taken_for_its_characters():
    with pytest.raises(InputError, match="codes are one string"):
        Document("gout", (Span(0, 4, "DISEASE", codes="M10"),))
